//! Snapshots of the text that the command itself writes.

use insta::assert_snapshot;

use crate::Folder;

#[test]
fn a_shader_as_json() {
    let source = "cbuffer Look : register(b2) { float3 tint = 1; };
        float3 main(float weight : WEIGHT) : SV_Target { return tint * weight; }";
    let folder = Folder::with("shader-json", &[("a.hlsl", source)]);
    assert_snapshot!(folder.run("reflect a.hlsl -T ps_5_0").unwrap());
}

#[test]
fn an_effect_as_json() {
    let source =
        "float density < int order = 1; > = 2; technique Main { pass First { FogEnd = <density>; } }";
    let folder = Folder::with("effect-json", &[("a.fx", source)]);
    assert_snapshot!(folder.run("reflect a.fx -T fx_2_0").unwrap());
}

#[test]
fn a_header_and_a_make_rule() {
    let files = [("a.hlsl", "#include \"my root.h\""), ("my root.h", "#define SIGNATURE \"CBV(b0)\"")];
    let folder = Folder::with("header", &files);
    folder.run("compile a.hlsl -T rootsig_1_0 -E SIGNATURE -o a.cso --depfile a.d").unwrap();
    folder.run("fxc a.hlsl -T rootsig_1_0 -E SIGNATURE -Vn signature -Fh a.h").unwrap();
    assert_snapshot!(String::from_utf8([folder.read("a.d"), folder.read("a.h")].concat()).unwrap());
}
