//! The reflection of buffers and their variables. What is asked for in vain is an object whose description fails.

use std::ffi::{CStr, c_char};
use std::sync::{Arc, Weak};

use umbrage::interface::BufferKind;
use umbrage_dxbc::Coded;
use umbrage_dxbc::records::{self, Definitions};

use super::types::{ComType, NO_TYPE};
use super::{Convention, is_named, name, pointer};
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

static BUFFER_METHODS: [Vtable<3>; 2] = tables![describe_buffer, variable_by_index, variable_by_name];
static VARIABLE_METHODS: [Vtable<4>; 2] = tables![describe_variable, type_of, buffer_of, interface_slot];

pub(super) static NO_BUFFER: [ComBuffer; 2] = [no_buffer(&BUFFER_METHODS[0]), no_buffer(&BUFFER_METHODS[1])];
pub(super) static NO_VARIABLE: [ComVariable; 2] =
    [no_variable(&VARIABLE_METHODS[0]), no_variable(&VARIABLE_METHODS[1])];

const fn no_buffer(methods: &'static Vtable<3>) -> ComBuffer {
    ComBuffer { methods, name: None, record: None, variables: Vec::new() }
}

const fn no_variable(methods: &'static Vtable<4>) -> ComVariable {
    ComVariable { methods, name: None, record: None, default: None, ty: None, buffer: Weak::new() }
}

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

pub(super) fn read(
    definitions: Definitions<'static>,
    is_dxil: bool,
    convention: Convention,
) -> Option<Vec<Arc<ComBuffer>>> {
    let buffer = |record: records::BufferRecord<'static>| {
        let no_register = if is_dxil && record.kind != BufferKind::Element.code() { 0 } else { u32::MAX };
        let variables = definitions.variables(&record).ok()?;
        Some(Arc::new_cyclic(|buffer| {
            let variable = |record: records::VariableRecord<'static>| ComVariable {
                methods: &VARIABLE_METHODS[convention as usize],
                name: name(&definitions, record.name),
                record: Some(records::VariableRecord {
                    texture: if record.textures == 0 { no_register } else { record.texture },
                    sampler: if record.samplers == 0 { no_register } else { record.sampler },
                    ..record
                }),
                default: definitions
                    .chunk
                    .data
                    .get(record.default as usize..)
                    .filter(|_| record.default != 0),
                ty: ComType::new(definitions, record.ty, 0, convention),
                buffer: buffer.clone(),
            };
            let (name, variables) = (name(&definitions, record.name), variables.map(variable).collect());
            ComBuffer { methods: &BUFFER_METHODS[convention as usize], name, record: Some(record), variables }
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
    pub(super) fn describe_buffer(this: &ComBuffer, out: *mut BufferDescription) -> Status {
        let description = this.record.map(|records::BufferRecord { kind, count, size, flags, .. }| {
            BufferDescription { name: pointer(this.name), kind, variables: count, size, flags }
        });
        give(out, description, FAIL)
    }

    pub(super) fn variable_by_index(this: &ComBuffer, index: u32) -> *const ComVariable {
        this.variables.get(index as usize).unwrap_or(&NO_VARIABLE[CONVENTION as usize])
    }

    pub(super) fn variable_by_name(this: &ComBuffer, name: *const c_char) -> *const ComVariable {
        this.find(name).unwrap_or(&NO_VARIABLE[CONVENTION as usize])
    }

    pub(super) fn describe_variable(this: &ComVariable, out: *mut VariableDescription) -> Status {
        let description = this.record.map(|it| VariableDescription {
            name: pointer(this.name),
            offset: it.offset,
            size: it.size,
            flags: it.flags,
            default: this.default.map_or(std::ptr::null(), <[u8]>::as_ptr),
            objects: [it.texture, it.textures, it.sampler, it.samplers],
        });
        give(out, description, FAIL)
    }

    pub(super) fn type_of(this: &ComVariable) -> *const ComType {
        this.ty.as_ref().unwrap_or(&NO_TYPE[CONVENTION as usize])
    }

    pub(super) fn buffer_of(this: &ComVariable) -> *const ComBuffer {
        if this.record.is_some() { this.buffer.as_ptr() } else { &raw const NO_BUFFER[CONVENTION as usize] }
    }

    pub(super) fn interface_slot(this: &ComVariable, element: u32) -> u32 {
        let slots = this.record.filter(|it| it.flags & INTERFACE_POINTER != 0 && element < it.size);
        slots.map_or(u32::MAX, |it| it.offset.wrapping_add(element))
    }
}
