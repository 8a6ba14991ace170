//! The intrinsics on words of four bytes, and the dot products that accumulate.

use umbrage_vsir::{self as vsir, Op};

use super::ValueBuilder;
use crate::{Intrinsic, Scalar};

impl ValueBuilder<'_> {
    /// Replaces the inputs from `start` on the stack with the result, whose components are `scalar`s.
    pub(super) fn packed(&mut self, intrinsic: Intrinsic, scalar: Scalar, start: usize) {
        use Intrinsic::*;
        let mut word = |at: usize| self.operand(vsir::Scalar::Int, start + at, 1);
        let result = match intrinsic {
            Dot2Add => {
                let halves = [start, start + 2].map(|at| self.operand(vsir::Scalar::Half, at, 2));
                let [a, b] = halves.map(|pair| self.builder.op(Op::HToF, &[pair]));
                let (sum, math) = (self.operand(vsir::Scalar::Float, start + 4, 1), &mut self.math(scalar));
                let product = math.dot(a, b);
                math.add(product, sum)
            }
            Dot4AddI8Packed | Dot4AddU8Packed => {
                let [a, b, sum] = std::array::from_fn(word);
                self.builder.packed_dot([a, b], sum, !scalar.is_unsigned())
            }
            PackS8 | PackU8 | PackClampS8 | PackClampU8 => {
                let bounds = match intrinsic {
                    PackClampS8 => Some([i8::MIN, i8::MAX].map(i32::from)),
                    PackClampU8 => Some([u8::MIN, u8::MAX].map(i32::from)),
                    _ => None,
                };
                let values = std::array::from_fn(word);
                self.builder.pack_bytes(values, bounds)
            }
            _ => {
                let (packed, builder) = (word(0), &mut self.builder);
                let bytes = [0, 1, 2, 3].map(|byte| builder.byte_of(packed, byte, !scalar.is_unsigned()));
                builder.gather(vsir::Scalar::Int, &bytes.map(|byte| builder.lane(byte, 0)))
            }
        };
        self.stack.truncate(start);
        self.push(result);
    }
}
