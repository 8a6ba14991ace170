//! The calls of each method, on each type of object.

use umbrage_base::{Model, Stage};
use umbrage_hlsl_ir::Method;

use super::case::Case;
use super::oracle::Oracle;

/// Each type, with `@` for its element, and the components of its coordinates and of its offsets.
const OBJECTS: [(&str, usize, usize); 26] = [
    ("Buffer<@>", 1, 1),
    ("Texture1D<@>", 1, 1),
    ("Texture1DArray<@>", 2, 1),
    ("Texture2D<@>", 2, 2),
    ("Texture2DArray<@>", 3, 2),
    ("Texture2DMS<@>", 2, 2),
    ("Texture2DMSArray<@, 4>", 3, 2),
    ("Texture3D<@>", 3, 3),
    ("TextureCube<@>", 3, 3),
    ("TextureCubeArray<@>", 4, 3),
    ("RWBuffer<@>", 1, 1),
    ("RWTexture1D<@>", 1, 1),
    ("RWTexture1DArray<@>", 2, 1),
    ("RWTexture2D<@>", 2, 2),
    ("RWTexture2DArray<@>", 3, 2),
    ("RWTexture3D<@>", 3, 3),
    ("RasterizerOrderedBuffer<@>", 1, 1),
    ("RasterizerOrderedTexture2D<@>", 2, 2),
    ("RasterizerOrderedStructuredBuffer<@>", 1, 1),
    ("RasterizerOrderedByteAddressBuffer", 1, 1),
    ("StructuredBuffer<@>", 1, 1),
    ("RWStructuredBuffer<@>", 1, 1),
    ("AppendStructuredBuffer<@>", 1, 1),
    ("ConsumeStructuredBuffer<@>", 1, 1),
    ("ByteAddressBuffer", 1, 1),
    ("RWByteAddressBuffer", 1, 1),
];

const MODEL_6_OBJECTS: [(&str, usize, usize); 2] =
    [("RWTexture2DMS<@>", 2, 2), ("RWTexture2DMSArray<@>", 3, 2)];

/// The arguments of the methods with a prefix. A call may stop at any `|`. `P` is a position, `T` a texel, `L` a
/// texel and a level, `O` an offset, `V` an offset that varies, `D` a direction and `B` a byte address.
const FORMS: &[(&str, &[&str])] = &[
    ("Append", &["a"]),
    ("Calculate", &["p, D"]),
    (
        "GatherCmp",
        &["q, P, f4.w|, O|, s.x", "q, P, f4.w, V", "q, P, f4.w, s.x", "q, P, f4.w, O, V, -O, O|, s.x"],
    ),
    ("Gather", &["p, P|, O|, s.x", "p, P, V", "p, P, s.x", "p, P, O, V, -O, O|, s.x"]),
    (
        "GetDimensions",
        &[
            "s.x|, s.y|, s.z|, s.w",
            "g.x|, g.y|, g.z|, g.w",
            "1, s.x, s.y|, s.z|, s.w",
            "u4.x, g.x, g.y|, g.z|, g.w",
            "s.x, g.y",
        ],
    ),
    ("GetSamplePosition", &["i4.x"]),
    ("InterlockedCompare", &["B, u4.y, i4.z|, s.x"]),
    ("Interlocked", &["B, u4.y|, s.x", "B, -i4.y|, s.x", "B, f4.y, g.x"]),
    ("Load", &["L|, O|, s.x", "T|, 1|, O|, s.x", "T, s.x", "B"]),
    ("SampleBias", &["p, P, f4.w|, O|, f4.z|, s.x", "p, P, f4.w, f4.z, s.x"]),
    ("SampleCmpBias", &["q, P, f4.w, f4.x|, O|, f4.z|, s.x"]),
    ("SampleCmpGrad", &["q, P, f4.w, D, -D|, O|, f4.z|, s.x"]),
    (
        "SampleCmp",
        &["q, P, f4.w|, O|, f4.z|, s.x", "q, P, f4.w, O, s.x", "q, P, f4.w, f4.z, s.x", "p, P, f4.w"],
    ),
    ("SampleGrad", &["p, P, D, -D|, O|, f4.z|, s.x", "p, P, D, -D, f4.z, s.x"]),
    ("SampleLevel", &["p, P, f4.w|, O|, s.x", "p, P, f4.w, s.x", "p, P, f4.w, V"]),
    ("Sample", &["p, P|, O|, f4.z|, s.x", "p, P, f4.z, s.x", "q, P", "p, v", "p, P, 9"]),
    ("Store", &["B, u4.x", "B, u4.xy", "B, u4.xyz", "B, u4", "B, f4"]),
];

