//! `D3DReflect`. Direct3D 11's and 12's interfaces have the same methods, and differ in one description.

mod buffers;
mod types;

use std::ffi::{CStr, CString, c_char};
use std::sync::Arc;

use umbrage::interface::{Element, ShaderFlags};
use umbrage::{Model, Statistics};
use umbrage_dxbc::records::Definitions;
use umbrage_dxbc::{Coded, Features, Shader};

use self::buffers::{Buffer, Variable};
use crate::com::*;

const DIRECT3D_11: [Guid; 2] =
    [Guid::new(0x8d536ca1_0cca_4956_a837_786963755584), Guid::new(0x0a233719_3960_4578_9d7c_203b8b1d9cc1)];
const DIRECT3D_12: Guid = Guid::new(0x5a58797d_a72c_478d_8ba2_efc6b0efe88e);

#[repr(C)]
struct Reflection {
    methods: &'static Methods<22>,
    id: Guid,
    /// This and all that is made from it borrow from `bytes`, so their `'static` means as long as this object.
    shader: Shader<'static>,
    definitions: Option<Definitions<'static>>,
    statistics: Statistics,
    buffers: Vec<Arc<Buffer>>,
    /// Inputs, outputs and patch constants.
    semantics: [Vec<CString>; 3],
    bytes: Arc<[u8]>,
}

static METHODS: Methods<22> = methods![
    query_interface::<Reflection>,
    add_reference::<Reflection>,
    release::<Reflection>,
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

impl Object for Reflection {
    fn answers_to(&self, id: Guid) -> bool {
        id == self.id
    }
}

#[repr(C)]
struct ShaderDescription {
    version: u32,
    creator: *const c_char,
    /// From `Flags` on.
    numbers: [u32; 36],
}

#[repr(C)]
struct ParameterDescription {
    semantic: *const c_char,
    index: u32,
    register: u32,
    system_value: u32,
    ty: u32,
    mask: u8,
    read_or_never_written: u8,
    stream: u32,
    precision: u32,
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

impl Reflection {
    fn new(code: &[u8], id: Guid) -> Option<Self> {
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
        Some(Self { methods: &METHODS, id, shader, definitions, statistics, buffers, semantics, bytes })
    }

    fn parameter(&self, signature: usize, index: u32) -> Option<ParameterDescription> {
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
            precision: element.precision.code(),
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
        if self.id == DIRECT3D_12 {
            return unsafe { give(out.cast(), Some(BindingDescription { name, numbers }), INVALID_ARGUMENT) };
        }
        let [numbers @ .., _, _] = numbers;
        unsafe { give(out.cast(), Some(BindingDescription { name, numbers }), INVALID_ARGUMENT) }
    }
}

functions! {
    #[unsafe(export_name = "D3DReflect")]
    fn reflect(data: *const u8, size: usize, id: *const Guid, out: *mut *const Reflection) -> Status {
        status(|| {
            let code = umbrage_c::array(data, size);
            out.as_mut().map(|out| *out = std::ptr::null()).ok_or(INVALID_CALL)?;
            if !umbrage_dxbc::Container::recognises(code) {
                return Err(INVALID_CALL);
            }
            let &id = id.as_ref().filter(|&id| DIRECT3D_11.contains(id) || *id == DIRECT3D_12).ok_or(INVALID_ARGUMENT)?;
            out.write(Arc::into_raw(Arc::new(Reflection::new(code, id).ok_or(FAIL)?)));
            Ok(())
        })
    }

    fn describe(this: &Reflection, out: *mut ShaderDescription) -> Status {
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

    fn buffer_by_index(this: &Reflection, index: u32) -> *const Buffer {
        this.buffers.get(index as usize).map_or(&buffers::NO_BUFFER, |it| &**it)
    }

    fn buffer_by_name(this: &Reflection, name: *const c_char) -> *const Buffer {
        this.buffers.iter().find(|it| is_named(it.name, name)).map_or(&buffers::NO_BUFFER, |it| &**it)
    }

    fn variable_by_name(this: &Reflection, name: *const c_char) -> *const Variable {
        this.buffers.iter().find_map(|buffer| buffer.find(name)).unwrap_or(&buffers::NO_VARIABLE)
    }

    fn binding_by_index(this: &Reflection, index: u32, out: *mut ()) -> Status {
        this.binding(out, |position, _| position == index as usize)
    }

    fn binding_by_name(this: &Reflection, wanted: *const c_char, out: *mut ()) -> Status {
        this.binding(out, |_, name| is_named(name, wanted))
    }

    fn input(this: &Reflection, index: u32, out: *mut ParameterDescription) -> Status {
        give(out, this.parameter(0, index), INVALID_ARGUMENT)
    }

    fn output(this: &Reflection, index: u32, out: *mut ParameterDescription) -> Status {
        give(out, this.parameter(1, index), INVALID_ARGUMENT)
    }

    fn patch_constant(this: &Reflection, index: u32, out: *mut ParameterDescription) -> Status {
        give(out, this.parameter(2, index), INVALID_ARGUMENT)
    }

    fn moves(this: &Reflection) -> u32 {
        this.statistics.moves
    }

    fn conditional_moves(this: &Reflection) -> u32 {
        this.statistics.conditional_moves
    }

    fn conversions(this: &Reflection) -> u32 {
        this.statistics.conversions
    }

    fn bitwise_instructions(this: &Reflection) -> u32 {
        this.statistics.bitwise_instructions
    }

    fn input_primitive(this: &Reflection) -> u32 {
        this.statistics.input_primitive
    }

    fn is_sample_frequency(this: &Reflection) -> u32 {
        this.statistics.sample_frequency
    }

    fn interface_slots(this: &Reflection) -> u32 {
        this.shader.interface.linkage.slot_count()
    }

    fn feature_level(this: &Reflection, out: *mut u32) -> Status {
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

    fn thread_group(this: &Reflection, x: *mut u32, y: *mut u32, z: *mut u32) -> u32 {
        let size = this.shader.interface.state.thread_group;
        [x, y, z].into_iter().zip(size).for_each(|(out, extent)| _ = give(out, Some(extent), OK));
        size.into_iter().fold(1, u32::wrapping_mul)
    }

    fn required_features(this: &Reflection) -> u64 {
        // The second bit means early depth and stencil here.
        let is_early = this.shader.interface.flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL);
        u64::from((this.shader.features - Features::RAW_AND_STRUCTURED_IN_MODEL_4).bits() | u32::from(is_early) << 1)
    }
}
