//! The mistakes that people make most often get messages that point at their causes.

use crate::Folder;

const MAIN: &str = "float4 main() : SV_Target\n{\n    return 1;\n}\n";

#[test]
fn each_message_points_at_the_cause() {
    let mistakes = [
        ("brace_of_function", "ps_5_0", format!("float half_of(float x)\n{{\n    return x / 2;\n\n{MAIN}")),
        (
            "brace_of_if",
            "ps_6_0",
            format!("float f(float x)\n{{\n    if (x > 0) {{\n        x = 1;\n    return x;\n}}\n\n{MAIN}"),
        ),
        ("semicolon_of_struct", "ps_5_0", format!("struct Light\n{{\n    float3 colour;\n}}\n\n{MAIN}")),
        ("semicolon", "ps_6_0", MAIN.replace("    return", "    float gain = 2 // Why not.\n    return")),
        ("semantic", "vs_5_0", MAIN.replace("SV_Target", "SV_Postion")),
        (
            "entry_point",
            "ps_6_0",
            format!("float helper() {{ return 1; }}\n{}", MAIN.replace("main", "shade")),
        ),
        ("template", "ps_5_0", format!("template<typename T> T same(T x) {{ return x; }}\n{MAIN}")),
        ("wave", "ps_5_0", MAIN.replace('1', "WaveActiveSum(1)")),
    ];
    for (name, profile, source) in mistakes {
        let folder = Folder::with(&format!("mistake-{name}"), &[("a.hlsl", &source)]);
        insta::assert_snapshot!(
            name,
            folder.run(&format!("compile a.hlsl -T {profile} -o a.dxbc")).unwrap_err()
        );
    }
}

#[test]
fn a_vertex_shader_is_offered_sample_level() {
    let source = "Texture2D heights;\nSamplerState smooth;\nfloat4 main() : SV_Position { return heights.Sample(smooth, 0.5); }";
    let folder = Folder::with("mistake-sample", &[("a.hlsl", source)]);
    let jobs = ["vs_5_0 -o a.dxbc", "vs_6_0 -o a.dxil", "vs_6_0 -o a.spv", "vs_6_0 -o a.wgsl"];
    insta::assert_snapshot!(
        jobs.map(|job| folder.run(&format!("compile a.hlsl -T {job}")).unwrap_err()).concat()
    );
}
