//! Umbrage behind `DxcCreateInstance`, with the ABI of DXC's `dxcapi.h`: the system's calling convention and `wchar_t`.
//! Any thread may call it, and no panic leaves it.

#![warn(missing_docs)]
#![allow(unsafe_code, reason = "this crate is the boundary with C")]

/// Declares functions that C calls. Their arguments must be as `dxcapi.h` describes them.
macro_rules! functions {
    ($($tokens:tt)*) => { umbrage_c::define_functions! { "system" $($tokens)* } };
}

#[macro_use]
mod services;

mod arguments;
mod blob;
mod com;
mod compiler;
mod containers;
mod includes;
mod result;
mod utils;

use crate::com::*;

const COMPILER_CLASS: Guid = Guid::new(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0);
const UTILS_CLASS: Guid = Guid::new(0x6245d6af_66e0_48fd_80b4_4d271796748c);
const ARGUMENTS_CLASS: Guid = Guid::new(0x3e56ae82_224d_470f_a1a1_fe3016ee9f9d);
const CONTAINER_CLASS: Guid = Guid::new(0xb9f54489_55b8_400c_ba3a_1675e4728b91);

functions! {
    #[unsafe(export_name = "DxcCreateInstance")]
    fn create_instance(class: *const Guid, id: *const Guid, out: ObjectOut) -> Status {
        match class.as_ref() {
            Some(&COMPILER_CLASS) => compiler::COMPILER.give(id, out),
            Some(&UTILS_CLASS) => utils::UTILITIES.give(id, out),
            Some(&ARGUMENTS_CLASS) => give_as(arguments::DxcArguments::new(Vec::new()).into(), id, out),
            Some(&CONTAINER_CLASS) => give_as(containers::DxcContainer::new().into(), id, out),
            _ => refuse(out, NO_INTERFACE),
        }
    }

    /// The allocator is not used.
    #[unsafe(export_name = "DxcCreateInstance2")]
    fn create_instance_2(_allocator: *const (), class: *const Guid, id: *const Guid, out: ObjectOut) -> Status {
        create_instance(class, id, out)
    }
}
