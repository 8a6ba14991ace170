//! What stands for each of LLVM's values, and how its numbers are held.
//!
//! An integer narrower than its VSIR type has zeros above its width. A half of minimum precision is a float.

use umbrage_vsir::{Builder, Inst, Modifier, Op, Operand, Scalar, Swizzle, Type, eval};

use super::DxilReader;
use super::handles::DxilHandle;
use super::memory::Pointer;
use crate::bitcode::{LlvmInstruction, LlvmTypeId, TypeShape, ValueForm};
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) enum Held {
    Nothing,
    Number(Operand),
    /// A struct or a vector: where its members start in `DxilReader::members`, and how many there are.
    Members(u32, u8),
    Handle(DxilHandle),
    /// An index into a descriptor heap, before a type is given to it.
    HeapIndex {
        index: Operand,
        is_non_uniform: bool,
    },
    Pointer(Pointer),
    /// An address in a record, as an index into the reader's table of them.
    InRecord(u32),
    /// A ray query, a node's input or an allocation of records: the instruction that makes its handle.
    Numbered {
        op: Op,
        target: u32,
        offset: u32,
    },
    /// One of a node's outputs, and the index in it or `NONE`.
    NodeOutput(u32, Operand),
}

/// LLVM's integers have no sign, so each operation that widens one says how to read it.
pub(super) const SIGNED: bool = true;
pub(super) const UNSIGNED: bool = false;

/// The type of a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct NumericType {
    pub scalar: Scalar,
    /// Its width in LLVM.
    pub bits: u32,
}

impl NumericType {
    pub(super) const INT: Self = Self { scalar: Scalar::Int, bits: 32 };

    /// Whether it is an integer that does not fill its VSIR type.
    pub(super) fn is_narrow(self) -> bool {
        matches!((self.scalar, self.bits), (Scalar::Int, ..32) | (Scalar::Long, ..64))
    }

    /// The 32-bit type that holds it in signatures and textures.
    pub(super) fn word(self) -> Scalar {
        if matches!(self.scalar, Scalar::Half | Scalar::Float) { Scalar::Float } else { Scalar::Int }
    }
}

/// One lane of a value that is no constant and no `compose`.
pub(super) fn lane(vector: Operand, lane: usize) -> Operand {
    Operand { lanes: 1, swizzle: Swizzle(vector.swizzle.get(lane) as u8), ..vector }
}

