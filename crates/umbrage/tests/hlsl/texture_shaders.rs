//! The profile `tx_1_0`, whose code is run here as D3DX runs it.

use umbrage::effect::expression::{Operation, Table, TextureShader};
use umbrage::{Compilation, NoIncludes, Options, Source};

fn compile(source: &str) -> Compilation<'_> {
    umbrage::compile_for("tx_1_0", Source::new("test.hlsl", source), &Options::default(), &mut NoIncludes)
}

fn shader(source: &str) -> TextureShader {
    let compilation = compile(source);
    let output = compilation.output.unwrap_or_else(|| panic!("{source}: {:?}", compilation.diagnostics));
    TextureShader::read(&output.bytes).unwrap()
}

#[test]
fn computes_a_texel_from_its_place_and_the_defaults() {
    let uniforms =
        "float4 tint = {1, 2, 3, 4}; float2 steps[3] = {1, 2, 3, 4, 5, 6}; bool on = true; int n = 2;";
    for (statements, expected) in [
        ("c = tint * p.y + s.x", [2.5, 3.0, 3.5, 4.0]),
        ("if (on) c.yz = steps[n]; else c = 9", [0.0, 5.0, 6.0, 0.0]),
        ("for (int i = 0; i < 4; ++i) { if (i > n) break; c[i] = p.z * i; }", [0.0, 3.0, 6.0, 0.0]),
        (
            "float a[2] = {p.x, s.y}; static const float b[] = {7, 8, 9, 10}; c.xw = float2(a[n - 1], b[p.z])",
            [4.0, 0.0, 0.0, 10.0],
        ),
        ("int i = p.z * 2.5; c.xy = int2(i / 2, i % 4); if (p.x < 1) return c; c = 1", [3.0, 3.0, 0.0, 0.0]),
    ] {
        let source = format!(
            "{uniforms} float4 main(float2 s : PSIZE, float3 p : POSITION) : COLOR {{ float4 c = 0; {statements}; return c; }}"
        );
        let colour = shader(&source)
            .evaluate([0.25, 0.5, 3.0, 0.0], [2.0, 4.0, 0.0, 0.0], |it| it.default.clone().unwrap());
        assert_eq!(colour, Some(expected), "{statements}");
    }
}

#[test]
fn noise_reads_its_axes_from_one_register() {
    let TextureShader(code) = shader("float4 main(float3 p : POSITION) : COLOR { return noise(p.zxy); }");
    let [x, y, z, noise, ..] = &code.instructions[..] else { panic!("{code}") };
    let first = noise.sources[0].offset;
    assert_eq!((noise.operation, noise.lanes, first % 4), (Operation::Noise, 3, 0));
    let moves = [x, y, z].map(|it| (it.target.offset - first, it.sources[0].table, it.sources[0].offset));
    assert_eq!(moves, [(0, Table::Texel, 2), (1, Table::Texel, 0), (2, Table::Texel, 1)]);
}

#[test]
fn reads_the_noise_that_takes_each_axis_as_an_operand() {
    let mut written = shader("float4 main(float p : POSITION) : COLOR { return noise(p); }");
    let noise = &mut written.0.instructions[1];
    (noise.operation, noise.sources) = (Operation::NoiseOfScalars, noise.sources.repeat(2));
    let bytes = written.to_bytes();
    assert!(bytes.as_chunks().0.contains(&0x7110_0001_u32.to_le_bytes()));
    assert!(crate::listing(&bytes).contains("noise_scalars r0.y, r0.x, r0.x"));
}

#[test]
fn refuses_what_the_runtime_cannot_give_or_do() {
    for (code, source) in [
        (4502, "float4 main(float2 t : TEXCOORD) : COLOR { return t.x; }"),
        (4502, "float4 main() : COLOR1 { return 1; }"),
        (3528, "float4 main(float p : POSITION) : COLOR { [branch] if (p) return 1; return 0; }"),
        (
            3511,
            "int n; float4 main(float4 p : POSITION) : COLOR { for (int i = 0; i < n; ++i) p *= p; return p; }",
        ),
    ] {
        let diagnostics = compile(source).diagnostics;
        assert_eq!(diagnostics.last().map(|it| it.code), Some(code), "{diagnostics:?}");
    }
}
