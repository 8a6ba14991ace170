//! What both HLSL and DXIL have for 64-bit integers and packed bytes, in VSIR's operations on words.

use super::Builder;
use crate::{Op, Operand, Scalar};

impl Builder {
    /// The low and the high words of longs or doubles.
    pub fn split_words(&mut self, wide: Operand) -> [Operand; 2] {
        let is_long = wide.scalar == Scalar::Long;
        let ops = if is_long { [Op::LongLow, Op::LongHigh] } else { [Op::DoubleLow, Op::DoubleHigh] };
        ops.map(|op| self.op(op, &[wide]))
    }

    /// The longs or doubles that have these low and high words.
    pub fn join_words(&mut self, words: [Operand; 2], scalar: Scalar) -> Operand {
        self.op(if scalar == Scalar::Long { Op::PackLong } else { Op::PackDouble }, &words)
    }

    /// Ints as longs.
    pub fn widen(&mut self, word: Operand, is_signed: bool) -> Operand {
        let high = if is_signed { self.with_int(Op::IShr, word, 31) } else { self.splat(word.ty(), 0) };
        self.op(Op::PackLong, &[word, high])
    }

    /// Applies to longs an opcode that counts, finds or reverses the bits of ints.
    pub fn long_bits(&mut self, mut op: Op, mut long: Operand) -> Operand {
        if op == Op::FirstBitSigned {
            let sign = self.with_int(Op::IShr, long, 63);
            (op, long) = (Op::FirstBitHigh, self.op(Op::Xor, &[long, sign]));
        }
        let [low, high] = self.split_words(long).map(|word| self.op(op, &[word]));
        let (near, far) = match op {
            Op::ReverseBits => return self.join_words([high, low], Scalar::Long),
            Op::CountBits => return self.op(Op::IAdd, &[low, high]),
            Op::FirstBitLow => (low, high),
            _ => (high, low),
        };
        // All ones, for no bit, stay so and are the greatest.
        let far = self.with_int(Op::Or, far, 32);
        self.op(Op::UMin, &[near, far])
    }

    /// One of the four bytes of a word.
    pub fn byte_of(&mut self, word: Operand, byte: u32, is_signed: bool) -> Operand {
        let operands = [self.int(8), self.int(8 * byte), word];
        self.op(if is_signed { Op::IBitExtract } else { Op::UBitExtract }, &operands)
    }

    /// Adds to `sum` the products of the bytes of two words.
    pub fn packed_dot(&mut self, words: [Operand; 2], sum: Operand, is_signed: bool) -> Operand {
        (0..4).fold(sum, |sum, byte| {
            let [a, b] = words.map(|word| self.byte_of(word, byte, is_signed));
            self.op(Op::IMad, &[a, b, sum])
        })
    }

    /// The word that has the low bytes of four ints, each first clamped if there are bounds.
    pub fn pack_bytes(&mut self, values: [Operand; 4], bounds: Option<[i32; 2]>) -> Operand {
        let mut packed = Operand::NONE;
        for (byte, mut value) in (0..).zip(values) {
            if let Some([least, most]) = bounds {
                value = self.with_int(Op::IMax, value, least as u32);
                value = self.with_int(Op::IMin, value, most as u32);
            }
            let operands = [self.int(8), self.int(8 * byte), value, packed];
            packed = if byte == 0 { value } else { self.op(Op::BitInsert, &operands) };
        }
        packed
    }
}
