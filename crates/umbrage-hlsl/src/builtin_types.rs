//! The names of the types that need no declaration.

use umbrage_base::{Language, Rule};
use umbrage_hlsl_ir::{Access, Normalisation, Numeric, ObjectKind, Scalar};
use umbrage_interface::{Dimension, NodeFlags, OutputTopology};

/// `float`, `int3`, `half2x4` and their like, which a variable may hide.
pub(crate) fn numeric(name: &str) -> Option<Numeric> {
    if name == "dword" { Some(Numeric::scalar(Scalar::Uint)) } else { shaped(name, Scalar::from_name) }
}

/// The scalars whose names give their size, and the rule that brings each. The vocabulary leaves them out, so that they
/// are plain names in FXC's HLSL.
const SIZED_SCALARS: [(&str, Scalar, Rule); 11] = [
    ("int64_t", Scalar::Int64, Rule::Integers64Bit),
    ("uint64_t", Scalar::Uint64, Rule::Integers64Bit),
    ("int8_t4_packed", Scalar::PackedInt8, Rule::Model6BuiltIns),
    ("uint8_t4_packed", Scalar::PackedUint8, Rule::Model6BuiltIns),
    ("int32_t", Scalar::Int, Rule::SizedTypeNames),
    ("uint32_t", Scalar::Uint, Rule::SizedTypeNames),
    ("float32_t", Scalar::Float, Rule::SizedTypeNames),
    ("float64_t", Scalar::Double, Rule::SizedTypeNames),
    ("int16_t", Scalar::Int16, Rule::Native16BitTypes),
    ("uint16_t", Scalar::Uint16, Rule::Native16BitTypes),
    ("float16_t", Scalar::Float16, Rule::Native16BitTypes),
];

/// `uint64_t`, `float16_t3` and their like, where the language has them.
pub(crate) fn sized_numeric(name: &str, language: Language) -> Option<Numeric> {
    shaped(name, |stem| {
        SIZED_SCALARS.iter().find(|row| row.0 == stem && language.has(row.2)).map(|row| row.1)
    })
}

/// A type of model 6 that FXC does not have.
#[derive(Clone, Copy)]
pub(crate) enum Model6Type {
    /// A `uint`.
    Flags,
    Struct(&'static [(&'static str, Numeric)]),
    Object(ObjectKind),
    /// An object that takes arguments in angle brackets.
    Template(ObjectKind),
}

/// The parts of a state object, and how each is initialised.
pub(crate) const SUBOBJECTS: [(&str, &str); 9] = [
    ("StateObjectConfig", "{ flags }"),
    ("GlobalRootSignature", "{ \"signature\" }"),
    ("LocalRootSignature", "{ \"signature\" }"),
    ("SubobjectToExportsAssociation", "{ \"subobject\", \"export;export\" }"),
    ("RaytracingShaderConfig", "{ payload bytes, attribute bytes }"),
    ("RaytracingPipelineConfig", "{ recursion depth }"),
    ("RaytracingPipelineConfig1", "{ recursion depth, flags }"),
    ("TriangleHitGroup", "{ \"any hit\", \"closest hit\" }"),
    ("ProceduralPrimitiveHitGroup", "{ \"any hit\", \"closest hit\", \"intersection\" }"),
];

pub(crate) fn model_6_type(name: &str, language: Language) -> Option<Model6Type> {
    use Model6Type::*;
    const FLOAT: Numeric = Numeric::scalar(Scalar::Float);
    const FLOAT2: Numeric = Numeric::vector(Scalar::Float, 2);
    const FLOAT3: Numeric = Numeric::vector(Scalar::Float, 3);
    Some(match name {
        _ if !language.has(Rule::Model6BuiltIns) => return None,
        "RAY_FLAG" | "COMMITTED_STATUS" | "CANDIDATE_TYPE" | "MEMORY_TYPE_FLAG" | "BARRIER_SEMANTIC_FLAG" => {
            Flags
        }
        "RayDesc" => Struct(&[("Origin", FLOAT3), ("TMin", FLOAT), ("Direction", FLOAT3), ("TMax", FLOAT)]),
        "BuiltInTriangleIntersectionAttributes" => Struct(&[("barycentrics", FLOAT2)]),
        "RaytracingAccelerationStructure" => Object(ObjectKind::AccelerationStructure),
        "__spirv_value" => Object(ObjectKind::SpirvValue),
        "RayQuery" => Template(ObjectKind::RayQuery),
        "FeedbackTexture2D" => Template(ObjectKind::Feedback(Dimension::D2)),
        "FeedbackTexture2DArray" => Template(ObjectKind::Feedback(Dimension::D2Array)),
        _ if let Some(&(_, flags)) = NodeFlags::TYPES.iter().find(|row| row.0 == name) => {
            (if flags.contains(NodeFlags::EMPTY) { Object } else { Template })(ObjectKind::Node(flags))
        }
        _ if let Some(&(name, _)) = SUBOBJECTS.iter().find(|row| row.0 == name) => {
            Object(ObjectKind::Subobject(name))
        }
        _ => return None,
    })
}

/// The scalar that a language takes this one's name for.
pub(crate) fn meant(scalar: Scalar, language: Language) -> Scalar {
    match scalar {
        Scalar::Double if language.has(Rule::DoublesAreFloats) => Scalar::Float,
        _ if !language.has(Rule::Native16BitTypes) => scalar,
        Scalar::Half | Scalar::Min16Float | Scalar::Min10Float => Scalar::Float16,
        Scalar::Min16Int | Scalar::Min12Int => Scalar::Int16,
        Scalar::Min16Uint => Scalar::Uint16,
        _ => scalar,
    }
}

fn shaped(name: &str, scalar_named: impl Fn(&str) -> Option<Scalar>) -> Option<Numeric> {
    let (stem, shape): (_, fn(Scalar, u8, u8) -> Numeric) = match name.as_bytes() {
        [stem @ .., b'1'..=b'4', b'x', b'1'..=b'4'] => (stem, Numeric::matrix),
        [stem @ .., b'1'..=b'4'] => (stem, |scalar, _, columns| Numeric::vector(scalar, columns)),
        stem => (stem, |scalar, _, _| Numeric::scalar(scalar)),
    };
    let scalar = scalar_named(&name[..stem.len()])?;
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
    let is_sized = |scalar: &Scalar| SIZED_SCALARS.iter().any(|row| row.0 == scalar.name());
    for scalar in Scalar::ALL.iter().filter(|scalar| !scalar.is_literal() && !is_sized(scalar)) {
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
    ("Texture2DMS", Dimension::D2Multisampled, true),
    ("Texture2DMSArray", Dimension::D2MultisampledArray, true),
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
            let is_ordered_sample = access == Access::RasteriserOrdered && dimension.is_multisampled();
            (is_writable && !is_ordered_sample || access == Access::Read).then_some(ObjectKind::Texture(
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
