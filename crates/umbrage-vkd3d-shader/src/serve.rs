//! What every function that takes a `vkd3d_shader_compile_info` does around its work.

use std::ffi::{c_char, c_int};
use std::ptr;

use crate::abi::{self, ApiError, ApiRequest, CompileInfo};
use crate::refusals;

/// Refuses a request that has unknown parts, and gives the caller the messages unless its log level wants none.
///
/// # Safety
/// The arguments must be as the header describes them.
pub(crate) unsafe fn serve(
    info: *const CompileInfo,
    messages: *mut *mut c_char,
    work: impl FnOnce(ApiRequest<'_>, &mut String) -> Result<(), ApiError>,
) -> c_int {
    let request = unsafe { ApiRequest::new(info) };
    let is_quiet = request.as_ref().is_ok_and(|request| request.log_level == 0);
    let checked = |messages: &mut String| {
        let request = request?;
        refusals::check_known(request)?;
        work(request, messages)
    };
    if is_quiet {
        _ = unsafe { abi::give(messages, || Ok(ptr::null_mut())) };
    }
    unsafe { abi::answer(if is_quiet { ptr::null_mut() } else { messages }, checked) }
}
