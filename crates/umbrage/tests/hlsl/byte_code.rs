//! The forms that features of HLSL take in byte code, and what they compute.

use umbrage::interface::SystemValue;
use umbrage::{NoIncludes, Options, Source, Target};
use umbrage_dxbc::Shader;

use crate::{assert_computes, bytes, compile, listing};

const CLASSES: &str = "
    interface Light { float shade(inout float x); };
    class Scaled : Light { float4 gain; float shade(inout float x) { x += 1; return x * gain.y; } };
    class Clipped : Light { float most; float shade(inout float x) { if (x > most) return most; return x; } };
    cbuffer Lights { float4 before; Scaled scaled; Clipped clipped; }";

#[test]
fn a_slot_calls_the_class_that_fills_it() {
    let dynamic = format!(
        "{CLASSES} Light unused, lights[2];
        float2 main(float x : X, uint i : I) : SV_Target {{ float y = lights[i & 1].shade(x); return float2(x, y); }}"
    );
    let by_hand = format!(
        "{CLASSES} cbuffer Slots : register(b15) {{ uint4 places[2], classes[2]; }}
        float2 main(float x : X, uint i : I) : SV_Target {{
            float y;
            if (classes[i & 1].x == 0) y = clipped.shade(x); else y = scaled.shade(x);
            return float2(x, y);
        }}"
    );
    let byte_code = bytes("ps_5_0", Target::Dxbc, &dynamic);
    assert_computes(&byte_code, "ps_5_0", &by_hand);
    assert!(listing(&byte_code).contains("dcl_interface_dynamicindexed fp0[2][1] = {ft0, ft1}"));
    let linkage = Shader::parse(&byte_code).unwrap().interface.linkage;
    let instances: Vec<_> = linkage.instances.iter().map(|it| (&*it.name, it.class, it.offset)).collect();
    assert_eq!(instances, [("scaled", 1, 1), ("clipped", 0, 2)]);
    assert!(
        compile("ps_5_0", Target::Spirv, &dynamic).diagnostics[0].message.contains("dynamic class linkage")
    );
}

#[test]
fn patch_constants_part_into_phases() {
    let source = r#"
        struct Point { float3 at : AT; };
        struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float3 sides[3] : SIDE; float3 sum : SUM; };
        Texture2D map;
        Patch constants(InputPatch<Point, 3> points) {
            Patch patch = (Patch)1;
            [unroll] for (int i = 0; i < 3; ++i)
                patch.sides[i] = normalize(points[(i + 1) % 3].at - points[i].at) * points[i].at.x;
            patch.sum = patch.sides[0] + patch.sides[1] * patch.sides[2];
            return patch;
        }
        [domain("tri")] [partitioning("integer")] [outputtopology("point")] [outputcontrolpoints(3)]
        [patchconstantfunc("constants")] void main(InputPatch<Point, 3> points) {}"#;
    let byte_code = bytes("hs_5_0", Target::Dxbc, source);
    assert_computes(&byte_code, "hs_5_0", source);
    let text = listing(&byte_code);
    assert_eq!(text.matches("rsq").count(), 1, "{text}");
    assert!(text.contains("dcl_hs_fork_phase_instance_count 3") && text.contains("hs_join_phase"), "{text}");
}

#[test]
fn clip_planes_become_distances() {
    let byte_code = bytes(
        "vs_5_0",
        Target::Dxbc,
        "float4 a, b; [clipplanes(b, a)] float4 main(float4 p : P) : SV_Position { return 2 * p; }",
    );
    let by_hand = "float4 a, b; float4 main(float4 p : P, out float2 d : SV_ClipDistance) : SV_Position { d = float2(dot(2 * p, b), dot(2 * p, a)); return 2 * p; }";
    assert_computes(&byte_code, "vs_5_0", by_hand);
    assert_eq!(
        Shader::parse(&byte_code).unwrap().interface.outputs[1].system_value,
        SystemValue::ClipDistance
    );
}

#[test]
fn messages_reach_byte_code() {
    let source =
        r#"float4 main(float x : X) : SV_Target { printf("x is %f", x); if (x > 1) abort(); return x; }"#;
    let byte_code = bytes("ps_5_0", Target::Dxbc, source);
    assert!(byte_code.windows(8).any(|bytes| bytes == b"x is %f\0") && listing(&byte_code).contains("abort"));
    assert_computes(&byte_code, "ps_5_0", "float4 main(float x : X) : SV_Target { return x; }");
}

#[test]
fn resources_that_may_alias_are_read_again() {
    let source = "StructuredBuffer<uint> a; RWStructuredBuffer<uint> b, c; [numthreads(1, 1, 1)]
        void main() { b[0] = a[0]; c[0] = 7; c[1] = a[0] + b[0]; }";
    let listed = |target, resources_may_alias| {
        let options = Options { resources_may_alias, ..Options::new("cs_5_0".parse().unwrap(), target) };
        umbrage::compile(Source::new("test.hlsl", source), &options, &mut NoIncludes).output.unwrap().bytes
    };
    let loads = |may_alias| listing(&listed(Target::Dxbc, may_alias)).matches("ld_structured").count();
    assert_eq!([loads(false), loads(true)], [1, 3]);
    assert_eq!(umbrage::list_spirv(&listed(Target::Spirv, true)).unwrap().matches("Aliased").count(), 3);
}

#[test]
fn a_copy_of_a_uniform_array_is_indexed_in_place() {
    let source = |result: &str| {
        format!(
            "cbuffer C {{ float4 before, flat[24], after; }} static float4 rows[8][3] = flat;
            float4 main(uint i : I) : SV_Target {{
                float4 changed[24] = flat, mixed[2] = {{ flat[23], after }}; changed[5] = before; i %= 8;
                return {result}; }}"
        )
    };
    for (copied, direct, is_in_place) in [
        ("rows[i][1]", "flat[3 * i + 1]", true),
        ("changed[i]", "i == 5 ? before : flat[i]", false),
        ("mixed[i & 1]", "i & 1 ? after : flat[23]", false),
    ] {
        let byte_code = bytes("ps_5_0", Target::Dxbc, &source(copied));
        assert_computes(&byte_code, "ps_5_0", &source(direct));
        assert_eq!(listing(&byte_code).contains("dynamicIndexed"), is_in_place, "{copied}");
    }
}

#[test]
fn a_row_of_a_matrix_in_memory_is_chosen_at_run_time() {
    let source = |statements: &str| {
        format!(
            "RWStructuredBuffer<float3x2> m; RWStructuredBuffer<float2> o;
            [numthreads(3, 1, 1)] void main(uint n : SV_GroupIndex) {{ {statements} }}"
        )
    };
    let by_cases = "if (n == 0) { o[n] = m[n][0].yx; m[n][0] = float2(5, n); }
        else if (n == 1) { o[n] = m[n][1].yx; m[n][1] = float2(5, n); }
        else { o[n] = m[n][2].yx; m[n][2] = float2(5, n); }";
    let byte_code = bytes("cs_5_0", Target::Dxbc, &source("o[n] = m[n][n].yx; m[n][n] = float2(5, n);"));
    assert_computes(&byte_code, "cs_5_0", &source(by_cases));
}
