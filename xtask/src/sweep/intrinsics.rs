//! The calls of each intrinsic. They come from Microsoft's reference, not from the checker's table.

use umbrage_base::Stage;
use umbrage_hlsl_ir::Intrinsic;

use super::case::Case;
use super::oracle::Oracle;

/// How each is called, with `$` for its name. A name that ends in `*` is a prefix. The rest take one argument.
const FORMS: &[(&str, &[&str])] = &[
    ("atan2 cross distance dot dst fmod ldexp max min mul reflect step asdouble AddUint64", &["$(a, b)"]),
    ("clamp faceforward fma lerp lit mad smoothstep msad4", &["$(a, b, c)"]),
    ("pow", &["$(a, b)", "$(a, 7)", "$(a, 16)", "$(a, -29)", "$(a, 127)", "$(a, 1000)"]),
    ("refract", &["$(a, b, f4.x)", "$(a, b, c)"]),
    ("frexp modf", &["$(a, x), x"]),
    ("sincos", &["$(a, x, y); x, y"]),
    ("asuint", &["$(a)", "$(a, s.x, s.y); s", "$(a, x, y); x, y"]),
    ("clip", &["$(a); 1"]),
    ("dd* fwidth", &["$(a * v.x)", "$(a)"]),
    ("EvaluateAttributeCentroid", &["$(v)", "$(v.zx)", "$(a)"]),
    ("EvaluateAttributeAtSample EvaluateAttributeSnapped", &["$(v, a)", "$(v.y, 1)"]),
    ("GetRenderTargetSampleCount", &["$()"]),
    ("abort AllMemory* DeviceMemory* GroupMemory*", &["$(); 1"]),
    ("printf errorf", &["$(\"%f\", a); 1", "$(\"text\"); 1"]),
    ("InterlockedCompareStore*", &["shared_int = i4.x; $(shared_int, a, b); shared_int"]),
    ("InterlockedCompareExchange*", &["shared_uint = u4.x; $(shared_uint, a, b, x); x, shared_uint"]),
    (
        "Interlocked*",
        &[
            "shared_int = i4.x; $(shared_int, a); shared_int",
            "shared_uint = u4.x; $(shared_uint, a, x); x, shared_uint",
            "shared_int = i4.x; $(shared_int, a, x); x, shared_int",
        ],
    ),
    ("Process2D*", &["float2 r, u; $(f4 * 9, v.xy, g, r, u); g, r, u"]),
    ("ProcessQuad*", &["float2 r, u; $(f4 * 9, v.x, g, r, u); g, r, u"]),
    ("ProcessTri*", &["float r, u; $(f4.xyz * 9, v.x, g.xyz, r, u); g, r, u"]),
    ("ProcessIsoline*", &["$(f4.x * 9, f4.y * 9, g.x, g.y); g"]),
    ("and or", &["$(a, b)"]),
    ("select", &["$(a, b, c)", "$(v.x > 0, a, b)"]),
    ("dot2add dot4add*", &["$(a, b, c)", "$(a, b, f4.x)"]),
    ("Barrier", &["$(UAV_MEMORY, DEVICE_SCOPE); 1", "$(ALL_MEMORY, GROUP_SYNC | GROUP_SCOPE); 1"]),
    ("GetAttributeAtVertex", &["$(v, 1)"]),
    ("IsHelperLane WaveGet* WaveIsFirstLane", &["$()"]),
    ("WaveReadLaneAt QuadReadLaneAt", &["$(w, 2)", "$(w, u4.x & 3)"]),
    ("WaveMultiPrefix*", &["$(w, WaveMatch(v.x > 0))"]),
    ("Wave* Quad*", &["$(w)"]),
    ("tex*", &["$(old, a)", "$(old, a, b, c)"]),
];

