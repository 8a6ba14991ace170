//! Includes through a caller's callbacks.

use std::ffi::{CStr, CString};

use umbrage::{Include, IncludeResolver, Source};

/// A file's bytes, which stay the caller's.
pub type IncludedBytes = *const [u8];

/// The two callbacks, as one API or the other has them.
///
/// # Safety
/// What `open` gives must be null, or stay valid until it is closed.
pub unsafe trait IncludeHandler {
    /// `parent` is the start of the including file, or null for the main one.
    fn open(&self, path: &CStr, is_system: bool, parent: *const u8) -> Result<IncludedBytes, String>;
    /// Gives back what `open` gave.
    fn close(&self, file: IncludedBytes);
}

/// Closes each file at its end, since handlers keep a stack of folders by those calls.
pub struct CallerIncludes<H: IncludeHandler> {
    handler: H,
    open: Vec<IncludedBytes>,
}

impl<H: IncludeHandler> CallerIncludes<H> {
    /// With no file open.
    pub fn new(handler: H) -> Self {
        Self { handler, open: Vec::new() }
    }
}

impl<'s, H: IncludeHandler> IncludeResolver<'s> for CallerIncludes<H> {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'s>, String> {
        let path = CString::new(include.path).map_err(|_| "the path holds a zero byte")?;
        let parent = self.open.last().map_or(std::ptr::null(), |file| file.cast());
        let file = self.handler.open(&path, include.is_system, parent)?;
        self.open.push(file);
        // SAFETY: the file is open. It is copied since macros and messages need its text after it is closed.
        let bytes = unsafe { crate::array(file.cast::<u8>(), file.len()) }.to_vec();
        Ok(Source { name: include.path.into(), bytes: bytes.into() })
    }

    fn close(&mut self) {
        self.open.pop().inspect(|&file| self.handler.close(file));
    }
}

impl<H: IncludeHandler> Drop for CallerIncludes<H> {
    fn drop(&mut self) {
        self.open.iter().rev().for_each(|&file| self.handler.close(file));
    }
}
