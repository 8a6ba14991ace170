//! The structures that say what SPIR-V to make.

use std::ffi::c_char;

use umbrage::interface::{Partitioning, RegisterClass, TessellatorOutput};
use umbrage::spirv::*;
use umbrage_c::{array, string};
use umbrage_dxbc::Coded;

use crate::abi::{ApiError, ApiRequest, ApiVersion, OptionName, ShaderParameter, chained, decode};

chained! {
    1 => InterfaceInfo {
        bindings: *const ResourceBinding,
        binding_count: u32,
        push_constants: *const PushConstantBuffer,
        push_constant_count: u32,
        combined_samplers: *const CombinedResourceSampler,
        combined_sampler_count: u32,
        counters: *const CounterBinding,
        counter_count: u32,
    }
    3 => DomainShaderTargetInfo { output_primitive: u32, partitioning: u32 }
    4 => TargetInfo {
        entry_point: *const c_char,
        environment: u32,
        extensions: *const u32,
        extension_count: u32,
        parameters: *const ShaderParameter<[u32; 1]>,
        parameter_count: u32,
        dual_source_blending: bool,
        output_swizzles: *const u32,
        output_swizzle_count: u32,
    }
    5 => TransformFeedbackInfo { elements: *const FeedbackElement, element_count: u32, strides: *const u32, stride_count: u32 }
    8 => DescriptorOffsetInfo { table_offset: u32, table_count: u32, bindings: *const Offset, counters: *const Offset }
}

/// The set, the binding and the number of descriptors.
type DescriptorBinding = [u32; 3];
/// What is added to an index, and the word of the push constants that is added too, or all ones.
type Offset = [u32; 2];

#[repr(C)]
pub(crate) struct ResourceBinding {
    kind: u32,
    slot: [u32; 2],
    visibility: u32,
    flags: u32,
    binding: DescriptorBinding,
}

#[repr(C)]
pub(crate) struct PushConstantBuffer {
    slot: [u32; 2],
    visibility: u32,
    offset: u32,
    size: u32,
}

#[repr(C)]
pub(crate) struct CombinedResourceSampler {
    texture: [u32; 2],
    sampler: [u32; 2],
    visibility: u32,
    flags: u32,
    binding: DescriptorBinding,
}

#[repr(C)]
pub(crate) struct CounterBinding {
    slot: [u32; 2],
    visibility: u32,
    binding: DescriptorBinding,
    offset: u32,
}

#[repr(C)]
pub(crate) struct FeedbackElement {
    stream: u32,
    semantic: *const c_char,
    index: u32,
    first_component: u8,
    components: u8,
    buffer: u8,
}

const EXTENSION_DEMOTE: u32 = 1;
const EXTENSION_FLOAT_CONTROLS: u32 = 6;
const NONE: u32 = u32::MAX;

/// An array of a request.
pub(crate) fn items<T>(_: ApiRequest<'_>, first: *const T, count: u32) -> &[T] {
    // SAFETY: a request's arrays are valid.
    unsafe { array(first, count as usize) }
}

/// The defaults are the header's, which differ from Umbrage's own.
pub(crate) fn options(request: ApiRequest<'_>) -> Result<Options, ApiError> {
    let mut options = Options {
        layout: request.find().map(|interface| layout(request, interface)).transpose()?,
        buffers: if request.is_on(OptionName::BufferUav) {
            BufferDescriptors::StorageViews
        } else {
            BufferDescriptors::Texels
        },
        formats_read_views: !request.is_on(OptionName::TypedUav),
        no_late_point_size: request.option(OptionName::WriteTessGeomPointSize) == Some(0),
        origin_lower_left: request.is_on(OptionName::FragmentCoordinateOrigin),
        captures: request.find().map(|feedback| captures(request, feedback)).unwrap_or_default(),
        ..Options::as_vkd3d()
    };
    if let Some(target) = request.find() {
        read_target(request, target, &mut options)?;
    }
    options.denormals = denormal_modes(request, [!options.finite_floats; 3])
        .map(|mode| [None, Some(Denormals::Preserve), Some(Denormals::Flush)].get(mode as usize).copied()?);
    if options.origin_lower_left && options.environment != Environment::OpenGl4_5 {
        return Err(ApiError::argument("only OpenGL can have the origin at the lower left"));
    }
    if let Some(domain) = request.find::<DomainShaderTargetInfo>() {
        options.tessellator_output = unless_zero::<TessellatorOutput>(domain.output_primitive)?;
        options.partitioning = unless_zero::<Partitioning>(domain.partitioning)?;
    }
    Ok(options)
}

/// A scan gives 0 where a shader does not say.
fn unless_zero<T: Coded>(code: u32) -> Result<Option<T>, ApiError> {
    (code != 0).then(|| decode(code)).transpose()
}

/// The `vkd3d_shader_denormal_mode` of floats of 16, 32 and 64 bits. Those that `follow` Direct3D have its mode by default.
pub(crate) fn denormal_modes(request: ApiRequest<'_>, follow: [bool; 3]) -> [u32; 3] {
    const DIRECT3D: [(OptionName, u32); 3] = [
        (OptionName::DenormalModeF16, 1),
        (OptionName::DenormalModeF32, 2),
        (OptionName::DenormalModeF64, 1),
    ];
    let has_defaults = request.expects(ApiVersion::DenormalModes);
    std::array::from_fn(|at| {
        let (name, mode) = DIRECT3D[at];
        request.option(name).unwrap_or(if has_defaults && follow[at] { mode } else { 0 })
    })
}

