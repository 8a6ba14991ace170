//! COM as this library has it: on x86-64, with Microsoft's calling convention on every system.

pub(crate) use umbrage_c::com::*;
pub(crate) use umbrage_c::methods;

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

pub(crate) use umbrage_c::{define_functions, define_unknown};

/// Declares functions that C calls. Their arguments must be as Microsoft's reference describes them.
macro_rules! functions {
    ($($tokens:tt)*) => { with_convention! { define_functions $($tokens)* } };
}

with_convention! { define_unknown }
