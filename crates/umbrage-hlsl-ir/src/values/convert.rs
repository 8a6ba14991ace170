//! Casts, and the words that numbers are stored as.

use std::ops::Range;

use smallvec::SmallVec;
use umbrage_base::Rule;
use umbrage_vsir::{self as vsir, Lane, Op, Operand};

use super::math::Math;
use super::{Result, Stop, ValueBuilder};
use crate::{Literal, Numeric, Scalar, TypeId};

/// The bits of a literal as a `scalar`.
pub(crate) fn constant(literal: Literal, scalar: Scalar) -> u64 {
    let (int, float) = match literal {
        Literal::Bool(value) => (value.into(), u8::from(value).into()),
        Literal::Int(value) => (value, value as f64),
        Literal::Float(value) if scalar == Scalar::Uint64 => (value as u64 as i64, value),
        Literal::Float(value) if scalar.lowered() == vsir::Scalar::Long => (value as i64, value),
        Literal::Float(value) if scalar.is_unsigned() => ((value as u32).into(), value),
        Literal::Float(value) => ((value as i32).into(), value),
    };
    match scalar {
        Scalar::Bool => (float != 0.0).into(),
        Scalar::LiteralInt64 | Scalar::Int64 | Scalar::Uint64 => int as u64,
        Scalar::Int16 => (int as i16 as u32).into(),
        Scalar::Uint16 => (int as u16).into(),
        _ if scalar.is_float() => vsir::eval::real(scalar.lowered(), float),
        _ => (int as u32).into(),
    }
}

/// The value of a `scalar`'s bits.
pub(crate) fn literal(scalar: Scalar, bits: u64) -> Literal {
    match scalar {
        Scalar::Bool => Literal::Bool(bits != 0),
        _ if scalar.is_float() => Literal::Float(vsir::eval::real_value(scalar.lowered(), bits)),
        _ if scalar.is_unsigned() || scalar.lowered() == vsir::Scalar::Long => Literal::Int(bits as i64),
        _ => Literal::Int((bits as i32).into()),
    }
}

fn converted(bits: u64, from: Scalar, to: Scalar) -> u64 {
    // A `Literal` would take the top bit for a sign.
    let is_past_int64 = from == Scalar::Uint64 && to.is_float();
    constant(if is_past_int64 { Literal::Float(bits as f64) } else { literal(from, bits) }, to)
}

/// The type of the words that a scalar is stored as. In a texel or a varying, one of 16 bits takes a whole word.
pub(crate) fn word(scalar: Scalar) -> vsir::Scalar {
    match scalar.lowered() {
        vsir::Scalar::Float | vsir::Scalar::Half => vsir::Scalar::Float,
        _ => vsir::Scalar::Int,
    }
}

/// The component of `from` that each component of `to` is cast from.
pub(crate) fn kept_components(from: Numeric, to: Numeric) -> SmallVec<[u8; 16]> {
    let source = |at: u8| match from.components() {
        1 => 0,
        _ if from.is_matrix() && to.is_matrix() && to.rows <= from.rows && to.columns <= from.columns => {
            at / to.columns * from.columns + at % to.columns
        }
        count => at.min(count as u8 - 1),
    };
    (0..to.components() as u8).map(source).collect()
}

