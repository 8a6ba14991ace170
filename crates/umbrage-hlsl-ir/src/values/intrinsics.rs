//! The intrinsics that only compute, from operands on the stack.

use smallvec::smallvec;
use umbrage_base::{Rule, codes};
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

use super::formulas::{self, Formula};
use super::math::Math;
use super::{OutputTypes, Result, ValueBuilder, constant, word};
use crate::{BinaryOp, Intrinsic, Literal, Numeric, Scalar, TypeId};

impl ValueBuilder<'_> {
    /// Replaces the inputs from `start` on the stack with the result, and then a value for each of the `outputs`.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        inputs: &[Numeric],
        result: TypeId,
        outputs: usize,
        start: usize,
    ) -> Result<OutputTypes> {
        use Intrinsic::*;
        let ty = inputs[0];
        let formula =
            if self.language.has(Rule::OldIntrinsics) { formulas::old_formula } else { formulas::formula };
        match intrinsic {
            _ if let Some(op) = formulas::single_op(intrinsic) => self.single_op(op, ty, start)?,
            _ if let Some(formula) = formula(intrinsic) => self.formula(intrinsic, &formula, ty, start)?,
            Mul => self.multiply(ty, inputs[1], self.numeric(result)?, start)?,
            Transpose => self.transpose(ty, start),
            Determinant => self.determinant(ty, start),
            Dst => self.distance_vector(ty, start)?,
            All => self.any_or_all(Op::And, ty, start),
            Any => self.any_or_all(Op::Or, ty, start),
            Ddx | Ddy | Fwidth => self.derivative(intrinsic, ty, start),
            Asuint if outputs > 0 => return Ok(self.split_doubles(ty, start)),
            Asfloat | Asint | Asuint | Asfloat16 | Asint16 | Asuint16 => {
                self.reinterpret(ty, self.numeric(result)?, start)
            }
            Frexp | Modf | Sincos => {
                self.two_results(intrinsic, ty, start)?;
                return Ok(smallvec![ty.id(); outputs]);
            }
            NonUniformResourceIndex => self.map(ty, start, |m, [index]| {
                m.builder.emit(Inst::new(Op::Copy, index.ty()).with(Flags::NON_UNIFORM), &[index])
            }),
            And => self.binary(BinaryOp::And, ty, start)?,
            Or => self.binary(BinaryOp::Or, ty, start)?,
            Select => self.select_value(result, start)?,
            _ if (Dot2Add..=UnpackU8U32).contains(&intrinsic) => {
                self.packed(intrinsic, self.numeric(result)?.scalar, start)
            }
            Refract => self.on_vectors(formulas::refract, inputs, start)?,
            Msad4 => self.on_vectors(formulas::msad4, inputs, start)?,
            _ => return Err(self.unsupported(format_args!("`{intrinsic}`"))),
        }
        Ok(OutputTypes::new())
    }

    fn single_op(&mut self, op: Op, ty: Numeric, start: usize) -> Result {
        if ty.scalar != Scalar::Float16 && !op.signature().operands[0].0.admits(ty.scalar.lowered()) {
            return Err(self.error(
                codes::UNSUPPORTED_OPERAND_TYPE,
                format!("this intrinsic cannot be used with {}", ty.scalar),
            ));
        }
        if op.is(vsir::Traits::READS_QUAD) {
            self.map(ty, start, |m, [x]| m.slope(op, x));
            return Ok(());
        }
        if op == Op::RoundEven && self.language.has(Rule::OldIntrinsics) {
            self.map(ty, start, |m, [x]| {
                let half = m.number(x, 0.5);
                let raised = m.add(x, half);
                m.op(Op::Floor, &[raised])
            });
            return Ok(());
        }
        let divides = op == Op::Rcp && !self.capabilities.reciprocals;
        self.map(ty, start, |m, [x]| {
            let one = divides.then(|| m.number(x, 1.0));
            if let Some(one) = one { m.div(one, x) } else { m.op(op, &[x]) }
        });
        Ok(())
    }

    fn formula(&mut self, intrinsic: Intrinsic, formula: &Formula, ty: Numeric, start: usize) -> Result {
        use Intrinsic::*;
        let takes_doubles = matches!(
            intrinsic,
            Abs | Clamp | Dot | Fma | Isnan | Lerp | Mad | Max | Min | Sign | Step | Degrees | Radians
        );
        if ty.scalar == Scalar::Double && !takes_doubles {
            return Err(self.error(
                codes::UNSUPPORTED_OPERAND_TYPE,
                format!("`{intrinsic}` cannot be used with doubles"),
            ));
        }
        if intrinsic == Pow {
            if self.language.has(Rule::AdviceOnArithmetic) {
                self.warn_of_negative_base(ty, start);
            }
            let components = ty.components() * if self.capabilities.cheap_powers { 1 } else { 9 };
            self.map(ty, start, |m, [base, exponent]| formulas::pow(m, base, exponent, components));
            return Ok(());
        } else if intrinsic == AddUint64 && !ty.columns.is_multiple_of(2) {
            return Err(self.error(codes::NEEDS_LATER_MODEL, "`AddUint64` takes uint2 or uint4"));
        }
        match *formula {
            Formula::Binary(_) if intrinsic == Dot && ty.scalar.bytes() == 8 => {
                return self.multiply(
                    Numeric::vector(ty.scalar, ty.columns),
                    Numeric::vector(ty.scalar, ty.columns),
                    ty,
                    start,
                );
            }
            Formula::Binary(compute) if intrinsic == Asdouble => {
                // Doubles come two at a time.
                let count = ty.components();
                for at in start..start + count {
                    let [low, high] = [at, at + count].map(|at| self.operand(vsir::Scalar::Int, at, 1));
                    let value = compute(&mut self.math(ty.scalar), low, high);
                    self.stack[at] = self.builder.lane(value, 0);
                }
                self.stack.truncate(start + count);
            }
            Formula::Unary(compute) => self.map(ty, start, |m, [a]| compute(m, a)),
            Formula::Binary(compute) => self.map(ty, start, |m, [a, b]| compute(m, a, b)),
            Formula::Ternary(compute) => self.map(ty, start, |m, [a, b, c]| compute(m, a, b, c)),
        }
        Ok(())
    }

    fn warn_of_negative_base(&mut self, ty: Numeric, start: usize) {
        let exponent = self.operand(vsir::Scalar::Float, start + ty.components(), 1);
        let base = self.operand(vsir::Scalar::Float, start, 1);
        let is_whole =
            formulas::multiplied_power(&self.math(ty.scalar), [base, exponent], ty.components()).is_some();
        let is_root =
            self.builder.as_splat(exponent).is_some_and(|bits| f32::from_bits(bits as u32).abs() == 0.5);
        if !is_whole
            && !is_root
            && !base.is_constant()
            && vsir::analysis::may_be_negative(&self.builder.function, base)
        {
            self.warn(
                codes::NEGATIVE_POWER_BASE,
                "`pow` gives NaN for a negative base; use `abs` if there can be one",
            );
        }
    }

    fn any_or_all(&mut self, op: Op, ty: Numeric, start: usize) {
        if op == Op::Or
            && ty.scalar.lowered() == vsir::Scalar::Float
            && ty.rows == 1
            && !self.capabilities.integers
        {
            // As in FXC, since booleans are dear there.
            let (vector, math) =
                (self.operand(vsir::Scalar::Float, start, ty.components()), &mut self.math(Scalar::Float));
            let square = math.dot(vector, vector);
            let zero = math.number(square, 0.0);
            let result = math.less(zero, square);
            self.stack.truncate(start);
            return self.push(result);
        }
        self.convert(ty.scalar, Scalar::Bool, start..self.stack.len(), ty.columns.into());
        let rows = (0..usize::from(ty.rows)).map(|row| start + row * usize::from(ty.columns));
        let rows: smallvec::SmallVec<[Operand; 4]> =
            rows.map(|at| self.operand(vsir::Scalar::Bool, at, ty.columns.into())).collect();
        let math = &mut self.math(Scalar::Bool);
        let merged = rows[1..].iter().fold(rows[0], |all, &row| math.op(op, &[all, row]));
        let result = math.reduce(merged, |m, a, b| m.op(op, &[a, b]));
        self.stack.truncate(start);
        self.push(result);
    }

    fn derivative(&mut self, intrinsic: Intrinsic, ty: Numeric, start: usize) {
        let is_old = !self.capabilities.coarse_derivatives;
        let [x, y] = if is_old { [Op::DerivX, Op::DerivY] } else { [Op::DerivXCoarse, Op::DerivYCoarse] };
        self.map(ty, start, |m, [value]| match intrinsic {
            Intrinsic::Ddx => m.slope(x, value),
            Intrinsic::Ddy => m.slope(y, value),
            _ => {
                let slopes = [m.slope(x, value), m.slope(y, value)].map(|slope| m.abs(slope));
                m.add(slopes[0], slopes[1])
            }
        });
    }

    fn reinterpret(&mut self, from: Numeric, to: Numeric, start: usize) {
        if from.scalar == Scalar::Bool {
            self.convert(Scalar::Bool, Scalar::Int, start..self.stack.len(), from.columns.into());
            self.reinterpret(from.with_scalar(Scalar::Int), to, start);
        } else if !self.capabilities.integers && to.scalar.is_float() && !self.is_constant(start) {
            // Where integers are floats, FXC leaves the register as it is.
            self.convert(from.scalar, to.scalar, start..self.stack.len(), from.columns.into());
        } else if to.scalar.bytes() == 2 {
            self.map(from, start, |m, [x]| m.of(to.scalar).reinterpret(x));
        } else if from.scalar.lowered() != to.scalar.lowered() {
            self.map(from, start, |m, [x]| m.op(Op::Bitcast, &[x]));
        }
    }

    /// Whether any component of the value from `start` on the stack is negative, which takes that off.
    pub(crate) fn any_negative(&mut self, ty: Numeric, start: usize) -> Operand {
        self.map(ty, start, |m, [x]| m.is_negative(x));
        self.any_or_all(Op::Or, ty.with_scalar(Scalar::Bool), start);
        let condition = self.operand(vsir::Scalar::Bool, start, 1);
        self.stack.truncate(start);
        condition
    }

    fn distance_vector(&mut self, ty: Numeric, start: usize) -> Result {
        let kept = [self.stack[start + 2], self.stack[start + 7]];
        self.binary(BinaryOp::Multiply, ty, start)?;
        self.stack[start] = Lane::Constant(constant(Literal::Int(1), ty.scalar));
        self.stack[start + 2..].copy_from_slice(&kept);
        Ok(())
    }

    /// For three operands that are vectors of several widths.
    fn on_vectors(
        &mut self,
        compute: fn(&mut Math, Operand, Operand, Operand) -> Operand,
        inputs: &[Numeric],
        start: usize,
    ) -> Result {
        let (mut operands, mut at) = ([Operand::NONE; 3], start);
        for (operand, &ty) in operands.iter_mut().zip(inputs) {
            *operand = self.vector_at(ty, at)?;
            at += ty.components();
        }
        self.stack.truncate(start);
        let result = compute(&mut self.math(inputs[0].scalar), operands[0], operands[1], operands[2]);
        self.push(result);
        Ok(())
    }

    fn split_doubles(&mut self, ty: Numeric, start: usize) -> OutputTypes {
        self.map_twice(ty, start, [|m, x| m.op(Op::DoubleLow, &[x]), |m, x| m.op(Op::DoubleHigh, &[x])]);
        smallvec![ty.with_scalar(Scalar::Uint).id(); 2]
    }

    fn two_results(&mut self, intrinsic: Intrinsic, ty: Numeric, start: usize) -> Result {
        if word(ty.scalar) != vsir::Scalar::Float {
            return Err(self.error(
                codes::UNSUPPORTED_OPERAND_TYPE,
                format!("`{intrinsic}` cannot be used with {}", ty.scalar),
            ));
        }
        let results: [fn(&mut Math, Operand) -> Operand; 2] = match intrinsic {
            Intrinsic::Frexp if self.language.has(Rule::OldIntrinsics) => {
                [formulas::mantissa_without_bits, formulas::exponent_without_bits]
            }
            Intrinsic::Frexp => [formulas::mantissa, formulas::exponent],
            Intrinsic::Sincos => [|m, x| m.op(Op::Sin, &[x]), |m, x| m.op(Op::Cos, &[x])],
            _ => [
                |m, x| {
                    let whole = m.op(Op::Trunc, &[x]);
                    m.sub(x, whole)
                },
                |m, x| m.op(Op::Trunc, &[x]),
            ],
        };
        self.map_twice(ty, start, results);
        Ok(())
    }

    /// Replaces one value with two that are computed from it.
    fn map_twice(&mut self, ty: Numeric, start: usize, results: [fn(&mut Math, Operand) -> Operand; 2]) {
        let end = self.stack.len();
        for compute in results {
            let copy = self.stack.len();
            self.stack.extend_from_within(start..end);
            self.map(ty, copy, |m, [x]| compute(m, x));
        }
        self.keep(start, end);
    }
}
