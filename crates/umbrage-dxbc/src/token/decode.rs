//! Reads instructions from the `SHDR` or `SHEX` chunk.

use umbrage_base::binary::{Bytes, Error, Result};
use umbrage_base::{Model, Profile, Stage};
use umbrage_interface::Precision;

use super::{
    Components, EXTENDED, Extensions, Field, File, Instruction, LENGTH, Opcode, Operand, OperandPlace,
    Relative, ReturnType, Shape,
};
use crate::Container;
use crate::codes::Coded;

const VERSIONS: [(Model, u32); 4] =
    [(Model::V4_0, 0x40), (Model::V4_1, 0x41), (Model::V5_0, 0x50), (Model::V5_1, 0x51)];

/// A shader's instructions, still as tokens.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    /// What its version token says.
    pub profile: Profile,
    words: TokenStream<'a>,
}

impl<'a> Code<'a> {
    /// Finds a container's `SHEX` or `SHDR` chunk.
    pub fn find(container: &Container<'a>) -> Result<Self> {
        match container.find(&[b"SHEX", b"SHDR"]) {
            Some((_, chunk)) => Self::parse(chunk),
            None if container.chunk(b"DXIL").is_some() => {
                Err(Error::new(0, "it holds DXIL, of shader model 6"))
            }
            None => Err(Error::new(0, "the container holds no shader")),
        }
    }

    /// Reads that chunk's version and length.
    pub fn parse(chunk: Bytes<'a>) -> Result<Self> {
        let [version, length] = chunk.record(0, "the code's header")?;
        let stage: Stage = Coded::decode(version >> 16, chunk.start)?;
        let model = VERSIONS.iter().find(|row| row.1 == version & 0xffff);
        let &(model, _) =
            model.ok_or_else(|| chunk.error(0, format!("unknown model {:#x}", version & 0xffff)))?;
        let body = chunk.slice(8, (length.saturating_sub(2) as usize).saturating_mul(4), "the code")?;
        Ok(Self {
            profile: Profile { stage, model },
            words: TokenStream { rest: body.data.as_chunks().0, end: body.start + body.data.len() },
        })
    }

    /// The first token of a shader. Level 9 profiles carry code of model 4.0.
    pub fn version(profile: Profile) -> u32 {
        profile.stage.code() << 16
            | VERSIONS.iter().find(|row| row.0 == profile.model).map_or(0x40, |row| row.1)
    }

    /// The number of tokens.
    pub fn size(&self) -> usize {
        self.words.rest.len()
    }

    /// A decoder at the first instruction.
    pub fn decode(&self) -> Decoder<'a> {
        Decoder { words: self.words }
    }
}

#[derive(Clone, Copy, Debug)]
struct TokenStream<'a> {
    rest: &'a [[u8; 4]],
    /// The offset in the container of the word after the last.
    end: usize,
}

impl TokenStream<'_> {
    fn offset(&self) -> usize {
        self.end - 4 * self.rest.len()
    }

    fn next(&mut self) -> Result<u32> {
        let Some((&word, rest)) = self.rest.split_first() else {
            return Err(Error::new(self.end, "an instruction ends too early"));
        };
        self.rest = rest;
        Ok(u32::from_le_bytes(word))
    }

    fn error(&self, cause: &str) -> Error {
        Error::new(self.offset() - 4, cause)
    }

    /// Fills in an operand, which must be [`Operand::NULL`].
    fn operand(&mut self, operand: &mut Operand, place: OperandPlace) -> Result<()> {
        let token = self.next()?;
        operand.file = File::decode(token >> 12 & 0xff, self.offset() - 4)?;
        operand.components =
            Components::from_bits(token).ok_or_else(|| self.error("unknown way to pick components"))?;
        let mut last = token;
        while last & EXTENDED != 0 {
            last = self.next()?;
            (operand.negate, operand.absolute) = (last >> 6 & 1 != 0, last >> 7 & 1 != 0);
            operand.precision = Precision::decode(last >> 14 & 7, self.offset() - 4)?;
            operand.non_uniform = last >> 17 & 1 != 0;
        }
        if operand.is_immediate() {
            let count = operand.values().len();
            let Some((words, rest)) = self.rest.split_at_checked(count) else {
                return Err(Error::new(self.end, "an instruction ends too early"));
            };
            operand.words =
                [0, 1, 2, 3].map(|index| words.get(index).map_or(0, |&word| u32::from_le_bytes(word)));
            self.rest = rest;
            return Ok(());
        }
        operand.dimensions = (token >> 20 & 3) as u8;
        for dimension in 0..usize::from(operand.dimensions) {
            match token >> (22 + 3 * dimension) & 7 {
                0 => operand.words[dimension] = self.next()?,
                form @ (2 | 3) if place != OperandPlace::Index => {
                    self.relative(operand, dimension, form == 3)?
                }
                _ => return Err(self.error("an index is 64 bits wide, or indexed itself")),
            }
        }
        Ok(())
    }

    fn relative(&mut self, operand: &mut Operand, dimension: usize, has_offset: bool) -> Result<()> {
        operand.words[dimension] = if has_offset { self.next()? } else { 0 };
        let mut index = Operand::NULL;
        self.operand(&mut index, OperandPlace::Index)?;
        operand.relative[dimension] =
            Some(Relative::from_operand(&index).ok_or_else(|| self.error("an index is no plain component"))?);
        Ok(())
    }

    fn extensions(&mut self, mut token: u32) -> Result<Extensions> {
        let mut extensions = Extensions::default();
        while token & EXTENDED != 0 {
            token = self.next()?;
            let at = self.offset() - 4;
            match token & 0x3f {
                0 => {}
                1 => extensions.offsets = Some([9, 13, 17].map(|shift| ((token >> shift << 4) as i8) >> 4)),
                2 => {
                    extensions.shape =
                        Some((Shape::decode(token >> 6 & 31, at)?, (token >> 11 & 0xfff) as u16))
                }
                3 => extensions.returns = Some(ReturnType::unpack(token >> 6, at)?),
                _ => return Err(self.error("unknown kind of extended opcode")),
            }
        }
        Ok(extensions)
    }
}

