//! Loops that unroll, and paths that constants close.

use umbrage::Target;

use crate::{assert_computes, bytes, compile, interface, listing};

#[test]
fn a_blend_of_weight_one_needs_no_start() {
    let source = "float4 a, b; float4 main() : SV_Target { return lerp(a, b, 1); }";
    assert!(listing(&bytes("ps_5_0", Target::Dxbc, source)).contains("mov o0.xyzw, cb0[1].xyzw"));
}

#[test]
fn a_constant_argument_closes_the_path_with_no_return() {
    let source = "float f(float v, int kind) { if (kind == 0) return v * 2; else if (kind == 1) return v; }
        float4 main(float v : V) : SV_Target { return f(v, 1); }";
    let plain = "float4 main(float v : V) : SV_Target { return v; }";
    assert_computes(&bytes("ps_5_0", Target::Dxbc, source), "ps_5_0", plain);
    assert!(compile("ps_5_0", Target::Dxbc, &source.replace("f(v, 1)", "f(v, 2)")).output.is_none());
}

#[test]
fn an_unrolled_loop_may_have_many_exits() {
    let source = "Texture2D t; SamplerState s; float4 main(float4 v : V) : SV_Target {
        for (int i = 0; i < 40; ++i) { v += t.Sample(s, v.xy); if (v.z > 9) break; v *= 0.5; if (v.w > 9) break; }
        return v; }";
    assert_computes(&bytes("ps_5_0", Target::Dxbc, source), "ps_5_0", source);
}

#[test]
fn a_choice_that_cannot_be_taken_uses_nothing() {
    let source = "Buffer<float> a, b; int k;
        float4 main() : SV_Target { float x = k == 1 ? a[0] : 2; return k == 1 ? b[0] : x; }";
    let resources = interface("ps_5_0", source).resources;
    assert_eq!(Vec::from_iter(resources.iter().map(|it| &*it.name)), ["b", "$Globals"]);
}

#[test]
fn bounds_on_its_limit_let_a_loop_unroll() {
    for (before, header) in [
        ("", "int i = 0; i < saturate(r.x) * 6; i++"),
        ("", "int i = 0; i < min(f, 8); i++"),
        ("int m = 2; if (r.x > 0) m = 5; else if (r.y > 0) m = 3;", "int i = -m; i <= m; i++"),
        ("int m = ceil(frac(f) * 4 + 1) * 2 + 1;", "int i = 0; i < m; i++"),
        ("int m = n % 4;", "int i = 0; i < m; i++"),
        ("", "uint i = n & 15; i; i >>= 1"),
        ("", "uint i = n & 15; i; i /= 2"),
        ("", "uint i = n; i; i <<= 8"),
        ("", "uint i = 0; i < ((n & 3) ^ 4); i++"),
        ("", "float i = f * f; i < 4; i++"),
        ("", "float i = 0; i < sqrt(saturate(f) * 9) + rcp(saturate(f) + 0.25); i++"),
        ("float step = 1 / lerp(4, 32, saturate(r.x));", "float i = 0; i < 1; i += step"),
    ] {
        let source = |hint| {
            format!(
                "float f; int n; float4 main(float4 r : R) : SV_Target {{
                    {before} float sum = 0; [{hint}] for ({header}) sum += i + 0.5; return sum; }}"
            )
        };
        let byte_code = bytes("ps_5_0", Target::Dxbc, &source("unroll"));
        assert_computes(&byte_code, "ps_5_0", &source("loop"));
    }
    let growing = "float4 main(float4 r : R) : SV_Target { int m = 2; [loop] while (r.x < 9) {
        [unroll] for (int i = 0; i < m; i++) r += 1; m++; } return r; }";
    assert_eq!(compile("ps_5_0", Target::Dxbc, growing).diagnostics[0].code, 3511);
}

