//! An expression's three parts: as the comments of an empty shader in `fx_2_0`, and later as a container's chunks.

use std::ops::Range;

use umbrage_base::binary::{Budget, Bytes, Result};
use umbrage_base::{Diagnostic, Span};
use umbrage_d3dbc::ConstantTable;
use umbrage_dxbc::{Container, Origin};

use super::{CODES, Expression, Instruction, Literals, Operand, Operation, Table};
use crate::binary::{RecordCursor, repeat};

const VERSIONS: [u32; 2] = [0x4658_0200, 0x4658_0400];
const PRESHADER_VERSION: u32 = 0x4658_0201;
pub(super) const TEXTURE_SHADER_VERSION: u32 = 0x5458_0100;
const OUTPUTS: &[u8; 4] = b"PRSI";
const DOUBLES: &[u8; 4] = b"CLIT";
const WORDS: &[u8; 4] = b"CLI4";
const CODE: &[u8; 4] = b"FXLC";
const COMMENT: u32 = 0xfffe;
const END: u32 = 0xffff;
const SPREADS: u32 = 1 << 31;
/// What FXC ends the code with.
const TRAILER: [u32; 2] = [0xf0f0_f0f0, 0x0f0f_0f0f];
/// The words that a comment's length can count, less its tag.
const LONGEST_COMMENT: usize = 0x7ffe;

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn empty_shader(version: u32, comments: impl IntoIterator<Item = ([u8; 4], Vec<u8>)>) -> Vec<u8> {
    let mut bytes = bytes_of(&[version]);
    for (tag, data) in comments {
        bytes.extend((COMMENT | (data.len() as u32 / 4 + 1) << 16).to_le_bytes());
        bytes.extend(tag.into_iter().chain(data));
    }
    bytes.extend(END.to_le_bytes());
    bytes
}

impl Expression {
    fn parts(&self, version: u32) -> [([u8; 4], Vec<u8>); 3] {
        let (tag, count, numbers, is_new) = match &self.literals {
            Literals::Doubles(all) => {
                (DOUBLES, all.len(), all.iter().flat_map(|it| it.to_le_bytes()).collect(), false)
            }
            Literals::Words(all) => (WORDS, all.len(), bytes_of(all), true),
        };
        let mut code = vec![self.instructions.len() as u32];
        for Instruction { operation, lanes, spreads, target, sources } in &self.instructions {
            let spreads = if *spreads { SPREADS } else { 0 };
            code.extend([
                spreads | CODES[*operation as usize] << 20 | u32::from(*lanes),
                sources.len() as u32,
            ]);
            for operand in sources.iter().chain([target]) {
                code.push(operand.index.is_some().into());
                let places = operand.index.into_iter().chain([(operand.table, operand.offset)]);
                code.extend(places.flat_map(|(table, offset)| [table as u32, offset]));
            }
        }
        code.extend(TRAILER.into_iter().chain(is_new.then_some(END)));
        let table = ConstantTable {
            creator: Origin::default().creator.into(),
            target: "tx".into(),
            flags: 0,
            constants: self.inputs.clone(),
        };
        [
            (*ConstantTable::TAG, table.to_comment(version).split_off(4)),
            (*tag, [bytes_of(&[count as u32]), numbers].concat()),
            (*CODE, bytes_of(&code)),
        ]
    }

    /// Refuses one that its format cannot hold.
    pub(super) fn within_limits(self, span: Span) -> std::result::Result<Self, Diagnostic> {
        let fits = matches!(self.literals, Literals::Words(_))
            || self.parts(VERSIONS[0]).iter().all(|part| part.1.len() / 4 <= LONGEST_COMMENT);
        fits.then_some(self)
            .ok_or_else(|| Diagnostic::limit(span, "words in code that a runtime evaluates", 1 << 15))
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        if let Literals::Words(_) = self.literals {
            let parts = self.parts(VERSIONS[1]);
            return Container { chunks: parts.iter().map(|(tag, data)| (*tag, data[..].into())).collect() }
                .to_bytes();
        }
        empty_shader(VERSIONS[0], self.parts(VERSIONS[0]))
    }

