//! Includes through the caller's two callbacks.

use std::ffi::CStr;

use umbrage_c::{File, IncludeHandler};

use crate::abi::{Code, OpenInclude, PreprocessInfo, Request};

pub(crate) struct Callbacks<'a> {
    info: &'a PreprocessInfo,
    open: OpenInclude,
}

impl<'a> Callbacks<'a> {
    /// `None` if the caller gave none.
    pub(crate) fn of(request: Request<'a>) -> Option<Self> {
        let info = request.find::<PreprocessInfo>()?;
        Some(Self { info, open: info.open_include? })
    }
}

// SAFETY: a request's callbacks behave as the header says.
unsafe impl IncludeHandler for Callbacks<'_> {
    fn open(&self, path: &CStr, is_system: bool, parent: *const u8) -> Result<File, String> {
        let mut code = Code::EMPTY;
        match unsafe {
            (self.open)(path.as_ptr(), !is_system, parent.cast(), self.info.include_context, &mut code)
        } {
            0.. => Ok(std::ptr::slice_from_raw_parts(code.code, code.size)),
            status => Err(format!("`pfn_open_include` returned {status}")),
        }
    }

    fn close(&self, file: File) {
        if let Some(close) = self.info.close_include {
            unsafe { close(&Code { code: file.cast(), size: file.len() }, self.info.include_context) };
        }
    }
}
