//! Generated shaders that grow in one way at a time.

use std::fs;
use std::iter::repeat;

use super::clients::{Clients, Library, request};
use crate::Result;
use crate::jobs::Job;

const MOST_GROWTH: f64 = 13.0;

/// A way to grow, the smaller size, and the shader. `{{ }}` encloses what is repeated, in which `#0` counts from 0 and
/// `#1` from 1. `#N` is the size. `main` has `v`, `k` and `t[]` to compute with.
#[rustfmt::skip]
const WAYS: &[(&str, usize, &str)] = &[
    ("statements", 5000, "MAIN { {{v = v * t[#0 % 64].yzwx + #1;}} return v; }"),
    ("scalars", 3000, "MAIN { {{v[#0 % 4] = v[#1 % 4] * t[#0 % 64].x + #1;}} return v; }"),
    ("functions", 3000, "{{float4 f#0(float4 a) { return a * t[#0 % 64] + #1; }}} MAIN { {{v = f#0(v);}} return v; }"),
    ("unused functions", 5000, "{{float4 f#0(float4 a) { return a * #1; }}} MAIN { return v; }"),
    ("macros", 5000, "{{\n#define M#0(a) ((a) * #1 + 1)\n}} MAIN { {{v = M#0(v);}} return v; }"),
    ("includes", 500, "MAIN { {{\n#include \"step.h\"\n}} return v; }"),
    ("call depth", 200, "float4 f0(float4 a) { return a; } {{float4 f#1(float4 a) { return f#0(a * a) + #1; }}} MAIN { return f#N(v); }"),
    ("unrolled trips", 1000, "MAIN { [unroll(#N)] for (int i = 0; i < #N; ++i) v = v * t[i % 64] + i; return v; }"),
    ("array length", 400, "MAIN { float4 a[#N]; {{a[#0] = v * #1;}} a[k] = 0; return a[k + 1]; }"),
    ("constant table", 400, "static const float4 a[] = { {{float4(#0, #1, 2, 3),}} }; MAIN { return a[k]; }"),
    ("live values", 400, "MAIN { {{float4 a#0 = sin(v * #1);}} [loop] while (k--) { {{a#0 *= v;}} } {{v += a#0 * v;}} return v; }"),
    ("switch cases", 500, "MAIN { switch (k) { {{case #0: v *= t[#0 % 64] + #1; break;}} } return v; }"),
    ("blocks", 500, "MAIN { {{[branch] if (v.x > #0) v = v.yzwx * t[#0 % 64]; else v += #1;}} return v; }"),
    ("flattened blocks", 500, "MAIN { {{if (v.x > #0) v = v.yzwx * t[#0 % 64];}} return v; }"),
    ("blocks and variables", 300, "MAIN { {{float4 a#0 = v * #1; [branch] if (k > #0) a#0 = sin(v.yzwx + #1);}} {{v += a#0;}} return v; }"),
    ("loops", 300, "MAIN { {{[loop] for (int i#0 = 0; i#0 < k; ++i#0) v = v * t[i#0] + #1;}} return v; }"),
    ("early returns", 100, "float4 f(float4 v) { {{if (v.x > #0) return v; v *= t[#0 % 64];}} return 0; } MAIN { return f(v) * 2; }"),
    ("statics", 400, "{{static float s#0 = 0; void f#0(float a) { if (a > #0) return; s#0 = a; }}} MAIN { {{f#0(v.x); v.x += s#0;}} return v; }"),
    ("a variable a case", 400, "MAIN { {{float a#0 = v.x;}} for (int i = 0; i < k; ++i) switch (i) { {{case #0: a#0 += v.y; break;}} } {{v.x += a#0;}} return v; }"),
    ("else if", 400, "MAIN { {{if (k == #0) v *= t[#0 % 64]; else}} v = 0; return v; }"),
    ("fields", 400, "struct S { {{float4 a#0;}} }; MAIN { S s = (S)0; {{s.a#0 = v * #1;}} {{v += s.a#0 * v;}} return v; }"),
    ("uniforms", 400, "{{float4 u#0;}} MAIN { {{v = v * u#0 + 1;}} return v; }"),
    ("resources", 500, "{{Texture2D x#0;}} SamplerState s; MAIN { {{v += x#0.Sample(s, v.xy);}} return v; }"),
    ("chosen registers", 500, "{{Texture2D x#0 : register(t#0);}} MAIN { {{v += x#0.Load(k);}} return v; }"),
    ("resource arrays", 500, "{{Texture2D x#0[2];}} MAIN { {{v += x#0[1].Load(k);}} return v; }"),
    ("stores", 500, "RWByteAddressBuffer b : register(u1); MAIN { {{b.Store(k + 8 * #0, b.Load(k * #1));}} return v; }"),
];

