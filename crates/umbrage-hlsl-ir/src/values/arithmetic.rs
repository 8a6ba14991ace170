//! Unary and binary operators.

use umbrage_base::{Diagnostic, Rule, codes};
use umbrage_vsir::{self as vsir, Lane, Op, Operand};

use super::convert::constant;
use super::math::Math;
use super::{DeferredFault, Result, ValueBuilder};
use crate::{BinaryOp, Literal, Numeric, Scalar, UnaryOp};

impl ValueBuilder<'_> {
    pub(crate) fn unary(&mut self, op: UnaryOp, ty: Numeric, start: usize) -> Result {
        if op != UnaryOp::Negate && ty.scalar != Scalar::Bool {
            self.require_bits(start)?;
        }
        let lanes = &mut self.stack[start..];
        match (op, ty.scalar) {
            (UnaryOp::Negate, scalar) if scalar.is_float() => {
                lanes
                    .iter_mut()
                    .for_each(|lane| *lane = lane.modified(scalar.lowered(), vsir::Modifier::Negate));
            }

            // FXC negates it as a float.
            (UnaryOp::Negate, Scalar::Int)
                if self.language.has(Rule::FloatIntegers)
                    && let [Lane::Constant(bits)] = *lanes =>
            {
                self.stack[start] = self.wide_integer(-(bits as i32 as f32) as i64)
            }
            (UnaryOp::Negate, _) => self.map(ty, start, |math, [a]| math.negate(a)),
            _ => self.map(ty, start, |math, [a]| math.not(a)),
        }
        Ok(())
    }

    /// DXC gives 0 for a division by a constant zero, and for one of constants that overflows.
    fn clear_undefined_quotients(&mut self, ty: Numeric, start: usize) {
        let (dividends, divisors) = self.stack[start..].split_at_mut(ty.components());
        let overflow = [i32::MIN, -1].map(|value| Lane::Constant((value as u32).into()));
        for (dividend, divisor) in dividends.iter_mut().zip(divisors) {
            if *divisor == Lane::ZERO || ty.scalar == Scalar::Int && [*dividend, *divisor] == overflow {
                (*dividend, *divisor) = (Lane::ZERO, Lane::Constant(1));
            }
        }
    }

    /// Replaces two values of type `ty` with the result.
    pub(crate) fn binary(&mut self, op: BinaryOp, ty: Numeric, start: usize) -> Result {
        let count = ty.components();
        let divides = matches!(op, BinaryOp::Divide | BinaryOp::Remainder);
        if divides && !ty.scalar.is_float() && self.language.has(Rule::UncheckedConstants) {
            self.clear_undefined_quotients(ty, start);
        }
        if divides && !ty.scalar.is_float() && self.stack[start + count..].contains(&Lane::ZERO) {
            let error =
                Diagnostic::error(codes::INTEGER_DIVISION_BY_ZERO, self.span, "integer division by zero");
            if ty.scalar.is_literal() {
                return Err(error.into());
            }
            let value = self.faulty(ty.scalar.lowered().vector(1), DeferredFault::Error(Box::new(error)));
            self.stack.truncate(start);
            (0..count).for_each(|_| self.push(value));
            return Ok(());
        }
        if op == BinaryOp::Divide && self.stack[start + count..].contains(&Lane::ZERO) {
            self.warn(codes::FLOAT_DIVISION_BY_ZERO, "floating-point division by zero");
        }
        if self.fold(op, ty, start) {
            return Ok(());
        }
        if matches!(
            op,
            BinaryOp::ShiftLeft
                | BinaryOp::ShiftRight
                | BinaryOp::BitAnd
                | BinaryOp::BitOr
                | BinaryOp::BitXor
        ) && ty.scalar != Scalar::Bool
        {
            self.require_bits(start)?;
        }
        if ty.scalar == Scalar::Bool
            && !matches!(
                op,
                BinaryOp::And | BinaryOp::Or | BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor
            )
        {
            if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) {
                self.map(ty, start, |math, [a, b]| math.op(Op::Xor, &[a, b]));
                return if op == BinaryOp::Equal { self.unary(UnaryOp::Not, ty, start) } else { Ok(()) };
            }
            self.convert(Scalar::Bool, Scalar::Int, start..self.stack.len(), ty.columns.into());
            return self.binary(op, ty.with_scalar(Scalar::Int), start);
        }
        if op == BinaryOp::Remainder && ty.scalar == Scalar::Double {
            return Err(self.error(codes::UNSUPPORTED_OPERAND_TYPE, "`%` cannot be used with doubles"));
        }
        if divides
            && matches!(ty.scalar, Scalar::Min12Int | Scalar::Min16Int)
            && !self.language.has(Rule::ShortDivision)
        {
            return Err(self.error(
                codes::MINIMUM_PRECISION_DIVISION,
                "signed integers of minimum precision cannot be divided; cast to int",
            ));
        }
        if divides
            && self.language.has(Rule::AdviceOnArithmetic)
            && !self.language.has(Rule::FloatIntegers)
            && !ty.scalar.is_float()
            && !ty.scalar.is_unsigned()
            && !self.is_constant(start)
        {
            self.warn(
                codes::SLOW_SIGNED_DIVISION,
                "signed integer division is slow; use uint if no operand is negative",
            );
        }
        self.map(ty, start, |math, [a, b]| math.binary(op, a, b));
        Ok(())
    }

    /// Refuses to work on the bits of the operands from `start` on the stack, where integers are floats.
    fn require_bits(&self, start: usize) -> Result {
        if self.capabilities.integers || self.is_constant(start) {
            return Ok(());
        }
        Err(self.needs_constant(codes::NEEDS_LATER_MODEL, "this profile has no bitwise operations"))
    }

    /// Computes literals, floats in double precision, and the scalar integers that count loops without building anything.
    fn fold(&mut self, op: BinaryOp, ty: Numeric, start: usize) -> bool {
        let count = ty.components();
        if !ty.scalar.is_literal() && (count > 1 || !matches!(ty.scalar, Scalar::Int | Scalar::Uint)) {
            return false;
        }
        for at in start..start + count {
            let (Lane::Constant(a), Lane::Constant(b)) = (self.stack[at], self.stack[at + count]) else {
                return false;
            };
            let result = match (super::convert::literal(ty.scalar, a), super::convert::literal(ty.scalar, b))
            {
                (Literal::Int(a), Literal::Int(b)) => fold_integers(op, a, b, ty.scalar),
                _ => fold_floats(op, f64::from_bits(a), f64::from_bits(b)),
            };
            let scalar = if matches!(result, Literal::Bool(_)) { Scalar::Bool } else { ty.scalar };
            self.stack[at] = match result {
                Literal::Int(value)
                    if scalar == Scalar::Int
                        && self.language.has(Rule::FloatIntegers)
                        && op != BinaryOp::ShiftLeft =>
                {
                    self.wide_integer(value)
                }
                _ => Lane::Constant(constant(result, scalar)),
            };
        }
        self.stack.truncate(start + count);
        true
    }
}

