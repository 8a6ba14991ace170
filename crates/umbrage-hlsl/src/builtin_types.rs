//! The names of the types that need no declaration.

use umbrage_hlsl_ir::{Access, Normalisation, Numeric, ObjectKind, Scalar};
use umbrage_interface::{Dimension, OutputTopology};

/// `float`, `int3`, `half2x4` and their like, which a variable may hide.
pub(crate) fn numeric(name: &str) -> Option<Numeric> {
    let (stem, shape): (_, fn(Scalar, u8, u8) -> Numeric) = match name.as_bytes() {
        [stem @ .., b'1'..=b'4', b'x', b'1'..=b'4'] => (stem, Numeric::matrix),
        [stem @ .., b'1'..=b'4'] => (stem, |scalar, _, columns| Numeric::vector(scalar, columns)),
        b"dword" => return Some(Numeric::scalar(Scalar::Uint)),
        stem => (stem, |scalar, _, _| Numeric::scalar(scalar)),
    };
    let scalar = Scalar::from_name(&name[..stem.len()])?;
    let digit = |at: usize| name.as_bytes()[at.min(name.len() - 1)].wrapping_sub(b'0');
    Some(shape(scalar, digit(stem.len()), digit(name.len())))
}

/// The keyword for which a name stands, in any letter case, as long as nothing else has the name.
pub(crate) fn alias(name: &str) -> Option<&'static str> {
    let candidates: &[&str] = match name.len() {
        5 => &["float", "dword"],
        6 => &["vector", "matrix", "string"],
        7 => &["texture"],
        11 => &["pixelshader"],
        12 => &["vertexshader"],
        _ => &[],
    };
    candidates.iter().copied().find(|keyword| keyword.eq_ignore_ascii_case(name))
}

/// The object type of a keyword.
pub(crate) fn object(name: &str) -> Option<ObjectKind> {
    const EFFECT_TYPES: [&str; 14] = [
        "BlendState",
        "ComputeShader",
        "DepthStencilState",
        "DepthStencilView",
        "DomainShader",
        "GeometryShader",
        "HullShader",
        "PixelShader",
        "RasterizerState",
        "RenderTargetView",
        "VertexShader",
        "pixelfragment",
        "stateblock",
        "vertexfragment",
    ];
    Some(match name {
        "sampler" | "SamplerState" => ObjectKind::Sampler(Dimension::None),
        "sampler1D" => ObjectKind::Sampler(Dimension::D1),
        "sampler2D" => ObjectKind::Sampler(Dimension::D2),
        "sampler3D" => ObjectKind::Sampler(Dimension::D3),
        "samplerCUBE" => ObjectKind::Sampler(Dimension::Cube),
        "SamplerComparisonState" => ObjectKind::ComparisonSampler,
        "texture" => texture(Dimension::None, Access::Read),
        "texture1D" => texture(Dimension::D1, Access::Read),
        "texture2D" => texture(Dimension::D2, Access::Read),
        "texture3D" => texture(Dimension::D3, Access::Read),
        "textureCUBE" => texture(Dimension::Cube, Access::Read),
        "AppendStructuredBuffer" => ObjectKind::Append,
        "ConsumeStructuredBuffer" => ObjectKind::Consume,
        "ConstantBuffer" => ObjectKind::ConstantBuffer,
        "TextureBuffer" => ObjectKind::TextureBuffer,
        "PointStream" => ObjectKind::Stream(OutputTopology::ALL[0]),
        "LineStream" => ObjectKind::Stream(OutputTopology::ALL[1]),
        "TriangleStream" => ObjectKind::Stream(OutputTopology::ALL[2]),
        "InputPatch" => ObjectKind::InputPatch,
        "OutputPatch" => ObjectKind::OutputPatch,
        "string" | "String" => ObjectKind::String,
        "pixelshader" => ObjectKind::Effect("PixelShader"),
        "vertexshader" => ObjectKind::Effect("VertexShader"),
        _ => {
            return view(name)
                .or_else(|| EFFECT_TYPES.into_iter().find(|&it| it == name).map(ObjectKind::Effect));
        }
    })
}

fn texture(dimension: Dimension, access: Access) -> ObjectKind {
    ObjectKind::Texture(dimension, access, Normalisation::None)
}

fn view(name: &str) -> Option<ObjectKind> {
    let (access, rest) = match (name.strip_prefix("RW"), name.strip_prefix("RasterizerOrdered")) {
        (Some(rest), _) => (Access::ReadWrite, rest),
        (_, Some(rest)) => (Access::RasteriserOrdered, rest),
        _ => (Access::Read, name),
    };
    let dimension = match rest {
        "StructuredBuffer" => return Some(ObjectKind::Structured(access)),
        "ByteAddressBuffer" => return Some(ObjectKind::Raw(access)),
        "Buffer" => Dimension::Buffer,
        "Texture1D" => Dimension::D1,
        "Texture1DArray" => Dimension::D1Array,
        "Texture2D" => Dimension::D2,
        "Texture2DArray" => Dimension::D2Array,
        "Texture3D" => Dimension::D3,
        _ if access != Access::Read => return None,
        "Texture2DMS" => Dimension::D2Multisampled,
        "Texture2DMSArray" => Dimension::D2MultisampledArray,
        "TextureCube" => Dimension::Cube,
        "TextureCubeArray" => Dimension::CubeArray,
        _ => return None,
    };
    Some(texture(dimension, access))
}

/// Whether arguments in angle brackets must follow the type's name, may, or (`None`) cannot.
pub(crate) fn needs_arguments(kind: ObjectKind) -> Option<bool> {
    use ObjectKind::*;
    match kind {
        Sampler(_) | ComparisonSampler | Raw(_) | String | Effect(_) | Texture(Dimension::None, ..) => None,
        Texture(dimension, access, _) => Some(dimension.is_multisampled() || access != Access::Read),
        _ => Some(true),
    }
}
