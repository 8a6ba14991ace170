//! The operations on halves, floats and doubles.

use std::f64::consts::{FRAC_PI_2, LOG2_E, PI};

use umbrage_vsir::{Op, Operand, Scalar};

use super::Reader;
use crate::error::Result;
use crate::opcodes::Opcode;

/// Abramowitz and Stegun's 4.4.46 and 4.4.49, highest power first. Both err by about 2e-8.
const ARC_COSINE: [f64; 8] = [
    -0.0012624911,
    0.0066700901,
    -0.0170881256,
    0.0308918810,
    -0.0501743046,
    0.0889789874,
    -0.2145988016,
    1.5707963050,
];
const ARC_TANGENT: [f64; 9] = [
    0.0028662257,
    -0.0161657367,
    0.0429096138,
    -0.0752896400,
    0.1065626393,
    -0.1420889944,
    0.1999355085,
    -0.3333314528,
    1.0,
];

impl Reader<'_> {
    pub(super) fn real_function(&mut self, opcode: Opcode, arguments: &[u32]) -> Result<Operand> {
        use Opcode::*;
        let x = self.number(arguments[0])?;
        if !x.scalar.is_real() {
            return Err(self.error("an operand must be a float"));
        }
        let op = match opcode {
            FAbs => return Ok(self.absolute(x)),
            Saturate => return Ok(self.op(Op::Saturate, &[x])),
            FMax | FMin => {
                let y = self.typed(arguments[1], x.scalar)?;
                return Ok(self.op(
                    if opcode == FMax { Op::FMax } else { Op::FMin },
                    &if x.is_constant() { [y, x] } else { [x, y] },
                ));
            }
            FMad | Fma => {
                let (y, z) = (self.typed(arguments[1], x.scalar)?, self.typed(arguments[2], x.scalar)?);
                return Ok(self.op(Op::FMad, &if x.is_constant() { [y, x, z] } else { [x, y, z] }));
            }
            Dot2 | Dot3 | Dot4 if x.scalar == Scalar::Float => {
                let (left, right) = arguments.split_at(arguments.len() / 2);
                let sides = [self.vector(left, Scalar::Float)?, self.vector(right, Scalar::Float)?];
                return Ok(self.op(Op::Dot, &sides));
            }
            Dot2 | Dot3 | Dot4 => return self.sum_of_products(None, arguments, x.scalar),
            Dot2AddHalf => return self.sum_of_products(Some(x), &arguments[1..], x.scalar),
            IsNaN | IsInf | IsFinite | IsNormal => {
                return self.classify(opcode, x, self.type_of(arguments[0])?.bits);
            }
            Cos => Op::Cos,
            Sin => Op::Sin,
            Tan => Op::Tan,
            Acos => Op::Acos,
            Asin => Op::Asin,
            Atan => Op::Atan,
            Hcos => Op::Cosh,
            Hsin => Op::Sinh,
            Htan => Op::Tanh,
            Exp => Op::Exp2,
            Frc => Op::Fract,
            Log => Op::Log2,
            Sqrt => Op::Sqrt,
            Rsqrt => Op::Rsq,
            RoundEven => Op::RoundEven,
            RoundDown => Op::Floor,
            RoundUp => Op::Ceil,
            RoundToZero => Op::Trunc,
            DerivCoarseX => Op::DerivXCoarse,
            DerivCoarseY => Op::DerivYCoarse,
            DerivFineX => Op::DerivXFine,
            _ => Op::DerivYFine,
        };
        Ok(self.in_floats(x, |this, x| {
            if this.shader.options.for_model_5 { this.expanded(op, x) } else { this.op(op, &[x]) }
        }))
    }

    fn sum_of_products(
        &mut self,
        mut sum: Option<Operand>,
        arguments: &[u32],
        scalar: Scalar,
    ) -> Result<Operand> {
        let (left, right) = arguments.split_at(arguments.len() / 2);
        for (&a, &b) in left.iter().zip(right) {
            let a = self.number(a)?;
            let b = self.typed(b, if a.scalar.is_real() { a.scalar } else { scalar })?;
            if a.scalar != b.scalar {
                return Err(self.error("an operand must be a float"));
            }
            let [a, b] = [a, b].map(|factor| self.converted(factor, scalar));
            sum = Some(match sum {
                Some(sum) => self.op(Op::FMad, &[a, b, sum]),
                None => self.op(Op::FMul, &[a, b]),
            });
        }
        sum.ok_or_else(|| self.error("a dot product has no terms"))
    }

    fn classify(&mut self, opcode: Opcode, x: Operand, bits: u32) -> Result<Operand> {
        let (size, infinity) = (self.absolute(x), self.real(x.scalar, f64::INFINITY));
        Ok(match opcode {
            Opcode::IsNaN => self.op(Op::FNe, &[x, x]),
            Opcode::IsInf => self.op(Op::FEq, &[size, infinity]),
            Opcode::IsFinite => self.op(Op::FLt, &[size, infinity]),
            _ => {
                let least = match bits {
                    16 => 0.5f64.powi(14),
                    32 => f32::MIN_POSITIVE.into(),
                    _ => f64::MIN_POSITIVE,
                };
                let least = self.real(x.scalar, least);
                let bounds = [self.op(Op::FLt, &[size, infinity]), self.op(Op::FGe, &[size, least])];
                self.op(Op::And, &bounds)
            }
        })
    }

    fn with_float(&mut self, op: Op, x: Operand, value: f64) -> Operand {
        self.with(op, x, umbrage_vsir::eval::real(Scalar::Float, value))
    }

    /// `value` less `x`.
    fn less(&mut self, value: f64, x: Operand) -> Operand {
        let negated = self.negated(x);
        self.with_float(Op::FAdd, negated, value)
    }

    fn polynomial(&mut self, x: Operand, coefficients: &[f64]) -> Operand {
        let first = self.real(Scalar::Float, coefficients[0]);
        coefficients[1..].iter().fold(first, |sum, &coefficient| {
            let coefficient = self.real(Scalar::Float, coefficient);
            self.op(Op::FMad, &[x, sum, coefficient])
        })
    }

    /// A function of a float, in the operations that model 5 has.
    #[cold]
    fn expanded(&mut self, op: Op, x: Operand) -> Operand {
        let size = self.absolute(x);
        let (if_negative, otherwise) = match op {
            Op::Tan => {
                let parts = [Op::Sin, Op::Cos].map(|op| self.op(op, &[x]));
                return self.op(Op::FDiv, &parts);
            }
            Op::Sinh | Op::Cosh => {
                let power = self.with_float(Op::FMul, x, LOG2_E);
                let [rising, falling] = [power, self.negated(power)].map(|power| self.op(Op::Exp2, &[power]));
                let falling = if op == Op::Sinh { self.negated(falling) } else { falling };
                let twice = self.op(Op::FAdd, &[rising, falling]);
                return self.with_float(Op::FMul, twice, 0.5);
            }
            Op::Asin => {
                let cosine = self.expanded(Op::Acos, x);
                return self.less(FRAC_PI_2, cosine);
            }
            Op::Acos => {
                let rest = self.less(1.0, size);
                let factors = [self.op(Op::Sqrt, &[rest]), self.polynomial(size, &ARC_COSINE)];
                let angle = self.op(Op::FMul, &factors);
                (self.less(PI, angle), angle)
            }
            Op::Tanh => {
                let power = self.with_float(Op::FMul, size, -2.0 * LOG2_E);
                let small = self.op(Op::Exp2, &[power]);
                let parts = [self.less(1.0, small), self.with_float(Op::FAdd, small, 1.0)];
                let result = self.op(Op::FDiv, &parts);
                (self.negated(result), result)
            }
            Op::Atan => {
                let inverse = self.op(Op::Rcp, &[size]);
                let small = self.op(Op::FMin, &[size, inverse]);
                let square = self.op(Op::FMul, &[small, small]);
                let factors = [small, self.polynomial(square, &ARC_TANGENT)];
                let angle = self.op(Op::FMul, &factors);
                let choice = [self.with_float(Op::FLt, size, 1.0), angle, self.less(FRAC_PI_2, angle)];
                let angle = self.op(Op::Select, &choice);
                (self.negated(angle), angle)
            }
            _ => return self.op(op, &[x]),
        };
        let is_negative = self.with_float(Op::FLt, x, 0.0);
        self.op(Op::Select, &[is_negative, if_negative, otherwise])
    }
}