fn compare<T: PartialOrd + Default>(op: BinaryOp, a: T, b: T) -> Literal {
    Literal::Bool(match op {
        BinaryOp::Equal => a == b,
        BinaryOp::NotEqual => a != b,
        BinaryOp::Less => a < b,
        BinaryOp::LessEqual => a <= b,
        BinaryOp::Greater => a > b,
        BinaryOp::GreaterEqual => a >= b,
        BinaryOp::And => a != T::default() && b != T::default(),
        _ => a != T::default() || b != T::default(),
    })
}

fn fold_integers(op: BinaryOp, a: i64, b: i64, scalar: Scalar) -> Literal {
    // FXC computes literals as doubles, and converts one that overflows to the least int.
    let checked = |value: i64| match scalar {
        Scalar::LiteralInt => i32::try_from(value).unwrap_or(i32::MIN).into(),
        _ => value,
    };
    let count = b & if scalar == Scalar::LiteralInt64 { 63 } else { 31 };
    Literal::Int(match op {
        BinaryOp::Add => checked(a.wrapping_add(b)),
        BinaryOp::Subtract => checked(a.wrapping_sub(b)),
        BinaryOp::Multiply => checked(a.wrapping_mul(b)),
        BinaryOp::Divide => a.wrapping_div(b),
        BinaryOp::Remainder => a.wrapping_rem(b),
        BinaryOp::ShiftLeft => a << count,
        BinaryOp::ShiftRight => a >> count,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        _ => return compare(op, a, b),
    })
}

fn fold_floats(op: BinaryOp, a: f64, b: f64) -> Literal {
    Literal::Float(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        BinaryOp::Remainder => a % b,
        _ => return compare(op, a, b),
    })
}

impl Math<'_> {
    /// As in FXC, `!(a < b)` is `a >= b`, and so false for a NaN, unless arithmetic is strict.
    fn not(&mut self, a: Operand) -> Operand {
        let function = &self.builder.function;
        match function.definition(a).filter(|inst| {
            matches!(inst.op, Op::FLt | Op::FGe)
                && !function.strict
                && !self.language.has(Rule::UnorderedNegation)
        }) {
            Some(inst) => {
                let (op, parts) =
                    (if inst.op == Op::FLt { Op::FGe } else { Op::FLt }, function.operands(inst));
                let opposite = self.builder.op(op, &[parts[0], parts[1]]);
                self.builder.swizzle(opposite, (0..a.width()).map(|lane| a.swizzle.get(lane)))
            }
            None => self.op(Op::Not, &[a]),
        }
    }
    fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        match op {
            BinaryOp::Add => self.add(a, b),
            BinaryOp::Subtract => self.sub(a, b),
            BinaryOp::Multiply => self.mul(a, b),
            BinaryOp::Divide => self.div(a, b),
            BinaryOp::Remainder => self.rem(a, b),
            BinaryOp::ShiftLeft => self.op(Op::Shl, &[a, b]),
            BinaryOp::ShiftRight => {
                self.op(if self.scalar.is_unsigned() { Op::UShr } else { Op::IShr }, &[a, b])
            }
            BinaryOp::BitAnd | BinaryOp::And => self.op(Op::And, &[a, b]),
            BinaryOp::BitOr | BinaryOp::Or => self.op(Op::Or, &[a, b]),
            BinaryOp::BitXor => self.op(Op::Xor, &[a, b]),
            BinaryOp::Equal => self.equal(a, b),
            BinaryOp::NotEqual => self.not_equal(a, b),
            BinaryOp::Less => self.less(a, b),
            BinaryOp::LessEqual => self.at_least(b, a),
            BinaryOp::Greater => self.less(b, a),
            BinaryOp::GreaterEqual => self.at_least(a, b),
        }
    }
}
