//! `ID3DBlob`, and the functions that make one from nothing or from a file.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::path::PathBuf;
use std::sync::Arc;

use umbrage::files;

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
        let is_known = [Guid::UNKNOWN, Guid::new(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102)].contains(&id);
        is_known.then_some(std::ptr::from_ref(self).cast())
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

/// A text's blob ends in a zero.
pub(crate) fn terminated(text: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut bytes = text.into();
    bytes.push(0);
    bytes
}

#[cfg(windows)]
pub(crate) type WideChar = u16;
#[cfg(not(windows))]
pub(crate) type WideChar = u32;

/// # Safety
/// `name` must be null, or end in a zero.
pub(crate) unsafe fn wide_path(name: *const WideChar) -> Result<PathBuf, Status> {
    if name.is_null() {
        return Err(INVALID_ARGUMENT);
    }
    let units = (0..).map(|at| unsafe { *name.add(at) }).take_while(|&unit| unit != 0);
    #[cfg(windows)]
    let text = String::from_utf16(&units.collect::<Vec<_>>()).ok();
    #[cfg(not(windows))]
    let text = units.map(char::from_u32).collect::<Option<String>>();
    // A file may be named as the standard streams are.
    let path = |text: String| if text == files::STANDARD_STREAM { format!("./{text}") } else { text };
    text.map(path).map(PathBuf::from).ok_or(INVALID_ARGUMENT)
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
