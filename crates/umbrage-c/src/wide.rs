//! Strings of `wchar_t`.

use std::path::PathBuf;

use umbrage::files::STANDARD_STREAM;

use crate::com::{INVALID_ARGUMENT, Status};

/// A unit of UTF-16 on Windows, and of UTF-32 elsewhere.
pub type WideChar = cfg_select! { windows => u16, _ => u32 };

/// `None` for null, and for what is not Unicode.
///
/// # Safety
/// `text` must be null, or end in a zero.
pub unsafe fn wide_string(text: *const WideChar) -> Option<String> {
    let length = (0..).take_while(|&at| !text.is_null() && unsafe { *text.add(at) } != 0).count();
    let units = (!text.is_null()).then(|| unsafe { crate::array(text, length) })?;
    cfg_select! {
        windows => String::from_utf16(units).ok(),
        _ => units.iter().copied().map(char::from_u32).collect(),
    }
}

/// The same for the name of a file, which may be that of the standard streams.
///
/// # Safety
/// `name` must be null, or end in a zero.
pub unsafe fn wide_path(name: *const WideChar) -> Result<PathBuf, Status> {
    let text = unsafe { wide_string(name) }.ok_or(INVALID_ARGUMENT)?;
    Ok(if text == STANDARD_STREAM { format!("./{text}") } else { text }.into())
}

/// With a zero at its end.
pub fn to_wide(text: &str) -> Vec<WideChar> {
    cfg_select! {
        windows => text.encode_utf16().chain([0]).collect(),
        _ => text.chars().map(u32::from).chain([0]).collect(),
    }
}