/// The same for `vs_3_0`, which has a back end of its own.
#[rustfmt::skip]
const MODEL_3_WAYS: &[(&str, usize, &str)] = &[
    ("model 3 loops", 400, "int k; float4 main(float4 v : POSITION) : POSITION { {{for (int i#0 = 0; i#0 < k; ++i#0) v = v * v.yzwx + 1;}} return v; }"),
    ("model 3 normals", 400, "float4 main(float3 v : POSITION) : POSITION { {{v = normalize(v + 1);}} return v.xyzz; }"),
    ("model 3 uniforms", 400, "{{float4 u#0;}} float4 main(float4 v : POSITION) : POSITION { {{v += u#0;}} return v; }"),
];

/// The same for effects and for model 6, each with its profile.
#[rustfmt::skip]
const OTHER_WAYS: &[((&str, usize, &str), &str)] = &[
    (("techniques", 1000, "{{Texture2D x#0; float4 f#0(int3 v : V) : SV_Target { return x#0.Load(v) * t[#0 % 64]; } technique11 T#0 <int order = #0;> { pass { SetPixelShader(CompileShader(ps_5_0, f#0())); } } }}"), "fx_5_0"),
    (("old techniques", 1000, "{{float4 u#0; float4 f#0(float4 v : TEXCOORD) : COLOR { return v * u#0; } technique T#0 { pass { PixelShader = compile ps_3_0 f#0(); ZEnable = u#0.x > 1; } } }}"), "fx_2_0"),
    (("templates", 1000, "template<int N> struct S { static float4 f(float4 a) { return a * t[N % 64] + N; } }; MAIN { {{v = S<#0>::f(v);}} return v; }"), "ps_6_0"),
    (("overloads", 2000, "{{struct S#0 { float4 a; }; float4 f(S#0 s) { return s.a * #1; }}} MAIN { return f((S0)v) + f((S1)v); }"), "ps_6_0"),
    (("exports", 300, "RWBuffer<float4> b; {{[shader(\"raygeneration\")] void f#0() { b[#0] = t[#0 % 64]; }}}"), "lib_6_3"),
    (("bit-fields", 500, "struct S { {{uint a#0 : 5;}} }; MAIN { S s = (S)0; {{s.a#0 = k + #0;}} {{v = v * v + s.a#0;}} return v; }"), "ps_6_0"),
];

fn source(template: &str, size: usize) -> String {
    let template = template
        .replace("MAIN", "float4 main(float4 v : V, int k : K) : SV_Target")
        .replace("#N", &size.to_string());
    let mut parts = template.split("{{");
    let mut text = format!("cbuffer Table {{ float4 t[64]; }};\n{}", parts.next().unwrap_or_default());
    for (repeated, rest) in parts.filter_map(|part| part.rsplit_once("}}")) {
        text.extend(
            (0..size).map(|it| {
                repeated.replace("#0", &it.to_string()).replace("#1", &(it + 1).to_string()) + "\n"
            }),
        );
        text += rest;
    }
    text
}

pub(super) fn run(clients: &Clients) -> Result<bool> {
    fs::write(clients.folder.join("step.h"), "v = v * v.yzwx + 1;\n")?;
    let measure = |name, profile, text| -> Result<_> {
        fs::write(clients.folder.join("grown.hlsl"), text)?;
        let job = Job { name, file: "grown.hlsl", entry: "main", profile, options: "" };
        let mut measurement = clients.measure(Library::Rust, &request(&job, &clients.folder)?)?;
        let timing = measurement
            .jobs
            .remove(name)
            .ok_or_else(|| format!("`{name}` fails; see grown.hlsl in {}", clients.folder.display()))?;
        Ok((timing, measurement.megabytes))
    };
    let (_, least) = measure("nothing", "ps_5_1", source("MAIN { return v; }", 0))?;
    println!(
        "{:22} {:>6} {:>8} {:>7} {:>7} {:>7}  slowest stage",
        "way", "size", "ms", "growth", "MB", "growth"
    );
    let mut is_linear = true;
    let ways = WAYS.iter().zip(repeat("ps_5_1")).chain(MODEL_3_WAYS.iter().zip(repeat("vs_3_0")));
    let ways = ways.chain(OTHER_WAYS.iter().map(|(way, profile)| (way, *profile)));
    for (&(name, size, template), profile) in ways.filter(|(way, _)| way.0.contains(&clients.arguments.only))
    {
        let small = measure(name, profile, source(template, size))?;
        let large = measure(name, profile, source(template, 10 * size))?;
        // Less than a megabyte is within the noise of a process's size.
        let (time, memory) =
            (large.0.seconds / small.0.seconds, (large.1 - least).max(1.0) / (small.1 - least).max(1.0));
        let slowest = large.0.stages.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |stage| &stage.0);
        println!(
            "{name:22} {:6} {:8.1} {time:7.1} {:7.1} {memory:7.1}  {slowest}",
            10 * size,
            large.0.seconds * 1e3,
            large.1
        );
        is_linear &= time.max(memory) <= MOST_GROWTH;
    }
    Ok(is_linear)
}
