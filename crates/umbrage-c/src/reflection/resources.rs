//! The bindings and the buffers of a shader, or of one function in a library.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use super::buffers::{ComBuffer, ComVariable, NO_BUFFER, NO_VARIABLE};
use super::{Convention, is_named};
use crate::com::*;

pub(super) struct ResourceLists {
    /// Each has a name, and then the numbers of a `D3D12_SHADER_INPUT_BIND_DESC`.
    pub bindings: Vec<(CString, [u32; 9])>,
    pub buffers: Vec<Arc<ComBuffer>>,
    pub convention: Convention,
    /// The buffers borrow from these, so their `'static` means as long as this lives.
    pub _bytes: Arc<[u8]>,
}

/// Direct3D 11's has 7 numbers, and 12's has 9.
#[repr(C)]
pub(super) struct BindingDescription<const N: usize> {
    name: *const c_char,
    numbers: [u32; N],
}

impl ResourceLists {
    pub(super) fn buffer(&self, index: usize) -> *const ComBuffer {
        self.buffers.get(index).map_or(&NO_BUFFER[self.convention as usize], |it| &**it)
    }

    /// # Safety
    /// Here and below, `name` must be null or end in a zero.
    pub(super) unsafe fn buffer_named(&self, name: *const c_char) -> *const ComBuffer {
        self.buffer(
            self.buffers.iter().position(|it| unsafe { is_named(it.name, name) }).unwrap_or(usize::MAX),
        )
    }

    pub(super) unsafe fn variable_named(&self, name: *const c_char) -> *const ComVariable {
        let found = self.buffers.iter().find_map(|buffer| unsafe { buffer.find(name) });
        found.unwrap_or(&NO_VARIABLE[self.convention as usize])
    }

    pub(super) unsafe fn binding_named(&self, name: *const c_char) -> usize {
        self.bindings.iter().position(|it| unsafe { is_named(Some(&it.0), name) }).unwrap_or(usize::MAX)
    }

    /// # Safety
    /// `out` must be null or writable.
    pub(super) unsafe fn give_binding<const N: usize>(
        &self,
        index: usize,
        out: *mut BindingDescription<N>,
    ) -> Status {
        let description = self.bindings.get(index).map(|(name, numbers)| BindingDescription {
            name: name.as_ptr(),
            numbers: std::array::from_fn(|at| numbers[at]),
        });
        unsafe { give(out, description, INVALID_ARGUMENT) }
    }
}