fn read_target(request: ApiRequest<'_>, target: &TargetInfo, options: &mut Options) -> Result<(), ApiError> {
    options.environment = match target.environment {
        0 | 2 => Environment::Vulkan1_0,
        1 => Environment::OpenGl4_5,
        3 => Environment::Vulkan1_1,
        other => return Err(ApiError::argument(format!("there is no environment {other}"))),
    };
    // SAFETY: a request's strings are valid.
    options.entry_point =
        unsafe { string(target.entry_point) }.filter(|name| name != "main").map(String::from);
    let extensions = items(request, target.extensions, target.extension_count);
    options.never_demotes = !extensions.contains(&EXTENSION_DEMOTE);
    options.finite_floats = !extensions.contains(&EXTENSION_FLOAT_CONTROLS);
    options.dual_source_blending = target.dual_source_blending;
    let swizzles = items(request, target.output_swizzles, target.output_swizzle_count);
    options.target_swizzles = swizzles.iter().map(|swizzle| swizzle.to_le_bytes()).collect();
    Ok(())
}

/// `vkd3d_shader_visibility`.
fn stage(visibility: u32) -> Result<Option<umbrage::Stage>, ApiError> {
    use umbrage::Stage::*;
    match visibility {
        1_000_000_000 => Ok(Some(Compute)),
        0..=5 => {
            Ok([None, Some(Vertex), Some(Hull), Some(Domain), Some(Geometry), Some(Pixel)]
                [visibility as usize])
        }
        _ => Err(ApiError::argument(format!("there is no visibility {visibility}"))),
    }
}

fn layout(request: ApiRequest<'_>, interface: &InterfaceInfo) -> Result<PipelineLayout, ApiError> {
    let offsets = request.find::<DescriptorOffsetInfo>();
    let mut layout = PipelineLayout {
        tables: offsets.map_or((0, 0), |it| (it.table_offset, it.table_count)),
        ..Default::default()
    };
    let mut add = |class,
                   [space, register]: [u32; 2],
                   visibility,
                   holds,
                   [set, binding, count]: DescriptorBinding,
                   [first, table]: Offset| {
        let table = (table != NONE).then_some(table);
        if table.is_some_and(|table| table >= layout.tables.1) {
            return Err(ApiError::argument("a dynamic offset is past the descriptor tables"));
        }
        let (slot, stage) = ((space, register), stage(visibility)?);
        layout.descriptors.push(PlacedDescriptors {
            class,
            slot,
            stage,
            count,
            holds,
            set,
            binding,
            first,
            table,
        });
        Ok(())
    };
    let offsets_of =
        |first, count| items(request, first, count).iter().copied().chain(std::iter::repeat([0, NONE]));
    let bindings = items(request, interface.bindings, interface.binding_count).iter();
    for (it, offset) in
        bindings.zip(offsets_of(offsets.map_or(std::ptr::null(), |it| it.bindings), interface.binding_count))
    {
        let class = RegisterClass::from_code(it.kind)
            .ok_or_else(|| ApiError::argument("a binding has an unknown type"))?;
        let holds = match (class, it.flags & 3) {
            (RegisterClass::Sampler | RegisterClass::ConstantBuffer, _) | (_, 0 | 3) => {
                DescriptorKinds::Anything
            }
            (_, 1) => DescriptorKinds::Buffers,
            _ => DescriptorKinds::Images,
        };
        add(class, it.slot, it.visibility, holds, it.binding, offset)?;
    }
    let counters = items(request, interface.counters, interface.counter_count).iter();
    for (it, [first, table]) in
        counters.zip(offsets_of(offsets.map_or(std::ptr::null(), |it| it.counters), interface.counter_count))
    {
        add(
            RegisterClass::UnorderedAccess,
            it.slot,
            it.visibility,
            DescriptorKinds::Counters,
            it.binding,
            [first.saturating_add(it.offset), table],
        )?;
    }
    for it in items(request, interface.push_constants, interface.push_constant_count) {
        layout.push_constants.push(PushConstants {
            slot: it.slot.into(),
            stage: stage(it.visibility)?,
            offset: it.offset,
            size: it.size,
        });
    }
    for it in items(request, interface.combined_samplers, interface.combined_sampler_count) {
        let (sampler, [set, binding, _]) = ((it.sampler[1] != NONE).then_some(it.sampler.into()), it.binding);
        layout.combined_samplers.push(CombinedSampler {
            texture: it.texture.into(),
            sampler,
            stage: stage(it.visibility)?,
            set,
            binding,
        });
    }
    Ok(layout)
}

/// Elements follow each other in their buffer. One with no name is a gap.
fn captures(request: ApiRequest<'_>, feedback: &TransformFeedbackInfo) -> Vec<Capture> {
    let (mut ends, mut captures) = ([0; 256], Vec::new());
    for it in items(request, feedback.elements, feedback.element_count) {
        let (first, end) = (usize::from(it.first_component), &mut ends[usize::from(it.buffer)]);
        // SAFETY: a request's strings are valid.
        captures.extend(unsafe { string(it.semantic) }.map(|semantic| Capture {
            stream: it.stream.min(u8::MAX.into()) as u8,
            semantic: semantic.into_owned(),
            index: it.index,
            components: first..first + usize::from(it.components),
            buffer: it.buffer.into(),
            offset: *end,
            stride: 0,
        }));
        *end = end.saturating_add(4 * u32::from(it.components));
    }
    let strides = items(request, feedback.strides, feedback.stride_count);
    for capture in &mut captures {
        capture.stride =
            strides.get(capture.buffer as usize).copied().unwrap_or(ends[capture.buffer as usize]);
    }
    captures
}
