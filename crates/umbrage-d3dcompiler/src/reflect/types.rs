//! The reflection of types. A type's parts are made when they are first asked for, since types refer to each other.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use umbrage_dxbc::records::{self, Definitions};

use super::{is_named, name, pointer};
use crate::com::*;

#[repr(C)]
pub(super) struct Type {
    methods: &'static Methods<11>,
    source: Option<(Definitions<'static>, records::Type<'static>)>,
    /// In the struct whose member it is.
    offset: u32,
    parts: OnceLock<Box<Parts>>,
}

#[derive(Default)]
struct Parts {
    members: Vec<(Option<&'static CStr>, Type)>,
    subtype: Option<Type>,
    base: Option<Type>,
    interfaces: Vec<Type>,
}

static METHODS: Methods<11> = methods![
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

pub(super) static NO_TYPE: Type = Type { methods: &METHODS, source: None, offset: 0, parts: OnceLock::new() };

/// Corrupt types may be their own bases.
const MOST_BASES: usize = 128;

#[repr(C)]
struct Description {
    /// Class, type, rows, columns, elements, members and offset.
    numbers: [u32; 7],
    name: *const c_char,
}

impl Type {
    pub(super) fn new(definitions: Definitions<'static>, at: u32, offset: u32) -> Option<Self> {
        let record = definitions.ty(at).ok().filter(|_| at != 0)?;
        Some(Self { methods: &METHODS, source: Some((definitions, record)), offset, parts: OnceLock::new() })
    }

    fn parts(&self) -> &Parts {
        self.parts.get_or_init(|| {
            let Some((definitions, record)) = self.source else { return Box::default() };
            let members = definitions.members(&record).into_iter().flatten().filter_map(|member| {
                Some((name(&definitions, member.name), Self::new(definitions, member.ty, member.offset)?))
            });
            let plain = |at| Self::new(definitions, at, 0);
            let interfaces =
                definitions.interfaces(&record).into_iter().flatten().filter_map(plain).collect();
            Box::new(Parts {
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
    fn describe(this: &Type, out: *mut Description) -> Status {
        let description = this.source.map(|(definitions, it)| {
            let [[class, base], [rows, columns], [elements, members]] =
                [it.kind, it.shape, it.counts].map(|word| [word & 0xffff, word >> 16]);
            let numbers = [class, base, rows, columns, elements, members, this.offset];
            Description { numbers, name: pointer(name(&definitions, it.name)) }
        });
        give(out, description, FAIL)
    }

    fn member_by_index(this: &Type, index: u32) -> *const Type {
        this.parts().members.get(index as usize).map_or(&NO_TYPE, |member| &member.1)
    }

    fn member_by_name(this: &Type, name: *const c_char) -> *const Type {
        this.parts().members.iter().find(|member| is_named(member.0, name)).map_or(&NO_TYPE, |member| &member.1)
    }

    fn member_name(this: &Type, index: u32) -> *const c_char {
        pointer(this.parts().members.get(index as usize).and_then(|member| member.0))
    }

    fn is_equal(this: &Type, other: Option<&Type>) -> Status {
        this.answer(other, |other| this.is(other))
    }

    fn subtype(this: &Type) -> Option<&Type> {
        this.parts().subtype.as_ref()
    }

    fn base(this: &Type) -> Option<&Type> {
        this.parts().base.as_ref()
    }

    fn interface_count(this: &Type) -> u32 {
        this.parts().interfaces.len() as u32
    }

    fn interface_by_index(this: &Type, index: u32) -> *const Type {
        this.parts().interfaces.get(index as usize).unwrap_or(&NO_TYPE)
    }

    fn is_of_type(this: &Type, other: Option<&Type>) -> Status {
        this.answer(other, |other| this.lineage().any(|ty| ty.is(other)))
    }

    fn implements(this: &Type, other: Option<&Type>) -> Status {
        this.answer(other, |other| this.lineage().flat_map(|ty| &ty.parts().interfaces).any(|ty| ty.is(other)))
    }
}
