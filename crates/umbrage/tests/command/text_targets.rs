//! WGSL, MSL and GLSL. `tests/portable` checks their values.

use crate::Folder;

const TINT: &str = "cbuffer Look : register(b1) { float3 tint; float gain; };
Texture2D albedo : register(t2);
SamplerState smooth : register(s0);
float4 shade(float2 uv : UV) : SV_Target { return albedo.Sample(smooth, uv) * float4(tint, gain); }
";

#[test]
fn the_extension_chooses_the_language() {
    let folder = Folder::with("text-targets", &[("a.hlsl", TINT)]);
    for extension in ["wgsl", "metal", "glsl"] {
        folder.run(&format!("compile a.hlsl -T ps_6_0 -E shade -o a.{extension}")).unwrap();
        insta::assert_snapshot!(
            extension,
            String::from_utf8(folder.read(&format!("a.{extension}"))).unwrap()
        );
    }
    folder.run("compile a.hlsl -T ps_5_0 -E shade -o a.dxbc").unwrap();
    folder.run("compile a.dxbc --glsl-version 300es -o a.glsl").unwrap();
    assert!(folder.read("a.glsl").starts_with(b"#version 300 es"));
}

#[test]
fn reflection_gives_the_pairs_of_glsl() {
    let folder = Folder::with("text-slots", &[("a.hlsl", TINT)]);
    let json = folder.run("reflect a.hlsl -T ps_6_0 -E shade --target glsl --shift t 4 all").unwrap();
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    insta::assert_snapshot!(format!("{:#}", json["slots"]));
}

#[test]
fn what_a_language_lacks_is_refused_at_its_line() {
    let shader = "RWByteAddressBuffer data;\n[numthreads(1, 1, 1)] void main() {\ndata.Store(0, WaveGetLaneCount());\n}";
    let folder = Folder::with("text-refusal", &[("a.hlsl", shader)]);
    let message = folder.run("compile a.hlsl -T cs_6_0 -o a.wgsl").unwrap_err();
    assert!(message.contains("a.hlsl:3:") && message.contains("in WGSL"), "{message}");
}
