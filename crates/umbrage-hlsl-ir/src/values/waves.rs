//! The intrinsics of waves and quads. VSIR's work on one lane of a value, so each component is done by itself.

use umbrage_vsir::{self as vsir, Inst, Op, Operand};

use super::ValueBuilder;
use super::math::Math;
use crate::Intrinsic::{self, *};
use crate::{Numeric, Scalar};

const MASK: vsir::Type = vsir::Scalar::Int.vector(4);

impl ValueBuilder<'_> {
    /// Replaces the inputs from `start` on the stack with the result. `ty` is that of the first, if there is one.
    pub(crate) fn wave(&mut self, intrinsic: Intrinsic, ty: Option<Numeric>, start: usize) {
        let Some(ty) = ty else {
            let query = match intrinsic {
                IsHelperLane => Inst::new(Op::IsHelper, vsir::Type::BOOL),
                WaveIsFirstLane => Inst::new(Op::WaveIsFirst, vsir::Type::BOOL),
                WaveGetLaneCount => Inst::new(Op::LaneCount, vsir::Type::INT),
                _ => Inst::new(Op::LaneIndex, vsir::Type::INT),
            };
            let answer = self.builder.emit(query, &[]);
            return self.push(answer);
        };
        let (end, rest) = (start + ty.components(), self.stack.len() - start - ty.components());
        let second = match rest {
            0 => Operand::NONE,
            1 => self.operand(vsir::Scalar::Int, end, 1),
            _ => {
                let mask = self.operand(vsir::Scalar::Int, end, 4);
                self.builder.among_active_lanes(mask)
            }
        };
        let mut mask = None;
        for at in start..end {
            let value = self.operand(ty.scalar.lowered(), at, 1);
            let result = self.math(ty.scalar).across_lanes(intrinsic, value, second);
            self.stack[at] = self.builder.lane(result, 0);
            if result.ty() == MASK {
                mask = Some(mask.map_or(result, |earlier| self.builder.op(Op::And, &[earlier, result])));
            }
        }
        self.stack.truncate(if mask.is_some() { start } else { end });
        mask.into_iter().for_each(|mask| self.push(mask));
    }
}

impl Math<'_> {
    /// `second` is the lane or the mask that the intrinsic takes, if any.
    fn across_lanes(&mut self, intrinsic: Intrinsic, value: Operand, second: Operand) -> Operand {
        let inst = |op| Inst::new(op, value.ty());
        match intrinsic {
            WaveReadLaneFirst => self.builder.emit(inst(Op::WaveFirst), &[value]),
            WaveReadLaneAt => self.builder.emit(inst(Op::WaveRead), &[value, second]),
            QuadReadLaneAt => self.builder.emit(inst(Op::QuadRead), &[value, second]),
            QuadReadAcrossX => self.builder.emit(inst(Op::QuadSwap).on(1), &[value]),
            QuadReadAcrossY => self.builder.emit(inst(Op::QuadSwap).on(2), &[value]),
            QuadReadAcrossDiagonal => self.builder.emit(inst(Op::QuadSwap).on(3), &[value]),
            QuadAll => self.builder.quad_vote(Op::And, value),
            QuadAny => self.builder.quad_vote(Op::Or, value),
            WaveActiveAllEqual => self.builder.all_equal(value),
            WaveActiveBallot => self.builder.emit(Inst::new(Op::WaveBallot, MASK), &[value]),
            WaveMatch => self.builder.matching_lanes(value),
            WaveActiveCountBits | WavePrefixCountBits | WaveMultiPrefixCountBits => {
                let math = &mut self.of(Scalar::Uint);
                let count = math.convert(value, Scalar::Bool);
                math.combined(intrinsic, count, second)
            }
            _ => self.combined(intrinsic, value, second),
        }
    }

    /// Combines the values of all active lanes, or of those before this one.
    fn combined(&mut self, intrinsic: Intrinsic, value: Operand, mask: Operand) -> Operand {
        let [float, signed, unsigned] = match intrinsic {
            WaveActiveAllTrue | WaveActiveBitAnd | WaveMultiPrefixBitAnd => [Op::And; 3],
            WaveActiveAnyTrue | WaveActiveBitOr | WaveMultiPrefixBitOr => [Op::Or; 3],
            WaveActiveBitXor | WaveMultiPrefixBitXor => [Op::Xor; 3],
            WaveActiveMax => [Op::FMax, Op::IMax, Op::UMax],
            WaveActiveMin => [Op::FMin, Op::IMin, Op::UMin],
            WaveActiveProduct | WavePrefixProduct | WaveMultiPrefixProduct => [Op::FMul, Op::IMul, Op::IMul],
            _ => [Op::FAdd, Op::IAdd, Op::IAdd],
        };
        let inst = |kind| Inst::new(kind, value.ty()).on(self.by_type(float, signed, unsigned) as u32);
        let result = if intrinsic < WaveMultiPrefixBitAnd {
            self.builder.emit(inst(Op::WaveReduce), &[value])
        } else {
            self.builder.emit(inst(Op::WavePrefix), &[value, mask])
        };
        self.wrapped(result)
    }
}
