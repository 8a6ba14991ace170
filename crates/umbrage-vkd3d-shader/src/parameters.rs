//! The structures that say what a shader's source does not: parameters, the map of varyings, and Direct3D 9's textures.

use umbrage::spirv::BufferWord;
use umbrage::{Direct3d9Options, Link, Linking, Options, Parameter, Setting, SpirvOptions, Supply};

use crate::abi::{ApiError, ApiRequest, SHAPES, ShaderParameter, chained};
use crate::signature::VaryingMap;
use crate::spirv::{TargetInfo, items};

chained! {
    10 => VaryingMapInfo { map: *const VaryingMap, count: u32 }
    12 => ParameterInfo { parameters: *const ShaderParameter<WideValue>, count: u32 }
    15 => D3dbcSourceInfo { dimensions: [u32; 6], shadow_samplers: u32 }
}

/// The union of `vkd3d_shader_parameter1`, which is aligned as a pointer is.
#[repr(C)]
pub(crate) struct WideValue([u32; 4], [usize; 0]);

const SAMPLE_COUNT: u32 = 1;

// `vkd3d_shader_parameter_data_type`.
const UINT32: u32 = 1;
const FLOAT32: u32 = 2;
const FLOAT32_VEC4: u32 = 3;

/// The parameters from the name 2 on. Each takes as many names as there are of it.
const NAMES: [Parameter; 18] = {
    use Parameter::*;
    [
        AlphaFunction,
        AlphaReference,
        FlatShading,
        ClipMask,
        ClipPlane,
        PointSize,
        PointSizeMin,
        PointSizeMax,
        PointSprite,
        FogMode,
        FogColour,
        FogEnd,
        FogScale,
        FogSource,
        BumpMatrix,
        LuminanceScale,
        LuminanceOffset,
        ProjectedTextures,
    ]
};

/// What a scan needs too.
pub(crate) fn source_options(request: ApiRequest<'_>) -> Direct3d9Options {
    let info = request.find::<D3dbcSourceInfo>();
    let dimension =
        |stage: usize| SHAPES.get(info?.dimensions[stage] as usize).copied().filter(|it| it.axes() > 1);
    Direct3d9Options {
        textures: std::array::from_fn(|stage| dimension(stage).or(Some(umbrage::interface::Dimension::D2))),
        shadow_samplers: info.map_or(0, |info| info.shadow_samplers),
        boolean_rows: true,
        ..Default::default()
    }
}

pub(crate) fn read(request: ApiRequest<'_>, options: &mut Options<'_>) -> Result<(), ApiError> {
    options.direct3d_9 = source_options(request);
    options.linking = request.find::<VaryingMapInfo>().map_or(Linking::ByRegister, |info| {
        let link = |it: &VaryingMap| Link {
            output: Some(it.output as usize),
            location: it.input_register,
            mask: it.input_mask.min(u8::MAX.into()) as u8,
        };
        Linking::Mapped(items(request, info.map, info.count).iter().map(link).collect())
    });
    match (request.find::<ParameterInfo>(), request.find::<TargetInfo>()) {
        (Some(info), _) => items(request, info.parameters, info.count)
            .iter()
            .try_for_each(|it| add(options, it, &it.value.0))?,
        (_, Some(info)) => items(request, info.parameters, info.parameter_count)
            .iter()
            .try_for_each(|it| add(options, it, &it.value))?,
        _ => {}
    }
    // Here a plane clips only if the mask says so.
    let state = &mut options.direct3d_9.state.0;
    if state.iter().any(|it| it.parameter == Parameter::ClipPlane) {
        state.insert(
            0,
            Setting { parameter: Parameter::ClipMask, index: 0, supply: Supply::Constant([0; 4]) },
        );
    }
    Ok(())
}

fn add<V>(options: &mut Options<'_>, given: &ShaderParameter<V>, words: &[u32]) -> Result<(), ApiError> {
    let ShaderParameter { name, kind, data_type, .. } = *given;
    let supply = match (kind, words) {
        (1, _) => Supply::Constant(std::array::from_fn(|at| words.get(at).copied().unwrap_or(0))),
        (2, &[id, ..]) => Supply::Specialisation(id),
        (3, &[set, binding, offset, _]) => Supply::Buffer { set, binding, offset },
        _ => return Err(ApiError::argument(format!("parameter {name} cannot have the type {kind}"))),
    };
    let mut all =
        NAMES.into_iter().flat_map(|parameter| (0..parameter.count()).map(move |index| (parameter, index)));
    let wrong_type = || ApiError::argument(format!("parameter {name} cannot have the data type {data_type}"));
    if name == SAMPLE_COUNT {
        return if data_type == UINT32 {
            set_sample_count(&mut options.spirv, supply)
        } else {
            Err(wrong_type())
        };
    }
    let (parameter, index) = match name.checked_sub(SAMPLE_COUNT + 1).and_then(|at| all.nth(at as usize)) {
        Some((Parameter::AlphaReference, _)) if data_type == UINT32 => (Parameter::AlphaInteger, 0),
        Some(known) => known,
        None => return Err(ApiError::unsupported(format_args!("parameter {name}"))),
    };
    let wanted = match parameter.words() {
        4 => FLOAT32_VEC4,
        _ if parameter.is_float() => FLOAT32,
        _ => UINT32,
    };
    if data_type != wanted || parameter.words() > words.len() {
        return Err(wrong_type());
    }
    options.direct3d_9.state.0.push(Setting { parameter, index, supply });
    Ok(())
}

fn set_sample_count(options: &mut SpirvOptions, supply: Supply) -> Result<(), ApiError> {
    match supply {
        Supply::Constant([count, ..]) => options.sample_count = Some(count),
        Supply::Specialisation(id) => options.sample_count_constant = Some(id),
        Supply::Buffer { offset, .. } if offset % 4 != 0 => {
            return Err(ApiError::argument("the offset of the sample count must be a multiple of 4"));
        }
        Supply::Buffer { set, binding, offset } => {
            options.sample_count_buffer = Some(BufferWord { set, binding, offset })
        }
    }
    Ok(())
}
