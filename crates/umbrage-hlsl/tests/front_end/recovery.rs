//! Checking goes on after errors, and one error causes no others.

use crate::findings;

#[test]
fn a_syntax_error_leaves_the_other_functions_checked() {
    let source = "float f() { return missing; }
        float g() { float a = (1 + ; return a; }
        float3 h() { return float2(g(), f()); }";
    assert_eq!(findings(source), [(2, 3000), (1, 3004), (3, 3017)]);
}

#[test]
fn what_comes_before_an_unclosed_brace_is_checked() {
    assert_eq!(findings("float f() { return missing; }\nstruct S { float a;"), [(2, 3000), (1, 3004)]);
}

#[test]
fn locals_after_a_missing_brace_are_not_checked_as_globals() {
    let source = "void f(float a) { if (a) a = 1; }\nfloat b = a; }\nvoid g() { missing; }";
    assert_eq!(findings(source), [(2, 3000), (3, 3004)]);
}

/// Each source has one error, and is followed by a function that has another.
fn assert_one_error(sources: &[&str]) {
    let lines =
        |source: &str| findings(&format!("{source}\nvoid last() {{ missing; }}")).into_iter().map(|it| it.0);
    let wrong: Vec<_> = sources.iter().filter(|source| !lines(source).eq([1, 2])).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_declaration_with_a_syntax_error_still_declares_its_names() {
    assert_one_error(&[
        "float a float b; float f() { return a + b; }",
        "float a = @, b; float f() { return a + b; }",
        "a : register(c0); float f() { return a; }",
        "static const a = 1; float f() { return a; }",
        "float a[@]; float f() { return a[1]; }",
        "float4 @ a; float f() { return a.w; }",
        "float a; float f() { float4 a = @; return a.w; }",
        "float g(float a float b) { return a; } float f() { return g(1, 2); }",
        "float g(float) { return 1; } float f() { return g(1); }",
        "float g(float a); float4 g(float a, @); float g(int a); float f() { return g(1, 2).w; }",
        "struct V { float a; }; void g(float V, @); float f() { return ((V)0).a; }",
        "struct S { float a; } float4 g() { return 1; } float4 f(S s) { return (float4)s.a + float4(g()); }",
        "struct S { float a @; float b; }; float f() { S s = { 1, 2 }; return s.a + s.b; }",
        "struct S { float a; } struct T { S s; }; float f(T t) { return t.s.a; }",
        "struct S { float a; } cbuffer C { S s; } float f() { return s.a; }",
        "struct S { float a; } @; float f(S s) { return s.a; }",
        "float a; struct S { a : A; }; float f(S s) { return s.a; }",
        "Texture2D<float> Texture float a; float f() { return Texture.Load(a); }",
        "struct S { float a }; float f(S s) { return s.a; }",
        "struct S { float a; float g(@); }; float S::g() { return a; } float f(S s) { return s.g(); }",
        "struct B @ { float a; }; struct S : B { float g() { return a; } }; float f(S s) { return s.a; }",
        "typedef float4 V @; float f(V v) { return v.w; }",
        "cbuffer C { float a } float f() { return a; }",
        "cbufer C { float a; float b; }; float f() { return a + b; }",
        "namespace N @ { float a; } float f() { return N::a; }",
        "float Texture2D; Texture2D t;",
        "float a = @; float a; float f() { return a; }",
    ]);
}

#[test]
fn a_statement_with_a_syntax_error_is_skipped_whole() {
    assert_one_error(&[
        "int f() { [unroll] for (int i = 0; i < @; i++) { i; } return i; }",
        "void f() { for (int i = 0; i < 3; i++ { i; } }",
        "void f() { if (1 2) { return; } else if (1) return; else { return; } }",
        "void f() { do { } @; return; }",
        "void f(int a) { switch (a) { case @: a = 1; break; default: break; } }",
    ]);
}

#[test]
fn a_type_error_causes_no_others() {
    assert_one_error(&[
        "Unknown u; static const int n = 3; static float a[n] = { 1, 2, 3 };",
        "static const int n = 1 + unknown, m = n + 1; static float a[m] = { 1, 2, 3 };",
        "struct S { Unknown a; float b; }; static S s = { 1, 2, 3 };",
        "struct S : Unknown { float g() { return a; } }; float f(S s) { return s.a + s.h(); }",
    ]);
}

#[test]
fn constants_are_still_checked_after_an_error() {
    assert_eq!(
        findings("Unknown u;\nint n; float a[n];\nfloat b[2 - 2];"),
        [(1, 3000), (2, 3058), (3, 3059)]
    );
}