#[test]
fn what_must_be_constant_may_come_through_flow_control() {
    let source = |statements: &str| {
        format!(
            "Texture2D a, b, all[4]; struct Layer {{ Texture2D image; float gain; }}; static Texture2D current;
            Layer layer(float x) {{ Layer it = {{ b, 1 }}; if (x > 0) {{ it.gain = 2; return it; }} return it; }}
            float4 main(float4 r : R, uint2 p : P) : SV_Target {{ {statements}; return r; }}"
        )
    };
    for (roundabout, direct) in [
        ("Layer it = layer(r.x); r = it.image[p] * it.gain", "r = b[p] * (r.x > 0 ? 2 : 1)"),
        ("Texture2D t; if (r.x > 0) t = b; if (r.x > 0) r = t[p]", "if (r.x > 0) r = b[p]"),
        (
            "[loop] for (uint i = 0; i <= p.x % 4; i++) { current = b; r += current[p + i]; } r *= current[p]",
            "[loop] for (uint i = 0; i <= p.x % 4; i++) r += b[p + i]; r *= b[p]",
        ),
        (
            "Texture2D t = a; for (int i = 0; i < 2; i++) { r = 2 * r + t[p]; t = b; }",
            "r = 2 * (2 * r + a[p]) + b[p]",
        ),
        (
            "int i; for (i = 0; i < 2; i++) r += a[p + i]; r *= all[i][p]",
            "r = (r + a[p] + a[p + 1]) * all[2][p]",
        ),
    ] {
        assert_computes(&bytes("ps_5_0", Target::Dxbc, &source(roundabout)), "ps_5_0", &source(direct));
    }
    for changing in [
        "Texture2D t = a; if (r.x > 0) t = b; r = t[p]",
        "Texture2D t; if (r.x > 0) t = a; else t = b; r = t[p]",
        "[loop] for (uint i = 0; i < p.x; i++) { if (i == 0) current = a; r += current[p]; current = b; }",
    ] {
        assert_eq!(
            compile("ps_5_0", Target::Dxbc, &source(changing)).diagnostics[0].code,
            3512,
            "{changing}"
        );
    }
}

#[test]
fn a_counter_that_rises_on_every_path_bounds_a_loop() {
    let source = |hint: &str| {
        format!(
            "float4 main(float4 a : A) : SV_Target {{ int i = 0; a = frac(a);
                [{hint}] while (i < 6) {{ a = frac(a.yzwx + 0.375); if (a.x > 0.75) i = 7; else ++i; }} return a + i; }}"
        )
    };
    assert_computes(&bytes("ps_5_0", Target::Dxbc, &source("unroll")), "ps_5_0", &source("loop"));
    let endless = source("unroll").replace("i = 7", "i = 0");
    assert_eq!(compile("ps_5_0", Target::Dxbc, &endless).diagnostics[0].code, 3511);
}

#[test]
fn the_most_groups_of_a_dispatch_bound_a_loop() {
    let source = |hint| {
        format!(
            "RWBuffer<uint> b; [numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {{
                uint r = 0; [{hint}] for (uint i = id.x; i < 16; i += 4) r += i; b[id.x] = r; }}"
        )
    };
    assert_computes(&bytes("cs_5_0", Target::Dxbc, &source("unroll")), "cs_5_0", &source("loop"));
}

#[test]
fn a_loop_that_may_end_needs_a_return_after_it() {
    let source = |header: &str, key: &str| {
        format!(
            "uint n; float find(uint key) {{ {header} if (i == key) return 7; }}
            float4 main() : SV_Target {{ return find({key}); }}"
        )
    };
    for (header, key, code) in [
        ("for (uint i = 0; i < 4; i++)", "n", Some(3507)),
        ("for (uint i = 0; i < n; i++)", "0", Some(3507)),
        ("for (uint i = 0; i < 4; i++)", "4", Some(3507)),
        ("[loop] for (uint i = 0; i < 400; i++)", "200", None),
        ("for (uint i = 0; ; i++)", "n", None),
    ] {
        let diagnostics = compile("ps_5_0", Target::Dxbc, &source(header, key)).diagnostics;
        assert_eq!(diagnostics.first().map(|it| it.code), code, "{header}");
    }
}