/// A position in [`Code`]. Copy it to come back to that position.
#[derive(Clone, Copy, Debug)]
pub struct Decoder<'a> {
    words: TokenStream<'a>,
}

impl<'a> Decoder<'a> {
    /// Where the next instruction lies in the container.
    pub fn offset(&self) -> usize {
        self.words.offset()
    }

    /// Steps over an instruction, and gives its opcode, its first token and its other words.
    fn split(&mut self) -> Result<(Opcode, u32, TokenStream<'a>)> {
        let at = self.offset();
        let mut token = self.words.next()?;
        let opcode = Opcode::from_code(token & 0x7ff);
        let opcode = opcode.ok_or_else(|| Error::new(at, format!("unknown opcode {}", token & 0x7ff)))?;
        let is_long_table =
            matches!(opcode, Opcode::DclFunctionTable | Opcode::DclInterface) && token & EXTENDED != 0;
        let length = if opcode == Opcode::CustomData || is_long_table {
            token &= !EXTENDED;
            self.words.next()?.checked_sub(2)
        } else {
            LENGTH.get(token).checked_sub(1)
        };
        let rest = self.words.rest;
        let Some((own, rest)) = length.and_then(|length| rest.split_at_checked(length as usize)) else {
            return Err(Error::new(at, format!("`{}` has a length that does not fit", opcode.name())));
        };
        self.words.rest = rest;
        Ok((opcode, token, TokenStream { rest: own, end: self.offset() }))
    }

    /// Steps over an instruction without reading its operands. `None` at the end.
    pub fn skip(&mut self) -> Result<Option<Opcode>> {
        if self.words.rest.is_empty() { Ok(None) } else { Ok(Some(self.split()?.0)) }
    }

    /// Refills `instruction` with the next one, which has as many operands as its shape. False at the end.
    pub fn read(&mut self, instruction: &mut Instruction) -> Result<bool> {
        let Some(mut rest) = self.begin(instruction)? else { return Ok(false) };
        rest.finish(instruction).map(|()| true)
    }

    /// Reads an instruction up to its operands.
    pub(crate) fn begin(&mut self, instruction: &mut Instruction) -> Result<Option<PendingOperands<'a>>> {
        if self.words.rest.is_empty() {
            return Ok(None);
        }
        let (opcode, token, mut words) = self.split()?;
        instruction.opcode = opcode;
        instruction.controls = Field::FLAGS.put(Field::FLAGS.get(token));
        instruction.extensions =
            if token & EXTENDED == 0 { Extensions::default() } else { words.extensions(token)? };
        instruction.operands.clear();
        instruction.data.clear();
        if opcode == Opcode::Fcall {
            instruction.data.push(words.next()?);
        }
        Ok(Some(PendingOperands(words)))
    }
}

/// The operands and the data of an instruction that has been begun.
pub(crate) struct PendingOperands<'a>(TokenStream<'a>);

impl PendingOperands<'_> {
    /// Fills in the next operand, which must be [`Operand::NULL`].
    pub(crate) fn operand(&mut self, operand: &mut Operand) -> Result<()> {
        self.0.operand(operand, OperandPlace::Instruction)
    }

    pub(crate) fn finish(&mut self, instruction: &mut Instruction) -> Result<()> {
        for _ in instruction.opcode.shape() {
            self.operand(instruction.operands.push_mut(Operand::NULL))?;
        }
        instruction.data.extend(self.0.rest.iter().map(|&word| u32::from_le_bytes(word)));
        Ok(())
    }
}
