//! The operations on halves, floats and doubles.

use umbrage_vsir::{Op, Operand, Scalar};

use super::DxilReader;
use crate::error::Result;
use crate::opcodes::DxilOpcode;

impl DxilReader<'_> {
    pub(super) fn real_function(&mut self, opcode: DxilOpcode, arguments: &[u32]) -> Result<Operand> {
        use DxilOpcode::*;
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
        Ok(self.in_floats(x, |this, x| this.op(op, &[x])))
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

    fn classify(&mut self, opcode: DxilOpcode, x: Operand, bits: u32) -> Result<Operand> {
        let (size, infinity) = (self.absolute(x), self.real(x.scalar, f64::INFINITY));
        Ok(match opcode {
            DxilOpcode::IsNaN => self.op(Op::FNe, &[x, x]),
            DxilOpcode::IsInf => self.op(Op::FEq, &[size, infinity]),
            DxilOpcode::IsFinite => self.op(Op::FLt, &[size, infinity]),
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
}
