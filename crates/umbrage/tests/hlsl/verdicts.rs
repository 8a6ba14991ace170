//! What is refused, warned of or taken in silence, as by FXC.

use umbrage::Target;

use crate::{bytes, compile, listing};

/// Each row has FXC's first code, a profile, declarations, and the statements of the entry point.
#[test]
fn late_verdicts_are_those_of_fxc() {
    let shared = "RWStructuredBuffer<float> o; groupshared float g[4];";
    for (code, profile, globals, statements) in [
        (3203, "ps_5_0", "int i; uint u;", "r = i < u"),
        (3508, "ps_5_0", "void f(out float2 o) { o.x = 1; }", "f(r.xy)"),
        (3005, "ps_5_0", "", "float length = length(r)"),
        (3530, "ps_5_0", "cbuffer B : register(t3) { float4 a; };", ""),
        (3530, "ps_5_0", "tbuffer B : register(b3) { float4 a; };", ""),
        (3530, "ps_5_0", "Texture2D t : register(b3);", ""),
        (3530, "ps_5_0", "RWBuffer<float> b : register(t3);", ""),
        (3591, "ps_5_1", "cbuffer B : register(t3) { float4 a; };", ""),
        (3524, "ps_5_0", "[a] [a] void f() {}", "f()"),
        (4000, "ps_5_0", "float x;", "float x = x * 2; r = x"),
        (4000, "ps_5_0", "static const float x = x * 2;", "r = x"),
        (4509, "ps_5_0", "Texture2D t; SamplerState s : register(t3);", "r = t.Sample(s, r.xy)"),
        (4509, "ps_3_0", "float4 a : register(b3);", "r = a"),
        (3535, "ps_4_1", "Texture2D t; SamplerState s;", "r = t.GatherGreen(s, r.xy)"),
        (3535, "ps_5_0", "", "r = NonUniformResourceIndex(r.x)"),
        (
            3544,
            "ps_4_0",
            "interface I { float f(); }; class C : I { float f() { return 1; } }; I i;",
            "r = i.f()",
        ),
        (3545, "ps_5_0", "interface I { float f(); }; I i;", "r = i.f()"),
        (3550, "ps_5_0", "Texture2D t;", "for (int i = 0; i < 4; ++i) r[i] = t.Load(i).x"),
        (3556, "ps_5_0", "int i;", "r = i / 3"),
        (3557, "ps_5_0", "", "for (int i = 0; i < 1; ++i) r += 1"),
        (
            3570,
            "ps_5_0",
            "Texture2D t; SamplerState s;",
            "for (int i = 0; i < r.x && i < 4; ++i) r += t.Sample(s, r.xy)",
        ),
        (
            3663,
            "cs_5_0",
            shared,
            "if (n > 1) { g[n] = n; GroupMemoryBarrierWithGroupSync(); o[n] = g[3 - n]; }",
        ),
        (3668, "cs_4_0", shared, "g[3 - n] = n; GroupMemoryBarrierWithGroupSync(); o[n] = g[n]"),
        (3684, "ps_5_0", "Texture2D<double> t; SamplerState s;", "r = (float)t.Gather(s, r.xy).x"),
        (3694, "cs_5_0", shared, "o[0] = n"),
        (3705, "cs_5_0", shared, "[flatten] if (n > 1) o[n] = 1"),
        (4008, "ps_5_0", "", "r /= 0"),
        (4566, "ps_5_0", "Texture2D t; SamplerState s;", "r = t.Sample(s, r.xy, 8)"),
        (4611, "cs_5_0", "RasterizerOrderedBuffer<float> o;", "o[n] = 1"),
    ] {
        let source = match profile.starts_with("cs") {
            true => format!(
                "{globals} [numthreads(4, 1, 1)] void main(uint n : SV_GroupIndex) {{ {statements}; }}"
            ),
            false => format!("{globals} float4 main(float4 r : R) : SV_Target {{ {statements}; return r; }}"),
        };
        let codes: Vec<_> =
            compile(profile, Target::Dxbc, &source).diagnostics.iter().map(|it| it.code).collect();
        assert_eq!(codes, [code], "{source}");
    }
}

#[test]
fn a_function_may_have_a_storage_class_that_means_nothing_for_it() {
    for modifier in ["shared", "volatile", "groupshared"] {
        bytes("ps_4_0", Target::Dxbc, &format!("{modifier} float4 main() : SV_Target {{ return 1; }}"));
    }
}

