//! Includes through the caller's two callbacks.

use std::ffi::CStr;

use umbrage_c::{IncludeHandler, IncludedBytes};

use crate::abi::{ApiRequest, OpenInclude, PreprocessInfo, ShaderCode};

pub(crate) struct IncludeCallbacks<'a> {
    info: &'a PreprocessInfo,
    open: OpenInclude,
}

impl<'a> IncludeCallbacks<'a> {
    /// `None` if the caller gave none.
    pub(crate) fn of(request: ApiRequest<'a>) -> Option<Self> {
        let info = request.find::<PreprocessInfo>()?;
        Some(Self { info, open: info.open_include? })
    }
}

// SAFETY: a request's callbacks behave as the header says.
unsafe impl IncludeHandler for IncludeCallbacks<'_> {
    fn open(&self, path: &CStr, is_system: bool, parent: *const u8) -> Result<IncludedBytes, String> {
        let mut code = ShaderCode::EMPTY;
        match unsafe {
            (self.open)(path.as_ptr(), !is_system, parent.cast(), self.info.include_context, &mut code)
        } {
            0.. => Ok(std::ptr::slice_from_raw_parts(code.code, code.size)),
            status => Err(format!("`pfn_open_include` returned {status}")),
        }
    }

    fn close(&self, file: IncludedBytes) {
        if let Some(close) = self.info.close_include {
            unsafe { close(&ShaderCode { code: file.cast(), size: file.len() }, self.info.include_context) };
        }
    }
}
