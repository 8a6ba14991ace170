//! `ID3D11ShaderReflection` and `ID3D12ShaderReflection`, which have the same methods and differ in two descriptions.

use std::ffi::{CString, c_char};
use std::sync::{Arc, Weak};

use umbrage::Statistics;
use umbrage::interface::Element;
use umbrage_dxbc::Coded;

use super::buffers::{ComBuffer, ComVariable};
use super::resources::ResourceLists;
use super::{Convention, c_string, pointer};
use crate::com::{self, *};

/// All that the methods give.
pub(super) struct ShaderFacts {
    pub version: u32,
    pub creator: Option<CString>,
    pub flags: u32,
    pub statistics: Statistics,
    pub resources: ResourceLists,
    /// Inputs, outputs and patch constants.
    pub signatures: [Vec<Parameter>; 3],
    pub geometry_primitive: u32,
    pub interface_slots: u32,
    pub feature_level: u32,
    pub thread_group: [u32; 3],
    pub required_features: u64,
}

pub(super) struct Parameter {
    semantic: CString,
    /// Index, register, system value and type.
    numbers: [u32; 4],
    masks: [u8; 2],
    stream: u32,
    precision: u32,
}

impl Parameter {
    /// `usage` has what is read of an input, or what is never written of an output.
    pub(super) fn new(element: &Element, semantic: &str, usage: u8) -> Self {
        Self {
            semantic: c_string(semantic),
            numbers: [
                element.index,
                element.register.unwrap_or(u32::MAX),
                element.system_value.code(),
                element.ty.code(),
            ],
            masks: [element.mask, usage],
            stream: element.stream.into(),
            precision: element.precision.code(),
        }
    }

    fn described<P>(&self, precision: P) -> ParameterDescription<P> {
        let &Self { ref semantic, numbers, masks, stream, .. } = self;
        ParameterDescription { semantic: semantic.as_ptr(), numbers, masks, stream, precision }
    }
}

/// That of `d3dcompiler_43.dll` has `()` for a precision.
#[repr(C)]
struct ParameterDescription<P> {
    semantic: *const c_char,
    numbers: [u32; 4],
    masks: [u8; 2],
    stream: u32,
    precision: P,
}

#[repr(C)]
struct ShaderDescription {
    version: u32,
    creator: *const c_char,
    /// From `Flags` on.
    numbers: [u32; 36],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edition {
    Direct3d11,
    Direct3d12,
    /// Direct3D 11's, as `d3dcompiler_43.dll` has it.
    Compiler43,
}

const EDITIONS: [(Edition, Guid); 3] = [
    (Edition::Direct3d11, Guid::new(0x8d536ca1_0cca_4956_a837_786963755584)),
    (Edition::Direct3d12, Guid::new(0x5a58797d_a72c_478d_8ba2_efc6b0efe88e)),
    (Edition::Compiler43, Guid::new(0x0a233719_3960_4578_9d7c_203b8b1d9cc1)),
];

impl Edition {
    pub(super) fn of(id: Guid) -> Option<Self> {
        EDITIONS.iter().find(|row| row.1 == id).map(|row| row.0)
    }
}

struct ComShader {
    interfaces: [ShaderInterface; 3],
    facts: ShaderFacts,
}

/// Each interface has an address of its own, since it must know the size of its descriptions.
#[repr(C)]
struct ShaderInterface {
    methods: &'static Vtable<22>,
    edition: Edition,
    /// The object that holds this, and whose count the caller's references go to.
    object: Weak<ComShader>,
}

static METHODS: [Vtable<22>; 2] = tables![
    query_interface,
    add_reference,
    release,
    describe,
    buffer_by_index,
    buffer_by_name,
    binding_by_index,
    input,
    output,
    patch_constant,
    variable_by_name,
    binding_by_name,
    moves,
    conditional_moves,
    conversions,
    bitwise_instructions,
    input_primitive,
    is_sample_frequency,
    interface_slots,
    feature_level,
    thread_group,
    required_features,
];

pub(super) fn create(facts: ShaderFacts, edition: Edition, convention: Convention) -> *const () {
    let methods = &METHODS[convention as usize];
    let object = Arc::into_raw(Arc::new_cyclic(|object| ComShader {
        interfaces: EDITIONS.map(|(edition, _)| ShaderInterface { methods, edition, object: object.clone() }),
        facts,
    }));
    // SAFETY: the object was just made.
    unsafe { (&raw const (*object).interfaces[edition as usize]).cast() }
}

impl std::ops::Deref for ShaderInterface {
    type Target = ShaderFacts;

    fn deref(&self) -> &ShaderFacts {
        // SAFETY: this is a part of the object, so that is alive.
        unsafe { &(*self.object.as_ptr()).facts }
    }
}

impl ComObject for ComShader {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        let edition = if id == Guid::UNKNOWN { Edition::Direct3d11 } else { Edition::of(id)? };
        Some(std::ptr::from_ref(&self.interfaces[edition as usize]).cast())
    }
}

