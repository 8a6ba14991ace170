//! Includes through the caller's `ID3DInclude`.

use std::ffi::{CStr, c_char};

use umbrage_c::{IncludeHandler, IncludedBytes};

use crate::com::Status;

macro_rules! include_methods {
    ($convention:tt) => {
        #[repr(C)]
        pub(crate) struct IncludeVtable {
            open: unsafe extern $convention fn(Handler, u32, *const c_char, *const u8, *mut *const u8, *mut u32) -> Status,
            close: unsafe extern $convention fn(Handler, *const u8) -> Status,
        }
    };
}

with_convention! { include_methods }

pub(crate) type Handler = *const *const IncludeVtable;

/// The address of `D3D_COMPILE_STANDARD_FILE_INCLUDE`.
pub(crate) const STANDARD: usize = 1;

pub(crate) struct D3dInclude(Handler);

impl D3dInclude {
    /// # Safety
    /// The handler must be valid for as long as the result lives.
    pub(crate) unsafe fn new(handler: Handler) -> Self {
        Self(handler)
    }
}

// SAFETY: `new` demands a handler that behaves as Microsoft's reference says.
unsafe impl IncludeHandler for D3dInclude {
    fn open(&self, path: &CStr, is_system: bool, parent: *const u8) -> Result<IncludedBytes, String> {
        let (mut data, mut size) = (std::ptr::null(), 0);
        let status = unsafe {
            ((**self.0).open)(self.0, is_system.into(), path.as_ptr(), parent, &mut data, &mut size)
        };
        if status.cast_signed() < 0 {
            return Err(format!("`ID3DInclude::Open` returned {status:#x}"));
        }
        Ok(std::ptr::slice_from_raw_parts(data, size as usize))
    }

    fn close(&self, file: IncludedBytes) {
        unsafe { ((**self.0).close)(self.0, file.cast()) };
    }
}
