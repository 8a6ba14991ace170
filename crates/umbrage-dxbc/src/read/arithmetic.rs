//! Instructions that compute.

use umbrage_base::binary::Result;
use umbrage_vsir::{self as ir, Flags, Inst, Op, Scalar};

use super::DxbcReader;
use super::operand::DecodedOperand;
use super::script::DecodedInstruction;
use super::types::scalar_of;
use super::word::{RegisterWord, word_type};
use crate::mapping::operation;
use crate::token::{Field, Opcode};

/// The positions at which a source of one type is read for a result of another.
fn positions(mask: u8, result: Scalar, source: Scalar) -> u8 {
    let count = mask.count_ones();
    match (result == Scalar::Double, source == Scalar::Double) {
        (true, false) => (1 << (count / 2)) - 1,
        (false, true) => (1 << (2 * count)) - 1,
        _ => mask,
    }
}

fn has_modifier(operand: &DecodedOperand) -> bool {
    operand.negate || operand.absolute
}

/// With any constant second, as the builder would have it.
fn ordered(op: Op, sources: &[ir::Operand]) -> [ir::Operand; 3] {
    let first = usize::from(op != Op::FDiv && sources[0].is_constant());
    [sources[first], sources[1 - first], sources[sources.len() - 1]]
}

impl DxbcReader<'_> {
    pub(super) fn compute(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        use Opcode::*;
        let (opcode, mask) = (step.opcode, operands.first().map_or(0, |first| first.mask));
        let is_plain = || step.get(Field::SATURATE) == 0 && !operands.iter().any(has_modifier);
        match (opcode, operation(if opcode == Umad { Imad } else { opcode })) {
            (Imul | Umul | Udiv | Sincos | Uaddc | Usubb | Swapc, _) => self.two_results(step, operands),
            (Dp2 | Dp3 | Dp4, _) => self.dot(step, operands),
            (_, None) => self.access(step, operands),
            _ if mask == 0 => Ok(()),
            (Mov, _) if is_plain() => {
                let words = self.fetch(&operands[1], mask, step.demand)?;
                self.put(&operands[0], &words)
            }
            (Movc, _) if is_plain() => {
                let value = self.select(step, &operands[1], [&operands[2], &operands[3]], mask)?;
                self.assign(&operands[0], value)
            }
            (And | Or | Xor | Not, Some(op)) if is_plain() => self.bitwise(step, op, operands),
            (_, Some(op)) => self.lanewise(step, op, operands),
        }
    }

    pub(super) fn flags(step: &DecodedInstruction) -> Flags {
        if step.get(Field::PRECISE) == 0 { Flags::empty() } else { Flags::PRECISE }
    }

    /// Computes a value, and saturates it if the instruction says so.
    fn operate(
        &mut self,
        step: &DecodedInstruction,
        op: Op,
        sources: &[ir::Operand],
        destination: &DecodedOperand,
    ) -> ir::Operand {
        let inst = Inst::new(op, ir::Builder::result_type(op, sources));
        let inst =
            if inst.ty.scalar == Scalar::Bool { inst } else { inst.at_precision(destination.precision) };
        let value = match op {
            Op::Copy => sources[0],
            // The compiler has simplified these already, and the builder's rules for them may lose a NaN.
            Op::FAdd | Op::FMul | Op::FMad | Op::FDiv | Op::Dot | Op::FMin | Op::FMax
                if !sources.iter().all(|source| source.is_constant()) =>
            {
                self.builder
                    .function
                    .push(inst.with(Self::flags(step)), &ordered(op, sources)[..sources.len()])
            }
            _ => self.builder.emit(inst.with(Self::flags(step)), sources),
        };
        self.saturated(step, value)
    }

    pub(super) fn saturated(&mut self, step: &DecodedInstruction, value: ir::Operand) -> ir::Operand {
        if step.get(Field::SATURATE) != 0 && value.scalar.is_real() {
            self.builder.op(Op::Saturate, &[value])
        } else {
            value
        }
    }

    fn lanewise(&mut self, step: &DecodedInstruction, op: Op, operands: &[DecodedOperand]) -> Result<()> {
        let (shape, mask) = (step.opcode.shape(), operands[0].mask);
        let result = scalar_of(shape[0]);
        let fits = match (result, scalar_of(shape[shape.len() - 1])) {
            (Scalar::Double, _) => matches!(mask, 0b0011 | 0b1100 | 0b1111),
            (_, Scalar::Double) => mask.count_ones() <= 2,
            _ => true,
        };
        if !fits {
            return Err(self.error(format!("`{}` has a mask that does not suit doubles", step.opcode.name())));
        }
        let mut sources = [ir::Operand::NONE; 4];
        for (index, (operand, &letter)) in operands.iter().zip(shape).skip(1).enumerate() {
            let scalar = match scalar_of(letter) {
                _ if op == Op::Select && index == 0 => Scalar::Bool,
                Scalar::Void => Scalar::Float,
                scalar => scalar,
            };
            sources[index] = self.source(operand, positions(mask, result, scalar), scalar)?;
        }
        let value = self.operate(step, op, &sources[..operands.len() - 1], &operands[0]);
        self.assign(&operands[0], value)
    }

    fn dot(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        let mask = 0xf >> (Opcode::Dp4 as u32 - step.opcode as u32);
        let sources = [
            self.source(&operands[1], mask, Scalar::Float)?,
            self.source(&operands[2], mask, Scalar::Float)?,
        ];
        let value = self.operate(step, Op::Dot, &sources, &operands[0]);
        self.put(&operands[0], &[self.words(value)[0]; 4])
    }

    /// The type in which to choose between words: one that they have, or else the one wanted next.
    fn choice_type(step: &DecodedInstruction, choices: [&[RegisterWord]; 2]) -> Scalar {
        let mut words = choices.into_iter().flatten();
        match words.clone().map(|word| word.scalar).find(|&scalar| scalar != Scalar::Void) {
            Some(Scalar::Bool) if words.all(RegisterWord::is_bool) => Scalar::Bool,
            scalar => word_type(scalar.unwrap_or(step.demand)),
        }
    }

    fn select(
        &mut self,
        step: &DecodedInstruction,
        condition: &DecodedOperand,
        choices: [&DecodedOperand; 2],
        mask: u8,
    ) -> Result<ir::Operand> {
        let (condition, count) = (self.source(condition, mask, Scalar::Bool)?, mask.count_ones() as usize);
        let choices =
            [self.fetch(choices[0], mask, step.demand)?, self.fetch(choices[1], mask, step.demand)?];
        Ok(self.choose(step, condition, [&choices[0][..count], &choices[1][..count]]))
    }

    fn choose(
        &mut self,
        step: &DecodedInstruction,
        condition: ir::Operand,
        choices: [&[RegisterWord]; 2],
    ) -> ir::Operand {
        let scalar = Self::choice_type(step, choices);
        let [first, second] = choices.map(|words| self.convert(words, scalar));
        self.builder.op(Op::Select, &[condition, first, second])
    }

    /// Keeps the results of comparisons as bools, and turns masking by one into a choice.
    fn bitwise(&mut self, step: &DecodedInstruction, op: Op, operands: &[DecodedOperand]) -> Result<()> {
        let mask = operands[0].mask;
        let rows = [
            self.fetch(&operands[1], mask, Scalar::Int)?,
            self.fetch(&operands[operands.len() - 1], mask, Scalar::Int)?,
        ];
        let sides = rows.each_ref().map(|row| &row[..mask.count_ones() as usize]);
        let are_bools = sides.map(|words| words.iter().all(RegisterWord::is_bool));
        let value = if op == Op::And && are_bools[0] != are_bools[1] {
            let (condition, kept) = if are_bools[0] { (sides[0], sides[1]) } else { (sides[1], sides[0]) };
            let condition = self.convert(condition, Scalar::Bool);
            self.choose(step, condition, [kept, &[RegisterWord::ZERO; 4][..kept.len()]])
        } else {
            let sources = sides.map(|words| {
                self.convert(words, if are_bools == [true; 2] { Scalar::Bool } else { Scalar::Int })
            });
            self.operate(step, op, &sources[..operands.len() - 1], &operands[0])
        };
        self.assign(&operands[0], value)
    }

    fn two_results(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        let mut values = [None; 2];
        for (which, value) in values.iter_mut().enumerate() {
            if operands[which].mask != 0 {
                *value = Some(self.one_of_two(step, operands, which)?);
            }
        }
        operands.iter().zip(values).try_for_each(|(destination, value)| {
            value.map_or(Ok(()), |value| self.assign(destination, value))
        })
    }

    fn one_of_two(
        &mut self,
        step: &DecodedInstruction,
        operands: &[DecodedOperand],
        which: usize,
    ) -> Result<ir::Operand> {
        let mask = operands[which].mask;
        if step.opcode == Opcode::Swapc {
            return self.select(step, &operands[2], [&operands[4 - which], &operands[3 + which]], mask);
        }
        let scalar = scalar_of(step.opcode.shape()[2]);
        let sources = [
            self.source(&operands[2], mask, scalar)?,
            self.source(&operands[operands.len() - 1], mask, scalar)?,
        ];
        let op = match step.opcode {
            Opcode::Imul => [Op::IMulHigh, Op::IMul][which],
            Opcode::Umul => [Op::UMulHigh, Op::IMul][which],
            Opcode::Udiv => [Op::UDiv, Op::URem][which],
            Opcode::Sincos => [Op::Sin, Op::Cos][which],
            Opcode::Uaddc => Op::IAdd,
            _ => Op::ISub,
        };
        let value = self.operate(step, op, &sources[..operands.len() - 2], &operands[which]);
        if which == 0 || !matches!(op, Op::IAdd | Op::ISub) {
            return Ok(value);
        }
        let wrapped = self.builder.op(Op::ULt, &if op == Op::IAdd { [value, sources[0]] } else { sources });
        let [one, zero] = [1, 0].map(|bits| self.builder.splat(value.ty(), bits));
        Ok(self.builder.op(Op::Select, &[wrapped, one, zero]))
    }
}