const OPERATORS: [&str; 9] = [
    "o[T]",
    "o.mips[1][T]",
    "o.sample[1][T]",
    "o[T] = a; 1",
    "o[T].x = 2; 1",
    "o[T] += a; 1",
    "InterlockedAdd(o[T], u4.y, s.x); s",
    "InterlockedMin(o[T], -i4.y); 1",
    "InterlockedExchange(o[T], a, x); x",
];

const MODEL_6_OPERATORS: [&str; 5] = [
    "o.sample[1][T] = a; 1",
    "o.SampleCmpLevel(#q, P, f4.w, f4.x, O)",
    "o.CalculateLevelOfDetail(#q, D)",
    "o.Load<float3x2>(#B), o.Load<Pair>(B), o.Load<int64_t2>(2 * B)",
    "o.Store<float2x3>(#B, float2x3(f4, v.xy)); o.Store(B + 64, f4.x > 0); 1",
];

fn calls(name: &str) -> Vec<String> {
    let forms = FORMS.iter().find(|row| name.starts_with(row.0)).map_or(&[""][..], |row| row.1);
    let is_void = ["Append", "RestartStrip", "GetDimensions", "Store", "Interlocked"]
        .iter()
        .any(|it| name.starts_with(it));
    let ends = |form: &'static str| {
        form.match_indices('|')
            .map(|(at, _)| at)
            .chain([form.len()])
            .map(move |end| form[..end].replace('|', ""))
    };
    let shown = if is_void { "; s, g" } else { ", s.x != 0" };
    forms.iter().copied().flat_map(ends).map(|arguments| format!("o.{name}(#{arguments}){shown}")).collect()
}

fn spelled(form: &str, coordinates: usize, axes: usize) -> String {
    let (start, arguments) = form.split_once('#').unwrap_or(("", form));
    let lanes = |vector: &str, count: usize| format!("{vector}.{}", &"xyzw"[..count.min(4)]);
    let letters = arguments.char_indices().map(|(at, letter)| match letter {
        _ if arguments[at + 1..].starts_with(char::is_alphabetic) => letter.into(),
        'P' => lanes("v", coordinates),
        'D' => lanes("v", axes),
        'T' => lanes("(u4 & 1)", coordinates),
        'L' => lanes("(i4 & 1)", coordinates + 1),
        'O' => lanes("int3(1, -2, 3)", axes),
        'V' => lanes("i4", axes),
        'B' => "4 * u4.x".into(),
        _ => letter.to_string(),
    });
    start.to_owned() + &letters.collect::<String>()
}

fn with_element(case: &Case, element: &str) -> Case {
    let ty = element.rsplit(' ').next().filter(|&ty| ty != "Pair").unwrap_or("float");
    let object = case.object.as_ref().map(|object| object.replace("float4", element));
    Case { object, ..Case::new(&case.code, ty, case.profile) }
}

/// Every form on every object, whether it suits or not.
pub(super) fn cases(oracle: &Oracle) -> Vec<Case> {
    let has_model_6 = oracle.has(Some(Model::V6_0));
    let methods = Method::ALL.iter().filter(|method| oracle.has(method.since()));
    let operators = OPERATORS.into_iter().chain(MODEL_6_OPERATORS.into_iter().filter(|_| has_model_6));
    let forms = methods.flat_map(|method| calls(method.name())).chain(operators.map(String::from));
    let on_objects = |form: String| {
        OBJECTS.into_iter().chain(MODEL_6_OBJECTS.into_iter().filter(|_| has_model_6)).map(
            move |(object, coordinates, axes)| {
                let case = Case {
                    object: Some(object.replace('@', "float4")),
                    ..Case::new(spelled(&form, coordinates, axes), "float4", oracle.profile(Stage::Pixel))
                };
                if form.starts_with("Interlocked") { with_element(&case, "uint") } else { case }
            },
        )
    };
    forms.flat_map(on_objects).collect()
}

/// A call that the oracle accepts, on other profiles and elements.
pub(super) fn variations(oracle: &Oracle, case: &Case) -> Vec<Case> {
    let case = Case {
        object: case.object.as_ref().map(|object| object.replace("<uint>", "<float4>")),
        ..case.clone()
    };
    let others = ["float2", "int3", "uint4", "unorm float4", "double2", "float2x2", "Pair"];
    // The dimension and the element matter apart from each other.
    let is_typical = case.object.as_ref().is_some_and(|object| {
        object.contains("<float4")
            && (object.contains("2D<") || object.contains("MS<") || object.contains("Buffer"))
    });
    let elements =
        oracle.scalars().chain(others).filter(|_| is_typical).map(|element| with_element(&case, element));
    let natural =
        if case.code.starts_with("Interlocked") { with_element(&case, "uint") } else { case.clone() };
    elements.chain(oracle.profiles().map(|profile| Case { profile, ..natural.clone() })).collect()
}
