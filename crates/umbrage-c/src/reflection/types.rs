//! The reflection of types. A type's parts are made when they are first asked for, since types refer to each other.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use umbrage_dxbc::records::{self, Definitions};

use super::{Convention, is_named, name, pointer};
use crate::com::*;

#[repr(C)]
pub(super) struct ComType {
    methods: &'static Vtable<11>,
    source: Option<(Definitions<'static>, records::TypeRecord<'static>)>,
    /// In the struct whose member it is.
    offset: u32,
    convention: Convention,
    parts: OnceLock<Box<ComTypeParts>>,
}

#[derive(Default)]
struct ComTypeParts {
    members: Vec<(Option<&'static CStr>, ComType)>,
    subtype: Option<ComType>,
    base: Option<ComType>,
    interfaces: Vec<ComType>,
}

static METHODS: [Vtable<11>; 2] = tables![
    describe,
    member_by_index,
    member_by_name,
    member_name,
    is_equal,
    subtype,
    base,
    interface_count,
    interface_by_index,
    is_of_type,
    implements,
];

pub(super) static NO_TYPE: [ComType; 2] = [no_type(Convention::System), no_type(Convention::Microsoft)];

const fn no_type(convention: Convention) -> ComType {
    ComType {
        methods: &METHODS[convention as usize],
        source: None,
        offset: 0,
        convention,
        parts: OnceLock::new(),
    }
}

/// Corrupt types may be their own bases.
const MOST_BASES: usize = 128;

#[repr(C)]
struct ComTypeDescription {
    /// Class, type, rows, columns, elements, members and offset.
    numbers: [u32; 7],
    name: *const c_char,
}

impl ComType {
    pub(super) fn new(
        definitions: Definitions<'static>,
        at: u32,
        offset: u32,
        convention: Convention,
    ) -> Option<Self> {
        let record = definitions.ty(at).ok().filter(|_| at != 0)?;
        Some(Self { source: Some((definitions, record)), offset, ..no_type(convention) })
    }

    fn parts(&self) -> &ComTypeParts {
        self.parts.get_or_init(|| {
            let Some((definitions, record)) = self.source else { return Box::default() };
            let members = definitions.members(&record).into_iter().flatten().filter_map(|member| {
                Some((
                    name(&definitions, member.name),
                    Self::new(definitions, member.ty, member.offset, self.convention)?,
                ))
            });
            let plain = |at| Self::new(definitions, at, 0, self.convention);
            let interfaces =
                definitions.interfaces(&record).into_iter().flatten().filter_map(plain).collect();
            Box::new(ComTypeParts {
                members: members.collect(),
                subtype: plain(record.subtype),
                base: plain(record.base),
                interfaces,
            })
        })
    }

    /// Whether both stand for one record.
    fn is(&self, other: &Self) -> bool {
        self.source
            .zip(other.source)
            .is_some_and(|(this, other)| std::ptr::eq(this.1.bytes.data, other.1.bytes.data))
    }

    fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ty| ty.parts().base.as_ref()).take(MOST_BASES)
    }

    fn answer(&self, other: Option<&Self>, test: impl FnOnce(&Self) -> bool) -> Status {
        match other.filter(|_| self.source.is_some()).map(test) {
            Some(true) => OK,
            Some(false) => FALSE,
            None => FAIL,
        }
    }
}

functions! {
    pub(super) fn describe(this: &ComType, out: *mut ComTypeDescription) -> Status {
        let description = this.source.map(|(definitions, it)| {
            let [[class, base], [rows, columns], [elements, members]] =
                [it.kind, it.shape, it.counts].map(|word| [word & 0xffff, word >> 16]);
            let numbers = [class, base, rows, columns, elements, members, this.offset];
            ComTypeDescription { numbers, name: pointer(name(&definitions, it.name)) }
        });
        give(out, description, FAIL)
    }

    pub(super) fn member_by_index(this: &ComType, index: u32) -> *const ComType {
        this.parts().members.get(index as usize).map_or(&NO_TYPE[CONVENTION as usize], |member| &member.1)
    }

    pub(super) fn member_by_name(this: &ComType, name: *const c_char) -> *const ComType {
        this.parts().members.iter().find(|member| is_named(member.0, name)).map_or(&NO_TYPE[CONVENTION as usize], |member| &member.1)
    }

    pub(super) fn member_name(this: &ComType, index: u32) -> *const c_char {
        pointer(this.parts().members.get(index as usize).and_then(|member| member.0))
    }

    pub(super) fn is_equal(this: &ComType, other: Option<&ComType>) -> Status {
        this.answer(other, |other| this.is(other))
    }

    pub(super) fn subtype(this: &ComType) -> Option<&ComType> {
        this.parts().subtype.as_ref()
    }

    pub(super) fn base(this: &ComType) -> Option<&ComType> {
        this.parts().base.as_ref()
    }

    pub(super) fn interface_count(this: &ComType) -> u32 {
        this.parts().interfaces.len() as u32
    }

    pub(super) fn interface_by_index(this: &ComType, index: u32) -> *const ComType {
        this.parts().interfaces.get(index as usize).unwrap_or(&NO_TYPE[CONVENTION as usize])
    }

    pub(super) fn is_of_type(this: &ComType, other: Option<&ComType>) -> Status {
        this.answer(other, |other| this.lineage().any(|ty| ty.is(other)))
    }

    pub(super) fn implements(this: &ComType, other: Option<&ComType>) -> Status {
        this.answer(other, |other| this.lineage().flat_map(|ty| &ty.parts().interfaces).any(|ty| ty.is(other)))
    }
}
