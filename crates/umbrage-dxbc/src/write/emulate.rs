//! Spells out, for model 4, the operations on bits and halves that only model 5 has instructions for.

use umbrage_vsir::{Constant, Function, Inst, Op, Operand, Scalar};

/// Appends the steps for an operation, if it is one of those. Registers have no types, so neither do the steps.
pub(super) fn emulate(function: &mut Function, inst: &Inst, source: Operand) -> Option<Operand> {
    let mut steps = Steps { function, inst: Inst::new(inst.op, Scalar::Int.vector(source.width())) };
    steps.inst.origin = inst.origin;
    Some(match inst.op {
        Op::CountBits => steps.count_bits(source),
        Op::ReverseBits => steps.reverse_bits(source),
        Op::FirstBitLow => steps.first_bit_low(source),
        Op::FirstBitHigh => steps.first_bit_high(source),
        Op::FirstBitSigned => {
            let sign = steps.with(Op::IShr, source, 31);
            let differing = steps.op(Op::Xor, &[source, sign]);
            steps.first_bit_high(differing)
        }
        Op::HalfToF => steps.half_to_float(source),
        Op::FToHalf => steps.float_to_half(source),
        _ => return None,
    })
}

struct Steps<'a> {
    function: &'a mut Function,
    inst: Inst,
}

impl Steps<'_> {
    fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        self.inst.op = op;
        self.function.push(self.inst, operands)
    }

    fn constant(&mut self, bits: u32) -> Operand {
        let ty = self.inst.ty;
        self.function.intern(Constant {
            ty,
            bits: [0, 1, 2, 3].map(|lane| if lane < ty.lanes { bits.into() } else { 0 }),
        })
    }

    fn with(&mut self, op: Op, value: Operand, bits: u32) -> Operand {
        let constant = self.constant(bits);
        self.op(op, &[value, constant])
    }

    /// Applies each operation, with its constant, to the result of the one before.
    fn chain(&mut self, value: Operand, steps: &[(Op, u32)]) -> Operand {
        steps.iter().fold(value, |value, &(op, bits)| self.with(op, value, bits))
    }

    fn count_bits(&mut self, mut value: Operand) -> Operand {
        for (shift, mask) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f)] {
            let halves =
                [self.with(Op::And, value, mask), self.chain(value, &[(Op::UShr, shift), (Op::And, mask)])];
            value = self.op(Op::IAdd, &halves);
        }
        self.chain(value, &[(Op::IMul, 0x0101_0101), (Op::UShr, 24)])
    }

    fn reverse_bits(&mut self, mut value: Operand) -> Operand {
        for (shift, mask) in
            [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0xffff)]
        {
            let (high, low) =
                (self.chain(value, &[(Op::UShr, shift), (Op::And, mask)]), self.with(Op::And, value, mask));
            let scale = self.constant(1 << shift);
            value = self.op(Op::IMad, &[low, scale, high]);
        }
        value
    }

    /// The biased exponent of a number as a float.
    fn exponent(&mut self, value: Operand) -> Operand {
        let float = self.op(Op::UToF, &[value]);
        self.with(Op::UShr, float, 23)
    }

    fn first_bit_low(&mut self, value: Operand) -> Operand {
        let negated = self.op(Op::INeg, &[value]);
        let lowest = self.op(Op::And, &[value, negated]);
        let exponent = self.exponent(lowest);
        self.chain(exponent, &[(Op::IAdd, 127u32.wrapping_neg()), (Op::IMax, u32::MAX)])
    }

    fn first_bit_high(&mut self, value: Operand) -> Operand {
        // With the bit below the highest cleared, the conversion cannot round up to the next power of two.
        let others = self.chain(value, &[(Op::UShr, 1), (Op::Xor, u32::MAX)]);
        let spaced = self.op(Op::And, &[value, others]);
        let exponent = self.exponent(spaced);
        let found = [
            value,
            self.chain(exponent, &[(Op::Xor, u32::MAX), (Op::IAdd, 127 + 32)]),
            self.constant(u32::MAX),
        ];
        self.op(Op::Select, &found)
    }

    fn half_to_float(&mut self, half: Operand) -> Operand {
        let size = self.with(Op::And, half, 0x7fff);
        let (shifted, whole) = (self.with(Op::Shl, size, 13), self.op(Op::UToF, &[size]));
        let finite = [
            self.with(Op::ULt, size, 0x0400),
            self.with(Op::FMul, whole, (127 - 24) << 23),
            self.with(Op::IAdd, shifted, (127 - 15) << 23),
        ];
        let any = [
            self.with(Op::ULt, size, 0x7c00),
            self.op(Op::Select, &finite),
            self.with(Op::Or, shifted, 0x7f80_0000),
        ];
        let parts = [self.op(Op::Select, &any), self.chain(half, &[(Op::And, 0x8000), (Op::Shl, 16)])];
        self.op(Op::Or, &parts)
    }

    fn float_to_half(&mut self, source: Operand) -> Operand {
        let float = if source.modifier == Default::default() { source } else { self.op(Op::Copy, &[source]) };
        let size = self.with(Op::And, float, 0x7fff_ffff);
        let scaled = self.with(Op::FMul, size, (127 + 24) << 23);
        let finite = [
            self.with(Op::ULt, size, (127 - 14) << 23),
            self.op(Op::FToU, &[scaled]),
            self.chain(
                size,
                &[(Op::IAdd, ((127 - 15u32) << 23).wrapping_neg()), (Op::UShr, 13), (Op::UMin, 0x7bff)],
            ),
        ];
        let special = [self.with(Op::IEq, size, 0x7f80_0000), self.constant(0x7c00), self.constant(0x7fff)];
        let any = [
            self.with(Op::ULt, size, 0x7f80_0000),
            self.op(Op::Select, &finite),
            self.op(Op::Select, &special),
        ];
        let parts = [self.op(Op::Select, &any), self.chain(float, &[(Op::UShr, 16), (Op::And, 0x8000)])];
        self.op(Op::Or, &parts)
    }
}