    pub(super) fn to_texture_shader(&self) -> Vec<u8> {
        empty_shader(TEXTURE_SHADER_VERSION, self.parts(TEXTURE_SHADER_VERSION))
    }

    /// With a part that says which of a shader's `c` registers it fills, as a range and again as a list of ranges.
    pub(super) fn to_preshader(&self, registers: Range<u32>) -> Vec<u8> {
        let ([table, literals, code], first, count) =
            (self.parts(PRESHADER_VERSION), registers.start, registers.len() as u32);
        let outputs = (*OUTPUTS, bytes_of(&[first, 0, 0, count, 0, 0, 1, first, count, 0, 0]));
        empty_shader(PRESHADER_VERSION, [table, outputs, literals, code])
    }

    pub(crate) fn read(bytes: Bytes<'_>, budget: &mut Budget) -> Result<Self> {
        budget.spend(bytes.data.len(), bytes)?;
        let parts = if Container::recognises(bytes.data) {
            let container = Container::parse_unchecked(bytes.data)
                .map_err(|error| bytes.error(error.offset, &error.cause))?;
            container
                .chunks
                .into_iter()
                .map(|(tag, it)| (tag, Bytes { start: bytes.start + it.start, ..it }))
                .collect()
        } else {
            comments(bytes)?
        };
        let find = |tag: &[u8; 4]| {
            parts.iter().find(|part| part.0 == *tag).map(|part| RecordCursor { bytes: part.1, at: 0 })
        };
        let (Some(table), Some(mut literals), Some(mut code)) =
            (find(ConstantTable::TAG), find(WORDS).or(find(DOUBLES)), find(CODE))
        else {
            return Err(bytes.error(0, "an expression lacks its constants, its literals or its code"));
        };
        let [count] = literals.words("the literals")?;
        let literals = if find(WORDS).is_some() {
            Literals::Words(literals.numbers(count, budget)?)
        } else {
            let bytes = literals.take((count as usize).saturating_mul(8), "the literals")?;
            Literals::Doubles(bytes.data.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
        };
        let instructions = repeat(code.words::<1>("the code")?[0], || instruction(&mut code))?;
        Ok(Self { inputs: ConstantTable::read(table.bytes, budget)?.constants, literals, instructions })
    }
}

fn comments(bytes: Bytes<'_>) -> Result<Vec<([u8; 4], Bytes<'_>)>> {
    let (mut cursor, mut parts) = (RecordCursor { bytes, at: 4 }, Vec::new());
    while let [token] = cursor.words("an expression")?
        && token & 0xffff == COMMENT
    {
        let [tag] = cursor.words("a comment")?;
        parts.push((
            tag.to_le_bytes(),
            cursor.take(4 * (token as usize >> 16).saturating_sub(1), "a comment")?,
        ));
    }
    Ok(parts)
}

fn instruction(code: &mut RecordCursor) -> Result<Instruction> {
    let [token, sources] = code.words("an instruction")?;
    let operation = CODES.iter().position(|&it| it == (token & !SPREADS) >> 20).filter(|_| token as u16 <= 4);
    let operation =
        Operation::ALL[operation.ok_or_else(|| code.error(format!("unknown instruction {token:#x}")))?];
    let sources = repeat(sources, || operand(code))?;
    Ok(Instruction {
        operation,
        lanes: token as u16,
        spreads: token & SPREADS != 0,
        target: operand(code)?,
        sources,
    })
}

fn operand(code: &mut RecordCursor) -> Result<Operand> {
    let place = |code: &mut RecordCursor| {
        let [table, offset] = code.words("an operand")?;
        let known = [
            Table::Literal,
            Table::Input,
            Table::Texel,
            Table::Output,
            Table::BooleanOutput,
            Table::IntegerOutput,
            Table::Temporary,
        ]
        .into_iter()
        .find(|&it| it as u32 == table);
        Ok((known.ok_or_else(|| code.error(format!("unknown table {table}")))?, offset))
    };
    let index = match code.words("an operand")? {
        [0] => None,
        [1] => Some(place(code)?),
        _ => return Err(code.error("an operand has more than one index")),
    };
    let (table, offset) = place(code)?;
    Ok(Operand { table, offset, index })
}
