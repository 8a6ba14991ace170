//! The rules for operations on one operand.

use super::Rules;
use super::table::{ONE, opposite};
use crate::analysis::float_range;
use crate::{Op, Operand, Traits};

impl Rules<'_> {
    pub(super) fn unary(&mut self, a: Operand) -> Option<Operand> {
        let op = self.inst.op;
        if op == Op::Copy {
            return self.inst.flags.is_empty().then_some(a);
        }
        if op.is(Traits::READS_QUAD) {
            return a.is_constant().then(|| self.builder.splat(a.ty(), 0));
        }
        let inner = self.op_of(a)?;
        match (op, inner) {
            (Op::Not | Op::INeg | Op::Bitcast, _) if inner == op => self.parts(a, op).map(|[x]| x),
            (Op::Saturate, Op::Saturate) => Some(a),
            (Op::Saturate, _)
                if float_range(&self.builder.function, a)
                    .is_some_and(|(low, high)| low >= 0.0 && high <= 1.0) =>
            {
                Some(a)
            }
            (Op::Rsq | Op::Sqrt, Op::Dot) if !self.is_exact && self.is_unit_square(a) => {
                Some(self.builder.splat(a.ty(), ONE))
            }
            (
                Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven,
                Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven | Op::IToF | Op::UToF,
            ) => Some(a),
            (Op::FToI | Op::FToU, Op::Trunc) => self.parts(a, inner).map(|[x]| self.op(op, &[x])),
            (Op::DoubleLow, Op::PackDouble) => self.parts(a, inner).map(|[low, _]| low),
            (Op::DoubleHigh, Op::PackDouble) => self.parts(a, inner).map(|[_, high]| high),
            (Op::Log2, Op::Exp2) | (Op::Exp2, Op::Log2) | (Op::Rcp, Op::Rcp) if !self.is_exact => {
                self.parts(a, inner).map(|[x]| x)
            }
            (Op::DToF, Op::FToD) => self.parts(a, inner).map(|[x]| x),
            (Op::Not, Op::Mask) => {
                self.parts(a, inner).map(|[x]| self.op(Op::Not, &[x])).map(|x| self.op(Op::Mask, &[x]))
            }
            (Op::Not, _) => opposite(inner)
                .and_then(|flipped| self.parts::<2>(a, inner).map(|parts| self.op(flipped, &parts))),
            _ => self.within_choice(a, |rules, arm| rules.op(op, &[arm])),
        }
    }

    /// Whether an operand is the square of the length of a vector that was divided by its length.
    fn is_unit_square(&self, square: Operand) -> bool {
        let function = &self.builder.function;
        let parts = |operand: Operand, op| {
            (self.op_of(operand) == Some(op))
                .then(|| function.definition(operand).map(|it| function.operands(it)))?
        };
        let squared = |square| parts(square, Op::Dot).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        let is_unit = |unit: Operand| {
            let factors = parts(unit, Op::FMul).filter(|factors| factors[0].lanes == unit.lanes)?;
            let root = parts(factors[1], Op::Rsq).filter(|root| root[0].lanes == 1)?;
            Some(squared(root[0])? == factors[0] && !unit.repeats_lanes())
        };
        squared(square).and_then(is_unit) == Some(true)
    }
}
