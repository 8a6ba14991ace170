//! `libvkd3d_shader`: Umbrage behind the compiling functions of `vkd3d_shader.h`. It compiles HLSL to DXBC and to
//! SPIR-V, and refuses other requests by name. It keeps no state, so any thread may call it, and no panic leaves it.

#![allow(unsafe_code, reason = "this crate is the boundary with C")]

mod abi;
mod compile;
mod includes;
#[cfg(test)]
mod tests;

use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

pub use abi::{Code, CompileInfo};

#[global_allocator]
static ALLOCATOR: umbrage_c::Recycling = umbrage_c::Recycling;

/// Compiles a shader, and returns a `vkd3d_result`.
///
/// # Safety
/// The arguments must be as `vkd3d_shader.h` describes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkd3d_shader_compile(
    info: *const CompileInfo,
    out: *mut Code,
    messages: *mut *mut c_char,
) -> c_int {
    let (result, text) = match unsafe { info.as_ref() } {
        Some(info) if info.link.kind == 0 && !out.is_null() => {
            catch_unwind(AssertUnwindSafe(|| unsafe { compile::compile(info) })).unwrap_or_else(|_| {
                (Err(abi::ERROR), "error: a fault in Umbrage stopped the compilation\n".to_owned())
            })
        }
        _ => (Err(abi::INVALID_ARGUMENT), String::new()),
    };
    if !messages.is_null() {
        let text = (!text.is_empty()).then(|| CString::new(text.replace('\0', " ")).unwrap_or_default());
        unsafe { messages.write(text.map_or(ptr::null_mut(), CString::into_raw)) };
    }
    match result {
        Ok(bytes) => {
            let bytes = Box::into_raw(bytes.into_boxed_slice());
            unsafe { out.write(Code { code: bytes.cast(), size: bytes.len() }) };
            abi::OK
        }
        Err(status) => status,
    }
}

/// Frees the code that [`vkd3d_shader_compile`] gave.
///
/// # Safety
/// `code` must be null, or be as that function left it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkd3d_shader_free_shader_code(code: *mut Code) {
    if let Some(code) = unsafe { code.as_ref() }.filter(|code| !code.code.is_null()) {
        drop(unsafe {
            Box::from_raw(ptr::slice_from_raw_parts_mut(code.code.cast::<u8>().cast_mut(), code.size))
        });
    }
}

/// Frees the messages that [`vkd3d_shader_compile`] gave.
///
/// # Safety
/// `messages` must be null, or be as that function left it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkd3d_shader_free_messages(messages: *mut c_char) {
    if !messages.is_null() {
        drop(unsafe { CString::from_raw(messages) });
    }
}
