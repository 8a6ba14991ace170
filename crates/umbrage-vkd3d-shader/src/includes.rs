//! Includes through the caller's two callbacks.

use std::ffi::CString;

use umbrage::{Include, IncludeResolver, Source};

use crate::abi::{Code, OpenInclude, PreprocessInfo};

/// Files stay open until this is dropped, since the compiler borrows their text.
pub(crate) struct Callbacks<'a> {
    info: &'a PreprocessInfo,
    open_include: OpenInclude,
    open: Vec<Code>,
}

impl<'a> Callbacks<'a> {
    /// `None` if the caller gave no callbacks.
    ///
    /// # Safety
    /// The callbacks must behave as the header says, and no [`Source`] from them may outlive the result.
    pub(crate) unsafe fn new(info: Option<&'a PreprocessInfo>) -> Option<Self> {
        Some(Self { info: info?, open_include: info?.open_include?, open: Vec::new() })
    }
}

impl<'s> IncludeResolver<'s> for Callbacks<'_> {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'s>, String> {
        let (open, context) = (self.open_include, self.info.include_context);
        let path = CString::new(include.path).map_err(|_| "the path holds a zero byte")?;
        let parent = include.includer_index.map_or(Code::EMPTY, |index| self.open[index]);
        let mut code = Code::EMPTY;
        // SAFETY: `new` demands sound callbacks, and the parent is still open.
        let status =
            unsafe { open(path.as_ptr(), !include.is_system, parent.code.cast(), context, &mut code) };
        if status < 0 {
            return Err(format!("`pfn_open_include` returned {status}"));
        }
        self.open.push(code);
        // SAFETY: the bytes are valid until they are closed in `drop`.
        Ok(Source::new(include.path, unsafe { code.bytes() }))
    }
}

impl Drop for Callbacks<'_> {
    fn drop(&mut self) {
        if let PreprocessInfo { close_include: Some(close), include_context, .. } = *self.info {
            // SAFETY: each came from the matching callback, and is closed once.
            self.open.iter().rev().for_each(|code| unsafe { close(code, include_context) });
        }
    }
}