impl ShaderInterface {
    unsafe fn give_parameter(&self, signature: usize, index: u32, out: *mut ()) -> Status {
        let parameter = self.signatures[signature].get(index as usize);
        match self.edition {
            Edition::Compiler43 => unsafe {
                give(out.cast(), parameter.map(|it| it.described(())), INVALID_ARGUMENT)
            },
            _ => unsafe {
                give(out.cast(), parameter.map(|it| it.described(it.precision)), INVALID_ARGUMENT)
            },
        }
    }

    unsafe fn give_binding(&self, index: usize, out: *mut ()) -> Status {
        match self.edition {
            Edition::Direct3d12 => unsafe { self.resources.give_binding::<9>(index, out.cast()) },
            _ => unsafe { self.resources.give_binding::<7>(index, out.cast()) },
        }
    }
}

functions! {
    pub(super) fn query_interface(this: *const ShaderInterface, id: *const Guid, out: *mut *const ()) -> Status {
        com::query((*this).object.as_ptr(), id, out)
    }

    pub(super) fn add_reference(this: *const ShaderInterface) -> u32 {
        com::retain((*this).object.as_ptr())
    }

    pub(super) fn release(this: *const ShaderInterface) -> u32 {
        com::let_go((*this).object.as_ptr())
    }

    pub(super) fn describe(this: &ShaderInterface, out: *mut ShaderDescription) -> Status {
        let (counted, [inputs, outputs, patch_constants]) = (&this.statistics, this.signatures.each_ref().map(|it| it.len() as u32));
        let numbers = [
            this.flags, this.resources.buffers.len() as u32, this.resources.bindings.len() as u32, inputs, outputs,
            counted.instructions, counted.temp_registers, counted.temp_array_registers, counted.definitions, counted.declarations,
            counted.samples, counted.loads, counted.comparison_samples, counted.biased_samples, counted.gradient_samples,
            counted.float_instructions, counted.int_instructions, counted.uint_instructions,
            counted.static_flow_control, counted.dynamic_flow_control, counted.macro_instructions, counted.array_instructions,
            counted.cuts, counted.emits, counted.output_topology, counted.max_output_vertices, counted.input_primitive,
            patch_constants, counted.geometry_instances, counted.control_points,
            counted.tessellator_output, counted.partitioning, counted.domain,
            counted.barriers, counted.atomics, counted.stores,
        ];
        give(out, Some(ShaderDescription { version: this.version, creator: pointer(this.creator.as_deref()), numbers }), FAIL)
    }

    pub(super) fn buffer_by_index(this: &ShaderInterface, index: u32) -> *const ComBuffer {
        this.resources.buffer(index as usize)
    }

    pub(super) fn buffer_by_name(this: &ShaderInterface, name: *const c_char) -> *const ComBuffer {
        this.resources.buffer_named(name)
    }

    pub(super) fn variable_by_name(this: &ShaderInterface, name: *const c_char) -> *const ComVariable {
        this.resources.variable_named(name)
    }

    pub(super) fn binding_by_index(this: &ShaderInterface, index: u32, out: *mut ()) -> Status {
        this.give_binding(index as usize, out)
    }

    pub(super) fn binding_by_name(this: &ShaderInterface, name: *const c_char, out: *mut ()) -> Status {
        this.give_binding(this.resources.binding_named(name), out)
    }

    pub(super) fn input(this: &ShaderInterface, index: u32, out: *mut ()) -> Status { this.give_parameter(0, index, out) }
    pub(super) fn output(this: &ShaderInterface, index: u32, out: *mut ()) -> Status { this.give_parameter(1, index, out) }
    pub(super) fn patch_constant(this: &ShaderInterface, index: u32, out: *mut ()) -> Status { this.give_parameter(2, index, out) }
    pub(super) fn moves(this: &ShaderInterface) -> u32 { this.statistics.moves }
    pub(super) fn conditional_moves(this: &ShaderInterface) -> u32 { this.statistics.conditional_moves }
    pub(super) fn conversions(this: &ShaderInterface) -> u32 { this.statistics.conversions }
    pub(super) fn bitwise_instructions(this: &ShaderInterface) -> u32 { this.statistics.bitwise_instructions }
    pub(super) fn input_primitive(this: &ShaderInterface) -> u32 { this.geometry_primitive }
    pub(super) fn is_sample_frequency(this: &ShaderInterface) -> u32 { this.statistics.sample_frequency }
    pub(super) fn interface_slots(this: &ShaderInterface) -> u32 { this.interface_slots }
    pub(super) fn required_features(this: &ShaderInterface) -> u64 { this.required_features }

    pub(super) fn feature_level(this: &ShaderInterface, out: *mut u32) -> Status {
        give(out, Some(this.feature_level), INVALID_ARGUMENT)
    }

    pub(super) fn thread_group(this: &ShaderInterface, x: *mut u32, y: *mut u32, z: *mut u32) -> u32 {
        [x, y, z].into_iter().zip(this.thread_group).for_each(|(out, extent)| _ = give(out, Some(extent), OK));
        this.thread_group.into_iter().fold(1, u32::wrapping_mul)
    }
}
