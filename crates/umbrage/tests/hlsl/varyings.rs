//! The inputs and outputs of modules for Vulkan. What is expected under DXC's conventions is what DXC 1.9 gives.

use std::collections::HashMap;

use crate::modules::{module, refusal};

/// Each input and output as `Input 3 float32x2[4] Flat`, or with a built-in's name for the location.
fn varyings(flags: &str, source: &str) -> Vec<String> {
    fn spell(definitions: &HashMap<&str, &[&str]>, id: &str) -> String {
        match *definitions[id] {
            ["OpTypeFloat", bits] => format!("float{bits}"),
            ["OpTypeInt", bits, signed] => format!("{}int{bits}", if signed == "1" { "" } else { "u" }),
            ["OpTypeVector" | "OpTypeMatrix", part, count] => format!("{}x{count}", spell(definitions, part)),
            ["OpTypeArray", part, length] => {
                format!("{}[{}]", spell(definitions, part), definitions[length][2])
            }
            ["OpTypePointer", _, pointee] => spell(definitions, pointee),
            _ => "bool".into(),
        }
    }
    let text = module(flags, source);
    let lines: Vec<Vec<_>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    let definitions = lines.iter().filter(|it| it.get(1) == Some(&"=")).map(|it| (it[0], &it[2..])).collect();
    let describe = |line: &Vec<&str>| {
        let [id, "=", "OpVariable", ty, class @ ("Input" | "Output")] = line[..] else { return None };
        let marks = lines.iter().filter(|it| it.starts_with(&["OpDecorate", id])).map(|it| &it[2..]);
        let (place, others): (Vec<_>, Vec<_>) = marks.partition(|it| matches!(it[0], "Location" | "BuiltIn"));
        let others: String = others.iter().map(|it| format!(" {}", it.join(" "))).collect();
        Some(format!("{class} {} {}{others}", place[0][1], spell(&definitions, ty)))
    };
    let mut found: Vec<_> = lines.iter().filter_map(describe).collect();
    found.sort();
    found
}

const PAIR: &str =
    "struct Out { float4 at : SV_Position; float2 uv : TEXCOORD0; int id : ID; float ink : COLOR0; };
    Out vs(float4 at : POSITION, uint vertex : SV_VertexID) { Out o = { at, at.xy, vertex, at.z }; return o; }
    float4 ps(float2 uv : TEXCOORD0, int id : ID, float ink : COLOR0) : SV_Target { return ink * id; }";

#[test]
fn locations_follow_the_declarations_or_the_alphabet() {
    let outputs = ["Output 0 float32x2", "Output 1 int32", "Output 2 float32", "Output Position float32x4"];
    let inputs = ["Input 0 float32x4", "Input VertexIndex uint32"];
    assert_eq!(varyings("-T vs_6_0 -E vs", PAIR), [&inputs[..], &outputs].concat());
    assert_eq!(
        varyings("-T ps_6_0 -E ps", PAIR),
        ["Input 1 int32 Flat", "Input 2 float32", "Output 0 float32x4"]
    );
    assert_eq!(
        varyings("-T ps_6_0 -E ps -fvk-stage-io-order=alpha -fspv-preserve-interface", PAIR),
        ["Input 0 float32", "Input 1 int32 Flat", "Input 2 float32x2", "Output 0 float32x4"]
    );
}

#[test]
fn varyings_have_names_and_on_request_semantics() {
    let text = module("-T vs_6_0 -E vs -fspv-reflect", PAIR);
    for wanted in
        ["\"in.var.POSITION\"", "\"out.var.TEXCOORD0\"", "UserSemantic \"COLOR0\"", "OpSource HLSL 600"]
    {
        assert!(text.contains(wanted), "{wanted} in {text}");
    }
}

#[test]
fn a_varying_keeps_its_type() {
    let source = "struct V { bool2 b : B; half3 h : H; int16_t s : S; double3 d : D; uint64_t l : L; float2 a[3] : A; };
        struct M { float3x2 m : M; float3x1 column : C; int2x3 i : I; float last : Z; };
        void main(V v, out M m) { m = (M)(v.b.y + v.h.z + v.s + (float)v.d.z + v.l + v.a[1].x); }";
    assert_eq!(
        varyings("-T vs_6_2 -enable-16bit-types", source),
        [
            "Input 0 uint32x2",
            "Input 1 float16x3",
            "Input 2 int16",
            "Input 3 float64x3",
            "Input 5 uint64",
            "Input 6 float32x2[3]",
            "Output 0 float32x2x3",
            "Output 3 float32x3",
            "Output 4 int32x3[2]",
            "Output 6 float32"
        ]
    );
}

