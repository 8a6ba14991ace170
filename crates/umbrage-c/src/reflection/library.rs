//! `ID3D12LibraryReflection` and `ID3D12FunctionReflection`.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use umbrage::{DxilSummary, Profile};

use super::buffers::{ComBuffer, ComVariable};
use super::resources::{BindingDescription, ResourceLists};
use super::{Convention, c_string, dxil};
use crate::com::{self, *};

pub(super) const ID: Guid = Guid::new(0x8e349d19_54db_4a56_9dc9_119d87bdb804);

#[repr(C)]
struct ComLibrary {
    methods: &'static Vtable<5>,
    functions: Vec<ComFunction>,
    /// What is given for an index past the last. It has no name.
    no_function: ComFunction,
}

#[repr(C)]
struct ComFunction {
    methods: &'static Vtable<7>,
    name: Option<CString>,
    version: u32,
    required_features: u64,
    resources: ResourceLists,
}

/// DXIL does not describe parameters, so there is only one, whose description fails.
#[repr(C)]
struct ComParameter(&'static Vtable<1>);

#[repr(C)]
struct LibraryDescription {
    creator: *const c_char,
    flags: u32,
    functions: u32,
}

#[repr(C)]
struct FunctionDescription {
    version: u32,
    creator: *const c_char,
    flags: u32,
    buffers: u32,
    bindings: u32,
    /// The counts of instructions, and the feature level.
    counts: [u32; 22],
    required_features: u64,
    name: *const c_char,
    /// The parameters, and three flags.
    rest: [u32; 4],
}

static LIBRARY_METHODS: [Vtable<5>; 2] =
    tables![query_interface, add_reference, release, describe_library, function_by_index];
static FUNCTION_METHODS: [Vtable<7>; 2] = tables![
    describe_function,
    buffer_by_index,
    buffer_by_name,
    binding_by_index,
    variable_by_name,
    binding_by_name,
    parameter
];
static PARAMETER_METHODS: [Vtable<1>; 2] = tables![describe_parameter];
static NO_PARAMETER: [ComParameter; 2] =
    [ComParameter(&PARAMETER_METHODS[0]), ComParameter(&PARAMETER_METHODS[1])];

pub(super) fn create(summary: &DxilSummary, convention: Convention) -> Option<*const ()> {
    let (interface, methods) = (&summary.interface, &FUNCTION_METHODS[convention as usize]);
    let functions = summary.functions.iter().map(|function| {
        Some(ComFunction {
            methods,
            name: Some(c_string(&function.symbol)),
            version: dxil::version(Profile { stage: function.stage, ..interface.profile }),
            required_features: function.features,
            resources: dxil::resources(interface, Some(&function.resources), convention)?,
        })
    });
    let mut functions: Vec<_> = functions.collect::<Option<_>>()?;
    functions.sort_by(|first, second| first.name.cmp(&second.name));
    let resources = dxil::resources(interface, Some(&[]), convention)?;
    let no_function = ComFunction { methods, name: None, version: 0, required_features: 0, resources };
    Some(
        Arc::into_raw(Arc::new(ComLibrary {
            methods: &LIBRARY_METHODS[convention as usize],
            functions,
            no_function,
        }))
        .cast(),
    )
}

impl ComObject for ComLibrary {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        one_of(self, id, &[ID])
    }
}

functions! {
    pub(super) fn query_interface(this: *const ComLibrary, id: *const Guid, out: *mut *const ()) -> Status {
        com::query(this, id, out)
    }

    pub(super) fn add_reference(this: *const ComLibrary) -> u32 {
        com::retain(this)
    }

    pub(super) fn release(this: *const ComLibrary) -> u32 {
        com::let_go(this)
    }

    pub(super) fn describe_library(this: &ComLibrary, out: *mut LibraryDescription) -> Status {
        let description = LibraryDescription { creator: std::ptr::null(), flags: 0, functions: this.functions.len() as u32 };
        give(out, Some(description), INVALID_ARGUMENT)
    }

    pub(super) fn function_by_index(this: &ComLibrary, index: u32) -> *const ComFunction {
        this.functions.get(index as usize).unwrap_or(&this.no_function)
    }

    pub(super) fn describe_function(this: &ComFunction, out: *mut FunctionDescription) -> Status {
        let description = this.name.as_ref().map(|name| FunctionDescription {
            version: this.version,
            creator: std::ptr::null(),
            flags: 0,
            buffers: this.resources.buffers.len() as u32,
            bindings: this.resources.bindings.len() as u32,
            counts: [0; _],
            required_features: this.required_features,
            name: name.as_ptr(),
            rest: [0; _],
        });
        give(out, description, FAIL)
    }

    pub(super) fn buffer_by_index(this: &ComFunction, index: u32) -> *const ComBuffer {
        this.resources.buffer(index as usize)
    }

    pub(super) fn buffer_by_name(this: &ComFunction, name: *const c_char) -> *const ComBuffer {
        this.resources.buffer_named(name)
    }

    pub(super) fn variable_by_name(this: &ComFunction, name: *const c_char) -> *const ComVariable {
        this.resources.variable_named(name)
    }

    pub(super) fn binding_by_index(this: &ComFunction, index: u32, out: *mut BindingDescription<9>) -> Status {
        this.resources.give_binding(index as usize, out)
    }

    pub(super) fn binding_by_name(this: &ComFunction, name: *const c_char, out: *mut BindingDescription<9>) -> Status {
        this.resources.give_binding(this.resources.binding_named(name), out)
    }

    pub(super) fn parameter(_: &ComFunction, _index: i32) -> *const ComParameter {
        &NO_PARAMETER[CONVENTION as usize]
    }

    pub(super) fn describe_parameter(_: &ComParameter, _out: *mut ()) -> Status {
        FAIL
    }
}
