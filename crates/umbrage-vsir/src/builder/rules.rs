//! Algebraic rules, applied to each instruction as it is built.

use super::{Builder, Lane};
use crate::{Flags, Inst, Modifier, Op, Operand, Scalar, Traits};

const ONE: u64 = 1f32.to_bits() as u64;
const MINUS_ONE: u64 = (-1f32).to_bits() as u64;
const MINUS_ZERO: u64 = (-0f32).to_bits() as u64;
const ALL: u64 = u32::MAX as u64;

#[derive(Clone, Copy)]
enum Gives {
    First,
    Constant(u64),
    /// An operation on the first operand.
    Unary(Op),
    Negated,
}

/// The rules for an operation whose second operand is a certain constant. Float rules are not exact.
#[inline]
fn with_constant(op: Op, scalar: Scalar, bits: u64) -> Option<Gives> {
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
fn with_itself(op: Op) -> Option<Gives> {
    use Op::*;
    Some(match op {
        And | Or | IMin | IMax | UMin | UMax | FMin | FMax => Gives::First,
        Xor | ISub | INe | ILt | ULt | FLt => Gives::Constant(0),
        IEq | IGe | UGe => Gives::Constant(1),
        _ => return None,
    })
}

/// The comparison that is true just when this one is false.
fn opposite(op: Op) -> Option<Op> {
    let pairs = [(Op::IEq, Op::INe), (Op::ILt, Op::IGe), (Op::ULt, Op::UGe), (Op::FEq, Op::FNe)];
    pairs.into_iter().find_map(|(a, b)| if op == a { Some(b) } else { (op == b).then_some(a) })
}

#[inline]
pub(super) fn simplify(builder: &mut Builder, inst: &Inst, operands: &[Operand]) -> Option<Operand> {
    // Most of a shader is float arithmetic on distinct vectors, or loads, which no rule is for.
    let has_no_rule = match *operands {
        [a, b] if matches!(inst.op, Op::FAdd | Op::FMul) => {
            !b.is_constant() && a.value != b.value && !a.repeats_lanes()
        }
        _ => !inst.op.is(Traits::LANEWISE) && !matches!(inst.op, Op::Compose | Op::Dot),
    };
    if has_no_rule { None } else { apply(builder, inst, operands) }
}

fn apply(builder: &mut Builder, inst: &Inst, operands: &[Operand]) -> Option<Operand> {
    let is_exact = builder.function.strict || inst.flags.contains(Flags::PRECISE);
    let mut rules = Rules { builder, inst, is_exact };
    match *operands {
        _ if inst.op == Op::Compose => Some(rules.compose(operands)),
        [a, b] if inst.op == Op::Dot => rules.dot(a, b),
        _ if !inst.op.is(Traits::LANEWISE) => None,
        [a] => rules.unary(a),
        [a, b] => rules.binary(a, b),
        [condition, a, b] if inst.op == Op::Select => rules.select(condition, a, b),
        [a, b, c] if matches!(inst.op, Op::FMad | Op::IMad) => rules.mad(a, b, c),
        _ => None,
    }
    .or_else(|| rules.distinct_lanes(operands))
}

struct Rules<'a> {
    builder: &'a mut Builder,
    inst: &'a Inst,
    /// Whether float results must keep their bits.
    is_exact: bool,
}

