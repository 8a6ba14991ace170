//! Prints operands.

use std::fmt::{Result, Write};

use umbrage_interface::Precision;

use super::instruction::Printer;
use super::number;
use crate::codes::Coded;
use crate::token::{Components, File, Operand};

pub(super) const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

pub(super) fn masked(mask: u8) -> impl Iterator<Item = char> {
    umbrage_vsir::lanes_of(mask).map(|component| COMPONENTS[component])
}

pub(super) fn is_bound(file: File) -> bool {
    matches!(file, File::ConstantBuffer | File::Resource | File::Sampler | File::Uav)
}

impl Printer {
    /// `letter` is from the opcode's shape, and `used_at` is the precision that the instruction converts it to.
    pub(super) fn operand(&mut self, operand: &Operand, letter: u8, used_at: Option<Precision>) -> Result {
        let bar = if operand.absolute { "|" } else { "" };
        self.out.extend([if operand.negate { "-" } else { "" }, bar]);
        if operand.is_immediate() {
            self.immediate(operand, letter)?;
        } else {
            self.register(operand, false)?;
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
        self.out.push_str(bar);
        self.out.write_str(if operand.non_uniform { " { nonuniform }" } else { "" })
    }

    fn components(&mut self, components: Components) {
        if !matches!(components, Components::None | Components::Scalar | Components::Mask(0)) {
            self.out.push('.');
        }
        match components {
            Components::None | Components::Scalar => {}
            Components::Swizzle(swizzle) => {
                self.out.extend(swizzle.map(|component| COMPONENTS[usize::from(component)]))
            }
            Components::Mask(_) | Components::Select(_) => self.out.extend(masked(components.mask())),
        }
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
                    number::double(&mut self.out, u64::from(high) << 32 | u64::from(low), self.exact)?
                }
                _ => number::word(&mut self.out, words[0], letter, self.exact)?,
            }
        }
        self.out.write_char(')')
    }

    /// A register's name and indices. Model 5.1 names a range in upper case, and declares it by its bounds.
    pub(super) fn register(&mut self, operand: &Operand, is_declared: bool) -> Result {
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
                None if dimension == 0 && is_numbered => write!(self.out, "{offset}")?,
                None => write!(self.out, "[{offset}]")?,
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
