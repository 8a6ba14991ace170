//! Algebraic rules, applied to each instruction as it is built.

use super::Builder;
use crate::{Inst, Op, Operand};

pub(super) fn simplify(builder: &mut Builder, inst: &Inst, operands: &[Operand]) -> Option<Operand> {
    (inst.op == Op::Compose).then(|| {
        let lanes: [_; 4] = std::array::from_fn(|at| builder.lane(operands[at.min(operands.len() - 1)], 0));
        builder.gather(inst.ty.scalar, &lanes[..operands.len()])
    })
}
