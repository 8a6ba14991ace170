//! The operations of waves and quads.

use umbrage_vsir::{Op, Operand, Scalar, Type, eval};

use super::DxilReader;
use super::values::{Held, lane};
use crate::bitcode::LlvmInstruction;
use crate::error::Result;
use crate::opcodes::DxilOpcode;

impl DxilReader<'_> {
    pub(super) fn wave_mask(
        &mut self,
        call: &LlvmInstruction,
        opcode: DxilOpcode,
        value: u32,
    ) -> Result<Held> {
        let mask = match opcode {
            DxilOpcode::WaveMatch => self.number(value).map(|value| self.builder.matching_lanes(value))?,
            _ => {
                let condition = self.typed(value, Scalar::Bool)?;
                self.emit(Op::WaveBallot, Scalar::Int.vector(4), 0, &[condition])
            }
        };
        self.members(call, 4, |_, word| Ok(lane(mask, word)))
    }

    pub(super) fn wave(&mut self, opcode: DxilOpcode, arguments: &[u32]) -> Result<Operand> {
        use DxilOpcode::*;
        let &[first, ref rest @ ..] = arguments else {
            let (op, ty) = match opcode {
                WaveIsFirstLane => (Op::WaveIsFirst, Type::BOOL),
                WaveGetLaneIndex => (Op::LaneIndex, Type::INT),
                WaveGetLaneCount => (Op::LaneCount, Type::INT),
                _ => (Op::IsHelper, Type::BOOL),
            };
            return Ok(self.emit(op, ty, 0, &[]));
        };
        let (value, numeric) = (self.number(first)?, self.type_of(first)?);
        let (ty, is_real) = (value.ty(), value.scalar.is_real());
        let [add, multiply] = if is_real { [Op::FAdd, Op::FMul] } else { [Op::IAdd, Op::IMul] };
        let (ops, choice): (&[Op], _) = match opcode {
            WaveReadLaneFirst => return Ok(self.emit(Op::WaveFirst, ty, 0, &[value])),
            WaveReadLaneAt | QuadReadLaneAt => {
                let from = self.int(rest[0])?;
                return Ok(self.emit(
                    if opcode == WaveReadLaneAt { Op::WaveRead } else { Op::QuadRead },
                    ty,
                    0,
                    &[value, from],
                ));
            }
            QuadOp => return Ok(self.emit(Op::QuadSwap, ty, self.literal(rest[0])? % 3 + 1, &[value])),
            WaveActiveAllEqual => return Ok(self.builder.all_equal(value)),
            QuadVote => {
                let (op, condition) = (
                    [Op::Or, Op::And][self.literal(rest[0])? as usize % 2],
                    self.typed(first, Scalar::Bool)?,
                );
                return Ok(self.builder.quad_vote(op, condition));
            }
            WaveAnyTrue => (&[Op::Or], 0),
            WaveAllTrue => (&[Op::And], 0),
            WaveAllBitCount | WavePrefixBitCount | WaveMultiPrefixBitCount => (&[Op::IAdd], 0),
            WaveActiveBit => (&[Op::And, Op::Or, Op::Xor], self.literal(rest[0])?),
            WaveMultiPrefixOp => (&[add, Op::And, Op::Or, Op::Xor, multiply], self.literal(rest[4])?),
            _ if is_real => (&[add, multiply, Op::FMin, Op::FMax], self.literal(rest[0])?),
            _ if self.literal(rest[1])? == 0 => {
                (&[add, multiply, Op::IMin, Op::IMax], self.literal(rest[0])?)
            }
            _ => (&[add, multiply, Op::UMin, Op::UMax], self.literal(rest[0])?),
        };
        let counts = matches!(opcode, WaveAllBitCount | WavePrefixBitCount | WaveMultiPrefixBitCount);
        let op = ops.get(choice as usize).copied().unwrap_or(Op::Nop);
        let value = if counts || numeric.is_narrow() {
            self.extended(value, numeric, matches!(op, Op::IMin | Op::IMax))
        } else {
            value
        };
        if eval::identity(op, value.scalar).is_none() {
            return Err(self.error("a wave cannot combine such values so"));
        }
        let result = match opcode {
            WavePrefixOp | WavePrefixBitCount => {
                self.emit(Op::WavePrefix, value.ty(), op as u32, &[value, Operand::NONE])
            }
            WaveMultiPrefixOp | WaveMultiPrefixBitCount => {
                let mask = self.vector(&rest[..4], Scalar::Int)?;
                let partition = self.builder.among_active_lanes(mask);
                self.emit(Op::WavePrefix, value.ty(), op as u32, &[value, partition])
            }
            _ => self.emit(Op::WaveReduce, value.ty(), op as u32, &[value]),
        };
        Ok(if numeric.is_narrow() { self.wrapped(result, numeric) } else { result })
    }
}
