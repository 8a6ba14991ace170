//! The operations of waves and quads.

use umbrage_vsir::{Op, Operand, Scalar, Type, eval};

use super::DxilReader;
use super::values::{Held, NumericType, UNSIGNED, lane};
use crate::bitcode::LlvmInstruction;
use crate::error::Result;
use crate::opcodes::DxilOpcode;

impl DxilReader<'_> {
    /// A value's bits as an integer or a bool, so that a NaN equals itself.
    fn key(&mut self, value: u32) -> Result<Operand> {
        let (number, numeric) = (self.number(value)?, self.type_of(value)?);
        let scalar = match numeric.scalar {
            Scalar::Float => return Ok(self.op(Op::Bitcast, &[number])),
            Scalar::Half => Scalar::Int,
            Scalar::Double => Scalar::Long,
            scalar => scalar,
        };
        self.reinterpreted(number, numeric, NumericType { scalar, ..numeric })
    }

    pub(super) fn wave_mask(
        &mut self,
        call: &LlvmInstruction,
        opcode: DxilOpcode,
        value: u32,
    ) -> Result<Held> {
        let (op, operand) = match opcode {
            DxilOpcode::WaveMatch => (Op::WaveMatch, self.key(value)?),
            _ => (Op::WaveBallot, self.typed(value, Scalar::Bool)?),
        };
        let mask = self.emit(op, Scalar::Int.vector(4), 0, &[operand]);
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
            WaveActiveAllEqual => {
                let own = if is_real { value } else { self.extended(value, numeric, UNSIGNED) };
                let operands = [own, self.emit(Op::WaveFirst, own.ty(), 0, &[own])];
                let is_equal = self.op(if is_real { Op::FEq } else { Op::IEq }, &operands);
                return Ok(self.emit(Op::WaveReduce, Type::BOOL, Op::And as u32, &[is_equal]));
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
                let partition = self.partition(&rest[..4])?;
                self.emit(Op::WavePrefix, value.ty(), op as u32, &[value, partition])
            }
            _ => self.emit(Op::WaveReduce, value.ty(), op as u32, &[value]),
        };
        Ok(if numeric.is_narrow() { self.wrapped(result, numeric) } else { result })
    }

    /// The bits of lanes that are not active say nothing, and may differ within a partition.
    fn partition(&mut self, words: &[u32]) -> Result<Operand> {
        let (mask, all) = (self.vector(words, Scalar::Int)?, self.builder.constant(Scalar::Bool, &[1]));
        let active = self.emit(Op::WaveBallot, mask.ty(), 0, &[all]);
        Ok(self.op(Op::And, &[active, mask]))
    }
}
