//! `libvkd3d_shader`: Umbrage behind the functions of `vkd3d_shader.h`, whose arguments must be as that header describes
//! them. Any thread may call them, and no panic leaves them.

#![warn(missing_docs)]
#![allow(unsafe_code, reason = "this crate is the boundary with C")]

mod abi;
mod compile;
mod container;
mod hlsl;
mod includes;
mod listing;
mod parameters;
mod refusals;
mod root_signature;
mod scan;
mod serve;
mod signature;
mod spirv;

use std::ffi::{CStr, CString, c_char, c_void};

/// Of the API, which is what callers test for.
const VERSION: [u32; 2] = [2, 1];

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_get_version(major: *mut u32, minor: *mut u32) -> *const c_char {
    const TEXT: &CStr = match CStr::from_bytes_with_nul(
        concat!("vkd3d-shader 2.1 (Umbrage ", env!("CARGO_PKG_VERSION"), ")\0").as_bytes(),
    ) {
        Ok(text) => text,
        Err(_) => unreachable!(),
    };
    for (out, number) in [major, minor].into_iter().zip(VERSION) {
        _ = unsafe { abi::give(out, || Ok(number)) };
    }
    TEXT.as_ptr()
}

/// The library has no log: all that it has to say is in a call's messages.
#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_set_log_callback(_: *const c_void) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_shader_code(code: *mut abi::ShaderCode) {
    if let Some(code) = unsafe { code.as_mut() } {
        unsafe { code.free() };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_messages(messages: *mut c_char) {
    if !messages.is_null() {
        drop(unsafe { CString::from_raw(messages) });
    }
}
