//! The conventions of COM: result codes, identifiers, counted objects and tables of methods.

use std::sync::Arc;

pub(crate) type Status = u32;

pub(crate) const OK: Status = 0;
pub(crate) const FALSE: Status = 1;
pub(crate) const NOT_IMPLEMENTED: Status = 0x8000_4001;
pub(crate) const NO_INTERFACE: Status = 0x8000_4002;
pub(crate) const FAIL: Status = 0x8000_4005;
pub(crate) const FILE_NOT_FOUND: Status = 0x8007_0002;
pub(crate) const OUT_OF_MEMORY: Status = 0x8007_000e;
pub(crate) const FILE_EXISTS: Status = 0x8007_0050;
pub(crate) const INVALID_ARGUMENT: Status = 0x8007_0057;
pub(crate) const INVALID_CALL: Status = 0x8876_086c;
pub(crate) const INVALID_DATA: Status = 0x8876_0b59;

/// Hands its tokens to a macro, after the name of the calling convention.
#[cfg(target_arch = "x86_64")]
macro_rules! with_convention {
    ($then:ident $($tokens:tt)*) => { $then! { "win64" $($tokens)* } };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! with_convention {
    ($then:ident $($tokens:tt)*) => { $then! { "system" $($tokens)* } };
}

macro_rules! define_functions {
    ($convention:tt $($(#[$meta:meta])* $visibility:vis fn $name:ident $(<$generic:ident: $bound:path>)?
        ($($parameters:tt)*) -> $result:ty $body:block)+) => {$(
        $(#[$meta])*
        #[allow(unsafe_op_in_unsafe_fn, reason = "each body relies on the caller's promises about its arguments")]
        $visibility unsafe extern $convention fn $name $(<$generic: $bound>)? ($($parameters)*) -> $result $body
    )+};
}

/// Declares functions that C calls. Their arguments must be as Microsoft's reference describes them.
macro_rules! functions {
    ($($tokens:tt)*) => { with_convention! { define_functions $($tokens)* } };
}

/// The methods of an interface, in its order.
#[repr(transparent)]
pub(crate) struct Vtable<const N: usize>(pub(crate) [*const (); N]);

// SAFETY: they are addresses of functions.
unsafe impl<const N: usize> Sync for Vtable<N> {}
// SAFETY: likewise.
unsafe impl<const N: usize> Send for Vtable<N> {}

macro_rules! methods {
    ($($method:expr),+ $(,)?) => { $crate::com::Vtable([$($method as *const ()),+]) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Guid(u32, u16, u16, [u8; 8]);

impl Guid {
    pub(crate) const UNKNOWN: Self = Self::new(0x00000000_0000_0000_c000_000000000046);

    pub(crate) const fn new(id: u128) -> Self {
        Self((id >> 96) as u32, (id >> 80) as u16, (id >> 64) as u16, (id as u64).to_be_bytes())
    }
}

/// An object that lives in an [`Arc`].
pub(crate) trait ComObject: Sized {
    /// The part of it that starts with an interface's methods.
    fn interface(&self, id: Guid) -> Option<*const ()>;
}

functions! {
    pub(crate) fn query_interface<T: ComObject>(this: *const T, id: *const Guid, out: *mut *const ()) -> Status {
        if id.is_null() || out.is_null() {
            return INVALID_ARGUMENT;
        }
        let interface = (*this).interface(*id).inspect(|_| Arc::increment_strong_count(this));
        out.write(interface.unwrap_or(std::ptr::null()));
        if interface.is_some() { OK } else { NO_INTERFACE }
    }

    pub(crate) fn add_reference<T: ComObject>(this: *const T) -> u32 {
        Arc::increment_strong_count(this);
        Arc::strong_count(&std::mem::ManuallyDrop::new(Arc::from_raw(this))) as u32
    }

    pub(crate) fn release<T: ComObject>(this: *const T) -> u32 {
        Arc::strong_count(&Arc::from_raw(this)) as u32 - 1
    }
}

/// Runs the work of an exported function.
pub(crate) fn status(work: impl FnOnce() -> Result<(), Status>) -> Status {
    umbrage_c::guard(work).unwrap_or(Err(FAIL)).err().unwrap_or(OK)
}

/// # Safety
/// `out` must be null or writable.
pub(crate) unsafe fn give<T>(out: *mut T, value: Option<T>, otherwise: Status) -> Status {
    match value.filter(|_| !out.is_null()) {
        Some(value) => {
            unsafe { out.write(value) };
            OK
        }
        None => otherwise,
    }
}
