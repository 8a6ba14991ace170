//! The rules that need only an opcode and a constant.

use crate::{Op, Scalar};

pub(super) const ONE: u64 = 1f32.to_bits() as u64;
pub(super) const MINUS_ONE: u64 = (-1f32).to_bits() as u64;
pub(super) const MINUS_ZERO: u64 = (-0f32).to_bits() as u64;
pub(super) const ALL: u64 = u32::MAX as u64;

#[derive(Clone, Copy)]
pub(super) enum Gives {
    First,
    Constant(u64),
    /// An operation on the first operand.
    Unary(Op),
    Negated,
}

/// The rules for an operation whose second operand is a certain constant. Float rules are not exact.
pub(super) fn with_constant(op: Op, scalar: Scalar, bits: u64) -> Option<Gives> {
    use Op::*;
    use Scalar::{Bool, Float, Int};
    Some(match (op, scalar, bits) {
        (FAdd, Float, 0 | MINUS_ZERO) | (FMul | FDiv, Float, ONE) => Gives::First,
        (FMul | FDiv, Float, MINUS_ONE) => Gives::Negated,
        (FMul, Float, 0 | MINUS_ZERO) => Gives::Constant(0),
        (IAdd | ISub | Or | Xor | Shl | IShr | UShr | UMax, _, 0) | (IMul | UDiv, _, 1) => Gives::First,
        (And, Bool, 1) | (And | UMin, Int, ALL) => Gives::First,
        (IMul | And | UMin | ULt | UMulHigh | IMulHigh, _, 0) | (URem, _, 1) => Gives::Constant(0),
        (Or, Bool, 1) | (UGe, _, 0) => Gives::Constant(1),
        (Or | UMax, Int, ALL) => Gives::Constant(ALL),
        (Xor, Bool, 1) | (Xor, Int, ALL) => Gives::Unary(Not),
        (IMul, _, ALL) => Gives::Unary(INeg),
        _ => return None,
    })
}

/// The rules for an operation on the same operand twice.
pub(super) fn with_itself(op: Op) -> Option<Gives> {
    use Op::*;
    Some(match op {
        And | Or | IMin | IMax | UMin | UMax | FMin | FMax => Gives::First,
        Xor | ISub | INe | ILt | ULt | FLt => Gives::Constant(0),
        IEq | IGe | UGe => Gives::Constant(1),
        _ => return None,
    })
}

/// The comparison that is true just when this one is false.
pub(super) fn opposite(op: Op) -> Option<Op> {
    let pairs = [(Op::IEq, Op::INe), (Op::ILt, Op::IGe), (Op::ULt, Op::UGe), (Op::FEq, Op::FNe)];
    pairs.into_iter().find_map(|(a, b)| if op == a { Some(b) } else { (op == b).then_some(a) })
}
