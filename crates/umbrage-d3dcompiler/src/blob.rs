//! `ID3DBlob`, and the functions that make one from nothing or from a file.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::sync::Arc;

use umbrage::files;
use umbrage_c::{WideChar, wide_path};

use crate::com::*;

#[repr(C)]
pub(crate) struct Blob {
    methods: &'static Vtable<5>,
    /// The caller may write to them.
    bytes: UnsafeCell<Vec<u8>>,
}

// SAFETY: the vector itself never changes, and what callers do with its bytes is theirs to order.
unsafe impl Sync for Blob {}

static METHODS: Vtable<5> =
    methods![query_interface::<Blob>, add_reference::<Blob>, release::<Blob>, pointer, size];

impl ComObject for Blob {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        one_of(self, id, &[Guid::BLOB])
    }
}

pub(crate) type BlobOut = *mut *const Blob;

/// Gives the caller a blob, or with no bytes null, if it wants one.
///
/// # Safety
/// `out` must be null or writable.
pub(crate) unsafe fn put(out: BlobOut, bytes: Option<Vec<u8>>) {
    if !out.is_null() {
        let blob =
            bytes.map(|bytes| Arc::into_raw(Arc::new(Blob { methods: &METHODS, bytes: bytes.into() })));
        unsafe { out.write(blob.unwrap_or(std::ptr::null())) };
    }
}

/// Runs an exported function whose one result is a blob.
///
/// # Safety
/// `out` must be null or writable.
pub(crate) unsafe fn answer(out: BlobOut, work: impl FnOnce() -> Result<Vec<u8>, Status>) -> Status {
    if out.is_null() {
        return INVALID_CALL;
    }
    unsafe { put(out, None) };
    status(|| work().map(|bytes| unsafe { put(out, Some(bytes)) }))
}

functions! {
    fn pointer(this: &Blob) -> *mut c_void {
        (*this.bytes.get()).as_ptr().cast_mut().cast()
    }

    fn size(this: &Blob) -> usize {
        (*this.bytes.get()).len()
    }

    #[unsafe(export_name = "D3DCreateBlob")]
    fn create(size: usize, out: BlobOut) -> Status {
        answer(out, || {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(size).map_err(|_| OUT_OF_MEMORY)?;
            bytes.resize(size, 0);
            Ok(bytes)
        })
    }

    #[unsafe(export_name = "D3DReadFileToBlob")]
    fn read(name: *const WideChar, out: BlobOut) -> Status {
        answer(out, || {
            let path = wide_path(name)?;
            files::read(&path).map_err(|_| if path.exists() { FAIL } else { FILE_NOT_FOUND })
        })
    }

    #[unsafe(export_name = "D3DWriteBlobToFile")]
    fn write(blob: *const *const ForeignMethods, name: *const WideChar, may_replace: i32) -> Status {
        status(|| {
            let (path, methods) = (wide_path(name)?, &**blob.as_ref().ok_or(INVALID_ARGUMENT)?);
            if may_replace == 0 && path.exists() {
                return Err(FILE_EXISTS);
            }
            let bytes = umbrage_c::array((methods.pointer)(blob.cast()), (methods.size)(blob.cast()));
            files::write_all(&[(&path, bytes)]).map_err(|_| FAIL)
        })
    }
}

macro_rules! foreign_methods {
    ($convention:tt) => {
        /// Those of a blob that may be another library's.
        #[repr(C)]
        struct ForeignMethods {
            unknown: [*const (); 3],
            pointer: unsafe extern $convention fn(*const c_void) -> *const u8,
            size: unsafe extern $convention fn(*const c_void) -> usize,
        }
    };
}

with_convention! { foreign_methods }
