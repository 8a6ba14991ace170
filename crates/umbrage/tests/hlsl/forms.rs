//! Drivers are tested on FXC's code, so ours keeps to its forms of instruction. `cargo xtask forms` finds them.

use umbrage::Target;
use umbrage_dxbc::Container;

use crate::{assert_computes, bytes, listing};

/// The operands of each instruction whose name starts with `opcode`, of which there is one at least.
fn operands(profile: &str, source: &str, opcode: &str) -> Vec<Vec<String>> {
    let code = bytes(profile, Target::Dxbc, source);
    if Container::recognises(&code) {
        assert_computes(&code, profile, source);
    }
    let listing = listing(&code);
    let lines = listing.lines().map(str::trim).filter(|line| line.starts_with(opcode));
    let found: Vec<Vec<_>> =
        lines.map(|line| line.split_once(' ').unwrap().1.split(", ").map(str::to_owned).collect()).collect();
    assert!(!found.is_empty(), "no {opcode} in {listing}");
    found
}

fn register(operand: &str) -> &str {
    operand.split('.').next().unwrap()
}

fn components(operand: &str) -> Option<&str> {
    Some(operand.split_once('.')?.1)
}

#[test]
fn two_results_have_one_mask() {
    let cases = [
        ("udiv", "uint2 main(uint i : I) : SV_Target { return uint2(i % 10, i / 10); }", 2),
        ("udiv", "uint2 main(uint2 i : I) : SV_Target { return (i % 10) ^ (i / 10); }", 1),
        ("sincos", "float2 main(float x : X) : SV_Target { return float2(sin(x), cos(x)) * x; }", 2),
        ("sincos", "float main(float x : X) : SV_Target { return cos(x) / sin(x); }", 1),
    ];
    for (opcode, source, count) in cases {
        let found = operands("ps_5_0", source, opcode);
        assert_eq!(found.len(), count, "{found:?}");
        for operands in found {
            let masks = components(&operands[0]).zip(components(&operands[1]));
            assert!(masks.is_none_or(|(first, second)| first == second), "{operands:?}");
        }
    }
}

#[test]
fn a_conversion_of_halves_overwrites_no_source() {
    for (opcode, ty) in [("f16tof32", "uint4"), ("f32tof16", "float4")] {
        let source = format!("float4 main({ty} v : V) : SV_Target {{ return {opcode}((v * v).yxzw) * 3; }}");
        for operands in operands("ps_5_0", &source, opcode) {
            assert_ne!(register(&operands[0]), register(&operands[1]));
        }
    }
}

#[test]
fn a_result_of_several_lanes_overwrites_no_index() {
    let source = "uint4 flags[8];
        float4 main(uint i : I, float4 v : V) : SV_Target { return (flags[i & 7] ? v : 2) * v; }";
    assert_eq!(operands("ps_5_0", source, "movc")[0][..2], ["r1.xyzw", "cb0[r0.x + 0].xyzw"]);
}

#[test]
fn a_load_reaches_depth_through_a_temporary() {
    let source = "Texture2D<float> depths; float main(int3 at : AT) : SV_Depth { return depths.Load(at); }";
    assert_eq!(operands("ps_5_0", source, "ld")[0][0], "r0.x");
}

#[test]
fn some_functions_are_saturated_by_a_move() {
    for function in ["exp2", "rcp", "rsqrt", "sqrt", "sin"] {
        let source = format!("float main(float x : X) : SV_Target {{ return saturate({function}(x)); }}");
        assert_eq!(operands("ps_5_0", &source, "mov_sat"), [["o0.x", "r0.x"]]);
    }
}

#[test]
fn one_value_is_selected_to_become_a_double() {
    let source = "double scale; float main(float2 x : X) : SV_Target { return (float)(x.y * scale); }";
    assert_eq!(operands("ps_5_0", source, "ftod")[0][1], "v0.y");
}

#[test]
fn macros_of_direct3d_9_overwrite_no_source() {
    for (opcode, formula) in [("lrp", "lerp(w, v, a)"), ("pow", "pow(v.x, a.x)"), ("max", "max(v, a)")] {
        let source = format!(
            "float4 a; sampler2D image;
            float4 main(float2 uv : TEXCOORD, float4 w : COLOR) : COLOR {{
                float4 v = tex2D(image, uv);
                return {formula} * w;
            }}"
        );
        for operands in operands("ps_2_0", &source, opcode) {
            assert!(operands[1..].iter().all(|it| register(it) != register(&operands[0])), "{operands:?}");
        }
    }
}

#[test]
fn a_level_9_comparison_keeps_the_chunks_of_model_4() {
    let source = "Texture2D depths; SamplerComparisonState less;
        float4 main(float3 at : AT) : SV_Target { return depths.SampleCmpLevelZero(less, at.xy, at.z); }";
    let code = bytes("ps_4_0_level_9_1", Target::Dxbc, source);
    let tags: Vec<_> = Container::parse(&code).unwrap().chunks.iter().map(|(tag, _)| *tag).collect();
    assert_eq!(tags, [*b"Aon9", *b"SHDR", *b"STAT", *b"SFI0", *b"RDEF", *b"ISGN", *b"OSGN"]);
}
