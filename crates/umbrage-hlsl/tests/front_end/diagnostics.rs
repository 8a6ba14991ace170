//! The wording of messages.

use umbrage_base::MessageStyle;

use crate::{check, options};

fn messages(source: &str) -> String {
    let analysis = check(source, &options());
    analysis.sources.render(&analysis.diagnostics, MessageStyle::Plain)
}

#[test]
fn name_what_glsl_calls_otherwise() {
    assert!(messages("float f(float a) { return mix(a, 1, a); }").contains("GLSL's `mix` is `lerp` in HLSL"));
}

#[test]
fn say_that_a_method_is_inherited() {
    let source = "struct A { void f(); }; struct B : A {}; void B::f() {}";
    assert!(messages(source).contains("`B::f` is inherited"));
}

#[test]
fn show_macros_and_includes() {
    insta::assert_snapshot!(messages("#include \"faulty.h\""));
}

#[test]
fn report_several_syntax_errors() {
    insta::assert_snapshot!(messages(
        "float a\nfloat b;\nvoid main() {\n    a = (1 + ;\n    float line;\n    if a) return;\n}"
    ));
}

#[test]
fn report_several_type_errors() {
    insta::assert_snapshot!(messages(
        "struct Light { float3 colour; };
Texture2D map;
float shade(float a, float b) { return a; }
float shade(Light light) { return light.color.x; }
float4 main(Lihgt light) : SV_Target {
    float2 uv = shade(1, 2, 3);
    uv = saturat(uv) + uv;
    uv = map.Sampel(uv);
    uv = cross(uv, uv);
    uv = float3(uv, 1);
    return uv;
}"
    ));
}

#[test]
fn suggest_an_entry_point() {
    insta::assert_snapshot!(messages("void Main() {}"));
}

#[test]
fn one_slip_gives_one_syntax_error() {
    for faulty in [
        "void f() { float a = 1 }",
        "void f() { float a[2] = { 1 2 }; a[0] = 1; }",
        "void f() { if (1 2) { return; } }",
        "void f() { if (1) a b c; else return; }",
        "void f(float a float b) { a = b; b = a; }",
        "struct S { float a };",
        "struct S { float a @ b; float c; };",
        "cbuffer C { float a }",
        "float a = goto;",
        "}",
    ] {
        let source = format!("{faulty}\nvoid g() {{ 1 2; }}");
        let analysis = check(&source, &options());
        let lines = analysis.diagnostics.iter().map(|it| analysis.sources.line(it.span.start).unwrap().1);
        assert_eq!(Vec::from_iter(lines), [1, 2], "{faulty}");
    }
}
