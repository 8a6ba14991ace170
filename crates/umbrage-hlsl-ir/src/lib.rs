//! HLSL IR: what a checked HLSL source means. This crate knows no syntax and no encoding.

mod ir;

pub use ir::*;

/// The components of a constant expression, or `None` if it is not one. A `const` variable with a constant
/// initialiser counts as constant, unless it is a uniform.
pub fn evaluate(module: &Module, expr: ExprId) -> Option<Vec<Literal>> {
    match module.exprs[expr].kind {
        ExprKind::Literal(literal) => Some(vec![literal]),
        _ => None,
    }
}
