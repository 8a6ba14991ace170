//! Writes the blocks and records of a bitstream. No record is abbreviated, which every reader must accept.
//!
//! The crates for bit streams write a byte at a time, and cannot go back to fill in the length of a block.

/// The bits of an abbreviation's id, of which only the four standard ones are used.
const ID_BITS: u32 = 2;
const END_BLOCK: u32 = 0;
const ENTER_BLOCK: u32 = 1;
const RECORD: u32 = 3;

pub(super) struct BitWriter {
    words: Vec<u32>,
    /// The bits that do not yet fill a word.
    pending: u64,
    count: u32,
}

impl BitWriter {
    pub(super) fn new(words: usize) -> Self {
        let mut writer = Self { words: Vec::with_capacity(words), pending: 0, count: 0 };
        writer.words.push(u32::from_le_bytes(*b"BC\xc0\xde"));
        writer
    }

    fn fixed(&mut self, value: u32, bits: u32) {
        self.pending |= u64::from(value) << self.count;
        self.count += bits;
        if self.count >= 32 {
            self.words.push(self.pending as u32);
            (self.pending, self.count) = (self.pending >> 32, self.count - 32);
        }
    }

    fn variable(&mut self, mut value: u64, bits: u32) {
        let more = 1 << (bits - 1);
        while value >= more {
            self.fixed((value & (more - 1) | more) as u32, bits);
            value >>= bits - 1;
        }
        self.fixed(value as u32, bits);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.count) % 32);
    }

    pub(super) fn block(&mut self, id: u32, contents: impl FnOnce(&mut Self)) {
        self.fixed(ENTER_BLOCK, ID_BITS);
        self.variable(id.into(), 8);
        self.variable(ID_BITS.into(), 4);
        self.align();
        self.words.push(0);
        let start = self.words.len();
        contents(self);
        self.fixed(END_BLOCK, ID_BITS);
        self.align();
        self.words[start - 1] = (self.words.len() - start) as u32;
    }

    pub(super) fn record<T: Copy + Into<u64>>(&mut self, code: u32, fields: &[T]) {
        self.record_of(code, &[], fields);
    }

    /// A record of some leading fields, and then a list.
    pub(super) fn record_of<T: Copy + Into<u64>>(&mut self, code: u32, first: &[u32], rest: &[T]) {
        self.fixed(RECORD, ID_BITS);
        self.variable(code.into(), 6);
        self.variable((first.len() + rest.len()) as u64, 6);
        first.iter().for_each(|&field| self.variable(field.into(), 6));
        rest.iter().for_each(|&field| self.variable(field.into(), 6));
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

/// The lowest bit is the sign.
pub(super) fn rotated(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}
