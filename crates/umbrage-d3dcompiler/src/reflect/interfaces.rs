//! The interfaces of one reflection. Each has an address of its own, since it must know the size of its descriptions.

use std::sync::Weak;

use super::{ComReflection, METHODS};
use crate::com::{self, *};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edition {
    Direct3d11,
    Direct3d12,
    /// Direct3D 11's, as `d3dcompiler_43.dll` has it.
    Compiler43,
}

const EDITIONS: [(Edition, Guid); 3] = [
    (Edition::Direct3d11, Guid::new(0x8d536ca1_0cca_4956_a837_786963755584)),
    (Edition::Direct3d12, Guid::new(0x5a58797d_a72c_478d_8ba2_efc6b0efe88e)),
    (Edition::Compiler43, Guid::new(0x0a233719_3960_4578_9d7c_203b8b1d9cc1)),
];

impl Edition {
    pub(super) fn of(id: Guid) -> Option<Self> {
        EDITIONS.iter().find(|row| row.1 == id).map(|row| row.0)
    }
}

#[repr(C)]
pub(super) struct ReflectionInterface {
    methods: &'static Vtable<22>,
    pub(super) edition: Edition,
    /// The object that holds this, and whose count the caller's references go to.
    object: Weak<ComReflection>,
}

impl ReflectionInterface {
    pub(super) fn all(object: &Weak<ComReflection>) -> [Self; 3] {
        EDITIONS.map(|(edition, _)| Self { methods: &METHODS, edition, object: object.clone() })
    }
}

impl std::ops::Deref for ReflectionInterface {
    type Target = ComReflection;

    fn deref(&self) -> &ComReflection {
        // SAFETY: this is a part of the object, so that is alive.
        unsafe { &*self.object.as_ptr() }
    }
}

impl ComObject for ComReflection {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        let edition = if id == Guid::UNKNOWN { Edition::Direct3d11 } else { Edition::of(id)? };
        Some(std::ptr::from_ref(&self.interfaces[edition as usize]).cast())
    }
}

functions! {
    pub(super) fn query_interface(this: *const ReflectionInterface, id: *const Guid, out: *mut *const ()) -> Status {
        com::query_interface((*this).object.as_ptr(), id, out)
    }

    pub(super) fn add_reference(this: *const ReflectionInterface) -> u32 {
        com::add_reference((*this).object.as_ptr())
    }

    pub(super) fn release(this: *const ReflectionInterface) -> u32 {
        com::release((*this).object.as_ptr())
    }
}
