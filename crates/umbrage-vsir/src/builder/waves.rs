//! What both HLSL and DXIL have for waves and quads, in VSIR's operations. Each takes a value of one lane.

use super::Builder;
use crate::{Inst, Op, Operand, Scalar, Type};

const MASK: Type = Scalar::Int.vector(4);

impl Builder {
    /// Whether a value is the same in all active lanes.
    pub fn all_equal(&mut self, value: Operand) -> Operand {
        let own = if value.scalar == Scalar::Bool { self.op(Op::Mask, &[value]) } else { value };
        let operands = [own, self.emit(Inst::new(Op::WaveFirst, own.ty()), &[own])];
        let is_equal = self.op(if own.scalar.is_real() { Op::FEq } else { Op::IEq }, &operands);
        self.emit(Inst::new(Op::WaveReduce, Type::BOOL).on(Op::And as u32), &[is_equal])
    }

    /// The mask of the lanes where a value has the bits that it has in this one, so that a NaN matches itself.
    pub fn matching_lanes(&mut self, value: Operand) -> Operand {
        let bits = match value.scalar {
            Scalar::Float => self.op(Op::Bitcast, &[value]),
            Scalar::Half => self.op(Op::HalfBits, &[value]),
            Scalar::Double => {
                let words = self.split_words(value);
                self.join_words(words, Scalar::Long)
            }
            _ => value,
        };
        self.emit(Inst::new(Op::WaveMatch, MASK), &[bits])
    }

    /// A mask of four words without the bits of inactive lanes, which say nothing and may differ within a partition.
    pub fn among_active_lanes(&mut self, mask: Operand) -> Operand {
        let all = self.constant(Scalar::Bool, &[1]);
        let active = self.emit(Inst::new(Op::WaveBallot, MASK), &[all]);
        self.op(Op::And, &[active, mask])
    }

    /// Combines a bool over the four lanes of a quad, by `and` or `or`.
    pub fn quad_vote(&mut self, op: Op, condition: Operand) -> Operand {
        [1, 2].into_iter().fold(condition, |so_far, axis| {
            let other = self.emit(Inst::new(Op::QuadSwap, Type::BOOL).on(axis), &[so_far]);
            self.op(op, &[so_far, other])
        })
    }
}
