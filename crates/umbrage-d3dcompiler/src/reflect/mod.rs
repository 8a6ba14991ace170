//! `D3DReflect`. Direct3D 11's and 12's interfaces have the same methods, and differ in two descriptions.

mod buffers;
mod interfaces;
mod types;

use std::ffi::{CStr, CString, c_char};
use std::sync::Arc;

use umbrage::interface::{Element, Precision, ShaderFlags};
use umbrage::{Model, Statistics};
use umbrage_dxbc::records::Definitions;
use umbrage_dxbc::{Coded, Features, Shader};

use self::buffers::{ComBuffer, ComVariable};
use self::interfaces::{Edition, ReflectionInterface};
use crate::com::*;

struct ComReflection {
    interfaces: [ReflectionInterface; 3],
    /// This and all that is made from it borrow from `_bytes`, so their `'static` means as long as this object.
    shader: Shader<'static>,
    definitions: Option<Definitions<'static>>,
    statistics: Statistics,
    buffers: Vec<Arc<ComBuffer>>,
    /// Inputs, outputs and patch constants.
    semantics: [Vec<CString>; 3],
    _bytes: Arc<[u8]>,
}

static METHODS: Vtable<22> = methods![
    interfaces::query_interface,
    interfaces::add_reference,
    interfaces::release,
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

#[repr(C)]
struct ShaderDescription {
    version: u32,
    creator: *const c_char,
    /// From `Flags` on.
    numbers: [u32; 36],
}

/// That of `d3dcompiler_43.dll` has `()` for a precision.
#[repr(C)]
struct ParameterDescription<P> {
    semantic: *const c_char,
    index: u32,
    register: u32,
    system_value: u32,
    ty: u32,
    mask: u8,
    read_or_never_written: u8,
    stream: u32,
    precision: P,
}

/// Direct3D 11's has 7 numbers, and 12's has 9.
#[repr(C)]
struct BindingDescription<const N: usize> {
    name: *const c_char,
    numbers: [u32; N],
}

/// A name in the chunk.
fn name(definitions: &Definitions<'static>, at: u32) -> Option<&'static CStr> {
    CStr::from_bytes_until_nul(definitions.chunk.data.get(at as usize..).filter(|_| at != 0)?).ok()
}

fn pointer(name: Option<&CStr>) -> *const c_char {
    name.map_or(std::ptr::null(), CStr::as_ptr)
}

/// # Safety
/// `wanted` must be null, or end in a zero.
unsafe fn is_named(name: Option<&CStr>, wanted: *const c_char) -> bool {
    !wanted.is_null() && name == Some(unsafe { CStr::from_ptr(wanted) })
}

impl ComReflection {
    fn new(code: &[u8]) -> Option<Arc<Self>> {
        let bytes = Arc::<[u8]>::from(code);
        // SAFETY: the object keeps the bytes, and drops them last.
        let shader = Shader::parse(unsafe { &*Arc::as_ptr(&bytes) }).ok()?;
        let definitions = shader.container.chunk(b"RDEF").map(Definitions::new).transpose().ok()?;
        let buffers = definitions.map_or(Some(Vec::new()), buffers::read)?;
        let interface = &shader.interface;
        let names = |all: &Vec<Element>| {
            all.iter().map(|it| CString::new(&*it.semantic).unwrap_or_default()).collect()
        };
        let semantics = [&interface.inputs, &interface.outputs, &interface.patch_constants].map(names);
        let statistics = shader.statistics.unwrap_or_default();
        Some(Arc::new_cyclic(|this| Self {
            interfaces: ReflectionInterface::all(this),
            shader,
            definitions,
            statistics,
            buffers,
            semantics,
            _bytes: bytes,
        }))
    }
}

impl ReflectionInterface {
    unsafe fn give_parameter(&self, signature: usize, index: u32, out: *mut ()) -> Status {
        match self.edition {
            Edition::Compiler43 => unsafe {
                give(out.cast(), self.parameter(signature, index, |_| ()), INVALID_ARGUMENT)
            },
            _ => unsafe { give(out.cast(), self.parameter(signature, index, Coded::code), INVALID_ARGUMENT) },
        }
    }

    fn parameter<T>(
        &self,
        signature: usize,
        index: u32,
        precision: fn(Precision) -> T,
    ) -> Option<ParameterDescription<T>> {
        let interface = &self.shader.interface;
        let element = [&interface.inputs, &interface.outputs, &interface.patch_constants][signature]
            .get(index as usize)?;
        let is_read = signature == 0 || signature == 2 && interface.profile.stage == umbrage::Stage::Domain;
        Some(ParameterDescription {
            semantic: self.semantics[signature][index as usize].as_ptr(),
            index: element.index,
            register: element.register.unwrap_or(u32::MAX),
            system_value: element.system_value.code(),
            ty: element.ty.code(),
            mask: element.mask,
            read_or_never_written: if is_read { element.used } else { !element.used & 0xf },
            stream: element.stream.into(),
            precision: precision(element.precision),
        })
    }

    unsafe fn binding(&self, out: *mut (), wanted: impl Fn(usize, Option<&CStr>) -> bool) -> Status {
        let Some(definitions) = &self.definitions else { return INVALID_ARGUMENT };
        let mut all = definitions.bindings().into_iter().flatten().enumerate();
        let Some((_, it)) = all.find(|(index, it)| wanted(*index, name(definitions, it.name))) else {
            return INVALID_ARGUMENT;
        };
        let name = pointer(name(definitions, it.name));
        let id = if self.shader.interface.profile.model >= Model::V5_1 { it.id } else { it.register };
        let numbers =
            [it.kind, it.register, it.count, it.flags, it.texel, it.dimension, it.samples, it.space, id];
        if self.edition == Edition::Direct3d12 {
            return unsafe { give(out.cast(), Some(BindingDescription { name, numbers }), INVALID_ARGUMENT) };
        }
        let [numbers @ .., _, _] = numbers;
        unsafe { give(out.cast(), Some(BindingDescription { name, numbers }), INVALID_ARGUMENT) }
    }
}

functions! {
    #[unsafe(export_name = "D3DReflect")]
    fn reflect(data: *const u8, size: usize, id: *const Guid, out: *mut *const ReflectionInterface) -> Status {
        status(|| {
            let code = umbrage_c::array(data, size);
            out.as_mut().map(|out| *out = std::ptr::null()).ok_or(INVALID_CALL)?;
            if !umbrage_dxbc::Container::recognises(code) {
                return Err(INVALID_CALL);
            }
            let edition = id.as_ref().and_then(|&id| Edition::of(id)).ok_or(INVALID_ARGUMENT)?;
            let object = Arc::into_raw(ComReflection::new(code).ok_or(FAIL)?);
            out.write(&raw const (*object).interfaces[edition as usize]);
            Ok(())
        })
    }

    fn describe(this: &ReflectionInterface, out: *mut ShaderDescription) -> Status {
        let (interface, counted) = (&this.shader.interface, &this.statistics);
        let header = this.definitions.as_ref().map(|it| (pointer(name(it, it.header.creator)), it.header.flags));
        let (creator, flags) = header.unwrap_or((std::ptr::null(), 0));
        let [buffers, bindings, inputs, outputs, patch_constants] = [
            this.buffers.len(), interface.resources.len(), interface.inputs.len(), interface.outputs.len(),
            interface.patch_constants.len(),
        ].map(|count| count as u32);
        let numbers = [
            flags, buffers, bindings, inputs, outputs, counted.instructions, counted.temp_registers,
            counted.temp_array_registers, counted.definitions, counted.declarations, counted.samples, counted.loads,
            counted.comparison_samples, counted.biased_samples, counted.gradient_samples, counted.float_instructions,
            counted.int_instructions, counted.uint_instructions, counted.static_flow_control,
            counted.dynamic_flow_control, counted.macro_instructions, counted.array_instructions, counted.cuts,
            counted.emits, counted.output_topology, counted.max_output_vertices, counted.input_primitive,
            patch_constants, counted.geometry_instances, counted.control_points, counted.tessellator_output,
            counted.partitioning, counted.domain, counted.barriers, counted.atomics, counted.stores,
        ];
        let version = this.shader.container.find(&[b"SHDR", b"SHEX"]).map_or(0, |(_, code)| code.words::<1>()[0]);
        give(out, Some(ShaderDescription { version, creator, numbers }), FAIL)
    }

    fn buffer_by_index(this: &ReflectionInterface, index: u32) -> *const ComBuffer {
        this.buffers.get(index as usize).map_or(&buffers::NO_BUFFER, |it| &**it)
    }

    fn buffer_by_name(this: &ReflectionInterface, name: *const c_char) -> *const ComBuffer {
        this.buffers.iter().find(|it| is_named(it.name, name)).map_or(&buffers::NO_BUFFER, |it| &**it)
    }

    fn variable_by_name(this: &ReflectionInterface, name: *const c_char) -> *const ComVariable {
        this.buffers.iter().find_map(|buffer| buffer.find(name)).unwrap_or(&buffers::NO_VARIABLE)
    }

    fn binding_by_index(this: &ReflectionInterface, index: u32, out: *mut ()) -> Status {
        this.binding(out, |position, _| position == index as usize)
    }

    fn binding_by_name(this: &ReflectionInterface, wanted: *const c_char, out: *mut ()) -> Status {
        this.binding(out, |_, name| is_named(name, wanted))
    }

    fn input(this: &ReflectionInterface, index: u32, out: *mut ()) -> Status {
        this.give_parameter(0, index, out)
    }

    fn output(this: &ReflectionInterface, index: u32, out: *mut ()) -> Status {
        this.give_parameter(1, index, out)
    }

    fn patch_constant(this: &ReflectionInterface, index: u32, out: *mut ()) -> Status {
        this.give_parameter(2, index, out)
    }

    fn moves(this: &ReflectionInterface) -> u32 {
        this.statistics.moves
    }

    fn conditional_moves(this: &ReflectionInterface) -> u32 {
        this.statistics.conditional_moves
    }

    fn conversions(this: &ReflectionInterface) -> u32 {
        this.statistics.conversions
    }

    fn bitwise_instructions(this: &ReflectionInterface) -> u32 {
        this.statistics.bitwise_instructions
    }

    fn input_primitive(this: &ReflectionInterface) -> u32 {
        this.statistics.input_primitive
    }

    fn is_sample_frequency(this: &ReflectionInterface) -> u32 {
        this.statistics.sample_frequency
    }

    fn interface_slots(this: &ReflectionInterface) -> u32 {
        this.shader.interface.linkage.slot_count()
    }

    fn feature_level(this: &ReflectionInterface, out: *mut u32) -> Status {
        let level_9 = this.shader.container.chunk(b"Aon9").map(|chunk| {
            let [.., code] = chunk.words::<4>();
            let is_extended = chunk.data.get(code as usize) == Some(&1);
            if is_extended { 0x9300 } else { 0x9100 }
        });
        let level = level_9.unwrap_or(match this.shader.interface.profile.model {
            _ if this.shader.features.contains(Features::UAVS_64) => 0xb100,
            Model::V4_0 => 0xa000,
            Model::V4_1 => 0xa100,
            _ => 0xb000,
        });
        give(out, Some(level), INVALID_ARGUMENT)
    }

    fn thread_group(this: &ReflectionInterface, x: *mut u32, y: *mut u32, z: *mut u32) -> u32 {
        let size = this.shader.interface.state.thread_group;
        [x, y, z].into_iter().zip(size).for_each(|(out, extent)| _ = give(out, Some(extent), OK));
        size.into_iter().fold(1, u32::wrapping_mul)
    }

    fn required_features(this: &ReflectionInterface) -> u64 {
        // The second bit means early depth and stencil here.
        let is_early = this.shader.interface.flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL);
        u64::from((this.shader.features - Features::RAW_AND_STRUCTURED_IN_MODEL_4).bits() | u32::from(is_early) << 1)
    }
}
