//! Reads and writes operands. Registers have no types, so each component remembers what was last put in it, and
//! is converted only when something reads it as another type.

use umbrage_base::binary::Result;
use umbrage_vsir::{self as ir, Inst, Lane, Modifier, Op, Scalar, Variable, lanes_of};

use super::DxbcReader;
use super::operand::DecodedOperand;
use super::word::{RegisterWord, RegisterWords, picked, word_type};
use crate::codes::Coded;
use crate::mapping::BUILTIN_FILES;
use crate::token::File;

impl DxbcReader<'_> {
    /// A value's words, in order, and then zeros.
    pub(super) fn words(&self, value: ir::Operand) -> RegisterWords {
        let (mut words, shift) = ([RegisterWord::ZERO; 4], usize::from(value.scalar == Scalar::Double));
        let lanes = self.builder.padded_lanes(value);
        for (at, word) in words.iter_mut().enumerate().take(value.width() << shift) {
            *word = RegisterWord::new(lanes[at >> shift], value.scalar, at & shift != 0);
        }
        words
    }

    /// Words as lanes of a 32-bit type. As a bool, a word is whether it is not zero.
    pub(super) fn convert(&mut self, words: &[RegisterWord], wanted: Scalar) -> ir::Operand {
        let (mut lanes, mut left) = ([Lane::ZERO; 4], 0u8);
        for (index, word) in words.iter().enumerate() {
            lanes[index] = match word.lane {
                Lane::Constant(bits) if wanted == Scalar::Bool => Lane::Constant((bits != 0).into()),
                lane => lane,
            };
            left |= u8::from(word.scalar != wanted && word.scalar != Scalar::Void) << index;
        }
        while let Some(first) = lanes_of(left).next().map(|index| words[index]) {
            let alike = lanes_of(left).filter(|&index| {
                (words[index].scalar, words[index].is_high) == (first.scalar, first.is_high)
            });
            let alike: smallvec::SmallVec<[usize; 4]> = alike.take(first.scalar.max_lanes()).collect();
            let parts: smallvec::SmallVec<[Lane; 4]> = alike.iter().map(|&index| lanes[index]).collect();
            let gathered = self.builder.gather(first.scalar, &parts);
            let converted = self.retype(gathered, first.is_high, wanted);
            for (lane, &index) in alike.iter().enumerate() {
                (lanes[index], left) = (self.builder.lane(converted, lane), left & !(1 << index));
            }
        }
        self.builder.gather(wanted, &lanes[..words.len()])
    }

    fn retype(&mut self, value: ir::Operand, is_high: bool, wanted: Scalar) -> ir::Operand {
        let word = match value.scalar {
            Scalar::Int => value,
            Scalar::Bool => self.builder.op(Op::Mask, &[value]),
            Scalar::Double => self.builder.op(if is_high { Op::DoubleHigh } else { Op::DoubleLow }, &[value]),
            _ => self.builder.op(Op::Bitcast, &[value]),
        };
        match wanted {
            Scalar::Float => self.builder.op(Op::Bitcast, &[word]),
            Scalar::Bool => {
                let zero = self.builder.splat(word.ty(), 0);
                self.builder.op(Op::INe, &[word, zero])
            }
            _ => word,
        }
    }

    /// Pairs of words as doubles.
    fn doubles(&mut self, words: &[RegisterWord]) -> ir::Operand {
        let mut lanes = [Lane::ZERO; 2];
        let pairs = words.as_chunks().0;
        for (lane, &[low, high]) in lanes.iter_mut().zip(pairs) {
            *lane = if low.pairs_with(high) {
                low.lane
            } else {
                let words = [low, high].map(|word| self.convert(&[word], Scalar::Int));
                let packed = self.builder.op(Op::PackDouble, &words);
                self.builder.lane(packed, 0)
            };
        }
        self.builder.gather(Scalar::Double, &lanes[..pairs.len()])
    }

    /// What a source gives at the positions in `mask`, in order and before its modifiers. Memory that has no type
    /// is read as `hint` suggests.
    pub(super) fn fetch(
        &mut self,
        operand: &DecodedOperand,
        mask: u8,
        hint: Scalar,
    ) -> Result<RegisterWords> {
        Ok(if operand.file == File::Temp {
            picked(self.read_temp(operand, operand.reads(mask), hint)?, operand.swizzle, mask)
        } else if operand.is_immediate() {
            let last = operand.values().len() as u8 - 1;
            picked(&operand.words.map(RegisterWord::constant), [0, last & 1, last & 2, last & 3], mask)
        } else {
            picked(&self.load(operand, mask, hint)?, operand.swizzle, mask)
        })
    }

    fn load(&mut self, operand: &DecodedOperand, mask: u8, hint: Scalar) -> Result<RegisterWords> {
        let value = match operand.file {
            File::ConstantBuffer => self.load_uniform(operand, word_type(hint))?,
            File::Input | File::InputControlPoint | File::OutputControlPoint | File::PatchConstant => {
                return self.varying(operand, operand.reads(mask));
            }
            File::ForkInstance | File::JoinInstance => return Ok([RegisterWord::constant(self.instance); 4]),
            File::CycleCounter => return Ok([RegisterWord::ZERO; 4]),
            _ => self.load_row(operand, word_type(hint))?,
        };
        Ok(self.words(value))
    }

    fn load_uniform(&mut self, operand: &DecodedOperand, scalar: Scalar) -> Result<ir::Operand> {
        let is_plain = operand.dimensions == 2 && operand.relative[0].is_none() && !self.script.has_calls;
        let buffer = match self.buffer {
            Some((register, buffer)) if is_plain && register == operand.words[0] => buffer,
            _ => self.handle(operand, File::ConstantBuffer)?.0,
        };
        self.buffer = is_plain.then_some((operand.words[0], buffer));
        let (row, index) = self.index(operand, usize::from(operand.dimensions.max(1) - 1))?;
        Ok(self.builder.emit(Inst::new(Op::LoadUniform, scalar.vector(4)).at(row), &[buffer, index]))
    }

    fn load_row(&mut self, operand: &DecodedOperand, scalar: Scalar) -> Result<ir::Operand> {
        match operand.file {
            File::IndexableTemp | File::ImmediateBuffer => {
                let (inst, index) = self.variable(Op::LoadVariable, operand, scalar)?;
                Ok(self.builder.emit(inst, &[index]))
            }
            File::This => {
                let (slot, index) = self.index(operand, 0)?;
                self.class_row(slot, index)
            }
            file => {
                let builtin =
                    BUILTIN_FILES.iter().position(|&one| one == file).map(|index| ir::Builtin::ALL[index]);
                let builtin = builtin
                    .filter(|&builtin| super::varyings::has_builtin(self.interface.profile.stage, builtin));
                let builtin = builtin
                    .ok_or_else(|| self.error(format!("`{}` cannot be read here", file.spelling())))?;
                Ok(self.builder.emit(Inst::of_builtin(builtin), &[]))
            }
        }
    }

    /// A load or store of the row that an operand names, with the row's type, and its index.
    fn variable(&mut self, op: Op, operand: &DecodedOperand, scalar: Scalar) -> Result<(Inst, ir::Operand)> {
        let (variable, (row, index)) = match operand.file {
            File::ImmediateBuffer => (self.table(scalar)?, self.index(operand, 0)?),
            _ if (operand.words[0] as usize) < self.phase.arrays.len() => {
                (operand.words[0], self.index(operand, 1)?)
            }
            _ => return Err(self.error(format!("x{} is not declared", operand.words[0]))),
        };
        Ok((
            Inst::new(op, self.builder.function.variables[variable as usize].row).on(variable).at(row),
            index,
        ))
    }

    fn table(&mut self, scalar: Scalar) -> Result<u32> {
        let rows = self.script.immediates.len() / 4;
        if rows == 0 {
            return Err(self.error("there is no immediate constant buffer"));
        }
        Ok(*self.tables[usize::from(scalar == Scalar::Float)].get_or_insert_with(|| {
            let table = Some(self.script.immediates[..4 * rows].iter().map(|&word| word.into()).collect());
            self.builder
                .function
                .add_variable(Variable { table, ..Variable::new(scalar.vector(4), rows as u32) })
        }))
    }

    /// One index of an operand: its constant part, and the rest or `NONE`.
    pub(super) fn index(&mut self, operand: &DecodedOperand, dimension: usize) -> Result<(u32, ir::Operand)> {
        let offset = operand.words[dimension];
        let Some(relative) = operand.relative[dimension] else { return Ok((offset, ir::Operand::NONE)) };
        let index = self.source(&relative.into(), 1, Scalar::Int)?;
        Ok(match self.builder.as_splat(index) {
            Some(constant) => (offset.wrapping_add(constant as u32), ir::Operand::NONE),
            None => (offset, index),
        })
    }

    /// `offset`, plus `index` if there is one.
    pub(super) fn sum(&mut self, offset: u32, index: ir::Operand) -> ir::Operand {
        if offset == 0 && !index.is_none() {
            return index;
        }
        let constant = self.builder.int(offset);
        index.present().map_or(constant, |index| self.builder.op(Op::IAdd, &[index, constant]))
    }

    /// What a source gives at the positions in `mask`, as a type and with its modifiers.
    pub(super) fn source(
        &mut self,
        operand: &DecodedOperand,
        mask: u8,
        scalar: Scalar,
    ) -> Result<ir::Operand> {
        let words = self.fetch(operand, mask, scalar)?;
        Ok(self.modified(operand, &words[..ir::lane_count(mask).into()], scalar))
    }

    pub(super) fn modified(
        &mut self,
        operand: &DecodedOperand,
        words: &[RegisterWord],
        scalar: Scalar,
    ) -> ir::Operand {
        let mut value =
            if scalar == Scalar::Double { self.doubles(words) } else { self.convert(words, scalar) };
        if !(operand.absolute | operand.negate) {
            return value;
        }
        if scalar.is_real() && operand.absolute {
            value = self.builder.modify(value, Modifier::Absolute);
        }
        match scalar {
            Scalar::Int if operand.negate => self.builder.op(Op::INeg, &[value]),
            Scalar::Float | Scalar::Double if operand.negate => self.builder.modify(value, Modifier::Negate),
            _ => value,
        }
    }

    /// Writes one word to each component that a destination has, in order.
    pub(super) fn put(&mut self, destination: &DecodedOperand, words: &RegisterWords) -> Result<()> {
        let mask = destination.mask;
        match destination.file {
            File::Null => {}
            File::Temp => self.write_temp(destination, words)?,
            File::IndexableTemp if mask != 0 => {
                let (inst, index) = self.variable(Op::StoreVariable, destination, Scalar::Void)?;
                let value = self.convert(&words[..mask.count_ones() as usize], inst.ty.scalar);
                self.builder.emit(
                    Inst::new(inst.op, ir::Type::VOID).on(inst.target).at(inst.offset).masked(mask),
                    &[index, value],
                );
            }
            _ => self.put_output(destination, words)?,
        }
        Ok(())
    }

    pub(super) fn assign(&mut self, destination: &DecodedOperand, value: ir::Operand) -> Result<()> {
        self.put(destination, &self.words(value))
    }
}