impl ValueBuilder<'_> {
    /// Casts the value from `start` to the top of the stack.
    pub(crate) fn cast(&mut self, from: TypeId, to: TypeId, start: usize) -> Result {
        if from == to {
            return Ok(());
        }
        let (have, want) = (self.stack.len() - start, self.count(to)?);
        if have == 0 && want > 0 {
            return Err(Stop::GaveUp);
        }
        if let (Some(from), Some(to)) = (from.numeric(), to.numeric()) {
            if have > want && from.is_matrix() {
                for (at, source) in kept_components(from, to).into_iter().enumerate() {
                    self.stack[start + at] = self.stack[start + usize::from(source)];
                }
            }
            self.stack.truncate(start + want);
            self.convert(from.scalar, to.scalar, start..self.stack.len(), to.columns.into());
            // A compound assignment may widen a vector; the lanes that it gains keep no meaning.
            self.stack.resize(start + want, self.stack[self.stack.len() - 1]);
            return Ok(());
        }
        if have == 1 && self.stack[start] == Lane::ZERO {
            self.stack.resize(start + want, Lane::ZERO);
            return Ok(());
        }

        if have == 1 {
            let (scalar, rows) = (self.rows(from)?.components[0].scalar, self.rows(to)?);
            let lane = self.stack.pop().unwrap_or(Lane::ZERO);
            for component in &rows.components {
                self.stack.push(if component.scalar.is_some() == scalar.is_some() {
                    lane
                } else {
                    Lane::ZERO
                });
                if let (Some(from), Some(to)) = (scalar, component.scalar) {
                    self.convert(from, to, self.stack.len() - 1..self.stack.len(), 1);
                }
            }
            return Ok(());
        }
        self.stack.resize(start + want, Lane::ZERO);
        self.convert_components(from, to, 0, start)
    }

    /// Converts the leading components of a `from`, at `start` on the stack, to those of a `to` from its `first` on.
    pub(crate) fn convert_components(
        &mut self,
        from: TypeId,
        to: TypeId,
        first: usize,
        start: usize,
    ) -> Result {
        let numeric = |ty: TypeId| self.types.innermost(ty).numeric();
        if let (Some(from), Some(to)) = (numeric(from), numeric(to)) {
            self.convert(from.scalar, to.scalar, start..self.stack.len(), from.columns.into());
            return Ok(());
        }
        let (from, to) = (self.rows(from)?, self.rows(to)?);
        let pairs = from.components.iter().zip(to.components.iter().skip(first));
        let mut pairs = pairs
            .map(|(from, to)| (from.scalar, to.scalar, from.lane))
            .take(self.stack.len() - start)
            .peekable();
        let mut at = start;
        while let Some((from, to, _)) = pairs.next() {
            let same = |next: &(_, _, u8)| (next.0, next.1) == (from, to) && next.2 != 0;
            let end = at + 1 + std::iter::from_fn(|| pairs.next_if(same)).count();
            if let (Some(from), Some(to)) = (from, to) {
                self.convert(from, to, at..end, 4);
            }
            at = end;
        }
        Ok(())
    }

    /// Converts components where they are on the stack, `width` at a time.
    pub(crate) fn convert(&mut self, from: Scalar, to: Scalar, range: Range<usize>, width: usize) {
        if from == Scalar::LiteralFloat && to == Scalar::Double && self.language.has(Rule::RoundedLiterals) {
            // In code, only a suffix makes FXC keep more than a float's digits.
            self.convert_lanes(from, Scalar::Float, range.clone(), width);
            self.convert_lanes(Scalar::Float, to, range, width);
        } else if from.lowered() != to.lowered() || to.bytes() == 2 && from != to {
            self.convert_lanes(from, to, range, width);
        } else if from.is_unsigned() != to.is_unsigned() && self.language.has(Rule::FloatIntegers) {
            self.change_sign(to, range);
        }
    }

    fn convert_lanes(&mut self, from: Scalar, to: Scalar, range: Range<usize>, width: usize) {
        let width = width.min(from.lowered().max_lanes()).min(to.lowered().max_lanes());
        for first in range.clone().step_by(width) {
            // Constants convert on their own, so that they do not have to be gathered with the rest.
            let mut rest = SmallVec::<[usize; 4]>::new();
            for at in first..range.end.min(first + width) {
                match self.stack[at] {
                    Lane::Constant(bits) => self.stack[at] = Lane::Constant(converted(bits, from, to)),
                    Lane::Of(_) => rest.push(at),
                }
            }
            if !rest.is_empty() {
                let lanes: SmallVec<[Lane; 4]> = rest.iter().map(|&at| self.stack[at]).collect();
                let value = self.builder.gather(from.lowered(), &lanes);
                let value = self.math(to).convert(value, from);
                rest.iter()
                    .enumerate()
                    .for_each(|(lane, &at)| self.stack[at] = self.builder.lane(value, lane));
            }
        }
    }

    /// The `scalar` that starts at a lane of some stored words.
    pub(crate) fn decode(&mut self, words: Operand, lane: usize, scalar: Scalar) -> Lane {
        if scalar.lowered() == words.scalar {
            self.builder.lane(words, lane)
        } else {
            self.decode_other(words, lane, scalar)
        }
    }

    fn decode_other(&mut self, words: Operand, lane: usize, scalar: Scalar) -> Lane {
        let builder = &mut self.builder;
        let value = match scalar.lowered() {
            wide @ (vsir::Scalar::Double | vsir::Scalar::Long) => {
                let halves = [builder.swizzle(words, [lane]), builder.swizzle(words, [lane + 1])];
                let value = builder.join_words(halves, wide);
                return builder.lane(value, 0);
            }
            vsir::Scalar::Bool => {
                let zero = builder.splat(words.ty(), 0);
                builder.op(Op::INe, &[words, zero])
            }
            _ => builder.op(Op::Bitcast, &[words]),
        };
        builder.lane(value, lane)
    }

    /// The 16-bit `scalar` in the low or the high half of a word.
    pub(crate) fn decode_short(&mut self, word: Operand, is_high: bool, scalar: Scalar) -> Lane {
        let math = &mut self.math(scalar);
        let bits = if is_high { math.builder.with_int(Op::UShr, word, 16) } else { word };
        let value = if scalar.is_float() { math.op(Op::PackHalf, &[bits]) } else { math.wrapped(bits) };
        self.builder.lane(value, 0)
    }

    /// The words that store a value, as `to`.
    pub(crate) fn encode(&mut self, value: Operand, to: vsir::Scalar) -> Operand {
        if value.scalar == vsir::Scalar::Bool && to != value.scalar && self.language.has(Rule::TrueIsOne) {
            return self.math(Scalar::Uint).convert(value, Scalar::Bool);
        }
        let builder = &mut self.builder;
        match value.scalar {
            same if same == to => value,
            vsir::Scalar::Half if to == vsir::Scalar::Float => builder.op(Op::HToF, &[value]),
            vsir::Scalar::Half => builder.op(Op::HalfBits, &[value]),
            vsir::Scalar::Double | vsir::Scalar::Long => {
                let halves = builder.split_words(value);
                let words: SmallVec<[Lane; 4]> =
                    (0..2 * value.width()).map(|at| builder.lane(halves[at % 2], at / 2)).collect();
                builder.gather(vsir::Scalar::Int, &words)
            }
            vsir::Scalar::Bool => builder.op(Op::Mask, &[value]),
            _ => builder.op(Op::Bitcast, &[value]),
        }
    }
}

