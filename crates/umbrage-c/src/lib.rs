//! What Umbrage's C libraries share: the reading of a caller's strings and arrays, COM, and reflection.

#![warn(missing_docs)]
#![allow(unsafe_code, reason = "this crate is part of the boundary with C")]

pub mod com;
mod includes;
pub mod reflection;
mod wide;

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use includes::{CallerIncludes, IncludeHandler, IncludedBytes};
pub use wide::{WideChar, to_wide, wide_path, wide_string};

/// The message of a call that [`guard`] stopped.
pub const FAULT: &str = "error: a fault in Umbrage stopped the call\n";

/// Runs the work of an exported function, so that no panic reaches C.
pub fn guard<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// A C string as text, or `None` for null.
///
/// # Safety
/// `text` must be null, or end in a zero and outlive the result.
pub unsafe fn string<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// A C array as a slice, which is empty for null.
///
/// # Safety
/// `items` must be null, or point to `count` items that outlive the result.
pub unsafe fn array<'a, T>(items: *const T, count: usize) -> &'a [T] {
    if items.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(items, count) } }
}

/// A macro, as both APIs lay it out.
#[repr(C)]
pub struct CallerMacro {
    /// Null counts as empty.
    pub name: *const c_char,
    /// Null counts as empty.
    pub value: *const c_char,
}

/// Gives `work` the names and values of macros. Both APIs ignore one whose name is no identifier.
///
/// # Safety
/// Their strings must be null or valid.
pub unsafe fn with_defines<T>(macros: &[CallerMacro], work: impl FnOnce(&[(&str, &str)]) -> T) -> T {
    let texts =
        |it: &CallerMacro| [it.name, it.value].map(|text| unsafe { string(text) }.unwrap_or_default());
    let texts: Vec<_> = macros.iter().map(texts).filter(|[name, _]| is_identifier(name)).collect();
    work(&texts.iter().map(|[name, value]| (&**name, &**value)).collect::<Vec<_>>())
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter == '_' || letter.is_ascii_alphanumeric())
}
