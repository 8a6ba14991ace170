//! The operations on integers and on packed bytes.

use umbrage_vsir::{Op, Operand, Scalar};

use super::DxilReader;
use super::values::{Held, NumericType, SIGNED};
use crate::bitcode::LlvmInstruction;
use crate::error::Result;
use crate::opcodes::DxilOpcode;

impl DxilReader<'_> {
    /// Those that have an overload for each width.
    pub(super) fn integer_function(&mut self, opcode: DxilOpcode, arguments: &[u32]) -> Result<Operand> {
        use DxilOpcode::*;
        let (numeric, mut operands) = (self.type_of(arguments[0])?, [Operand::NONE; 3]);
        if !matches!(numeric.scalar, Scalar::Int | Scalar::Long) {
            return Err(self.error("an operand must be an integer"));
        }
        let is_signed = matches!(opcode, IMax | IMin | FirstbitSHi);
        for (operand, &argument) in operands.iter_mut().zip(arguments) {
            let number = self.typed(argument, numeric.scalar)?;
            *operand = self.extended(number, numeric, is_signed);
        }
        let op = match opcode {
            IMax => Op::IMax,
            IMin => Op::IMin,
            UMax => Op::UMax,
            UMin => Op::UMin,
            IMad | UMad => Op::IMad,
            _ if numeric.scalar == Scalar::Long => {
                return Ok(self.builder.long_bits(on_bits(opcode), operands[0]));
            }
            _ => return Ok(self.int_bits(on_bits(opcode), operands[0], 32 - numeric.bits)),
        };
        let result = self.op(op, &operands[..arguments.len()]);
        Ok(if matches!(opcode, UMax | UMin) { result } else { self.wrapped(result, numeric) })
    }

    /// `spare` is how many bits of the word lie above the integer.
    fn int_bits(&mut self, op: Op, word: Operand, spare: u32) -> Operand {
        let result = self.op(op, &[word]);
        match op {
            _ if spare == 0 => result,
            Op::ReverseBits => self.with(Op::UShr, result, spare.into()),
            Op::FirstBitHigh | Op::FirstBitSigned => {
                let moved = self.with(Op::ISub, result, spare.into());
                self.with(Op::IMax, moved, u32::MAX.into())
            }
            _ => result,
        }
    }

    /// Those that are one opcode of VSIR, with operands of one type.
    pub(super) fn plain_function(&mut self, opcode: DxilOpcode, arguments: &[u32]) -> Result<Operand> {
        let (op, scalar) = match opcode {
            DxilOpcode::Msad => (Op::Msad, Scalar::Int),
            DxilOpcode::Ibfe => (Op::IBitExtract, Scalar::Int),
            DxilOpcode::Ubfe => (Op::UBitExtract, Scalar::Int),
            DxilOpcode::Bfi => (Op::BitInsert, Scalar::Int),
            DxilOpcode::MakeDouble => (Op::PackDouble, Scalar::Int),
            DxilOpcode::LegacyF32ToF16 => (Op::FToHalf, Scalar::Float),
            DxilOpcode::LegacyF16ToF32 => (Op::HalfToF, Scalar::Int),
            DxilOpcode::LegacyDoubleToFloat => (Op::DToF, Scalar::Double),
            DxilOpcode::LegacyDoubleToSInt32 => (Op::FToI, Scalar::Double),
            DxilOpcode::LegacyDoubleToUInt32 => (Op::FToU, Scalar::Double),
            _ => (Op::IsMapped, Scalar::Int),
        };
        let mut operands = [Operand::NONE; 4];
        for (operand, &argument) in operands.iter_mut().zip(arguments) {
            *operand = self.typed(argument, scalar)?;
        }
        Ok(self.op(op, &operands[..arguments.len()]))
    }

    pub(super) fn several_results(
        &mut self,
        call: &LlvmInstruction,
        opcode: DxilOpcode,
        arguments: &[u32],
    ) -> Result<Held> {
        let results = match opcode {
            DxilOpcode::CycleCounterLegacy => [self.builder.int(0); 2],
            DxilOpcode::SplitDouble => {
                self.typed(arguments[0], Scalar::Double).map(|double| self.builder.split_words(double))?
            }
            DxilOpcode::Unpack4x8 => {
                let (is_signed, word, numeric) =
                    (self.literal(arguments[0])? != 0, self.int(arguments[1])?, self.overload(call)?);
                return self.members(call, 4, |this, member| {
                    let byte = this.builder.byte_of(word, member as u32, is_signed);
                    if is_signed { this.read_word(byte, numeric) } else { Ok(byte) }
                });
            }
            _ => {
                let operands = [self.int(arguments[0])?, self.int(arguments[1])?];
                match opcode {
                    DxilOpcode::IMul => [Op::IMulHigh, Op::IMul].map(|op| self.op(op, &operands)),
                    DxilOpcode::UMul => [Op::UMulHigh, Op::IMul].map(|op| self.op(op, &operands)),
                    DxilOpcode::UDiv => [Op::UDiv, Op::URem].map(|op| self.op(op, &operands)),
                    DxilOpcode::USubb => [Op::ISub, Op::ULt].map(|op| self.op(op, &operands)),
                    _ => {
                        let sum = self.op(Op::IAdd, &operands);
                        [sum, self.op(Op::ULt, &[sum, operands[0]])]
                    }
                }
            }
        };
        self.members(call, 2, |_, member| Ok(results[member]))
    }

    pub(super) fn packed_dot(&mut self, is_signed: bool, arguments: &[u32]) -> Result<Operand> {
        let (sum, words) = (self.int(arguments[0])?, [self.int(arguments[1])?, self.int(arguments[2])?]);
        Ok(self.builder.packed_dot(words, sum, is_signed))
    }

    /// The first argument says whether to truncate, or to clamp to unsigned or to signed bytes.
    pub(super) fn pack(&mut self, arguments: &[u32]) -> Result<Operand> {
        let bounds = [None, Some([0, 255]), Some([-128, 127])]
            .get(self.literal(arguments[0])? as usize)
            .copied()
            .flatten();
        let mut values = [Operand::NONE; 4];
        for (value, &argument) in values.iter_mut().zip(&arguments[1..]) {
            *value = self.int(argument)?;
            if bounds.is_some() {
                *value = self.resized(*value, self.type_of(argument)?, NumericType::INT, SIGNED);
            }
        }
        Ok(self.builder.pack_bytes(values, bounds))
    }
}

fn on_bits(opcode: DxilOpcode) -> Op {
    match opcode {
        DxilOpcode::Bfrev => Op::ReverseBits,
        DxilOpcode::Countbits => Op::CountBits,
        DxilOpcode::FirstbitLo => Op::FirstBitLow,
        DxilOpcode::FirstbitHi => Op::FirstBitHigh,
        _ => Op::FirstBitSigned,
    }
}
