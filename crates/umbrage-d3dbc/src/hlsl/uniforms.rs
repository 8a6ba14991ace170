//! What lies where among the uniforms, and which of them steer flow control from `b` and `i` registers.

use umbrage_hlsl_ir::{
    BinaryOp, ExprId, ExprKind, Hint, Layout, Module, Scalar, Steered, TypeId, Types, Uniforms, VariableId,
};
use umbrage_interface::ConstantRegisters;

pub(super) const ROW_BYTES: u32 = 16;

/// The row after the outermost array that has a row of a value: as far as an index can reach.
pub(super) fn end_of_array(types: &Types, ty: TypeId, row: u32) -> u32 {
    let fields = types.fields(ty).iter().zip(Layout::Registers.fields(types, ty));
    match fields.take_while(|(_, (offset, _))| offset / ROW_BYTES <= row).last() {
        Some((field, (offset, _))) => {
            offset / ROW_BYTES + end_of_array(types, field.ty, row - offset / ROW_BYTES)
        }
        None => Layout::Registers.size(types, ty).div_ceil(ROW_BYTES),
    }
}

/// The variable that has a word, which of its scalars that is, and its type.
pub(super) fn scalar_at(uniforms: &Uniforms, word: u32) -> (VariableId, u32, Option<Scalar>) {
    let ((variable, row), mut found, mut before) = (uniforms.at_row(word / 4), None, 0);
    let (module, wanted) = (uniforms.module, ROW_BYTES * row + 4 * (word % 4));
    Layout::Registers.components(&module.types, module.variables[variable].ty, 0, &mut |offset, scalar| {
        before += u32::from(offset < wanted);
        found = found.or(scalar.filter(|_| offset == wanted));
    });
    (variable, before, found)
}

/// As in FXC, a branch takes a `b` register if it or the variable asks for one, or if it has more than arithmetic.
pub(super) fn steering(uniforms: &Uniforms, word: u32, construct: Steered) -> Option<ConstantRegisters> {
    let (module, (variable, _, scalar)) = (uniforms.module, scalar_at(uniforms, word));
    match (construct, scalar?) {
        (Steered::Loop, Scalar::Int | Scalar::Uint) => Some(ConstantRegisters::Integer),
        (Steered::Branch { hint, condition, is_costly }, Scalar::Bool) => {
            let chosen = &module.registers[module.variables[variable].registers];
            let is_wanted = hint == Hint::Branch || chosen.iter().any(|it| it.letter == b'b') || is_costly();
            (is_wanted && hint != Hint::Flatten && !compares_with_true(module, condition))
                .then_some(ConstantRegisters::Boolean)
        }
        _ => None,
    }
}

/// FXC makes that comparison in a `c` register.
fn compares_with_true(module: &Module, condition: ExprId) -> bool {
    let ExprKind::Binary(BinaryOp::Equal | BinaryOp::NotEqual, a, b) = module.exprs[condition].kind else {
        return false;
    };
    let is_true = |side| matches!(side, ExprKind::Literal(literal) if literal.bits_as(Scalar::Bool) != 0);
    [a, b].into_iter().any(|side| is_true(module.exprs[module.without_cast(side)].kind))
}
