//! Snapshots of the stages whose input only the front end can make: Direct3D 9's registers, and effects.

use insta::assert_snapshot;
use umbrage::effect::Effect;
use umbrage::effect::expression::preshader_of;
use umbrage::{NoIncludes, Options, Source, Target};

use crate::listing;

/// A shader as lowering leaves it, and then where each of its uniforms is.
fn lowered(profile: &str, source: &str) -> String {
    let options =
        Options { dump_after: Some("lower"), ..Options::new(profile.parse().unwrap(), Target::Vsir) };
    let compilation = umbrage::compile(Source::new("test.hlsl", source), &options, &mut NoIncludes);
    let mut text = compilation.dump;
    for buffer in compilation.output.unwrap().interface.unwrap().buffers {
        for variable in buffer.variables {
            text += &format!(
                "{} has {} at {}, in {} bytes\n",
                buffer.name, variable.name, variable.offset, variable.size
            );
        }
    }
    text
}

#[test]
fn uniforms_take_registers_in_each_set_that_they_are_read_from() {
    let source =
        "float4 bias; float4 rows[4]; float4 unused; float4 chosen : register(c1); int trips; bool is_on;
        float4 main(float4 at : POSITION) : POSITION {
            for (int i = 0; i < trips; i++) at += rows[2];
            [branch] if (is_on) at = at * chosen + bias * trips;
            return at;
        }";
    assert_snapshot!(lowered("vs_3_0", source));
}

#[test]
fn a_texture_and_its_sampler_share_a_register() {
    let source = "Texture2D picture; SamplerState smooth; sampler2D maps[3]; sampler2D chosen : register(s0);
        float4 main(float2 uv : TEXCOORD) : COLOR { return picture.Sample(smooth, uv) + tex2D(maps[1], uv); }";
    assert_snapshot!(lowered("ps_3_0", source));
}

#[test]
fn each_row_of_a_varying_takes_a_register() {
    let source = "void main(float2x3 turn : TEXCOORD1, float2 at : VPOS, float face : VFACE,
            out float4 colour : COLOR0, out float depth : DEPTH) { colour = at.xyxy * face; depth = turn[1][2]; }";
    assert_snapshot!(lowered("ps_3_0", source));
}

fn binary(profile: &str, source: &str) -> Vec<u8> {
    let compilation =
        umbrage::compile_for(profile, Source::new("test.fx", source), &Options::default(), &mut NoIncludes);
    compilation.output.unwrap_or_else(|| panic!("{:?}", compilation.diagnostics)).bytes
}

/// A binary's words, and then its listing, which is made by reading them.
fn written_and_read(profile: &str, source: &str) -> String {
    let bytes = binary(profile, source);
    let word = |word: &[u8]| word.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>();
    let rows = bytes.chunks(32).map(|row| row.chunks(4).map(word).collect::<Vec<_>>().join(" ") + "\n");
    format!("{}\n{}", rows.collect::<String>(), listing(&bytes))
}

#[test]
fn an_effect_of_direct3d_9() {
    let source = "float density : FOG < string label = \"Fog\"; > = 2; texture picture;
        sampler smooth = sampler_state { Texture = <picture>; MinFilter = LINEAR; };
        technique Main { pass First { FogEnd = 1 / density; PixelShader = asm { ps_1_1 tex t0 mov r0, t0 }; } }";
    assert_snapshot!(written_and_read("fx_2_0", source));
}

const STATES: &str = "cbuffer Frame : register(b1) { float2 size = { 4, 8 }; int layer; };
    DepthStencilState depths { DepthEnable = false; StencilReadMask = 15; };
    technique10 Main < int order = 3; > { pass First { SetDepthStencilState(depths, layer * 2 + 1); } }";

#[test]
fn an_effect_of_direct3d_10() {
    assert_snapshot!(written_and_read("fx_4_0", STATES));
}

#[test]
fn an_effect_of_direct3d_11() {
    let source =
        format!("{STATES} fxgroup Late {{ technique11 Empty {{ pass {{ SetPixelShader(NULL); }} }} }}");
    assert_snapshot!(written_and_read("fx_5_0", &source));
}

#[test]
fn a_texture_shader() {
    let source =
        "float gain = 3; float4 main(float2 at : POSITION) : COLOR { return at.x < 0.5 ? gain * at.y : 1; }";
    assert_snapshot!(written_and_read("tx_1_0", source));
}

#[test]
fn a_shader_with_too_many_constants_gets_a_preshader() {
    let source = "float4 first[17], second[17];
        float4 main(float4 colour : COLOR) : COLOR { return colour * (first[16].x + second[16].y); }
        technique Main { pass { PixelShader = compile ps_2_0 main(); } }";
    let bytes = binary("fx_2_0", source);
    let code = Effect::read(&bytes).unwrap().shaders[0];
    let preshader = preshader_of(&umbrage_d3dbc::token::Program::parse(code).unwrap()).unwrap();
    assert_snapshot!(format!("{}\n{}", preshader.unwrap(), umbrage_d3dbc::code_lines(&listing(code))));
}
