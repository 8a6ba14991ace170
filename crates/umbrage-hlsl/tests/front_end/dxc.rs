//! The verdicts and the messages of DXC's HLSL.

use umbrage_base::{HlslVersion, MessageStyle, codes};
use umbrage_hlsl::{Language, Options};

use crate::{check, shader};

fn options(version: HlslVersion) -> Options<'static> {
    Options { profile: "ps_6_6".parse().ok(), language: Language::dxc(version), ..crate::options() }
}

fn first_error(version: HlslVersion, globals: &str, statements: &str) -> Option<u16> {
    let source = shader(globals, statements);
    check(&source, &options(version)).diagnostics.iter().find(|it| it.is_error()).map(|it| it.code)
}

/// Each is DXC 1.9's verdict.
#[test]
fn verdicts_are_those_of_dxc() {
    const FLAGS: &str = "enum E { A = 1, B = 4 }; enum class F { A };";
    const PAIRS: &str = "struct S { int a; }; struct T { int a; };";
    for (globals, statements, code) in [
        (FLAGS, "E e = A | B", None),
        (FLAGS, "E e = A | 1", Some(codes::CANNOT_CONVERT)),
        (FLAGS, "int i = F::A", Some(codes::CANNOT_CONVERT)),
        (FLAGS, "E e = A; e++", Some(codes::TYPE_MISMATCH)),
        (PAIRS, "S s = { 1 }; T t = s", Some(codes::CANNOT_CONVERT)),
        (PAIRS, "S s = { 1 }; T t = (T)s", None),
        ("", "r = p && p", Some(codes::NOT_SCALAR)),
        ("", "for (int i = 0; i < 2; i++) {} r = i", Some(codes::UNDECLARED)),
        ("", "_Static_assert(sizeof(float3) == 16, \"size\")", Some(codes::FAILED_ASSERTION)),
        ("struct S { int a; S operator+=(S o) { return o; } };", "", Some(codes::BAD_OPERATOR)),
        ("struct S { float a : 3; };", "", Some(codes::BAD_BIT_FIELD)),
        ("struct S;", "S s", Some(codes::INCOMPLETE_TYPE)),
        ("template<class T> void unused(T t) { t.missing(); }", "", None),
        ("template<class T> T f(T a, T b) { return a; }", "f(1.f, 1u)", Some(codes::NO_MATCHING_OVERLOAD)),
        ("struct C { int a; }; ConstantBuffer<C> C;", "r = C.a", None),
        ("int unreached() {}", "", Some(codes::MISSING_RETURN)),
        ("SamplerState s { anything goes + here };", "", None),
        ("sampler s[1][2] { { { a = b; }, { a = b; }, } };", "", None),
        ("PixelShader s = compile ps_2_0 missing(1);", "int compile = 1; r = compile", None),
        ("Texture2D t : register(s0); SamplerState s : register(t0);", "", None),
        ("Buffer<float> b : register(s0);", "", Some(codes::BAD_REGISTER)),
        ("InputPatch<float, 0> patch; StructuredBuffer<Texture2D> textures;", "", None),
        ("float two[2];", "InputPatch<float, 2> patch = two", Some(codes::CANNOT_CONVERT)),
        ("Texture2DMS<float, 2> t;", "Texture2DMS<float> any = t", Some(codes::CANNOT_CONVERT)),
        ("", "float4 v = 0; (float2)v = 1", None),
        ("", "float4 v = 0; (float2x2)v = 1", Some(codes::STORE_TO_CAST)),
        ("", "int4 v = 0; (uint4)v = 1", Some(codes::STORE_TO_CAST)),
        ("", "r = refract(p, p, p.xy)", Some(codes::NO_MATCHING_OVERLOAD)),
        (r#"string s = "\377 \x2a \\x";"#, "", None),
        (r#"string s = "\441";"#, "", Some(codes::SYNTAX)),
        (r#"string s = "\x";"#, "", Some(codes::SYNTAX)),
    ] {
        assert_eq!(first_error(HlslVersion::V2021, globals, statements), code, "{globals} {statements}");
    }
    assert_eq!(first_error(HlslVersion::V2018, PAIRS, "S s = { 1 }; T t = s; r = p && p"), None);
}

#[test]
fn an_error_in_a_template_shows_each_instance() {
    let source = "template<class T> struct Box { T v; float sum() { return v.x + v.z; } };\n\
        template<class T> float open(T v) { Box<T> box = { v }; return box.sum(); }\n\
        float main(float2 p : P) : SV_Target { return open(p); }";
    let analysis = check(source, &options(HlslVersion::V2021));
    insta::assert_snapshot!(analysis.sources.render(&analysis.diagnostics, MessageStyle::Plain));
}

#[test]
fn runaway_instantiation_meets_a_limit() {
    for (globals, statements) in [
        ("template<int N> struct Up { static const int n = Up<N + 1>::n; };", "r = Up<0>::n"),
        ("template<int N> int up() { return up<N + 1>(); }", "r = up<0>()"),
        ("template<class T> struct Two { Two<Two<T> > a; Two<T[2]> b; };", "Two<int> two"),
    ] {
        assert_eq!(first_error(HlslVersion::V2021, globals, statements), Some(codes::LIMIT), "{globals}");
    }
}
