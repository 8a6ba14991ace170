//! The conventions of COM: result codes, identifiers, counted objects and tables of methods.

use std::sync::Arc;

/// An `HRESULT`.
pub type Status = u32;

/// `S_OK`.
pub const OK: Status = 0;
/// `S_FALSE`.
pub const FALSE: Status = 1;
/// `E_NOTIMPL`.
pub const NOT_IMPLEMENTED: Status = 0x8000_4001;
/// `E_NOINTERFACE`.
pub const NO_INTERFACE: Status = 0x8000_4002;
/// `E_FAIL`.
pub const FAIL: Status = 0x8000_4005;
/// That of `ERROR_FILE_NOT_FOUND`.
pub const FILE_NOT_FOUND: Status = 0x8007_0002;
/// `E_OUTOFMEMORY`.
pub const OUT_OF_MEMORY: Status = 0x8007_000e;
/// That of `ERROR_FILE_EXISTS`.
pub const FILE_EXISTS: Status = 0x8007_0050;
/// `E_INVALIDARG`.
pub const INVALID_ARGUMENT: Status = 0x8007_0057;

/// Declares functions that C calls, after the name of their calling convention.
#[macro_export]
macro_rules! define_functions {
    ($convention:tt $($(#[$meta:meta])* $visibility:vis fn $name:ident $(<$generic:ident: $bound:path>)?
        ($($parameters:tt)*) -> $result:ty $body:block)+) => {$(
        $(#[$meta])*
        #[allow(unsafe_op_in_unsafe_fn, reason = "each body relies on the caller's promises about its arguments")]
        $visibility unsafe extern $convention fn $name $(<$generic: $bound>)? ($($parameters)*) -> $result $body
    )+};
}

/// The methods of an interface, in its order.
#[repr(transparent)]
pub struct Vtable<const N: usize>(pub [*const (); N]);

// SAFETY: they are addresses of functions.
unsafe impl<const N: usize> Sync for Vtable<N> {}
// SAFETY: likewise.
unsafe impl<const N: usize> Send for Vtable<N> {}

/// A [`Vtable`] of these functions.
#[macro_export]
macro_rules! methods {
    ($($method:expr),+ $(,)?) => { $crate::com::Vtable([$($method as *const ()),+]) };
}

/// The name of an interface or a class.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Guid(u32, u16, u16, [u8; 8]);

impl Guid {
    /// `IUnknown`.
    pub const UNKNOWN: Self = Self::new(0x00000000_0000_0000_c000_000000000046);
    /// Both `ID3DBlob` and `IDxcBlob`.
    pub const BLOB: Self = Self::new(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);

    /// From its digits, in the order in which they are written.
    pub const fn new(id: u128) -> Self {
        Self((id >> 96) as u32, (id >> 80) as u16, (id >> 64) as u16, (id as u64).to_be_bytes())
    }
}

/// An object that lives in an [`Arc`].
pub trait ComObject: Sized {
    /// The part of it that starts with an interface's methods.
    fn interface(&self, id: Guid) -> Option<*const ()>;
}

/// Declares the three methods of `IUnknown` for any [`ComObject`], in a calling convention. This module's names must be
/// in scope.
#[macro_export]
macro_rules! define_unknown {
    ($convention:tt) => {
        $crate::define_functions! {
            $convention
            pub(crate) fn query_interface<T: ComObject>(this: *const T, id: *const Guid, out: *mut *const ()) -> Status {
                query(this, id, out)
            }

            pub(crate) fn add_reference<T: ComObject>(this: *const T) -> u32 {
                retain(this)
            }

            pub(crate) fn release<T: ComObject>(this: *const T) -> u32 {
                let_go(this)
            }
        }
    };
}

/// The object itself, if `id` is `IUnknown` or one of the `known`.
pub fn one_of<T>(object: &T, id: Guid, known: &[Guid]) -> Option<*const ()> {
    (id == Guid::UNKNOWN || known.contains(&id)).then_some(std::ptr::from_ref(object).cast())
}

/// `QueryInterface`.
///
/// # Safety
/// `this` must be in a live [`Arc`], `id` null or readable, and `out` null or writable.
pub unsafe fn query<T: ComObject>(this: *const T, id: *const Guid, out: *mut *const ()) -> Status {
    if id.is_null() || out.is_null() {
        return INVALID_ARGUMENT;
    }
    unsafe {
        let interface = (*this).interface(*id).inspect(|_| Arc::increment_strong_count(this));
        out.write(interface.unwrap_or(std::ptr::null()));
        if interface.is_some() { OK } else { NO_INTERFACE }
    }
}

/// `AddRef`.
///
/// # Safety
/// `this` must be in a live [`Arc`].
pub unsafe fn retain<T>(this: *const T) -> u32 {
    unsafe {
        Arc::increment_strong_count(this);
        Arc::strong_count(&std::mem::ManuallyDrop::new(Arc::from_raw(this))) as u32
    }
}

/// `Release`.
///
/// # Safety
/// `this` must be in an [`Arc`], and the caller must hold a reference to it.
pub unsafe fn let_go<T>(this: *const T) -> u32 {
    Arc::strong_count(&unsafe { Arc::from_raw(this) }) as u32 - 1
}

/// Runs the work of an exported function.
pub fn status(work: impl FnOnce() -> Result<(), Status>) -> Status {
    crate::guard(work).unwrap_or(Err(FAIL)).err().unwrap_or(OK)
}

/// Writes a result for the caller, or fails with `otherwise` if there is none or nowhere to put it.
///
/// # Safety
/// `out` must be null or writable.
pub unsafe fn give<T>(out: *mut T, value: Option<T>, otherwise: Status) -> Status {
    match value.filter(|_| !out.is_null()) {
        Some(value) => {
            unsafe { out.write(value) };
            OK
        }
        None => otherwise,
    }
}

/// A text's blob ends in a zero.
pub fn terminated(text: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut bytes = text.into();
    bytes.push(0);
    bytes
}