const MIXED: [[&str; 2]; 12] = [
    ["float3", "float"],
    ["float", "float3"],
    ["float4", "float2"],
    ["float3", "int3"],
    ["int2", "uint2"],
    ["bool2", "int2"],
    ["half2", "float2"],
    ["min16float2", "float2"],
    ["float2", "double2"],
    ["float3x3", "float3"],
    ["float2", "float2x3"],
    ["float2x3", "float3x4"],
];

/// FXC folds with other code than it emits.
const CONSTANTS: [[&str; 3]; 6] = [
    ["0.375", "0.75", "0.625"],
    ["-2.5f", "1.5f", "3.5f"],
    ["7", "-3", "5"],
    ["0x80001230u", "9u", "300u"],
    ["float3(0.25, -0.5, 1.75)", "float3(2, 0.125, 3)", "float3(2.5, 0.5, 4)"],
    ["int4(-9, 0, 1, 70000)", "int4(4, 1, -2, 3)", "int4(5, 6, 7, 8)"],
];

fn forms(name: &str) -> &'static [&'static str] {
    let matches =
        |pattern: &str| pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix));
    FORMS.iter().find(|(names, _)| names.split(' ').any(matches)).map_or(&["$(a)"], |row| row.1)
}

fn types(oracle: &Oracle) -> impl Iterator<Item = String> {
    let common = oracle.scalars().flat_map(|scalar| ["", "3", "2x3"].map(|shape| format!("{scalar}{shape}")));
    let rare = [
        "float1",
        "float2",
        "float4",
        "float1x1",
        "float3x1",
        "float2x2",
        "float3x3",
        "float4x4",
        "int4",
        "uint2",
        "uint4",
        "int2x2",
        "double2",
        "min10float2",
        "min12int2",
    ];
    common.chain(rare.map(String::from))
}

fn with_constants(code: &str, constants: [&str; 3]) -> String {
    let names = ["(a", ", b", ", c"].into_iter().zip(constants);
    names.fold(code.into(), |code, (name, value)| {
        code.replace(name, &format!("{}{value}", &name[..name.len() - 1]))
    })
}

pub(super) fn cases(oracle: &Oracle) -> Vec<Case> {
    let mut cases = Vec::new();
    // Heaps and addresses are no plain calls.
    let names = Intrinsic::ALL
        .iter()
        .filter(|it| oracle.has(it.since()) && !it.is_of_pipelines())
        .map(|intrinsic| intrinsic.name());
    for name in names.filter(|name| !name.contains([':', '['])) {
        for code in forms(name).iter().map(|form| form.replace('$', name)) {
            let home = oracle.profile(if code.contains("shared_") { Stage::Compute } else { Stage::Pixel });
            let reads = |uniform: &str| {
                code.contains(&format!("({uniform}")) || code.contains(&format!(", {uniform}"))
            };
            if reads("a") || reads("w") {
                cases.extend(types(oracle).map(|ty| Case::new(&code, &ty, home)));
                cases.extend(
                    CONSTANTS.map(|constants| Case::new(with_constants(&code, constants), "float", home)),
                );
            }
            if reads("b") {
                cases.extend(
                    MIXED.map(|types| Case { types: types.map(String::from), ..Case::new(&code, "", home) }),
                );
            }
            if name.starts_with("Process") {
                let hull = oracle.profile(Stage::Hull);
                let codes =
                    ["fractional_odd", "fractional_even", "pow2"].map(|name| format!("/* {name} */ {code}"));
                cases.extend(codes.map(|code| Case::new(code, "float", hull)));
            }
            let natural = ["count", "first", "reverse", "Add", "f16", "msad", "Interlocked", "Check"]
                .iter()
                .any(|prefix| name.starts_with(prefix));
            let ty = match name {
                "fma" => "double2",
                _ if name.starts_with("Interlocked") => "uint",
                _ if natural => "uint4",
                _ => "float4",
            };
            cases.extend(oracle.profiles().map(|profile| Case::new(&code, ty, profile)));
        }
    }
    cases
}
