//! The reflection of buffers and their variables. What is asked for in vain is an object whose description fails.

use std::ffi::{CStr, c_char};
use std::sync::{Arc, Weak};

use umbrage_dxbc::records::{self, Definitions};

use super::types::{ComType, NO_TYPE};
use super::{is_named, name, pointer};
use crate::com::*;

const INTERFACE_POINTER: u32 = 4;

#[repr(C)]
pub(super) struct ComBuffer {
    methods: &'static Vtable<3>,
    pub(super) name: Option<&'static CStr>,
    record: Option<records::BufferRecord<'static>>,
    variables: Vec<ComVariable>,
}

#[repr(C)]
pub(super) struct ComVariable {
    methods: &'static Vtable<4>,
    name: Option<&'static CStr>,
    record: Option<records::VariableRecord<'static>>,
    default: Option<&'static [u8]>,
    ty: Option<ComType>,
    buffer: Weak<ComBuffer>,
}

static BUFFER_METHODS: Vtable<3> = methods![describe_buffer, variable_by_index, variable_by_name];
static VARIABLE_METHODS: Vtable<4> = methods![describe_variable, type_of, buffer_of, interface_slot];

pub(super) static NO_BUFFER: ComBuffer =
    ComBuffer { methods: &BUFFER_METHODS, name: None, record: None, variables: Vec::new() };
pub(super) static NO_VARIABLE: ComVariable = ComVariable {
    methods: &VARIABLE_METHODS,
    name: None,
    record: None,
    default: None,
    ty: None,
    buffer: Weak::new(),
};

#[repr(C)]
struct BufferDescription {
    name: *const c_char,
    kind: u32,
    variables: u32,
    size: u32,
    flags: u32,
}

#[repr(C)]
struct VariableDescription {
    name: *const c_char,
    offset: u32,
    size: u32,
    flags: u32,
    default: *const u8,
    /// The first texture and their number, and the same for samplers.
    objects: [u32; 4],
}

pub(super) fn read(definitions: Definitions<'static>) -> Option<Vec<Arc<ComBuffer>>> {
    let buffer = |record: records::BufferRecord<'static>| {
        let variables = definitions.variables(&record).ok()?;
        Some(Arc::new_cyclic(|buffer| {
            let variable = |record: records::VariableRecord<'static>| ComVariable {
                methods: &VARIABLE_METHODS,
                name: name(&definitions, record.name),
                record: Some(record),
                default: definitions
                    .chunk
                    .data
                    .get(record.default as usize..)
                    .filter(|_| record.default != 0),
                ty: ComType::new(definitions, record.ty, 0),
                buffer: buffer.clone(),
            };
            let (name, variables) = (name(&definitions, record.name), variables.map(variable).collect());
            ComBuffer { methods: &BUFFER_METHODS, name, record: Some(record), variables }
        }))
    };
    definitions.buffers().ok()?.map(buffer).collect()
}

impl ComBuffer {
    /// # Safety
    /// `name` must be null, or end in a zero.
    pub(super) unsafe fn find(&self, name: *const c_char) -> Option<&ComVariable> {
        self.variables.iter().find(|variable| unsafe { is_named(variable.name, name) })
    }
}

functions! {
    fn describe_buffer(this: &ComBuffer, out: *mut BufferDescription) -> Status {
        let description = this.record.map(|records::BufferRecord { kind, count, size, flags, .. }| {
            BufferDescription { name: pointer(this.name), kind, variables: count, size, flags }
        });
        give(out, description, FAIL)
    }

    fn variable_by_index(this: &ComBuffer, index: u32) -> *const ComVariable {
        this.variables.get(index as usize).unwrap_or(&NO_VARIABLE)
    }

    fn variable_by_name(this: &ComBuffer, name: *const c_char) -> *const ComVariable {
        this.find(name).unwrap_or(&NO_VARIABLE)
    }

    fn describe_variable(this: &ComVariable, out: *mut VariableDescription) -> Status {
        let description = this.record.map(|it| {
            let first = |first, count| if count == 0 { u32::MAX } else { first };
            VariableDescription {
                name: pointer(this.name),
                offset: it.offset,
                size: it.size,
                flags: it.flags,
                default: this.default.map_or(std::ptr::null(), <[u8]>::as_ptr),
                objects: [first(it.texture, it.textures), it.textures, first(it.sampler, it.samplers), it.samplers],
            }
        });
        give(out, description, FAIL)
    }

    fn type_of(this: &ComVariable) -> *const ComType {
        this.ty.as_ref().unwrap_or(&NO_TYPE)
    }

    fn buffer_of(this: &ComVariable) -> *const ComBuffer {
        if this.record.is_some() { this.buffer.as_ptr() } else { &raw const NO_BUFFER }
    }

    fn interface_slot(this: &ComVariable, element: u32) -> u32 {
        let slots = this.record.filter(|it| it.flags & INTERFACE_POINTER != 0 && element < it.size);
        slots.map_or(u32::MAX, |it| it.offset.wrapping_add(element))
    }
}
