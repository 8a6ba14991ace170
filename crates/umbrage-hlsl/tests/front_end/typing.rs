//! The types and conversions that the checker gives expressions.

use umbrage_hlsl_ir::StmtKind;

use crate::{check, options};

/// Each expression, and what it becomes.
fn typed(globals: &str, expressions: &[&str]) -> String {
    let locals =
        "bool b; int i; uint u; min16float m; float f; double d; float2 v2; float4 v4; float3x4 m34;";
    let source = format!("{globals} void main() {{ {locals} {}; }}", expressions.join(";"));
    let analysis = check(&source, &options());
    let program = analysis.program.unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
    let module = &program.module;
    let body = module.functions[program.entry_point.unwrap()].body.unwrap();
    let StmtKind::Block(stmts) = module.stmts[body].kind else { panic!() };
    let shown = module.stmt_lists[stmts].iter().filter_map(|&stmt| match module.stmts[stmt].kind {
        StmtKind::Expr(expr) => Some(module.print_expr(expr)),
        _ => None,
    });
    expressions.iter().zip(shown).map(|(written, shown)| format!("{written:28} => {shown}\n")).collect()
}

#[test]
fn operators() {
    insta::assert_snapshot!(typed(
        "",
        &[
            "i - i - i * i << u | i",
            "b + b",
            "-b",
            "i < u",
            "f && v2",
            "v4 + v2",
            "m * 2",
            "m * 2.0f",
            "m * i",
            "i * 1.5",
            "1 / 2",
            "u >> i",
            "-8 >> u",
            "0x10 + i",
            "0x10l + 00",
            "4294967295 + f",
            "i += 0.5",
            "f = i = d",
            "b ? 1 : v2",
            "v2 ? f : 0",
            "d = b ? 0.1 : 0.2",
            "m34._m12_m00",
            "m34[1][f]",
            "float4(v2, v4.wz) = v4",
        ]
    ));
}

#[test]
fn intrinsics_and_methods() {
    insta::assert_snapshot!(typed(
        "Texture2D<uint2> t; Texture2DArray a; SamplerState s; StructuredBuffer<float> sb;",
        &[
            "max(i, u)",
            "floor(i)",
            "lerp(v2, v4, 0.5)",
            "dot(v4, 1)",
            "mul(m34, v4)",
            "mul(v2, m34)",
            "transpose(m34)",
            "sign(v2)",
            "asuint(v2)",
            "sincos(f, v2.x, i)",
            "t.Gather(s, v2)",
            "t.mips[1][v2]",
            "t[v2]",
            "a.SampleLevel(s, v4.xyz, 0, 1)",
            "sb.Length",
        ]
    ));
}

#[test]
fn overloads() {
    let globals = "void f0(int a) {} void f0(float a) {} void f0(double2 a) {}
        struct S { float x; void method(float a = 2) {} }; struct T : S { float y; }; static T t;
        float sin(int a) { return 0; }";
    insta::assert_snapshot!(typed(
        globals,
        &["f0(u)", "f0(1)", "f0(m)", "f0(v2)", "t.method()", "t.y", "sin(f)", "cos(f)"]
    ));
}

#[test]
fn orientation_follows_options_then_pragmas() {
    let source =
        "float2x2 a;\n#pragma pack_matrix(column_major)\nfloat2x2 b[2]; row_major float2x2 c; void main() {}";
    let module =
        check(source, &umbrage_hlsl::Options { row_major: true, ..options() }).program.unwrap().module;
    let shapes = module.globals.iter().map(|&global| {
        let ty = module.variables[global].ty;
        format!("{:?}", module.types.array(ty).map_or(ty, |array| array.0).numeric().unwrap().shape)
    });
    assert_eq!(shapes.collect::<Vec<_>>(), ["RowMajor", "ColumnMajor", "RowMajor"]);
}

#[test]
fn a_method_takes_an_array_of_its_own_struct() {
    let source = "struct S { float x; static float f(S a[2]) { return a[1].y; } float y; };
        float4 main(float4 p : P) : SV_Target { S a[2] = { p }; return S::f(a); }";
    assert_eq!(check(source, &options()).diagnostics, []);
}
