//! Checked reads from a chunk.

use std::ffi::CStr;

use super::{Error, Result};

/// Part of a container, which knows where it lies so that errors can say so.
#[derive(Clone, Copy, Debug)]
pub struct Bytes<'a> {
    /// The bytes themselves.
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
    /// An error `at` bytes into this part.
    pub fn error(self, at: usize, cause: impl Into<String>) -> Error {
        Error::new(self.start + at.min(self.data.len()), cause)
    }

    /// `len` bytes from `at`. If they run past the end, the error calls them `what`.
    pub fn slice(self, at: u32, len: usize, what: &str) -> Result<Self> {
        let at = at as usize;
        match self.data.get(at..).and_then(|rest| rest.get(..len)) {
            Some(data) => Ok(Self { data, start: self.start + at }),
            None => Err(self.overrun(at, len, what)),
        }
    }

    fn overrun(self, at: usize, len: usize, what: &str) -> Error {
        self.error(at, format!("{what} of {len} bytes runs past the end"))
    }

    /// `count` records of `size` bytes each.
    pub fn table(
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
    pub fn words<const N: usize>(self) -> [u32; N] {
        let words = self.data.as_chunks().0;
        std::array::from_fn(|index| words.get(index).map_or(0, |&word| u32::from_le_bytes(word)))
    }

    /// `N` words from `at`, all of which must be there.
    pub fn record<const N: usize>(self, at: u32, what: &str) -> Result<[u32; N]> {
        Ok(self.slice(at, 4 * N, what)?.words())
    }

    /// The text from `at` up to a zero byte.
    pub fn string(self, at: u32) -> Result<String> {
        let text = self.data.get(at as usize..).and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
        let text = text.ok_or_else(|| self.error(at as usize, "a name runs past the end"))?;
        Ok(text.to_str().map_or_else(|_| text.to_string_lossy().into_owned(), str::to_owned))
    }
}

/// Bounds the memory that reading a chunk may take. Records refer to shared names and types, so a
/// small chunk can describe a huge tree.
pub struct Budget(usize);

impl Budget {
    /// A mebibyte, and 256 bytes for each byte of the chunk.
    pub fn of(chunk: Bytes) -> Self {
        Self((1 << 20) + 256 * chunk.data.len())
    }

    /// Takes `size` bytes, or gives an error at `record`.
    pub fn spend(&mut self, size: usize, record: Bytes) -> Result<()> {
        let left = self.0.checked_sub(size);
        self.0 =
            left.ok_or_else(|| record.error(0, "the chunk describes far more than its size warrants"))?;
        Ok(())
    }

    /// Reads a [`Bytes::string`] and pays for it.
    pub fn string(&mut self, chunk: Bytes, at: u32) -> Result<String> {
        let text = chunk.string(at)?;
        self.spend(text.len(), chunk)?;
        Ok(text)
    }
}

/// A name from byte code, which must not end its line or its comment in a listing.
pub fn plain(name: &str) -> std::borrow::Cow<'_, str> {
    if !name.bytes().all(|byte| (32..127).contains(&byte)) && name.contains(char::is_control) {
        name.escape_debug().to_string().into()
    } else {
        name.into()
    }
}
