//! Prints operands.

use std::fmt::{Result, Write};

use umbrage_interface::Precision;

use super::columns::Columns;
use super::instruction::ListingPrinter;
use super::number;
use crate::codes::Coded;
use crate::token::{Components, File, Operand, OperandPlace};

pub(super) const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

pub(super) fn masked(mask: u8) -> impl Iterator<Item = char> {
    umbrage_vsir::lanes_of(mask).map(|component| COMPONENTS[component])
}

pub(super) fn is_bound(file: File) -> bool {
    matches!(file, File::ConstantBuffer | File::Resource | File::Sampler | File::Uav)
}

impl ListingPrinter {
    /// `letter` is from the opcode's shape, and `used_at` is the precision that the instruction converts it to.
    pub(super) fn operand(&mut self, operand: &Operand, letter: u8, used_at: Option<Precision>) -> Result {
        if operand.negate {
            self.out.push('-');
        }
        if operand.absolute {
            self.out.push('|');
        }
        if operand.is_immediate() {
            self.immediate(operand, letter)?;
        } else {
            self.register(operand, OperandPlace::Instruction)?;
            self.components(operand.components);
        }

        match used_at.filter(|&precision| precision != operand.precision) {
            Some(precision) => {
                write!(self.out, " {{{} as {}}}", operand.precision.spelling(), precision.spelling())?
            }
            None if operand.precision != Precision::Full => {
                write!(self.out, " {{{}}}", operand.precision.spelling())?
            }
            None => {}
        }
        if operand.absolute {
            self.out.push('|');
        }
        if operand.non_uniform {
            self.out.push_str(" { nonuniform }");
        }
        Ok(())
    }

    fn components(&mut self, components: Components) {
        let (picked, count) = match components {
            Components::None | Components::Scalar | Components::Mask(0) => return,
            Components::Swizzle(swizzle) => (swizzle, 4),
            Components::Select(component) => ([component; 4], 1),
            Components::Mask(mask) => {
                let mut components = umbrage_vsir::lanes_of(mask);
                ([(); 4].map(|()| components.next().unwrap_or(0) as u8), mask.count_ones() as usize)
            }
        };
        let end = self.out.len() + 1 + count;
        self.out.push('.');
        picked
            .into_iter()
            .for_each(|component| self.out.push(char::from(b"xyzw"[usize::from(component & 3)] & 0x7f)));
        self.out.truncate(end);
    }

    fn immediate(&mut self, operand: &Operand, letter: u8) -> Result {
        self.out.extend([operand.file.spelling(), "("]);
        let size = if operand.file == File::Immediate64 { 2 } else { 1 };
        for (index, words) in operand.values().chunks(size).enumerate() {
            self.out.push_str(if index == 0 {
                ""
            } else if letter == b'x' && size == 1 {
                ","
            } else {
                ", "
            });
            match *words {
                [low, high] => {
                    number::double(&mut self.out, u64::from(high) << 32 | u64::from(low), self.numbers)?
                }
                _ => number::word(&mut self.out, words[0], letter, self.numbers)?,
            }
        }
        self.out.write_char(')')
    }

    /// A register's name and indices. Model 5.1 names a range in upper case, and declares it by its bounds.
    pub(super) fn register(&mut self, operand: &Operand, place: OperandPlace) -> Result {
        let is_declared = place == OperandPlace::Declaration;
        let (name, [id, first, last, _]) = (operand.file.spelling(), operand.words);
        if is_bound(operand.file) && self.has_ranges || is_declared && operand.file == File::ConstantBuffer {
            self.out.extend(name.chars().map(|letter| letter.to_ascii_uppercase()));
        } else {
            self.out.push_str(name);
        }
        if is_declared && self.has_ranges {
            return if last == u32::MAX {
                write!(self.out, "{id}[{first}:*]")
            } else {
                write!(self.out, "{id}[{first}:{last}]")
            };
        }
        let is_numbered = match operand.file {
            File::ImmediateBuffer | File::This | File::InputControlPoint | File::OutputControlPoint => false,
            File::Input => operand.dimensions == 1,
            _ => true,
        };
        for dimension in 0..usize::from(operand.dimensions) {
            let offset = operand.words[dimension];
            match operand.relative[dimension] {
                None if dimension == 0 && is_numbered => _ = self.out.number(offset),
                None => self.out.text("[").number(offset).push(']'),
                Some(relative) => {
                    self.out.push('[');
                    self.operand(&relative.operand(), b'i', None)?;
                    write!(self.out, " + {}]", offset as i32)?;
                }
            }
        }
        Ok(())
    }
}
