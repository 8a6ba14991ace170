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

/// The keywords for which a name stands, in any letter case, as long as nothing else has the name.
pub(crate) const ALIASES: [&str; 8] =
    ["float", "dword", "vector", "matrix", "string", "texture", "pixelshader", "vertexshader"];

pub(crate) fn alias(name: &str) -> Option<&'static str> {
    ALIASES.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(name))
}

/// The object type of a keyword.
pub(crate) fn object(name: &str) -> Option<ObjectKind> {
    let listed = || OBJECTS.iter().find(|row| row.0 == name).map(|row| row.1);
    resource(name)
        .or_else(listed)
        .or_else(|| EFFECT_TYPES.into_iter().find(|&it| it == name).map(ObjectKind::Effect))
}

/// Gives every name that [`numeric`] or [`object`] knows, and a few that they do not.
pub(crate) fn each_spelling(take: &mut dyn FnMut(&str)) {
    const SHAPES: &str = " 1 2 3 4 1x1 1x2 1x3 1x4 2x1 2x2 2x3 2x4 3x1 3x2 3x3 3x4 4x1 4x2 4x3 4x4";
    OBJECTS.iter().map(|row| row.0).chain(EFFECT_TYPES).chain(["dword"]).for_each(&mut *take);
    let mut word = String::new();
    let mut join = |parts: [&str; 2]| {
        word.clear();
        word.extend(parts);
        take(&word);
    };
    for scalar in Scalar::ALL.iter().filter(|scalar| !scalar.is_literal()) {
        SHAPES.split(' ').for_each(|shape| join([scalar.name(), shape]));
    }
    for (prefix, _) in ACCESSES {
        TYPED_RESOURCES
            .iter()
            .map(|row| row.0)
            .chain([STRUCTURED, RAW])
            .for_each(|resource| join([prefix, resource]));
    }
}

const OBJECTS: &[(&str, ObjectKind)] = &[
    ("sampler", ObjectKind::Sampler(Dimension::None)),
    ("SamplerState", ObjectKind::Sampler(Dimension::None)),
    ("sampler1D", ObjectKind::Sampler(Dimension::D1)),
    ("sampler2D", ObjectKind::Sampler(Dimension::D2)),
    ("sampler3D", ObjectKind::Sampler(Dimension::D3)),
    ("samplerCUBE", ObjectKind::Sampler(Dimension::Cube)),
    ("SamplerComparisonState", ObjectKind::ComparisonSampler),
    ("texture", texture(Dimension::None)),
    ("texture1D", texture(Dimension::D1)),
    ("texture2D", texture(Dimension::D2)),
    ("texture3D", texture(Dimension::D3)),
    ("textureCUBE", texture(Dimension::Cube)),
    ("SubpassInput", texture(Dimension::D2)),
    ("SubpassInputMS", texture(Dimension::D2Multisampled)),
    ("AppendStructuredBuffer", ObjectKind::Append),
    ("ConsumeStructuredBuffer", ObjectKind::Consume),
    ("ConstantBuffer", ObjectKind::ConstantBuffer),
    ("TextureBuffer", ObjectKind::TextureBuffer),
    ("PointStream", ObjectKind::Stream(OutputTopology::ALL[0])),
    ("LineStream", ObjectKind::Stream(OutputTopology::ALL[1])),
    ("TriangleStream", ObjectKind::Stream(OutputTopology::ALL[2])),
    ("InputPatch", ObjectKind::InputPatch),
    ("OutputPatch", ObjectKind::OutputPatch),
    ("string", ObjectKind::String),
    ("String", ObjectKind::String),
    ("pixelshader", ObjectKind::Effect("PixelShader")),
    ("vertexshader", ObjectKind::Effect("VertexShader")),
];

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

const fn texture(dimension: Dimension) -> ObjectKind {
    ObjectKind::Texture(dimension, Access::Read, Normalisation::None)
}

const ACCESSES: [(&str, Access); 3] =
    [("RW", Access::ReadWrite), ("RasterizerOrdered", Access::RasteriserOrdered), ("", Access::Read)];
const STRUCTURED: &str = "StructuredBuffer";
const RAW: &str = "ByteAddressBuffer";

/// Each typed resource, and whether it can be written.
const TYPED_RESOURCES: [(&str, Dimension, bool); 10] = [
    ("Texture2D", Dimension::D2, true),
    ("Buffer", Dimension::Buffer, true),
    ("Texture1D", Dimension::D1, true),
    ("Texture1DArray", Dimension::D1Array, true),
    ("Texture2DArray", Dimension::D2Array, true),
    ("Texture3D", Dimension::D3, true),
    ("Texture2DMS", Dimension::D2Multisampled, false),
    ("Texture2DMSArray", Dimension::D2MultisampledArray, false),
    ("TextureCube", Dimension::Cube, false),
    ("TextureCubeArray", Dimension::CubeArray, false),
];

fn resource(name: &str) -> Option<ObjectKind> {
    let (rest, access) =
        ACCESSES.iter().find_map(|&(prefix, access)| Some((name.strip_prefix(prefix)?, access)))?;
    match rest {
        STRUCTURED => Some(ObjectKind::Structured(access)),
        RAW => Some(ObjectKind::Raw(access)),
        _ => {
            let &(_, dimension, is_writable) = TYPED_RESOURCES.iter().find(|row| row.0 == rest)?;
            (is_writable || access == Access::Read).then_some(ObjectKind::Texture(
                dimension,
                access,
                Normalisation::None,
            ))
        }
    }
}

/// Whether arguments in angle brackets follow a type's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TemplateArguments {
    Never,
    Optional,
    Required,
}

pub(crate) fn template_arguments(kind: ObjectKind) -> TemplateArguments {
    use ObjectKind::*;
    match kind {
        Sampler(_) | ComparisonSampler | Raw(_) | String | Effect(_) | Texture(Dimension::None, ..) => {
            TemplateArguments::Never
        }
        Texture(dimension, Access::Read, _) if !dimension.is_multisampled() => TemplateArguments::Optional,
        _ => TemplateArguments::Required,
    }
}
