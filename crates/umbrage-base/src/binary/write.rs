//! The writer that lays a chunk out.

use rustc_hash::FxHashMap;

/// Appends a chunk's contents to a container. Offsets count from the start of the contents.
pub struct ChunkWriter<'o, 's> {
    out: &'o mut Vec<u8>,
    start: usize,
    strings: FxHashMap<&'s str, u32>,
}

impl<'o, 's> ChunkWriter<'o, 's> {
    /// Starts the contents at the end of `out`.
    pub fn new(out: &'o mut Vec<u8>) -> Self {
        Self { start: out.len(), out, strings: FxHashMap::default() }
    }

    /// Makes room to remember `count` strings. Call it before writing any.
    pub fn expect_strings(&mut self, count: usize) {
        debug_assert!(self.strings.is_empty());
        self.strings = FxHashMap::with_capacity_and_hasher(count, Default::default());
    }

    /// The offset of the next byte.
    pub fn position(&self) -> u32 {
        (self.out.len() - self.start) as u32
    }

    /// Pads to a whole word with FXC's filler.
    pub fn align(&mut self) -> u32 {
        let end = self.out.len().next_multiple_of(4);
        self.out.extend_from_slice(&[0xab; 4]);
        self.out.truncate(end);
        self.position()
    }

    /// Appends bytes at a whole word, and gives their offset.
    pub fn bytes(&mut self, bytes: &[u8]) -> u32 {
        let at = self.align();
        self.out.extend_from_slice(bytes);
        at
    }

    /// The same for little-endian words.
    pub fn words(&mut self, words: &[u32]) -> u32 {
        let at = self.align();
        self.out.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        at
    }

    /// Leaves room for records that [`patch`](Self::patch) fills in.
    pub fn reserve(&mut self, size: usize) -> u32 {
        let at = self.align();
        self.out.resize(self.out.len() + size, 0);
        at
    }

    /// Overwrites the words at an offset.
    pub fn patch(&mut self, at: u32, words: &[u32]) {
        let slots = self.out[self.start + at as usize..].as_chunks_mut().0;
        slots.iter_mut().zip(words).for_each(|(slot, word)| *slot = word.to_le_bytes());
    }

    /// Pads to a whole word, and then writes a [`string`](Self::string).
    pub fn aligned_string(&mut self, text: &'s str) -> u32 {
        self.align();
        self.string(text)
    }

    /// Writes each spelling once.
    pub fn string(&mut self, text: &'s str) -> u32 {
        let at = self.position();
        *self.strings.entry(text).or_insert_with(|| {
            self.out.extend_from_slice(text.as_bytes());
            self.out.push(0);
            at
        })
    }
}
