//! Checked reads from a chunk, and the writer that lays one out.

use std::ffi::CStr;

use rustc_hash::FxHashMap;

use crate::codes::Coded;
use crate::error::{Error, Result};

/// Part of a container, which knows where it lies so that errors can say so.
#[derive(Clone, Copy, Debug)]
pub struct Bytes<'a> {
    pub data: &'a [u8],
    /// The offset of `data` in its container.
    pub start: usize,
}

impl<'a> From<&'a [u8]> for Bytes<'a> {
    fn from(data: &'a [u8]) -> Self {
        Self { data, start: 0 }
    }
}

impl<'a> Bytes<'a> {
    pub(crate) fn error(self, at: usize, cause: impl Into<String>) -> Error {
        Error::new(self.start + at.min(self.data.len()), cause)
    }

    pub(crate) fn slice(self, at: u32, len: usize, what: &str) -> Result<Self> {
        let at = at as usize;
        match self.data.get(at..).and_then(|rest| rest.get(..len)) {
            Some(data) => Ok(Self { data, start: self.start + at }),
            None => Err(self.overrun(at, len, what)),
        }
    }

    #[cold]
    #[inline(never)]
    fn overrun(self, at: usize, len: usize, what: &str) -> Error {
        self.error(at, format!("{what} of {len} bytes runs past the end"))
    }

    /// `count` records of `size` bytes each.
    pub(crate) fn table(
        self,
        at: u32,
        count: u32,
        size: usize,
        what: &str,
    ) -> Result<impl ExactSizeIterator<Item = Self> + use<'a>> {
        let table =
            self.slice(if count == 0 { 0 } else { at }, (count as usize).saturating_mul(size), what)?;
        let records = table.data.chunks_exact(size).enumerate();
        Ok(records.map(move |(index, data)| Self { data, start: table.start + index * size }))
    }

    /// The first `N` words. Those past the end, which only newer versions of a record have, are 0.
    pub(crate) fn words<const N: usize>(self) -> [u32; N] {
        let words = self.data.as_chunks().0;
        std::array::from_fn(|index| words.get(index).map_or(0, |&word| u32::from_le_bytes(word)))
    }

    pub(crate) fn record<const N: usize>(self, at: u32, what: &str) -> Result<[u32; N]> {
        Ok(self.slice(at, 4 * N, what)?.words())
    }

    pub(crate) fn string(self, at: u32) -> Result<String> {
        let text = self.data.get(at as usize..).and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
        let text = text.ok_or_else(|| self.error(at as usize, "a name runs past the end"))?;
        Ok(text.to_str().map_or_else(|_| text.to_string_lossy().into_owned(), str::to_owned))
    }

    /// The meaning of a number in this record.
    pub(crate) fn decode<T: Coded>(self, code: u32) -> Result<T> {
        T::decode(code, self.start)
    }
}

/// Bounds the memory that reading a chunk may take. Records refer to shared names and types, so a
/// small chunk can describe a huge tree.
pub(crate) struct Budget(usize);

impl Budget {
    pub(crate) fn of(chunk: Bytes) -> Self {
        Self((1 << 20) + 256 * chunk.data.len())
    }

    pub(crate) fn spend(&mut self, size: usize, record: Bytes) -> Result<()> {
        let left = self.0.checked_sub(size);
        self.0 =
            left.ok_or_else(|| record.error(0, "the chunk describes far more than its size warrants"))?;
        Ok(())
    }

    pub(crate) fn string(&mut self, chunk: Bytes, at: u32) -> Result<String> {
        let text = chunk.string(at)?;
        self.spend(text.len(), chunk)?;
        Ok(text)
    }
}

/// Appends a chunk's contents to a container. Offsets count from the start of the contents.
pub(crate) struct ChunkWriter<'o, 's> {
    out: &'o mut Vec<u8>,
    start: usize,
    strings: FxHashMap<&'s str, u32>,
}

impl<'o, 's> ChunkWriter<'o, 's> {
    pub(crate) fn new(out: &'o mut Vec<u8>) -> Self {
        Self { start: out.len(), out, strings: FxHashMap::default() }
    }

    pub(crate) fn expect_strings(&mut self, count: usize) {
        self.strings.reserve(count);
    }

    pub(crate) fn position(&self) -> u32 {
        (self.out.len() - self.start) as u32
    }

    /// Pads to a whole word with FXC's filler.
    pub(crate) fn align(&mut self) -> u32 {
        self.out.resize(self.out.len().next_multiple_of(4), 0xab);
        self.position()
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> u32 {
        let at = self.align();
        self.out.extend_from_slice(bytes);
        at
    }

    pub(crate) fn words(&mut self, words: &[u32]) -> u32 {
        let at = self.reserve(4 * words.len());
        self.patch(at, words);
        at
    }

    /// Leaves room for records that [`patch`](Self::patch) fills in.
    pub(crate) fn reserve(&mut self, size: usize) -> u32 {
        let at = self.align();
        self.out.resize(self.out.len() + size, 0);
        at
    }

    pub(crate) fn patch(&mut self, at: u32, words: &[u32]) {
        let slots = self.out[self.start + at as usize..].as_chunks_mut().0;
        slots.iter_mut().zip(words).for_each(|(slot, word)| *slot = word.to_le_bytes());
    }

    pub(crate) fn aligned_string(&mut self, text: &'s str) -> u32 {
        self.align();
        self.string(text)
    }

    /// Writes each spelling once.
    pub(crate) fn string(&mut self, text: &'s str) -> u32 {
        let at = self.position();
        *self.strings.entry(text).or_insert_with(|| {
            self.out.extend_from_slice(text.as_bytes());
            self.out.push(0);
            at
        })
    }
}
