//! How the caller supplies the files that `#include` names.

use std::borrow::Cow;

/// A file of HLSL.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    /// What messages and `__FILE__` call it.
    pub name: String,
    /// UTF-8, or UTF-16 with a byte order mark.
    pub bytes: Cow<'a, [u8]>,
}

impl<'a> Source<'a> {
    /// A source that borrows its text or bytes.
    pub fn new(name: impl Into<String>, bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { name: name.into(), bytes: Cow::Borrowed(bytes.as_ref()) }
    }
}

/// One `#include` line.
#[derive(Clone, Copy, Debug)]
pub struct Include<'a> {
    /// The text between the quotes or angle brackets.
    pub path: &'a str,
    /// In angle brackets.
    pub is_system: bool,
    /// The [`Source::name`] of the file that holds the line.
    pub includer: &'a str,
    /// Which file that is: `None` for the main one, or `Some(n)` for the resolver's `n`th answer, from 0.
    pub includer_index: Option<usize>,
}

/// Supplies the files that `#include` names. A closure from an [`Include`] to a [`Source`] is one.
pub trait IncludeResolver<'a> {
    /// Finds a file, or says why it cannot be read.
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'a>, String>;

    /// Is told when the innermost open include has been read to its end. An error may leave some files open.
    fn close(&mut self) {}
}

impl<'a, F: FnMut(Include<'_>) -> Result<Source<'a>, String>> IncludeResolver<'a> for F {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'a>, String> {
        self(include)
    }
}

/// Refuses every `#include`.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoIncludes;

impl<'a> IncludeResolver<'a> for NoIncludes {
    fn resolve(&mut self, _: Include<'_>) -> Result<Source<'a>, String> {
        Err("the caller supplied no way to read files".to_owned())
    }
}

/// Text as editors save it: UTF-8, or UTF-16 with a byte order mark. Stray bytes become U+FFFD.
pub fn decode_text(bytes: Cow<'_, [u8]>) -> Cow<'_, str> {
    match bytes {
        Cow::Borrowed(bytes) => encoding_rs::UTF_8.decode(bytes).0,
        Cow::Owned(bytes) => Cow::Owned(decode_text(Cow::Borrowed(&bytes)).into_owned()),
    }
}
