//! Includes through the caller's `ID3DInclude`.

use std::ffi::{CString, c_char};

use umbrage::{Include, IncludeResolver, Source};

use crate::com::Status;

macro_rules! include_methods {
    ($convention:tt) => {
        #[repr(C)]
        pub(crate) struct Methods {
            open: unsafe extern $convention fn(Handler, u32, *const c_char, *const u8, *mut *const u8, *mut u32) -> Status,
            close: unsafe extern $convention fn(Handler, *const u8) -> Status,
        }
    };
}

with_convention! { include_methods }

pub(crate) type Handler = *const *const Methods;

/// The address of `D3D_COMPILE_STANDARD_FILE_INCLUDE`.
pub(crate) const STANDARD: usize = 1;

/// Files stay open until this is dropped, since the compiler borrows their text.
pub(crate) struct Callbacks {
    handler: Handler,
    open: Vec<*const u8>,
}

impl Callbacks {
    /// # Safety
    /// The handler must be valid, and no [`Source`] from it may outlive the result.
    pub(crate) unsafe fn new(handler: Handler) -> Self {
        Self { handler, open: Vec::new() }
    }
}

impl<'s> IncludeResolver<'s> for Callbacks {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'s>, String> {
        let path = CString::new(include.path).map_err(|_| "the path holds a zero byte")?;
        let parent = include.includer_index.map_or(std::ptr::null(), |index| self.open[index]);
        let (mut data, mut size) = (std::ptr::null(), 0);
        // SAFETY: `new` demands a sound handler, and the parent is still open.
        let status = unsafe {
            ((**self.handler).open)(
                self.handler,
                include.is_system.into(),
                path.as_ptr(),
                parent,
                &mut data,
                &mut size,
            )
        };
        if status.cast_signed() < 0 {
            return Err(format!("`ID3DInclude::Open` returned {status:#x}"));
        }
        self.open.push(data);
        // SAFETY: the bytes are valid until they are closed in `drop`.
        Ok(Source::new(include.path, unsafe { umbrage_c::array(data, size as usize) }))
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        // SAFETY: each came from `Open`, and is closed once.
        self.open.iter().rev().for_each(|&data| _ = unsafe { ((**self.handler).close)(self.handler, data) });
    }
}
