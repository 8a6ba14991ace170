//! The objects that have no state. Each lives as long as the library, and gives the others of its class.

use crate::com::*;

/// One interface of such an object.
#[repr(C)]
pub(crate) struct Service {
    methods: *const (),
    class: &'static ServiceClass,
}

/// Each interface that a class has, first the one that stands for `IUnknown`.
pub(crate) struct ServiceClass(pub(crate) &'static [(Guid, &'static Service)]);

// SAFETY: it points only to tables that never change.
unsafe impl Sync for Service {}

impl Service {
    pub(crate) const fn new<const N: usize>(
        methods: &'static Vtable<N>,
        class: &'static ServiceClass,
    ) -> Self {
        Self { methods: std::ptr::from_ref(methods).cast(), class }
    }
}

impl ServiceClass {
    /// # Safety
    /// `id` must be null or readable, and `out` null or writable.
    pub(crate) unsafe fn give(&self, id: *const Guid, out: ObjectOut) -> Status {
        let Some(&id) = (unsafe { id.as_ref() }) else { return unsafe { refuse(out, INVALID_ARGUMENT) } };
        match self.0.iter().find(|row| row.0 == id || id == Guid::UNKNOWN) {
            Some(row) => unsafe { give(out, Some(std::ptr::from_ref(row.1).cast()), INVALID_ARGUMENT) },
            None => unsafe { refuse(out, NO_INTERFACE) },
        }
    }
}

/// A table of these methods, after those of `IUnknown`.
macro_rules! service_methods {
    ($($method:expr),+ $(,)?) => {
        methods![crate::services::find_service, crate::services::count, crate::services::count, $($method),+]
    };
}

functions! {
    pub(crate) fn find_service(this: &Service, id: *const Guid, out: ObjectOut) -> Status {
        this.class.give(id, out)
    }

    pub(crate) fn count(_: &Service) -> u32 {
        1
    }
}
