//! Metadata: strings, constants and lists of each other, some of them named.

use std::borrow::Cow;

use super::stream::{Bitstream, Heading};
use super::{LlvmModule, LlvmTypeId, PoolRange, ValueForm};
use crate::error::Result;

#[derive(Clone, Copy)]
pub(crate) enum MetadataItem {
    Text(PoolRange),
    Value(LlvmTypeId, u32),
    /// Each member's number plus one, or 0 for null.
    List(PoolRange),
    /// Debugging information that is built: the code of its record, and its fields.
    Record(u32, PoolRange),
    /// Debugging information that is read.
    Other,
}

#[derive(Default)]
pub(crate) struct Metadata {
    pub(super) items: Vec<MetadataItem>,
    pub(super) members: Vec<u32>,
    pub(super) text: Vec<u8>,
    pub(super) named: Vec<(PoolRange, PoolRange)>,
    /// The block that names the kinds of attachment, which few shaders need.
    pub(super) kinds: Option<Heading>,
    /// Of its block in the container.
    pub offset: usize,
}

const KIND: u32 = 6;

impl Metadata {
    pub(super) fn read(&mut self, stream: &mut Bitstream, heading: Heading) -> Result<()> {
        let (mut block, mut name) = (stream.enter(heading), PoolRange::default());
        if self.items.is_empty() {
            let (items, members, text) =
                (Vec::with_capacity(80), Vec::with_capacity(250), Vec::with_capacity(250));
            *self =
                Self { items, members, text, named: Vec::with_capacity(8), offset: stream.place, ..*self };
        }
        while let Some(code) = stream.next_record(&mut block)? {
            let record = stream.record.iter().copied();
            let item = match (code, &stream.record[..]) {
                (1, _) => MetadataItem::Text(PoolRange::add(&mut self.text, record.map(|byte| byte as u8))),
                (2, &[ty, value]) => MetadataItem::Value(ty as LlvmTypeId, value as u32),
                (3 | 5, _) => {
                    MetadataItem::List(PoolRange::add(&mut self.members, record.map(|member| member as u32)))
                }
                (4, _) => {
                    name = PoolRange::add(&mut self.text, record.map(|byte| byte as u8));
                    continue;
                }
                (10, _) => {
                    let members = PoolRange::add(
                        &mut self.members,
                        record.map(|member| (member as u32).wrapping_add(1)),
                    );
                    self.named.push((std::mem::take(&mut name), members));
                    continue;
                }
                (KIND, _) => {
                    self.kinds = Some(heading);
                    break;
                }
                _ => MetadataItem::Other,
            };
            self.items.push(item);
        }
        Ok(())
    }

    /// The number of the kind of attachment with this name.
    pub(super) fn kind(&self, stream: &mut Bitstream, name: &str) -> Result<Option<u64>> {
        let Some(mut block) = self.kinds.map(|heading| stream.enter(heading)) else { return Ok(None) };
        while let Some(code) = stream.next_record(&mut block)? {
            if let (KIND, [kind, text @ ..]) = (code, &stream.record[..])
                && text.iter().copied().eq(name.bytes().map(u64::from))
            {
                return Ok(Some(*kind));
            }
        }
        Ok(None)
    }
}

/// A place in the metadata. Asking one for what it is not gives nothing.
#[derive(Clone, Copy)]
pub(crate) struct MetadataNode<'m> {
    module: &'m LlvmModule<'m>,
    item: Option<MetadataItem>,
    /// Its number plus one, or 0.
    pub number: u32,
}

impl LlvmModule<'_> {
    pub(crate) fn node(&self, number: u32) -> MetadataNode<'_> {
        MetadataNode {
            module: self,
            item: self.metadata.items.get((number as usize).wrapping_sub(1)).copied(),
            number,
        }
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = MetadataNode<'_>> {
        (1..=self.metadata.items.len() as u32).map(|number| self.node(number))
    }

    pub(crate) fn named_nodes(&self) -> impl Iterator<Item = (&[u8], MetadataNode<'_>)> {
        let node =
            |members| MetadataNode { module: self, item: Some(MetadataItem::List(members)), number: 0 };
        self.metadata.named.iter().map(move |&(name, members)| (name.of(&self.metadata.text), node(members)))
    }

    pub(crate) fn named(&self, name: &str) -> MetadataNode<'_> {
        self.named_nodes().find(|named| named.0 == name.as_bytes()).map_or(self.node(0), |named| named.1)
    }
}

impl<'m> MetadataNode<'m> {
    fn members(self) -> &'m [u32] {
        if let Some(MetadataItem::List(members)) = self.item {
            members.of(&self.module.metadata.members)
        } else {
            &[]
        }
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self.item, Some(MetadataItem::List(_)))
    }

    pub(crate) fn at(self, index: usize) -> Self {
        self.module.node(self.members().get(index).copied().unwrap_or(0))
    }

    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.members().iter().map(move |&member| self.module.node(member))
    }

    /// In a list of tags and their values, the value of one. Only the first few are looked at.
    pub(crate) fn tagged(self, tag: u32) -> Self {
        let mut pairs = self.members().as_chunks().0.iter().take(32);
        let pair = pairs.find(|&&[given, _]| self.module.node(given).bits() == Some(tag.into()));
        self.module.node(pair.map_or(0, |&[_, value]| value))
    }

    pub(crate) fn text(self) -> Option<Cow<'m, str>> {
        let MetadataItem::Text(text) = self.item? else { return None };
        let bytes = text.of(&self.module.metadata.text);
        Some(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed))
    }

    /// The type and the value that it wraps.
    pub(crate) fn value(self) -> Option<(LlvmTypeId, u32)> {
        let MetadataItem::Value(ty, value) = self.item? else { return None };
        (ty < self.module.types.len() && (value as usize) < self.module.values.len()).then_some((ty, value))
    }

    pub(crate) fn bits(self) -> Option<u64> {
        if let ValueForm::Bits(bits) = self.module.values[self.value()?.1 as usize].form {
            Some(bits)
        } else {
            None
        }
    }

    /// The integer that is one member of a list, or 0.
    pub(crate) fn word(self, index: usize) -> u32 {
        self.at(index).bits().unwrap_or(0) as u32
    }
}
