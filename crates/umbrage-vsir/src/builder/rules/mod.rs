//! Algebraic rules, applied to each instruction as it is built.

mod binary;
mod table;
mod unary;

use self::table::{ALL, Gives, MINUS_ZERO, with_constant};
use super::{Builder, Lane};
use crate::passes::TRIGONOMETRY;
use crate::{Flags, Inst, Modifier, Op, Operand, Scalar, Traits};

pub(super) fn simplify(builder: &mut Builder, inst: &Inst, operands: &[Operand]) -> Option<Operand> {
    // Most of a shader is float arithmetic on distinct vectors, which no rule is for.
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let is_plain = !b.is_constant() & (a.value != b.value) & !a.repeats_lanes();
    let has_no_rule = crate::ops![FAdd, FMul].has(inst.op) & is_plain
        || inst.op == Op::Dot && !may_have_constants(builder, a) && !may_have_constants(builder, b);
    // Most rules are written for 32 bits, and for doubles.
    let is_foreign = || inst.ty.scalar.needs_model_6() || operands[0].scalar.needs_model_6();
    if has_no_rule {
        None
    } else if is_foreign() {
        Rules { builder, inst, is_exact: true }.of_any_width(operands)
    } else {
        apply(builder, inst, operands)
    }
}

fn may_have_constants(builder: &Builder, operand: Operand) -> bool {
    builder.function.definition(operand).is_none_or(|inst| inst.op == Op::Compose)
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

    fn op_of(&self, operand: Operand) -> Option<Op> {
        let inst = self.builder.function.definition(operand)?;
        (operand.modifier == Modifier::None && inst.flags.is_empty()).then_some(inst.op)
    }

    /// If `op` computes an operand, its operands for those lanes.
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

    /// The rules that hold for halves and longs too: moves, and conversions that undo each other.
    fn of_any_width(&mut self, operands: &[Operand]) -> Option<Operand> {
        match (self.inst.op, operands) {
            (Op::Compose, _) => Some(self.compose(operands)),
            (Op::Copy, &[a]) => self.inst.flags.is_empty().then_some(a),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (Op::FToH, &[a]) => self.parts(a, Op::HToF).map(|[x]| x),
            (Op::PackHalf, &[a]) => self.parts(a, Op::HalfBits).map(|[x]| x),
            (Op::LongLow, &[a]) => self.parts(a, Op::PackLong).map(|[low, _]| low),
            (Op::LongHigh, &[a]) => self.parts(a, Op::PackLong).map(|[_, high]| high),
            (Op::PackLong, &[a, b]) => {
                let ([low], [high]) = (self.parts(a, Op::LongLow)?, self.parts(b, Op::LongHigh)?);
                (low == high).then_some(low)
            }
            _ => None,
        }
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

    /// Moves an operation on a choice between constants into its arms, where it folds.
    fn within_choice(
        &mut self,
        a: Operand,
        apply: impl Fn(&mut Self, Operand) -> Operand,
    ) -> Option<Operand> {
        // These fold once they are legalised, so that a target's series gives the same value in both cases.
        if TRIGONOMETRY.has(self.inst.op) {
            return None;
        }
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
        // An arm that chooses by the same condition has made its choice.
        if let Some([_, _, b]) = self.parts(b, Op::Select).filter(|inner| inner[0] == condition) {
            return Some(self.op(Op::Select, &[condition, a, b]));
        }
        if let Some([_, a, _]) = self.parts(a, Op::Select).filter(|inner| inner[0] == condition) {
            return Some(self.op(Op::Select, &[condition, a, b]));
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