impl Math<'_> {
    /// Converts a value of type `from` to this type.
    pub(crate) fn convert(&mut self, value: Operand, from: Scalar) -> Operand {
        use vsir::Scalar::{Bool, Double, Float, Half, Int, Long};
        let pick = |signed, unsigned, scalar: Scalar| if scalar.is_unsigned() { unsigned } else { signed };
        let op = match (value.scalar, self.scalar.lowered()) {
            (Bool, Bool) => return value,
            (Bool, _) => {
                let (one, zero) = (self.number(value, 1.0), self.number(value, 0.0));
                return self.op(Op::Select, &[value, one, zero]);
            }
            (scalar, Bool) => {
                let zero = self.builder.splat(value.ty(), 0);
                return self.op(if scalar.is_real() { Op::FNe } else { Op::INe }, &[value, zero]);
            }
            (Half, Half) => return value,
            (Half, Float) => Op::HToF,
            (Float, Half) => Op::FToH,
            (Half, _) | (_, Half) => {
                let float = self.of(Scalar::Float).convert(value, from);
                return self.convert(float, Scalar::Float);
            }
            (Int, Int) => return self.wrapped(value),
            (Int, Long) => return self.builder.widen(value, !from.is_unsigned()),
            (Long, Int) => Op::LongLow,
            (Long, Float) => pick(Op::LToF, Op::ULToF, from),
            (Long, Double) => pick(Op::LToD, Op::ULToD, from),
            (Float | Double, Long) => pick(Op::FToL, Op::FToUL, self.scalar),
            (Int, Float) => pick(Op::IToF, Op::UToF, from),
            (Int, Double) => pick(Op::IToD, Op::UToD, from),
            (Float | Double, Int) => pick(Op::FToI, Op::FToU, self.scalar),
            (Float, Double) => Op::FToD,
            (Double, Float) => Op::DToF,
            _ => return value,
        };
        self.op(op, &[value])
    }

    /// A value of this type, from the words of a texel or a varying.
    pub(crate) fn narrowed(&mut self, words: Operand) -> Operand {
        if self.scalar == Scalar::Float16 { self.op(Op::FToH, &[words]) } else { self.wrapped(words) }
    }
}
