//! COM as this library has it: each object has one table of methods, which serves all of its interfaces.

use std::sync::Arc;

pub(crate) use umbrage_c::com::*;
pub(crate) use umbrage_c::methods;

umbrage_c::define_unknown! { "system" }

/// Where a call puts the object that it gives.
pub(crate) type ObjectOut = *mut *const ();

/// The object itself, if `id` is `IUnknown` or one of the `known`.
pub(crate) fn one_of<T>(object: &T, id: Guid, known: &[Guid]) -> Option<*const ()> {
    (id == Guid::UNKNOWN || known.contains(&id)).then_some(std::ptr::from_ref(object).cast())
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

impl Drop for ForeignObject {
    fn drop(&mut self) {
        // SAFETY: the third method of every object is `Release`, and this reference is ours to give up.
        unsafe { method_of::<unsafe extern "system" fn(*const ()) -> u32>(self.0, 2)(self.0) };
    }
}
