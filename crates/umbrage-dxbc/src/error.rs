//! What is wrong with byte code, and where.

use std::fmt;

use umbrage_base::{Diagnostic, Span};

/// Byte code that is truncated, corrupt or past a limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// In bytes, from the start of the container.
    pub offset: usize,
    pub cause: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The [`Diagnostic`] code of bad byte code.
    pub const CODE: u16 = 9910;

    #[cold]
    pub(crate) fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bad byte code at offset {:#x}: {}", self.offset, self.cause)
    }
}

impl std::error::Error for Error {}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::error(Error::CODE, Span::NONE, error.to_string())
    }
}
