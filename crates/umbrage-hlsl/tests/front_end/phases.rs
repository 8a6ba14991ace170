//! Bodies are checked after all declarations, and nothing in the result may show that.

use crate::{check, findings, options};

#[test]
fn a_body_sees_only_what_was_declared_before_it() {
    for (source, code) in [
        ("float f() { return later; } float later;", 3004),
        ("float f() { return later(); } float later() { return 1; }", 3004),
        ("void f() { Later l; } struct Later { float a; };", 3000),
        ("float f() { return N::a; } namespace N { float a; }", 3004),
        ("namespace N { float f() { return a; } } namespace N { float a; }", 3004),
        ("float g(float a); float f() { return g(1, 2); } float g(float a, float b);", 3013),
        ("struct A { struct B { float f() { return n; } }; static float n; };", 3004),
        ("struct S { static const int n; void f() { float a[n]; } }; static const int S::n = 3;", 3058),
        ("void f() { float own; } float g() { return own; }", 3004),
    ] {
        assert_eq!(findings(source), [(1, code)], "{source}");
    }
}

#[test]
fn a_later_declaration_hides_nothing_from_a_body() {
    for source in [
        "float4 a; namespace N { float f() { return a.w; } float a; }",
        "namespace A { float x; } namespace N { float f() { return A::x; } namespace A {} }",
        "float2 g(float a); float f() { return g(1).y; } float g(int a);",
        "float f() { return sin(1.0f); } void sin(float a) {}",
        "struct S { static const int n; }; static const int S::n = 3; void f() { float a[S::n] = { 1, 2, 3 }; }",
        "struct S { float f() { return a + g(); } float a; float g() { return a; } };",
        "float f() { struct L { float g() { return a; } float a; }; L l = { 1 }; return l.g(); }",
    ] {
        assert_eq!(findings(&format!("{source} void main() {{}}")), [], "{source}");
    }
}

#[test]
fn messages_keep_the_order_of_the_source() {
    let source = "void f() { one; }\nTwo a;\nstruct S { void g() { three; } };\nFour b;\nvoid h() { five; }";
    assert_eq!(findings(source), [(1, 3004), (2, 3000), (3, 3004), (4, 3000), (5, 3004)]);
}

#[test]
fn the_first_fifty_errors_are_kept() {
    let source: String = (0..100).map(|n| format!("void f{n}() {{ missing; }}\nMissing a{n};\n")).collect();
    assert!(findings(&source).iter().map(|finding| finding.0).eq(1..=50));
}

#[test]
fn statics_are_initialised_in_the_order_of_the_source() {
    let source = "struct S { static float late; }; static float first = 1;
        float f() { static float local = 2; return local; }
        static float reader = f(); static float S::late = reader; void main() { static float last; }";
    let module = check(source, &options()).program.unwrap().module;
    let names: Vec<_> = module.statics.iter().map(|&id| &module.names[module.variables[id].name]).collect();
    assert_eq!(names, ["first", "local", "reader", "S::late", "last"]);
}