const PATCHES: &str = "struct Point { float4 at : SV_Position; float2 uv : UV; float3 normal : NORMAL; };
    struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float4 ink : PAINT; };
    Patch constants() { return (Patch)1; }
    [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"point\")] [outputcontrolpoints(3)]
    [patchconstantfunc(\"constants\")]
    Point hs(InputPatch<Point, 3> points, uint i : SV_OutputControlPointID) { return points[i]; }
    [domain(\"tri\")] float4 ds(Patch patch, OutputPatch<Point, 3> points) : SV_Position {
        return points[0].at + points[1].uv.x + points[2].normal.x + patch.ink;
    }";

#[test]
fn a_patch_goes_by_the_alphabet_and_keeps_its_position_built_in() {
    let patch = ["0 float32x3[3]", "1 float32x4 Patch", "2 float32x2[3]", "Position float32x4[3]"];
    let (hull, domain) = (varyings("-T hs_6_0 -E hs", PATCHES), varyings("-T ds_6_0 -E ds", PATCHES));
    for varying in patch {
        assert!(hull.contains(&format!("Output {varying}")), "{varying} in {hull:?}");
        assert!(domain.contains(&format!("Input {varying}")), "{varying} in {domain:?}");
    }
    assert!(!module("-T hs_6_0 -E hs -fvk-invert-y", PATCHES).contains("OpFNegate"));
}

#[test]
fn direct3d_gives_tessellated_points_a_size() {
    assert!(module("-T ds_5_0 -E ds", PATCHES).contains("BuiltIn PointSize"));
    assert!(
        !module("-T ds_5_0 -E ds", &PATCHES.replace("\"point\"", "\"triangle_cw\"")).contains("PointSize")
    );
}

#[test]
fn a_position_leaves_its_register_to_an_explicit_location() {
    let source = "struct Point { float4 at : SV_Position; [[vk::location(0)]] float2 uv : UV; };
        [domain(\"isoline\")] float4 main(float edges[2] : SV_TessFactor, OutputPatch<Point, 2> points) : SV_Position {
            return points[0].at + points[1].uv.x;
        }";
    assert_eq!(varyings("-T ds_5_0", source)[..2], ["Input 0 float32x2[2]", "Input Position float32x4[2]"]);
}

#[test]
fn a_float_stays_one_beside_an_integer() {
    let source = "void main(out float4 at : SV_Position, out nointerpolation float a : A, out int id : ID) { at = a = id = 1; }";
    assert_eq!(varyings("-T vs_5_0", source)[..2], ["Output 1 float32", "Output 1 uint32 Component 1"]);
}

#[test]
fn colliding_locations_are_named() {
    let both = "float4 main([[vk::location(0)]] float4 a[2] : A, [[vk::location(1)]] float4 b : B) : SV_Target { return b; }";
    let partly = "float4 main(float4 a : A, [[vk::location(0)]] float4 b : B) : SV_Target { return a + b; }";
    for profile in ["-T ps_5_0", "-T ps_6_0"] {
        assert_eq!(refusal(profile, both), "`a` (A) and `b` (B) both have the location 1");
    }
    assert_eq!(refusal("-T ps_5_0", partly), "`a` (A) and `b` (B) both have the location 0");
    assert_eq!(refusal("-T ps_6_0", partly), "`a` (A) needs a `vk::location`, since `b` (B) has one");
}

#[test]
fn attributes_name_built_ins_and_sources_of_blending() {
    let points = "float4 main([[vk::builtin(\"DrawIndex\")]] uint draw : DRAW, float z : Z,
        [[vk::builtin(\"PointSize\")]] out float size : PSIZE) : SV_Position { size = draw; return z; }";
    let blended = "void main([[vk::location(0), vk::index(0)]] out float4 a : SV_Target0,
        [[vk::location(0), vk::index(1)]] out float4 b : SV_Target1) { a = 1; b = 2; }";
    for model in ["5_0", "6_0"] {
        assert_eq!(
            varyings(&format!("-T vs_{model}"), points),
            [
                "Input 0 float32",
                "Input DrawIndex uint32",
                "Output PointSize float32",
                "Output Position float32x4"
            ]
        );
        assert_eq!(
            varyings(&format!("-T ps_{model}"), blended),
            ["Output 0 float32x4 Index 0", "Output 0 float32x4 Index 1"]
        );
    }
    assert_eq!(
        refusal("-T ps_6_0", &points.replace("SV_Position", "SV_Target")),
        "`DrawIndex` is no input built-in of ps_6_0"
    );
}

#[test]
fn model_6_has_more_system_values() {
    let pixel = "float4 main(centroid float3 weights : SV_Barycentrics, uint view : SV_ViewID, uint rate : SV_ShadingRate)
        : SV_Target { return weights.x + view + rate; }";
    assert_eq!(
        varyings("-T ps_6_4", pixel)[..3],
        [
            "Input BaryCoordKHR float32x3 Centroid",
            "Input ShadingRateKHR uint32 Flat",
            "Input ViewIndex uint32 Flat"
        ]
    );
    assert_eq!(refusal("-T ps_6_1", pixel), "`SV_ShadingRate` is no input semantic of ps_6_1");
    let vertex = "uint main(int vertex : SV_StartVertexLocation, uint instance : SV_StartInstanceLocation) : SV_ShadingRate {
        return vertex + instance; }";
    assert_eq!(
        varyings("-T vs_6_8", vertex),
        ["Input BaseInstance uint32", "Input BaseVertex uint32", "Output PrimitiveShadingRateKHR uint32"]
    );
}

#[test]
fn direct3ds_limits_on_signatures_are_not_dxcs() {
    let source =
        "float4 main(bool front : SV_IsFrontFace, float4 many[40] : A, float last : A1) : SV_Target {
        return many[39] + last + front; }";
    assert_eq!(varyings("-T ps_6_0", source)[..2], ["Input 0 float32x4[40]", "Input 40 float32"]);
}