#[test]
fn what_fxc_takes_in_silence_gets_no_diagnostic() {
    for (profile, globals, statements) in [
        ("ps_5_0", "Texture2D<uint4> t; SamplerState s;", "uint4 dead = t.Sample(s, r.xy)"),
        ("ps_5_0", "Texture2D t; SamplerState s; int n;", "t.Sample(s, r.xy, n); t.Load(r.xyz, 9)"),
        ("ps_5_0", "[a] [a] void f() { int i = 0; [loop] [loop] [unroll(-1)] while (i) i--; }", ""),
        ("ps_5_0", "typedef volatile float V; V f(volatile float x) { return x; }", "r = f(r.x)"),
        ("ps_5_0", "Texture2D t : register(s3);", "r = t.Load(r.xyz)"),
        ("ps_5_0", "float f(out float o) { o = 1; return 2; }", "float y = f(y); r = y"),
        ("ps_5_0", "static const float n = 0;", "r = n > 0 ? r / n : r"),
        ("ps_5_0", "", "r = pow(r, 0.5) + pow(r, -0.5)"),
        ("ps_5_0", "uint u;", "r = u < min(3, 4) || u < (r.x > 0 ? 3 : 4)"),
        ("ps_5_1", "struct S { float4 a; }; ConstantBuffer<S> all[] : register(b0);", "r = all[r.x].a"),
    ] {
        let source = format!(
            "{globals} float4 main(float4 r : R, float4 again : R) : SV_Target {{ {statements}; return r + again; }}"
        );
        let diagnostics = compile(profile, Target::Dxbc, &source).diagnostics;
        assert!(diagnostics.is_empty(), "{source}: {diagnostics:?}");
    }
}

#[test]
fn a_pragma_round_a_store_allows_a_partial_output() {
    let source = "struct Out { float4 normal : SV_Target; }; Out main(float2 p : P) { Out o;
        #pragma warning(push)
        #pragma warning(disable : 3578)
        o.normal.xy = p;
        #pragma warning(pop)
        return o; }";
    assert!(compile("ps_5_0", Target::Dxbc, source).diagnostics.is_empty());
    assert_eq!(compile("ps_5_0", Target::Dxbc, &source.replace("3578", "3206")).diagnostics[0].code, 3578);
}

#[test]
fn model_5_1_leaves_the_bounds_of_a_range_to_the_device() {
    let source = "Texture2D all[3] : register(t4); float4 main() : SV_Target { return all[4].Load(0); }";
    assert!(listing(&bytes("ps_5_1", Target::Dxbc, source)).contains("T0[8]"));
    assert_eq!(compile("ps_5_0", Target::Dxbc, source).diagnostics[0].code, 3504);
}

#[test]
fn only_a_bare_half_is_refused_as_a_uniform() {
    for (declaration, code) in [("half2 a;", Some(3650)), ("half2 a[2];", None)] {
        let source = format!("{declaration} float4 main() : SV_Target {{ return (float)a; }}");
        assert_eq!(compile("ps_4_0", Target::Dxbc, &source).diagnostics.first().map(|it| it.code), code);
    }
}

#[test]
fn an_output_that_the_pipeline_needs_must_be_set() {
    let vertex = "struct V { float4 p : SV_Position; float2 uv : UV; };";
    for (profile, main, code) in [
        ("vs_5_0", "V main() { V v; v.uv = 1; v.p.xyz = 1; return v; }", 4580),
        ("vs_5_0", "V main() { V v; v.p = 1; return v; }", 3578),
        ("ps_5_0", "float4 main(out float depth : SV_Depth) : SV_Target { return 1; }", 4580),
        (
            "gs_5_0",
            "[maxvertexcount(1)] void main(point V i[1], inout PointStream<V> s) { V v; v.p = 1; s.Append(v); }",
            4000,
        ),
    ] {
        let diagnostics = compile(profile, Target::Dxbc, &format!("{vertex} {main}")).diagnostics;
        assert_eq!(Vec::from_iter(diagnostics.iter().map(|it| it.code)), [code], "{main}");
    }
}

#[test]
fn a_stream_needs_semantics_only_if_it_is_appended_to() {
    let source = "[maxvertexcount(1)] void main(point float4 v[1] : V, inout PointStream<float4> s) { s.RestartStrip(); }";
    bytes("gs_5_0", Target::Dxbc, source);
    let appends = source.replace("RestartStrip()", "Append(v[0])");
    assert_eq!(compile("gs_5_0", Target::Dxbc, &appends).diagnostics[0].code, 3503);
}
