//! Direct3D's reflection interfaces, for DXBC and for DXIL. `D3DReflect` and DXC's API call them with different
//! conventions, so each object has a table of methods for each.

/// Declares methods once for each [`Convention`], which they know as `CONVENTION`.
macro_rules! functions {
    ($($tokens:tt)*) => {
        mod system {
            use super::*;
            #[allow(dead_code)]
            const CONVENTION: Convention = Convention::System;
            crate::define_functions! { "system" $($tokens)* }
        }
        mod microsoft {
            use super::*;
            #[allow(dead_code)]
            const CONVENTION: Convention = Convention::Microsoft;
            cfg_select! {
                target_arch = "x86_64" => { crate::define_functions! { "win64" $($tokens)* } }
                _ => { crate::define_functions! { "system" $($tokens)* } }
            }
        }
    };
}

/// The tables of those methods, by convention.
macro_rules! tables {
    ($($method:ident),+ $(,)?) => { [crate::methods![$(system::$method),+], crate::methods![$(microsoft::$method),+]] };
}

mod buffers;
mod dxbc;
mod dxil;
mod library;
mod resources;
mod shader;
mod types;

use std::ffi::{CStr, CString, c_char};

use umbrage_dxbc::Container;
use umbrage_dxbc::records::Definitions;

use crate::com::*;

/// How the caller passes arguments.
#[derive(Clone, Copy)]
pub enum Convention {
    /// As the system's own programs do.
    System,
    /// As Windows does, on any x86-64 system.
    Microsoft,
}

/// Gives the interface `id` of a container's reflection, with one reference to it.
pub fn reflect(code: &[u8], id: Guid, convention: Convention) -> Result<*const (), Status> {
    let (container, edition) = (Container::parse(code).map_err(|_| FAIL)?, shader::Edition::of(id));
    if edition.is_none() && id != library::ID {
        return Err(NO_INTERFACE);
    } else if container.find(&[b"SHDR", b"SHEX"]).is_some() {
        let edition = edition.ok_or(NO_INTERFACE)?;
        return Ok(shader::create(dxbc::describe(code, convention).ok_or(FAIL)?, edition, convention));
    }
    let summary = umbrage::summarise_dxil(code).map_err(|_| FAIL)?;
    match (edition, summary.interface.profile.stage == umbrage::Stage::Library) {
        (Some(edition), false) => {
            Ok(shader::create(dxil::describe(&summary, convention).ok_or(FAIL)?, edition, convention))
        }
        (None, true) => library::create(&summary, convention).ok_or(FAIL),
        _ => Err(NO_INTERFACE),
    }
}

/// A name in the chunk.
fn name(definitions: &Definitions<'static>, at: u32) -> Option<&'static CStr> {
    CStr::from_bytes_until_nul(definitions.chunk.data.get(at as usize..).filter(|_| at != 0)?).ok()
}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

fn pointer(name: Option<&CStr>) -> *const c_char {
    name.map_or(std::ptr::null(), CStr::as_ptr)
}

/// # Safety
/// `wanted` must be null, or end in a zero.
unsafe fn is_named(name: Option<&CStr>, wanted: *const c_char) -> bool {
    !wanted.is_null() && name == Some(unsafe { CStr::from_ptr(wanted) })
}
