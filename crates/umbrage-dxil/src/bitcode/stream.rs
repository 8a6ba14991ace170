//! The bitstream: blocks, abbreviations and records.
//!
//! The crates for this format read a byte at a time, and their errors have no offset.

use smallvec::SmallVec;

use super::PoolRange;
use crate::Chunk;
use crate::error::{Error, Result, corrupt};

/// On the abbreviations of a block, and the fields of one. They keep a few bits from standing for much.
const MOST_ABBREVIATIONS: usize = 64;
const MOST_FIELDS: u64 = 32;
const BLOCK_INFO: u32 = 0;

#[derive(Clone, Copy)]
enum AbbreviationOperand {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Character,
    /// Of the field that follows.
    Array,
}

/// A block that has been found, and can be entered or passed by.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub id: u32,
    width: u32,
    start: usize,
}

/// A block being read.
pub(super) struct OpenBitcodeBlock {
    width: u32,
    /// In bits. Reads past the end give zeros, and are noticed after each record.
    at: usize,
    abbreviations: SmallVec<[PoolRange; 12]>,
}

pub(super) enum StreamEntry {
    End,
    Block(Heading),
    /// Its fields are in [`Stream::record`].
    Record(u32),
}

pub(super) struct Bitstream<'a> {
    data: &'a [u8],
    offset: usize,
    fields: Vec<AbbreviationOperand>,
    /// The abbreviations that every block with some id starts with.
    common: SmallVec<[(u32, PoolRange); 24]>,
    pub record: Vec<u64>,
    /// Where the last entry began, in bytes from the start of the container.
    pub place: usize,
}

/// A position in the bits.
struct BitCursor<'a> {
    data: &'a [u8],
    at: usize,
}

impl BitCursor<'_> {
    /// At least the next 57 bits.
    fn peek(&self) -> u64 {
        let rest = self.data.get(self.at / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => last_bytes(rest),
        };
        word >> (self.at % 8)
    }

    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.at += width as usize;
        value
    }

    fn variable(&mut self, width: u32) -> u64 {
        let (bits, more) = (self.peek(), 1 << (width - 1));
        // Most values have one piece or two, in no pattern that a branch predictor could learn.
        let has_second = u64::from(bits & more != 0);
        let second = bits >> width & has_second.wrapping_neg();
        if second & more != 0 || width > 16 {
            return self.long_variable(width);
        }
        self.at += (width as usize) << has_second;
        bits & (more - 1) | (second & (more - 1)) << (width - 1)
    }

    fn long_variable(&mut self, width: u32) -> u64 {
        let (value, at) = long_variable(BitCursor { ..*self }, width);
        self.at = at;
        value
    }

    fn field(&mut self, field: AbbreviationOperand) -> u64 {
        const CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match field {
            AbbreviationOperand::Literal(value) => value,
            AbbreviationOperand::Fixed(width) => self.fixed(width),
            AbbreviationOperand::Variable(width) => self.variable(width),
            AbbreviationOperand::Character | AbbreviationOperand::Array => {
                CHARACTERS[self.fixed(6) as usize].into()
            }
        }
    }

    /// The length of a list, if that many bits are left.
    fn count(&mut self) -> Option<usize> {
        let count = self.variable(6);
        (count <= (8 * self.data.len()).saturating_sub(self.at) as u64).then_some(count as usize)
    }
}