impl Rules<'_> {
    /// Emits an operation in the instruction's place.
    fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let ty = Builder::result_type(op, operands);
        let precision =
            if ty.scalar == self.inst.ty.scalar { self.inst.precision } else { Default::default() };
        self.builder.emit(Inst { op, ty, precision, ..*self.inst }, operands)
    }

    #[inline]
    fn op_of(&self, operand: Operand) -> Option<Op> {
        let inst = self.builder.function.definition(operand)?;
        (operand.modifier == Modifier::None && inst.flags.is_empty()).then_some(inst.op)
    }

    /// If `op` computes an operand, its operands for those lanes.
    #[inline]
    fn parts<const N: usize>(&mut self, operand: Operand, op: Op) -> Option<[Operand; N]> {
        if self.op_of(operand)? != op {
            return None;
        }
        let function = &self.builder.function;
        let parts: [Operand; N] = function.operands(function.definition(operand)?).try_into().ok()?;
        Some(parts.map(|part| {
            self.builder.swizzle(part, (0..operand.width()).map(|lane| operand.swizzle.get(lane)))
        }))
    }

    fn give(&mut self, gives: Gives, first: Operand) -> Operand {
        match gives {
            Gives::First => first,
            Gives::Constant(bits) => self.builder.splat(self.inst.ty, bits),
            Gives::Unary(op) => self.op(op, &[first]),
            Gives::Negated => self.builder.modify(first, Modifier::Negate),
        }
    }

    fn compose(&mut self, parts: &[Operand]) -> Operand {
        let lanes: [Lane; 4] = std::array::from_fn(|at| self.builder.lane(parts[at.min(parts.len() - 1)], 0));
        self.builder.gather(self.inst.ty.scalar, &lanes[..parts.len()])
    }

    /// Computes each lane once: those that repeat another, or are constant, need no work.
    #[inline]
    fn distinct_lanes(&mut self, operands: &[Operand]) -> Option<Operand> {
        let width = usize::from(self.inst.ty.lanes);
        let is_spread = |operand: &Operand| operand.is_constant() || operand.repeats_lanes();
        if width < 2 || !self.inst.op.is(Traits::LANEWISE) || !operands.iter().all(is_spread) {
            return None;
        }
        let same = |a: usize, b: usize| {
            operands.iter().all(|&operand| self.builder.lane(operand, a) == self.builder.lane(operand, b))
        };
        let firsts: [usize; 4] = std::array::from_fn(|lane| {
            (0..lane).find(|&other| lane < width && same(lane, other)).unwrap_or(lane)
        });
        let kept = (0..width).filter(|&lane| firsts[lane] == lane);
        let count = kept.clone().count();
        if count == width {
            return None;
        }
        let mut narrow = [Operand::NONE; 4];
        for (narrow, &operand) in narrow.iter_mut().zip(operands) {
            *narrow = self.builder.swizzle(operand, kept.clone());
        }
        let value = self
            .builder
            .emit(Inst { ty: self.inst.ty.scalar.vector(count), ..*self.inst }, &narrow[..operands.len()]);
        Some(self.builder.swizzle(
            value,
            (0..width).map(|lane| kept.clone().take_while(|&other| other < firsts[lane]).count()),
        ))
    }

    fn unary(&mut self, a: Operand) -> Option<Operand> {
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
            (
                Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven,
                Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven | Op::IToF | Op::UToF,
            ) => Some(a),
            (Op::FToI | Op::FToU, Op::Trunc) => self.parts(a, inner).map(|[x]| self.op(op, &[x])),
            (Op::DoubleLow, Op::PackDouble) => self.parts(a, inner).map(|[low, _]| low),
            (Op::DoubleHigh, Op::PackDouble) => self.parts(a, inner).map(|[_, high]| high),
            (Op::DToF, Op::FToD) => self.parts(a, inner).map(|[x]| x),
            (Op::Not, Op::Mask) => {
                self.parts(a, inner).map(|[x]| self.op(Op::Not, &[x])).map(|x| self.op(Op::Mask, &[x]))
            }
            (Op::Not, _) => opposite(inner)
                .and_then(|flipped| self.parts::<2>(a, inner).map(|parts| self.op(flipped, &parts))),
            _ => self.into_choice(a, |rules, arm| rules.op(op, &[arm])),
        }
    }

    /// Moves an operation on a choice between constants into its arms, where it folds.
    fn into_choice(&mut self, a: Operand, apply: impl Fn(&mut Self, Operand) -> Operand) -> Option<Operand> {
        let (modifier, a) = (a.modifier, Operand { modifier: Modifier::None, ..a });
        let [condition, first, second] = match self.op_of(a)? {
            Op::Mask => self
                .parts(a, Op::Mask)
                .map(|[x]| [x, self.builder.splat(a.ty(), ALL), self.builder.splat(a.ty(), 0)])?,
            Op::Select => {
                let function = &self.builder.function;
                let arms = &function.operands(function.definition(a)?)[1..];
                arms.iter().all(|arm| arm.is_constant()).then(|| self.parts(a, Op::Select))??
            }
            _ => return None,
        };
        let [first, second] = [first, second].map(|arm| self.builder.modify(arm, modifier));
        let (first, second) = (apply(self, first), apply(self, second));
        Some(self.op(Op::Select, &[condition, first, second]))
    }

    fn binary(&mut self, a: Operand, b: Operand) -> Option<Operand> {
        let op = self.inst.op;
        let may_round = !self.is_exact || !a.scalar.is_real();
        if b.is_constant() {
            let splat = self.builder.as_splat(b);
            let gives = splat.and_then(|bits| with_constant(op, a.scalar, bits)).filter(|_| may_round);
            return gives
                .map(|gives| self.give(gives, a))
                .or_else(|| self.into_choice(a, |rules, arm| rules.op(op, &[arm, b])))
                .or_else(|| may_round.then(|| self.cheaper(a, b, splat)).flatten())
                .or_else(|| {
                    crate::analysis::compare_by_range(&self.builder.function, op, a, b)
                        .map(|bits| self.builder.splat(self.inst.ty, bits))
                });
        }
        if a.is_constant() {
            return match (op, self.builder.as_splat(a)) {
                (Op::ISub, Some(0)) => Some(self.op(Op::INeg, &[b])),
                (Op::Shl | Op::IShr | Op::UShr | Op::FDiv, Some(0)) if may_round => Some(a),
                _ => self.into_choice(b, |rules, arm| rules.op(op, &[a, arm])).or_else(|| {
                    crate::analysis::compare_by_range(&self.builder.function, op, a, b)
                        .map(|bits| self.builder.splat(self.inst.ty, bits))
                }),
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
        let are_powers = bits.iter().all(|bits| bits.is_power_of_two());
        let (op, b) = match op {
            Op::UDiv if are_powers => (Op::UShr, mapped(self, |bits| bits.ilog2().into())),
            Op::URem if are_powers => (Op::And, mapped(self, |bits| bits - 1)),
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

    fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Option<Operand> {
        if condition.is_constant() {
            let pick = |lane| {
                self.builder.lane(if self.builder.lane(condition, lane) == Lane::ZERO { b } else { a }, lane)
            };
            let lanes: [Lane; 4] = std::array::from_fn(|lane| pick(lane.min(a.width() - 1)));
            return Some(self.builder.gather(a.scalar, &lanes[..a.width()]));
        }
        if a == b {
            return Some(a);
        }
        if let Some([inverse]) = self.parts(condition, Op::Not) {
            return Some(self.op(Op::Select, &[inverse, b, a]));
        }
        match (a.scalar, self.builder.as_splat(a), self.builder.as_splat(b)) {
            (Scalar::Bool, _, Some(0)) => Some(self.op(Op::And, &[condition, a])),
            (Scalar::Bool, Some(1), _) => Some(self.op(Op::Or, &[condition, b])),
            (Scalar::Bool, Some(0), Some(1)) => Some(self.op(Op::Not, &[condition])),
            (Scalar::Int, Some(ALL), Some(0)) => Some(self.op(Op::Mask, &[condition])),
            _ => None,
        }
    }

    fn mad(&mut self, a: Operand, b: Operand, c: Operand) -> Option<Operand> {
        let (multiply, add) =
            if self.inst.op == Op::FMad { (Op::FMul, Op::FAdd) } else { (Op::IMul, Op::IAdd) };
        let is_trivial = |op, operand| {
            self.builder.as_splat(operand).and_then(|bits| with_constant(op, a.scalar, bits)).is_some()
        };
        let splits = is_trivial(multiply, b) || is_trivial(add, c) || (a.is_constant() && b.is_constant());
        (splits && a.scalar != Scalar::Double && !(self.is_exact && a.scalar.is_real())).then(|| {
            let product = self.op(multiply, &[a, b]);
            self.op(add, &[product, c])
        })
    }

    /// Drops the lanes that are multiplied by zero.
    fn dot(&mut self, a: Operand, b: Operand) -> Option<Operand> {
        let is_zero =
            |operand, lane| matches!(self.builder.lane(operand, lane), Lane::Constant(0 | MINUS_ZERO));
        let mask = (0..a.width())
            .filter(|&lane| !is_zero(a, lane) && !is_zero(b, lane))
            .fold(0u8, |mask, lane| mask | 1 << lane);
        if self.is_exact || mask == a.ty().mask() {
            return None;
        }
        if mask == 0 {
            return Some(self.builder.float(0.0));
        }
        let rest = [a, b].map(|operand| self.builder.swizzle(operand, crate::lanes_of(mask)));
        Some(self.op(if rest[0].width() == 1 { Op::FMul } else { Op::Dot }, &rest))
    }
}
