//! Turns a chain of scalar multiply-adds over the lanes of two vectors into a `dot`. It works in place, and so
//! leaves values that nothing reads.

use crate::analysis::{self, InvariantOutputs};
use crate::{Constant, Flags, Function, Op, Operand, Swizzle, Type};

pub(crate) fn form_dots(function: &mut Function, invariant: InvariantOutputs) {
    let mut uses = None;
    let mut mads = function.search(crate::ops![FMad]);
    while let Some(position) = mads.next_in(function) {
        let inst = &function.insts[position];
        if inst.ty != Type::FLOAT || inst.flags.contains(Flags::PRECISE) {
            continue;
        }
        let &[a, b, sum] = function.operands(inst) else { continue };
        let is_alike = function.definition(sum).is_some_and(|sum| sum.precision == inst.precision);
        let Some([x, y]) = factors(function, sum).filter(|_| is_alike) else { continue };
        let Some([a, b]) = [[a, b], [b, a]].into_iter().find(|&[a, b]| joins(x, a) && joins(y, b)) else {
            continue;
        };
        let uses = uses.get_or_insert_with(|| analysis::uses(function, invariant));
        if !uses[position].is_invariant() && sum.value.inst().is_some_and(|sum| uses[sum].count() == 1) {
            let vectors = [extend(function, x, a), extend(function, y, b)];
            function.replace(position, Op::Dot, &vectors);
        }
    }
}

/// The operands of a scalar product, or of a `dot` that has room for another lane.
fn factors(function: &Function, sum: Operand) -> Option<[Operand; 2]> {
    let is_product = |inst: &&crate::Inst| matches!(inst.op, Op::FMul | Op::Dot) && inst.ty == Type::FLOAT;
    let inst = function.definition(sum).filter(is_product)?;
    let factors: [Operand; 2] = function.operands(inst).try_into().ok()?;
    (inst.flags.is_empty() && sum.modifier == Default::default() && factors[0].lanes < 4).then_some(factors)
}

fn joins(vector: Operand, lane: Operand) -> bool {
    (vector.value.inst(), vector.modifier) == (lane.value.inst(), lane.modifier)
}

fn extend(function: &mut Function, vector: Operand, lane: Operand) -> Operand {
    let ty = vector.scalar.vector(vector.width() + 1);
    let Some((&Constant { mut bits, .. }, last)) = function.constant(vector).zip(function.constant(lane))
    else {
        let swizzle = Swizzle(vector.swizzle.0 | lane.swizzle.0 << (2 * vector.lanes));
        return Operand { lanes: ty.lanes, swizzle, ..vector };
    };
    bits[vector.width()] = last.bits[0];
    function.intern(Constant { ty, bits })
}
