//! The subobjects of a library, which only its `RDAT` chunk has.

use umbrage_interface::{RootSignature, Subobject, SubobjectContents};

use crate::chunks::{Chunk, find};
use crate::error::{Result, corrupt};

/// The kinds of part.
const STRINGS: usize = 1;
const INDICES: usize = 2;
const BYTES: usize = 5;
const SUBOBJECTS: usize = 6;
/// Strings and bytes are shared, so a small chunk can describe far more.
const MOST_BYTES: usize = 1 << 24;

struct RuntimeData<'a> {
    chunk: Chunk<'a>,
    parts: [Chunk<'a>; 7],
    spent: usize,
}

impl RuntimeData<'_> {
    fn copy(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        self.spent += bytes.len() + size_of::<String>();
        if self.spent > MOST_BYTES {
            Err(corrupt(self.chunk.offset, "`RDAT` describes far more than its size warrants"))
        } else {
            Ok(bytes.into())
        }
    }

    fn text(&mut self, at: u32) -> Result<String> {
        let rest = self.parts[STRINGS].data.get(at as usize..).unwrap_or_default();
        Ok(String::from_utf8_lossy(&self.copy(rest.split(|&byte| byte == 0).next().unwrap_or_default())?)
            .into_owned())
    }

    fn root_signature(&mut self, at: u32, size: u32) -> Result<RootSignature> {
        Ok(RootSignature { bytes: self.copy(self.parts[BYTES].part(at, size)?.data)?, ..Default::default() })
    }

    /// A list of indices starts with their count.
    fn texts(&mut self, list: u32) -> Result<Vec<String>> {
        if list == u32::MAX {
            return Ok(Vec::new());
        }
        let (indices, start) = (self.parts[INDICES], list.saturating_mul(4));
        let [count] = indices.words(start)?;
        let list = indices.part(start + 4, count.saturating_mul(4))?;
        list.data.as_chunks().0.iter().map(|&at| self.text(u32::from_le_bytes(at))).collect()
    }

    fn subobject(&mut self, [kind, name, first, second, third, fourth]: [u32; 6]) -> Result<Subobject> {
        use SubobjectContents::*;
        let contents = match kind {
            0 => StateObjectConfig(first),
            1 => GlobalRootSignature(self.root_signature(first, second)?),
            2 => LocalRootSignature(self.root_signature(first, second)?),
            8 => SubobjectToExportsAssociation { subobject: self.text(first)?, exports: self.texts(second)? },
            9 => RaytracingShaderConfig { max_payload_size: first, max_attribute_size: second },
            10 | 12 => {
                RaytracingPipelineConfig { max_recursion_depth: first, flags: (kind == 12).then_some(second) }
            }
            11 => HitGroup {
                any_hit: self.text(second)?,
                closest_hit: self.text(third)?,
                intersection: (first != 0).then_some(self.text(fourth)?),
            },
            _ => return Err(corrupt(self.chunk.offset, format_args!("unknown kind of subobject {kind}"))),
        };
        Ok(Subobject { name: self.text(name)?, contents })
    }
}

pub(crate) fn read(chunks: &[Chunk]) -> Result<Vec<Subobject>> {
    let Some(chunk) = find(chunks, b"RDAT") else { return Ok(Vec::new()) };
    let (mut data, [_, count]) =
        (RuntimeData { chunk, parts: [chunk.part(0, 0)?; _], spent: 0 }, chunk.words(0)?);
    for &at in chunk.part(8, count.saturating_mul(4))?.data.as_chunks().0 {
        let at = u32::from_le_bytes(at);
        let [kind, size] = chunk.words(at)?;
        if let Some(part) = data.parts.get_mut(kind as usize) {
            *part = chunk.part(at + 8, size)?;
        }
    }
    let table = data.parts[SUBOBJECTS];
    let [count, stride] = if table.data.is_empty() { [0; 2] } else { table.words(0)? };
    (0..count)
        .map(|index| data.subobject(table.words(index.saturating_mul(stride).saturating_add(8))?))
        .collect()
}
