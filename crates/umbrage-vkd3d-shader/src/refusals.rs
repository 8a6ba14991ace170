//! Finds what a request asks for that cannot be honoured, so that no call goes on as if it were absent.

use crate::abi::{ApiError, ApiRequest, Chained, HlslSourceInfo, OptionName};
use crate::parameters::{ParameterInfo, VaryingMapInfo};
use crate::scan::DenormalInfo;
use crate::spirv::{InterfaceInfo, TargetInfo, TransformFeedbackInfo, items};

/// Each option, and its highest value.
const OPTIONS: [(OptionName, u32); 16] = {
    use OptionName::*;
    [
        (StripDebug, u32::MAX),
        (BufferUav, 1),
        (Formatting, 0x3f),
        (ApiVersion, u32::MAX),
        (TypedUav, 1),
        (WriteTessGeomPointSize, u32::MAX),
        (PackMatrixOrder, 2),
        (BackwardCompatibility, 0xf),
        (FragmentCoordinateOrigin, 1),
        (Feature, u32::MAX),
        (ChildEffect, u32::MAX),
        (WarnImplicitTruncation, u32::MAX),
        (IncludeEmptyBuffersInEffects, u32::MAX),
        (DenormalModeF16, 2),
        (DenormalModeF32, 2),
        (DenormalModeF64, 2),
    ]
};

/// Refuses the options, values and structures that version 2.1 of the header does not have.
pub(crate) fn check_known(request: ApiRequest<'_>) -> Result<(), ApiError> {
    for &[name, value] in request.all_options() {
        match OPTIONS.iter().find(|row| row.0 as u32 == name) {
            None => return Err(ApiError::unsupported(format_args!("the option {name}"))),
            Some(&(option, highest)) if value > highest && request.option(option) == Some(value) => {
                return Err(ApiError::unsupported(format_args!("the value {value:#x} of the option {name}")));
            }
            Some(_) => {}
        }
    }
    if let Some((kind, _)) = request.links().find(|(kind, _)| !(1..=DenormalInfo::KIND).contains(kind)) {
        return Err(ApiError::unsupported(format_args!("a chained structure of type {kind}")));
    }
    match request.find::<HlslSourceInfo>() {
        Some(hlsl) if !hlsl.secondary_code.code.is_null() && hlsl.secondary_code.size != 0 => {
            Err(ApiError::unsupported("`secondary_code`, which takes slots from a template shader"))
        }
        _ => Ok(()),
    }
}

/// Refuses what would change a shader, but can do so only in SPIR-V.
pub(crate) fn check_for_byte_code(request: ApiRequest<'_>) -> Result<(), ApiError> {
    let binds = |it: &InterfaceInfo| {
        [it.binding_count, it.push_constant_count, it.combined_sampler_count, it.counter_count] != [0; 4]
    };
    let asked = [
        ("interface", request.find().is_some_and(binds)),
        ("parameter", request.find().is_some_and(|it: &ParameterInfo| it.count != 0)),
        (
            "transform_feedback",
            request.find().is_some_and(|it: &TransformFeedbackInfo| it.element_count != 0),
        ),
        ("varying_map", request.find::<VaryingMapInfo>().is_some()),
    ];
    asked.iter().find(|row| row.1).map_or(Ok(()), |(name, _)| {
        Err(ApiError::unsupported(format_args!("vkd3d_shader_{name}_info with a target that is not SPIR-V")))
    })
}

/// How a caller says that its device has something.
#[derive(Clone, Copy)]
enum Offer {
    /// A bit of `VKD3D_SHADER_COMPILE_OPTION_FEATURE`.
    Feature(u32),
    /// A `vkd3d_shader_spirv_extension`.
    Extension(u32),
}

/// The offer that a capability of SPIR-V needs, and the end of its name in the header.
fn offer_for(capability: spirv::Capability) -> Option<(Offer, &'static str)> {
    use spirv::Capability::*;
    Some(match capability {
        Int64 => (Offer::Feature(1), "FEATURE_INT64"),
        Float64 => (Offer::Feature(2), "FEATURE_FLOAT64"),
        GroupNonUniform => (Offer::Feature(4), "FEATURE_WAVE_OPS"),
        _ if (ShaderNonUniform..=StorageTexelBufferArrayNonUniformIndexing).contains(&capability) => {
            (Offer::Extension(2), "EXT_DESCRIPTOR_INDEXING")
        }
        StencilExportEXT => (Offer::Extension(3), "EXT_STENCIL_EXPORT"),
        ShaderViewportIndexLayerEXT => (Offer::Extension(4), "EXT_VIEWPORT_INDEX_LAYER"),
        FragmentShaderPixelInterlockEXT | FragmentShaderSampleInterlockEXT => {
            (Offer::Extension(5), "EXT_FRAGMENT_SHADER_INTERLOCK")
        }
        DenormPreserve | DenormFlushToZero => (Offer::Extension(6), "KHR_FLOAT_CONTROLS"),
        _ => return None,
    })
}

/// Refuses a module that needs what the caller's list of features, or of extensions, leaves out. With no list, any is taken.
pub(crate) fn check_device(request: ApiRequest<'_>, module: &[u8]) -> Result<(), ApiError> {
    const HEADER_WORDS: usize = 5;
    const DECLARES_CAPABILITY: u32 = 2 << 16 | spirv::Op::Capability as u32;
    let features = request.option(OptionName::Feature);
    let extensions = request.find().map(|it: &TargetInfo| items(request, it.extensions, it.extension_count));
    let is_left_out = |&(offer, _): &(Offer, &str)| match offer {
        Offer::Feature(bit) => features.is_some_and(|features| features & bit == 0),
        Offer::Extension(code) => extensions.is_some_and(|extensions| !extensions.contains(&code)),
    };
    let words = module.as_chunks::<4>().0.get(HEADER_WORDS..).unwrap_or_default();
    let instructions = words.as_chunks::<2>().0.iter().map(|pair| pair.map(u32::from_le_bytes));
    let capabilities = instructions.take_while(|it| it[0] == DECLARES_CAPABILITY).map(|it| it[1]);
    let missing =
        capabilities.filter_map(spirv::Capability::from_u32).filter_map(offer_for).find(is_left_out);
    missing.map_or(Ok(()), |(_, name)| {
        Err(ApiError(
            crate::abi::INVALID_SHADER,
            Some(format!("the shader needs {name}, which the request does not list")),
        ))
    })
}
