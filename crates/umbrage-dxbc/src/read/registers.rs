//! Reads and writes operands. Registers have no types, so each component remembers what was last put in it, and
//! is converted only when something reads it as another type.

use umbrage_base::binary::Result;
use umbrage_vsir::{self as ir, Builder, Inst, Lane, Modifier, Op, Scalar, Variable, lanes_of};

use super::Reader;
use super::cell::{Cell, Cells, picked, spread};
use super::operand::Operand;
use super::script::{Phase, Script};
use crate::codes::Coded;
use crate::token::File;
use crate::write::places::BUILTIN_FILES;

/// Makes a phase's variables. Gives its temporary registers, and the variable of its first array.
pub(super) fn declare(
    builder: &mut Builder,
    script: &Script,
    phase: &Phase,
) -> (smallvec::SmallVec<[Cells; 8]>, u32) {
    let temps = script.has_calls.then_some((script.temps, Scalar::Float));
    for &(rows, scalar) in temps.iter().chain(&phase.arrays) {
        builder.function.add_variable(Variable::new(scalar.vector(4), rows.max(1)));
    }
    (smallvec::smallvec![[Cell::ZERO; 4]; script.temps as usize], script.has_calls.into())
}

/// A type that memory can hold: float unless an integer is wanted.
pub(super) fn word_type(hint: Scalar) -> Scalar {
    if matches!(hint, Scalar::Float | Scalar::Void) { Scalar::Float } else { Scalar::Int }
}

