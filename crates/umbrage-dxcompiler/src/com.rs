//! COM as this library has it: with the system's calling convention.

use std::sync::Arc;

pub(crate) use umbrage_c::com::*;
pub(crate) use umbrage_c::methods;

umbrage_c::define_unknown! { "system" }

/// Where a call puts the object that it gives.
pub(crate) type ObjectOut = *mut *const ();

/// A copy that the caller frees with `CoTaskMemFree`, which is `free` outside Windows.
pub(crate) fn task_memory<T: Copy>(items: &[T]) -> *const T {
    #[cfg_attr(windows, link(name = "ole32"))]
    unsafe extern "system" {
        #[cfg_attr(windows, link_name = "CoTaskMemAlloc")]
        safe fn malloc(size: usize) -> *mut u8;
    }
    let copy = malloc(size_of_val(items)).cast::<T>();
    if !copy.is_null() {
        // SAFETY: the memory is new, and has room for the items.
        unsafe { copy.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    }
    copy
}

/// Gives the caller a reference to the interface that it names.
///
/// # Safety
/// `id` must be null or readable, and `out` null or writable.
pub(crate) unsafe fn give_as<T: ComObject>(object: Arc<T>, id: *const Guid, out: ObjectOut) -> Status {
    unsafe { query_interface(Arc::as_ptr(&object), id, out) }
}

/// Runs a method whose one result is a new object.
///
/// # Safety
/// `out` must be null or writable.
pub(crate) unsafe fn answer<T: ComObject>(
    out: ObjectOut,
    work: impl FnOnce() -> Result<T, Status>,
) -> Status {
    match umbrage_c::guard(work).unwrap_or(Err(FAIL)) {
        Ok(object) => unsafe { give_as(object.into(), &Guid::UNKNOWN, out) },
        Err(status) => unsafe { refuse(out, status) },
    }
}

/// # Safety
/// `out` must be null or writable.
pub(crate) unsafe fn refuse(out: ObjectOut, status: Status) -> Status {
    unsafe { give(out, Some(std::ptr::null()), status) };
    status
}

/// The method in a slot of an object that may be another library's.
///
/// # Safety
/// The object must be alive, and have a method of the type `F` there.
pub(crate) unsafe fn method_of<F: Copy>(object: *const (), slot: usize) -> F {
    unsafe { *(*object.cast::<*const F>()).add(slot) }
}

/// A counted reference to such an object.
pub(crate) struct ForeignObject(pub(crate) *const ());

impl ForeignObject {
    /// # Safety
    /// The object must be alive.
    pub(crate) unsafe fn retain(object: *const ()) -> Self {
        unsafe { method_of::<unsafe extern "system" fn(*const ()) -> u32>(object, 1)(object) };
        Self(object)
    }
}

impl Drop for ForeignObject {
    fn drop(&mut self) {
        // SAFETY: the third method of every object is `Release`, and this reference is ours to give up.
        unsafe { method_of::<unsafe extern "system" fn(*const ()) -> u32>(self.0, 2)(self.0) };
    }
}
