//! Umbrage behind `DxcCreateInstance`, with the ABI of DXC's `dxcapi.h`: the system's calling convention and `wchar_t`.
//! Any thread may call it, and no panic leaves it.

#![warn(missing_docs)]
#![allow(unsafe_code, reason = "this crate is the boundary with C")]

/// Declares functions that C calls. Their arguments must be as `dxcapi.h` describes them.
macro_rules! functions {
    ($($tokens:tt)*) => { umbrage_c::define_functions! { "system" $($tokens)* } };
}

mod blob;
mod com;
mod compiler;
mod includes;
mod result;
mod utils;

use crate::com::*;
use crate::compiler::DxcCompiler;
use crate::utils::DxcUtils;

const COMPILER_CLASS: Guid = Guid::new(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0);
const UTILS_CLASS: Guid = Guid::new(0x6245d6af_66e0_48fd_80b4_4d271796748c);

functions! {
    #[unsafe(export_name = "DxcCreateInstance")]
    fn create_instance(class: *const Guid, id: *const Guid, out: ObjectOut) -> Status {
        match class.as_ref() {
            Some(&COMPILER_CLASS) => give_as(DxcCompiler::new().into(), id, out),
            Some(&UTILS_CLASS) => give_as(DxcUtils::new().into(), id, out),
            _ => refuse(out, NO_INTERFACE),
        }
    }

    /// Nothing that the library gives is freed by the caller, so the allocator is not used.
    #[unsafe(export_name = "DxcCreateInstance2")]
    fn create_instance_2(_allocator: *const (), class: *const Guid, id: *const Guid, out: ObjectOut) -> Status {
        create_instance(class, id, out)
    }
}
