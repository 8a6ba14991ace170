//! The rules for operations on two operands.

use super::Rules;
use super::table::{ONE, with_constant, with_itself};
use crate::analysis::{compare_by_range, float_range, integer_range, possible_bits};
use crate::{Modifier, Op, Operand, Scalar};

impl Rules<'_> {
    pub(super) fn binary(&mut self, a: Operand, b: Operand) -> Option<Operand> {
        let op = self.inst.op;
        let may_round = !self.is_exact || !a.scalar.is_real();
        if b.is_constant() {
            let splat = self.builder.as_splat(b);
            let gives = splat.and_then(|bits| with_constant(op, a.scalar, bits)).filter(|_| may_round);
            return gives
                .map(|gives| self.give(gives, a))
                .or_else(|| self.within_choice(a, |rules, arm| rules.op(op, &[arm, b])))
                .or_else(|| may_round.then(|| self.cheaper(a, b, splat)).flatten())
                .or_else(|| self.by_range(a, b));
        }
        if a.is_constant() {
            return match (op, self.builder.as_splat(a)) {
                (Op::ISub, Some(0)) => Some(self.op(Op::INeg, &[b])),
                (Op::Shl | Op::IShr | Op::UShr | Op::FDiv, Some(0)) if may_round => Some(a),
                _ => self
                    .within_choice(b, |rules, arm| rules.op(op, &[a, arm]))
                    .or_else(|| self.by_range(a, b)),
            };
        }
        if a.value == b.value {
            if a == b {
                return with_itself(op).map(|gives| self.give(gives, a));
            }
            let cancels = op == Op::FAdd
                && may_round
                && Operand { modifier: a.modifier.then(Modifier::Negate), ..a } == b;
            return cancels.then(|| self.builder.splat(a.ty(), 0));
        }
        match (op, self.op_of(a), self.op_of(b)) {
            (Op::And | Op::Or | Op::Xor, Some(Op::Mask), Some(Op::Mask)) => {
                let ([x], [y]) = (self.parts(a, Op::Mask)?, self.parts(b, Op::Mask)?);
                let combined = self.op(op, &[x, y]);
                Some(self.op(Op::Mask, &[combined]))
            }
            // The absolute value of what is not negative.
            (Op::IMax, _, Some(Op::INeg)) => (self.parts(b, Op::INeg)? == [a]
                && integer_range(&self.builder.function, a, true).0 >= 0)
                .then_some(a),
            (Op::And, Some(Op::Mask), _) => self.masked(a, b),
            (Op::And, _, Some(Op::Mask)) => self.masked(b, a),
            (Op::IAdd, _, Some(Op::INeg)) => self.parts(b, Op::INeg).map(|[x]| self.op(Op::ISub, &[a, x])),
            (Op::IAdd, Some(Op::INeg), _) => self.parts(a, Op::INeg).map(|[x]| self.op(Op::ISub, &[b, x])),
            (Op::PackDouble, Some(Op::DoubleLow), Some(Op::DoubleHigh)) => {
                let ([low], [high]) = (self.parts(a, Op::DoubleLow)?, self.parts(b, Op::DoubleHigh)?);
                (low == high).then_some(low)
            }
            _ => None,
        }
    }

    fn masked(&mut self, mask: Operand, value: Operand) -> Option<Operand> {
        let ([condition], zero) = (self.parts(mask, Op::Mask)?, self.builder.splat(value.ty(), 0));
        Some(self.op(Op::Select, &[condition, value, zero]))
    }

    /// Other ways to apply a constant.
    fn cheaper(&mut self, a: Operand, b: Operand, splat: Option<u64>) -> Option<Operand> {
        let (op, bits) = (self.inst.op, self.builder.function.constant(b)?.bits);
        let bits = &bits[..b.width()];
        let mapped = |rules: &mut Self, map: fn(u64) -> u64| {
            let lanes: [u64; 4] = std::array::from_fn(|lane| bits.get(lane).copied().map_or(0, map));
            rules.builder.constant(b.scalar, &lanes[..bits.len()])
        };
        let are_powers = || bits.iter().all(|bits| bits.is_power_of_two());
        let (op, b) = match op {
            Op::UDiv if are_powers() => (Op::UShr, mapped(self, |bits| bits.ilog2().into())),
            Op::URem if are_powers() => (Op::And, mapped(self, |bits| bits - 1)),
            Op::ISub => (Op::IAdd, self.op(Op::INeg, &[b])),
            Op::FDiv
                if b.scalar == Scalar::Float
                    && bits.iter().all(|&bits| f32::from_bits(bits as u32).recip().is_normal()) =>
            {
                (Op::FMul, self.op(Op::Rcp, &[b]))
            }
            Op::FMin | Op::FMax
                if splat == Some(if op == Op::FMin { ONE } else { 0 }) && b.scalar == Scalar::Float =>
            {
                let [x, bound] = self.parts(a, if op == Op::FMin { Op::FMax } else { Op::FMin })?;
                return (self.builder.as_splat(bound) == Some(ONE - splat?))
                    .then(|| self.op(Op::Saturate, &[x]));
            }
            Op::IAdd if self.op_of(a) == Some(Op::ISub) => {
                let [first, x] = self.parts(a, Op::ISub).filter(|[first, _]| first.is_constant())?;
                let sum = self.op(Op::IAdd, &[first, b]);
                return Some(self.op(Op::ISub, &[sum, x]));
            }
            // A constant term that stands last can join another, or become part of an address.
            Op::IMul | Op::Shl if self.op_of(a) == Some(Op::IAdd) => {
                let terms = self.parts::<2>(a, Op::IAdd).filter(|[_, term]| term.is_constant())?;
                let products = terms.map(|term| self.op(op, &[term, b]));
                return Some(self.op(Op::IAdd, &products));
            }
            Op::IAdd | Op::IMul | Op::And | Op::Or | Op::Xor | Op::FAdd | Op::FMul
                if self.op_of(a) == Some(op) =>
            {
                let function = &self.builder.function;
                let [x, earlier] = function.operands(function.definition(a)?)[1]
                    .is_constant()
                    .then(|| self.parts(a, op))??;
                let both = self.op(op, &[earlier, b]);
                let is_tame =
                    |&bits: &u64| bits == 0 && op == Op::FAdd || f32::from_bits(bits as u32).is_normal();
                let stays_in_range = b.scalar != Scalar::Float
                    || self.builder.function.constant(both)?.bits[..b.width()].iter().all(is_tame);
                return stays_in_range.then(|| self.op(op, &[x, both]));
            }
            _ => return None,
        };
        Some(self.op(op, &[a, b]))
    }

    /// The result of an operation with a constant that the range of the other operand decides.
    fn by_range(&mut self, a: Operand, b: Operand) -> Option<Operand> {
        let (op, function) = (self.inst.op, &self.builder.function);
        let ranges = |is_signed| [a, b].map(|operand| integer_range(function, operand, is_signed));
        let changes_nothing = match op {
            _ if a.is_constant() && !matches!(op, Op::ILt | Op::IGe | Op::ULt | Op::UGe) => false,
            Op::IMin | Op::UMin => matches!(ranges(op == Op::IMin), [a, b] if a.1 <= b.0),
            Op::IMax | Op::UMax => matches!(ranges(op == Op::IMax), [a, b] if a.0 >= b.1),
            Op::URem => matches!(ranges(false), [a, b] if a.1 < b.0),
            Op::And if a.scalar == Scalar::Int => {
                u64::from(possible_bits(function, a)) & !function.splat_bits(b)? == 0
            }
            Op::FMin => float_range(function, a)?.1 <= float_range(function, b)?.0,
            Op::FMax => float_range(function, a)?.0 >= float_range(function, b)?.1,
            _ => {
                return compare_by_range(function, op, a, b)
                    .map(|bits| self.builder.splat(self.inst.ty, bits));
            }
        };
        changes_nothing.then_some(a)
    }
}
