//! What both formats read and write with.

use umbrage_base::binary::{Budget, Bytes, Result};

/// The most bytes in an effect that is written.
pub const LARGEST: usize = 1 << 30;
pub(crate) const DEEPEST_TYPE: usize = 64;

/// Bytes being written. Past [`LARGEST`] it takes no more.
#[derive(Default)]
pub(crate) struct BoundedBytes {
    bytes: Vec<u8>,
    is_full: bool,
}

impl BoundedBytes {
    pub(crate) fn position(&self) -> u32 {
        self.bytes.len() as u32
    }

    fn has_room(&mut self, size: usize) -> bool {
        self.is_full |= self.bytes.len() + size > LARGEST;
        !self.is_full
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> u32 {
        let at = self.position();
        if self.has_room(bytes.len()) {
            self.bytes.extend_from_slice(bytes);
        }
        at
    }

    pub(crate) fn words(&mut self, words: &[u32]) -> u32 {
        let at = self.position();
        if self.has_room(4 * words.len()) {
            self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        }
        at
    }

    /// A size, and that many bytes in whole words.
    pub(crate) fn sized(&mut self, parts: &[&[u8]]) -> u32 {
        let size: usize = parts.iter().map(|part| part.len()).sum();
        let at = self.words(&[size as u32]);
        parts.iter().for_each(|part| _ = self.bytes(part));
        self.bytes(&[0; 3][..size.wrapping_neg() % 4]);
        at
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.is_full |= other.is_full;
        self.bytes(&other.bytes);
    }

    pub(crate) fn finish(self) -> Option<Vec<u8>> {
        (!self.is_full).then_some(self.bytes)
    }
}

/// Reads records one after another.
#[derive(Clone, Copy)]
pub(crate) struct RecordCursor<'a> {
    pub bytes: Bytes<'a>,
    pub at: u32,
}

impl<'a> RecordCursor<'a> {
    pub(crate) fn take(&mut self, size: usize, what: &str) -> Result<Bytes<'a>> {
        let part = self.bytes.slice(self.at, size, what)?;
        self.at = self.at.saturating_add(size as u32);
        Ok(part)
    }

    pub(crate) fn words<const N: usize>(&mut self, what: &str) -> Result<[u32; N]> {
        Ok(self.take(4 * N, what)?.words())
    }

    pub(crate) fn numbers(&mut self, count: u32, budget: &mut Budget) -> Result<Vec<u32>> {
        let bytes = self.take((count as usize).saturating_mul(4), "a value")?;
        budget.spend(bytes.data.len(), bytes)?;
        Ok(bytes.data.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    /// What [`BoundedBytes::sized`] wrote.
    pub(crate) fn sized(&mut self, what: &str) -> Result<Bytes<'a>> {
        let [size] = self.words(what)?;
        let part = self.take(size as usize, what)?;
        self.at = self.at.saturating_add(size.wrapping_neg() % 4);
        Ok(part)
    }

    pub(crate) fn error(self, cause: impl Into<String>) -> crate::Error {
        self.bytes.error(self.at as usize, cause)
    }
}

/// Reads `count` items. The count is not trusted, so room is taken only as they come.
pub(crate) fn repeat<T>(count: u32, mut read: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    (0..count).map(|_| read()).collect()
}