impl Reader<'_> {
    /// A value's words, in order.
    pub(super) fn cells(&self, value: ir::Operand) -> Cells {
        if value.scalar != Scalar::Double
            && self.builder.function.definition(value).is_some_and(|inst| inst.op != Op::Compose)
        {
            return Cell::split(value);
        }
        self.mixed_cells(value)
    }

    fn mixed_cells(&self, value: ir::Operand) -> Cells {
        let (mut cells, shift) = ([Cell::ZERO; 4], usize::from(value.scalar == Scalar::Double));
        for (word, cell) in cells.iter_mut().enumerate().take(value.width() << shift) {
            *cell = Cell::new(self.builder.lane(value, word >> shift), value.scalar, word & shift != 0);
        }
        cells
    }

    /// Cells as lanes of a 32-bit type. As a bool, a cell is whether it is not zero.
    pub(super) fn convert(&mut self, cells: &[Cell], wanted: Scalar) -> ir::Operand {
        Cell::join(cells, wanted).unwrap_or_else(|| self.convert_mixed(cells, wanted))
    }

    fn convert_mixed(&mut self, cells: &[Cell], wanted: Scalar) -> ir::Operand {
        let (mut lanes, mut left) = ([Lane::ZERO; 4], 0u8);
        for (index, cell) in cells.iter().enumerate() {
            lanes[index] = match cell.lane() {
                Lane::Constant(bits) if wanted == Scalar::Bool => Lane::Constant((bits != 0).into()),
                lane => lane,
            };
            left |= u8::from(cell.scalar != wanted && cell.scalar != Scalar::Void) << index;
        }
        while let Some(first) = lanes_of(left).next().map(|index| cells[index]) {
            let alike = lanes_of(left).filter(|&index| {
                (cells[index].scalar, cells[index].is_high) == (first.scalar, first.is_high)
            });
            let alike: smallvec::SmallVec<[usize; 4]> = alike.take(first.scalar.max_lanes()).collect();
            let parts: smallvec::SmallVec<[Lane; 4]> = alike.iter().map(|&index| lanes[index]).collect();
            let gathered = self.builder.gather(first.scalar, &parts);
            let converted = self.retype(gathered, first.is_high, wanted);
            for (lane, &index) in alike.iter().enumerate() {
                (lanes[index], left) = (self.builder.lane(converted, lane), left & !(1 << index));
            }
        }
        self.builder.gather(wanted, &lanes[..cells.len()])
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

    /// Pairs of cells as doubles.
    #[cold]
    fn doubles(&mut self, cells: &[Cell]) -> ir::Operand {
        let mut lanes = [Lane::ZERO; 2];
        let pairs = cells.as_chunks().0;
        for (lane, &[low, high]) in lanes.iter_mut().zip(pairs) {
            *lane = if low.pairs_with(high) {
                low.lane()
            } else {
                let words = [low, high].map(|cell| self.convert(&[cell], Scalar::Int));
                let packed = self.builder.op(Op::PackDouble, &words);
                self.builder.lane(packed, 0)
            };
        }
        self.builder.gather(Scalar::Double, &lanes[..pairs.len()])
    }

    /// What a source gives at the positions in `mask`, in order and before its modifiers. Memory that has no type
    /// is read as `hint` suggests.
    pub(super) fn fetch(&mut self, operand: &Operand, mask: u8, hint: Scalar) -> Result<Cells> {
        Ok(if operand.file == File::Temp && !self.script.has_calls {
            picked(&self.temps[self.temp(operand)?], operand.swizzle, mask)
        } else if operand.is_immediate() {
            let last = operand.values().len() as u8 - 1;
            picked(&operand.words.map(Cell::constant), [0, last & 1, last & 2, last & 3], mask)
        } else {
            picked(&self.load(operand, mask, hint)?, operand.swizzle, mask)
        })
    }

    fn load(&mut self, operand: &Operand, mask: u8, hint: Scalar) -> Result<Cells> {
        let value = match operand.file {
            File::ConstantBuffer => self.load_uniform(operand, word_type(hint))?,
            File::Input | File::InputControlPoint | File::OutputControlPoint | File::PatchConstant => {
                return self.varying(operand, operand.reads(mask));
            }
            File::ForkInstance | File::JoinInstance => return Ok([Cell::constant(self.instance); 4]),
            File::CycleCounter => return Ok([Cell::ZERO; 4]),
            _ => self.load_row(operand, word_type(hint))?,
        };
        Ok(self.cells(value))
    }

    fn load_uniform(&mut self, operand: &Operand, scalar: Scalar) -> Result<ir::Operand> {
        let is_plain = operand.dimensions == 2 && operand.relative[0].is_none() && !self.script.has_calls;
        let buffer = match self.buffer {
            Some((register, buffer)) if is_plain && register == operand.words[0] => buffer,
            _ => self.handle(operand, File::ConstantBuffer)?.0,
        };
        self.buffer = is_plain.then_some((operand.words[0], buffer));
        let (row, index) = self.index(operand, usize::from(operand.dimensions.max(1) - 1))?;
        Ok(self.builder.emit(Inst::new(Op::LoadUniform, scalar.vector(4)).at(row), &[buffer, index]))
    }

    fn temp(&self, operand: &Operand) -> Result<usize> {
        let register = operand.words[0];
        if register < self.script.temps {
            Ok(register as usize)
        } else {
            Err(self.error(format!("r{register} is not declared")))
        }
    }

    fn load_row(&mut self, operand: &Operand, scalar: Scalar) -> Result<ir::Operand> {
        match operand.file {
            File::Temp | File::IndexableTemp | File::ImmediateBuffer => {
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
    fn variable(&mut self, op: Op, operand: &Operand, scalar: Scalar) -> Result<(Inst, ir::Operand)> {
        let (variable, (row, index)) = match operand.file {
            File::Temp => (0, (self.temp(operand)? as u32, ir::Operand::NONE)),
            File::ImmediateBuffer => (self.table(scalar)?, self.index(operand, 0)?),
            _ if (operand.words[0] as usize) < self.phase.arrays.len() => {
                (self.first_array + operand.words[0], self.index(operand, 1)?)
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
    pub(super) fn index(&mut self, operand: &Operand, dimension: usize) -> Result<(u32, ir::Operand)> {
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
    pub(super) fn source(&mut self, operand: &Operand, mask: u8, scalar: Scalar) -> Result<ir::Operand> {
        let cells = self.fetch(operand, mask, scalar)?;
        Ok(self.modified(operand, &cells[..ir::lane_count(mask).into()], scalar))
    }

    pub(super) fn modified(&mut self, operand: &Operand, cells: &[Cell], scalar: Scalar) -> ir::Operand {
        let mut value =
            if scalar == Scalar::Double { self.doubles(cells) } else { self.convert(cells, scalar) };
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

    /// Writes one cell to each component that a destination has, in order.
    pub(super) fn put(&mut self, destination: &Operand, cells: &Cells) -> Result<()> {
        let mask = destination.mask;
        match destination.file {
            File::Null => {}
            File::Temp if !self.script.has_calls => {
                let register = self.temp(destination)?;
                spread(&mut self.temps[register], mask, cells);
            }
            File::Temp | File::IndexableTemp if mask != 0 => {
                let (inst, index) = self.variable(Op::StoreVariable, destination, Scalar::Void)?;
                let value = self.convert(&cells[..mask.count_ones() as usize], inst.ty.scalar);
                self.builder.emit(
                    Inst::new(inst.op, ir::Type::VOID).on(inst.target).at(inst.offset).masked(mask),
                    &[index, value],
                );
            }
            _ => self.put_output(destination, cells)?,
        }
        Ok(())
    }

    pub(super) fn assign(&mut self, destination: &Operand, value: ir::Operand) -> Result<()> {
        self.put(destination, &self.cells(value))
    }
}
