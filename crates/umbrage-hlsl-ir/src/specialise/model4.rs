//! The bit operations of model 5, spelled out for model 4.

use umbrage_vsir::{Op, Operand};

use super::math::Math;

/// For each step, the low half of every group of bits, and the half's width.
const HALVES: [(u32, u32); 5] =
    [(0x5555_5555, 1), (0x3333_3333, 2), (0x0f0f_0f0f, 4), (0x00ff_00ff, 8), (0x0000_ffff, 16)];

impl Math<'_> {
    /// Emits an operation of one operand, or what stands for it where the profile lacks it.
    pub(super) fn portable(&mut self, op: Op, x: Operand) -> Operand {
        match op {
            _ if !self.is_model4 => self.op(op, &[x]),
            Op::Rcp => {
                let one = self.number(x, 1.0);
                self.div(one, x)
            }
            Op::CountBits => self.count_bits(x),
            Op::ReverseBits => self.reverse_bits(x),
            Op::FirstBitLow => self.first_bit_low(x),
            Op::FirstBitHigh => self.first_bit_high(x),
            Op::FirstBitSigned => {
                let sign = self.with_bits(Op::IShr, x, 31);
                let magnitude = self.op(Op::Xor, &[x, sign]);
                self.first_bit_high(magnitude)
            }
            Op::FToHalf => self.float_to_half(x),
            Op::HalfToF => self.half_to_float(x),
            _ => self.op(op, &[x]),
        }
    }

    fn halves(&mut self, x: Operand, (mask, width): (u32, u32)) -> [Operand; 2] {
        let high = self.with_bits(Op::UShr, x, width);
        [self.with_bits(Op::And, x, mask), self.with_bits(Op::And, high, mask)]
    }

    fn count_bits(&mut self, x: Operand) -> Operand {
        let bytes = HALVES[..3].iter().fold(x, |x, &step| {
            let halves = self.halves(x, step);
            self.op(Op::IAdd, &halves)
        });
        let sums = self.with_bits(Op::IMul, bytes, 0x0101_0101);
        self.with_bits(Op::UShr, sums, 24)
    }

    fn reverse_bits(&mut self, x: Operand) -> Operand {
        HALVES.into_iter().fold(x, |x, step| {
            let [low, high] = self.halves(x, step);
            let raised = self.with_bits(Op::Shl, low, step.1);
            self.op(Op::IAdd, &[raised, high])
        })
    }

    /// The exponent field of an integer as a float.
    fn biased_log2(&mut self, x: Operand) -> Operand {
        let float = self.op(Op::UToF, &[x]);
        let bits = self.op(Op::Bitcast, &[float]);
        self.with_bits(Op::UShr, bits, 23)
    }

    fn unless_no_bits(&mut self, x: Operand, position: Operand) -> Operand {
        let (has_bits, none) = (self.with_bits(Op::INe, x, 0), self.bits(x, u32::MAX));
        self.select(has_bits, position, none)
    }

    fn first_bit_low(&mut self, x: Operand) -> Operand {
        let negated = self.op(Op::INeg, &[x]);
        let lowest = self.op(Op::And, &[x, negated]);
        let exponent = self.biased_log2(lowest);
        let position = self.with_bits(Op::ISub, exponent, 127);
        self.unless_no_bits(x, position)
    }

    fn first_bit_high(&mut self, x: Operand) -> Operand {
        // With the bit under the highest cleared, the conversion cannot round up to the next power.
        let below = self.with_bits(Op::UShr, x, 1);
        let kept = self.op(Op::Not, &[below]);
        let thinned = self.op(Op::And, &[x, kept]);
        let (exponent, top) = (self.biased_log2(thinned), self.bits(x, 127 + 31));
        let position = self.op(Op::ISub, &[top, exponent]);
        self.unless_no_bits(x, position)
    }

    fn float_to_half(&mut self, x: Operand) -> Operand {
        let bits = self.op(Op::Bitcast, &[x]);
        let magnitude = self.with_bits(Op::And, bits, 0x7fff_ffff);
        let bounded = self.with_bits(Op::UMin, magnitude, 0x477f_e000);
        let rebiased = self.with_bits(Op::ISub, bounded, 112 << 23);
        let normal = self.with_bits(Op::UShr, rebiased, 13);
        let (absolute, scale) =
            (self.builder.modify(x, umbrage_vsir::Modifier::Absolute), self.float_bits(x, 151 << 23));
        let scaled = self.op(Op::FMul, &[absolute, scale]);
        let (denormal, is_denormal) =
            (self.op(Op::FToU, &[scaled]), self.with_bits(Op::ULt, magnitude, 113 << 23));
        let finite = self.select(is_denormal, denormal, normal);
        let (is_infinite, infinity, nan) =
            (self.with_bits(Op::IEq, magnitude, 0x7f80_0000), self.bits(x, 0x7c00), self.bits(x, 0x7e00));
        let (special, is_finite) =
            (self.select(is_infinite, infinity, nan), self.with_bits(Op::ULt, magnitude, 0x7f80_0000));
        let (unsigned, high) = (self.select(is_finite, finite, special), self.with_bits(Op::UShr, bits, 16));
        let sign = self.with_bits(Op::And, high, 0x8000);
        self.op(Op::Or, &[unsigned, sign])
    }

    fn half_to_float(&mut self, x: Operand) -> Operand {
        let magnitude = self.with_bits(Op::And, x, 0x7fff);
        let (is_finite, finite_bias, special_bias) =
            (self.with_bits(Op::ULt, magnitude, 0x7c00), self.bits(x, 112 << 23), self.bits(x, 224 << 23));
        let (bias, shifted) =
            (self.select(is_finite, finite_bias, special_bias), self.with_bits(Op::Shl, magnitude, 13));
        let normal = self.op(Op::IAdd, &[shifted, bias]);
        let (count, scale) = (self.op(Op::UToF, &[magnitude]), self.float_bits(x, 103 << 23));
        let denormal = self.op(Op::FMul, &[count, scale]);
        let (denormal, is_denormal) =
            (self.op(Op::Bitcast, &[denormal]), self.with_bits(Op::ULt, magnitude, 0x400));
        let (unsigned, sign) =
            (self.select(is_denormal, denormal, normal), self.with_bits(Op::And, x, 0x8000));
        let sign = self.with_bits(Op::Shl, sign, 16);
        let bits = self.op(Op::IAdd, &[unsigned, sign]);
        self.op(Op::Bitcast, &[bits])
    }

    fn float_bits(&mut self, like: Operand, bits: u32) -> Operand {
        self.builder.splat(umbrage_vsir::Scalar::Float.vector(like.width()), bits.into())
    }
}