fn last_bytes(rest: &[u8]) -> u64 {
    rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn long_variable(mut cursor: BitCursor, width: u32) -> (u64, usize) {
    let (mut value, mut shift, more) = (0, 0u32, 1 << (width - 1));
    loop {
        let piece = cursor.fixed(width);
        value |= (piece & (more - 1)).unbounded_shl(shift);
        shift = shift.saturating_add(width - 1);
        if piece & more == 0 {
            return (value, cursor.at);
        }
    }
}

impl<'a> Bitstream<'a> {
    /// Gives the stream, and the outermost level as a block.
    pub(super) fn new(Chunk { data, offset, .. }: Chunk<'a>) -> Result<(Self, OpenBitcodeBlock)> {
        if !data.starts_with(b"BC\xc0\xde") {
            return Err(corrupt(offset, "it is not LLVM bitcode"));
        }
        let (fields, record) = (Vec::with_capacity(120), Vec::with_capacity(64));
        let stream = Self { data, offset, fields, common: SmallVec::new(), record, place: offset };
        Ok((stream, OpenBitcodeBlock { width: 2, at: 32, abbreviations: SmallVec::new() }))
    }

    pub(super) fn error(&self, cause: &str) -> Error {
        corrupt(self.place, cause)
    }

    pub(super) fn enter(&self, heading: Heading) -> OpenBitcodeBlock {
        let abbreviations =
            self.common.iter().filter(|(id, _)| *id == heading.id).map(|&(_, run)| run).collect();
        OpenBitcodeBlock { width: heading.width, at: heading.start, abbreviations }
    }

    /// The next record of a block, passing by any blocks in it.
    pub(super) fn next_record(&mut self, block: &mut OpenBitcodeBlock) -> Result<Option<u32>> {
        loop {
            match self.next(block)? {
                StreamEntry::End => return Ok(None),
                StreamEntry::Record(code) => return Ok(Some(code)),
                StreamEntry::Block(_) => {}
            }
        }
    }

    pub(super) fn next(&mut self, block: &mut OpenBitcodeBlock) -> Result<StreamEntry> {
        loop {
            let mut cursor = BitCursor { data: self.data, at: block.at };
            self.place = self.offset + self.data.len().min(cursor.at / 8);
            self.record.clear();
            let entry = match cursor.fixed(block.width) as usize {
                0 => StreamEntry::End,
                1 => return self.heading(block, cursor),
                2 => {
                    self.define(block, cursor)?;
                    continue;
                }
                3 => {
                    let code = cursor.variable(6);
                    let count = cursor.count().ok_or_else(|| self.error("a record runs past the end"))?;
                    self.record.extend((0..count).map(|_| cursor.variable(6)));
                    StreamEntry::Record(code as u32)
                }
                id => {
                    let run =
                        block.abbreviations.get(id - 4).ok_or_else(|| self.error("unknown abbreviation"))?;
                    let fields = run.of(&self.fields);
                    let code = cursor.field(fields[0]);
                    for (index, &field) in fields.iter().enumerate().skip(1) {
                        if let AbbreviationOperand::Array = field {
                            let count =
                                cursor.count().ok_or_else(|| self.error("an array runs past the end"))?;
                            let element = fields[index + 1];
                            self.record.extend((0..count).map(|_| cursor.field(element)));
                            break;
                        }
                        self.record.push(cursor.field(field));
                    }
                    StreamEntry::Record(code as u32)
                }
            };
            block.at = cursor.at;
            return if cursor.at > 8 * self.data.len() {
                Err(self.error("the bitcode is cut short"))
            } else {
                Ok(entry)
            };
        }
    }

    fn heading(&mut self, outer: &mut OpenBitcodeBlock, mut cursor: BitCursor) -> Result<StreamEntry> {
        let (id, width) = (cursor.variable(8) as u32, cursor.variable(4));
        cursor.at = cursor.at.next_multiple_of(32);
        let words = cursor.fixed(32);
        if !(2..=32).contains(&width) || cursor.at as u64 + 32 * words > 8 * self.data.len() as u64 {
            return Err(self.error("a block runs past the end, or has an impossible width"));
        }
        outer.at = cursor.at + 32 * words as usize;
        let heading = Heading { id, width: width as u32, start: cursor.at };
        Ok(StreamEntry::Block(heading))
    }

    /// Takes in a block that the module holds, if it is the one of common abbreviations.
    pub(super) fn learn(&mut self, heading: Heading) -> Result<()> {
        const SET_BLOCK: u32 = 1;
        if heading.id != BLOCK_INFO {
            return Ok(());
        }
        let (mut block, mut subject) = (self.enter(heading), 0);
        loop {
            let code = self.next_record(&mut block)?;
            self.common.extend(block.abbreviations.drain(..).map(|run| (subject, run)));
            match (code, &self.record[..]) {
                _ if self.common.len() > MOST_ABBREVIATIONS => {
                    return Err(self.error("too many abbreviations"));
                }
                (None, _) => return Ok(()),
                (Some(SET_BLOCK), &[id]) => subject = id as u32,
                _ => {}
            }
        }
    }

    fn define(&mut self, block: &mut OpenBitcodeBlock, mut cursor: BitCursor) -> Result<()> {
        let (count, start) = (cursor.variable(5), self.fields.len());
        if !(1..=MOST_FIELDS).contains(&count) || block.abbreviations.len() >= MOST_ABBREVIATIONS {
            return Err(self.error("too many abbreviations, or one with no fields or too many"));
        }
        for index in 0..count {
            let is_element = index > 0 && matches!(self.fields.last(), Some(AbbreviationOperand::Array));
            let kind =
                if cursor.fixed(1) == 1 { 0 } else { cursor.fixed(3).wrapping_sub(1).saturating_add(1) };
            let number = if kind < 3 { cursor.variable(if kind == 0 { 8 } else { 5 }) } else { 0 };
            let field = match (kind, number) {
                (0, _) | (1 | 2, 0) if !is_element => AbbreviationOperand::Literal(number),
                (1, 1..=32) => AbbreviationOperand::Fixed(number as u32),
                (2, 2..=32) => AbbreviationOperand::Variable(number as u32),
                (3, _) if index > 0 && index + 2 == count => AbbreviationOperand::Array,
                (4, _) => AbbreviationOperand::Character,
                _ => return Err(self.error("an abbreviation has an impossible field")),
            };
            self.fields.push(field);
        }
        block.abbreviations.push(PoolRange::since(start, &self.fields));
        block.at = cursor.at;
        Ok(())
    }
}