impl DxilReader<'_> {
    pub(super) fn numeric(&self, ty: LlvmTypeId) -> Result<NumericType> {
        let (scalar, bits) = match self.module.types[ty].shape {
            TypeShape::Float => (Scalar::Float, 32),
            TypeShape::Integer(1) => (Scalar::Bool, 1),
            TypeShape::Integer(bits) => (if bits > 32 { Scalar::Long } else { Scalar::Int }, bits),
            TypeShape::Half => {
                (if self.shader.description.has_native_16_bits { Scalar::Half } else { Scalar::Float }, 16)
            }
            TypeShape::Double => (Scalar::Double, 64),
            _ => return Err(self.error("a value must be a number here")),
        };
        Ok(NumericType { scalar, bits })
    }

    /// The type of a call's result, or of its first member.
    pub(super) fn overload(&self, call: &LlvmInstruction) -> Result<NumericType> {
        self.numeric(self.module.types[call.ty].leaf)
    }

    /// The type of a value that has been read.
    pub(super) fn type_of(&self, value: u32) -> Result<NumericType> {
        self.numeric(self.module.values.get(value as usize).map_or(self.module.types.void, |value| value.ty))
    }

    /// Keeps an instruction's result, which must be of the type that it claims.
    pub(super) fn hold(&mut self, instruction: &LlvmInstruction, held: Held) -> Result<()> {
        let fits = match held {
            Held::Nothing => return Ok(()),
            Held::Number(number) => self.numeric(instruction.ty)?.scalar == number.scalar,
            _ => self.module.types[instruction.ty].shape != TypeShape::Void,
        };
        if !fits {
            return Err(self.error("a result has the wrong type"));
        }
        self.held[instruction.value as usize] = held;
        Ok(())
    }

    pub(super) fn number(&mut self, value: u32) -> Result<Operand> {
        match self.held.get(value as usize) {
            Some(&Held::Number(number)) => Ok(number),
            Some(Held::Numbered { .. }) => Err(self.unsupported("a ray query that is chosen at run time")),
            _ => self.constant(value),
        }
    }

    fn constant(&mut self, value: u32) -> Result<Operand> {
        let (bits, numeric) = (self.bits(value)?, self.type_of(value)?);
        let number = self.builder.splat(numeric.scalar.vector(1), widened(numeric, bits));
        self.held[value as usize] = Held::Number(number);
        Ok(number)
    }

    /// Those of a constant. One that is undefined is 0.
    pub(super) fn bits(&self, value: u32) -> Result<u64> {
        match self.module.values.get(value as usize).map(|value| value.form) {
            Some(ValueForm::Bits(bits)) => Ok(bits),
            // LLVM folds every expression of constants that has a value.
            Some(ValueForm::Undefined | ValueForm::Cast(_) | ValueForm::Other) => Ok(0),
            _ => Err(self.error("an operand is not defined here, or must be a constant")),
        }
    }

    pub(super) fn literal(&self, value: u32) -> Result<u32> {
        self.bits(value).map(|bits| bits as u32)
    }

    /// The words of a constant struct.
    pub(super) fn literals<const N: usize>(&self, value: u32) -> Result<[u32; N]> {
        let mut words = [0; N];
        match self.module.values.get(value as usize).map(|value| value.form) {
            Some(ValueForm::Aggregate(members)) => {
                for (word, &member) in words.iter_mut().zip(members.of(&self.module.words)) {
                    *word = self.literal(member as u32)?;
                }
            }
            _ => _ = self.bits(value)?,
        }
        Ok(words)
    }

    pub(super) fn is_undefined(&self, value: u32) -> bool {
        self.module.values.get(value as usize).is_some_and(|value| value.form == ValueForm::Undefined)
    }

    pub(super) fn typed(&mut self, value: u32, scalar: Scalar) -> Result<Operand> {
        let number = self.number(value)?;
        if number.scalar == scalar { Ok(number) } else { Err(self.error("an operand has the wrong type")) }
    }

    pub(super) fn int(&mut self, value: u32) -> Result<Operand> {
        self.typed(value, Scalar::Int)
    }

    /// One to four values as a vector.
    pub(super) fn vector(&mut self, values: &[u32], scalar: Scalar) -> Result<Operand> {
        let mut lanes = [umbrage_vsir::Lane::ZERO; 4];
        for (lane, &value) in lanes.iter_mut().zip(values) {
            let number = self.typed(value, scalar)?;
            *lane = self.builder.lane(number, 0);
        }
        Ok(self.builder.gather(scalar, &lanes[..values.len()]))
    }

    pub(super) fn compose(&mut self, numbers: &[Operand]) -> Operand {
        let lanes = [0, 1, 2, 3].map(|at| self.builder.lane(numbers[at.min(numbers.len() - 1)], 0));
        self.builder.gather(numbers[0].scalar, &lanes[..numbers.len()])
    }

    /// Gives the members of a call's result that are read.
    pub(super) fn members(
        &mut self,
        call: &LlvmInstruction,
        count: usize,
        mut member: impl FnMut(&mut Self, usize) -> Result<Operand>,
    ) -> Result<Held> {
        let (start, extracted) = (self.members.len() as u32, self.extracted(call));
        for index in 0..count {
            let number = if extracted >> index & 1 != 0 { member(self, index)? } else { Operand::NONE };
            self.members.push(number);
        }
        Ok(Held::Members(start, count as u8))
    }

    pub(super) fn extracted(&self, call: &LlvmInstruction) -> u8 {
        self.extracted.get(call.value as usize).copied().unwrap_or(0)
    }

    pub(super) fn member(&mut self, extract: &LlvmInstruction, aggregate: u32) -> Result<Held> {
        match self.held.get(aggregate as usize) {
            Some(&Held::Members(start, count)) if extract.code < count => {
                Ok(Held::Number(self.members[start as usize + usize::from(extract.code)]))
            }
            _ => Err(self.error("a member is taken from what has none")),
        }
    }

    /// Computes one lane. DXC has simplified the code already, and the builder's rules may lose a NaN, so only
    /// constants are folded.
    pub(super) fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let ty = Builder::result_type(op, operands);
        let inst = Inst::new(op, ty);
        if operands[0].is_constant() && operands.iter().all(|operand| operand.is_constant()) {
            return self.builder.emit(inst, operands);
        }
        self.builder.function.push(if ty.scalar.is_real() { inst.with(self.flags) } else { inst }, operands)
    }

    /// An operation whose second operand is a constant of the first's type.
    pub(super) fn with(&mut self, op: Op, number: Operand, bits: u64) -> Operand {
        let constant = self.builder.splat(number.ty(), bits);
        self.op(op, &[number, constant])
    }

    pub(super) fn real(&mut self, scalar: Scalar, value: f64) -> Operand {
        self.builder.splat(scalar.vector(1), eval::real(scalar, value))
    }

    pub(super) fn negated(&mut self, number: Operand) -> Operand {
        self.builder.modify(number, Modifier::Negate)
    }

    pub(super) fn absolute(&mut self, number: Operand) -> Operand {
        self.builder.modify(number, Modifier::Absolute)
    }

    /// Emits what is not arithmetic.
    pub(super) fn emit(&mut self, op: Op, ty: Type, target: u32, operands: &[Operand]) -> Operand {
        self.builder.emit(Inst::new(op, ty).on(target), operands)
    }

    pub(super) fn effect(&mut self, op: Op, target: u32, operands: &[Operand]) -> Held {
        self.emit(op, Type::VOID, target, operands);
        Held::Nothing
    }

    /// A number from the 32 bits that a signature or a texture holds it in.
    pub(super) fn read_word(&mut self, mut word: Operand, numeric: NumericType) -> Result<Operand> {
        if word.scalar != numeric.word() {
            word = self.op(Op::Bitcast, &[word]);
        }
        Ok(match numeric.scalar {
            Scalar::Float => word,
            Scalar::Half => self.op(Op::FToH, &[word]),
            Scalar::Int => self.wrapped(word, numeric),
            Scalar::Bool => self.with(Op::INe, word, 0),
            _ => return Err(self.error("64 bits do not fit here")),
        })
    }

    /// The reverse.
    pub(super) fn write_word(&mut self, value: u32, scalar: Scalar, is_signed: bool) -> Result<Operand> {
        let number = self.number(value)?;
        self.word_of(number, self.type_of(value)?, scalar, is_signed)
    }

    pub(super) fn word_of(
        &mut self,
        number: Operand,
        numeric: NumericType,
        scalar: Scalar,
        is_signed: bool,
    ) -> Result<Operand> {
        let word = match numeric.scalar {
            Scalar::Half => self.op(Op::HToF, &[number]),
            Scalar::Float => number,
            Scalar::Int | Scalar::Bool => self.extended(number, numeric, is_signed),
            _ => return Err(self.error("64 bits do not fit here")),
        };
        Ok(if word.scalar == scalar { word } else { self.op(Op::Bitcast, &[word]) })
    }
}

/// The bits of a constant as VSIR holds it.
pub(super) fn widened(numeric: NumericType, bits: u64) -> u64 {
    let bits = bits & u64::MAX >> (64 - numeric.bits);
    match Op::HToF.signature().evaluator {
        Some(widen) if (numeric.scalar, numeric.bits) == (Scalar::Float, 16) => {
            widen(Scalar::Half, [bits; 4])
        }
        _ => bits,
    }
}
