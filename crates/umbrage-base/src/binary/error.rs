//! What is wrong with byte code, and where.

use std::fmt;

use crate::{Diagnostic, Span};

/// Byte code that is truncated, corrupt or past a limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Fault>);

/// What an [`Error`] holds. It is boxed so that results stay in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// In bytes, from the start of the file.
    pub offset: usize,
    pub cause: String,
}

impl std::ops::Deref for Error {
    type Target = Fault;

    fn deref(&self) -> &Fault {
        &self.0
    }
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The [`Diagnostic`] code of bad byte code.
    pub const CODE: u16 = 9910;

    #[cold]
    pub fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self(Box::new(Fault { offset, cause: cause.into() }))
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

/// Collects into one allocation, which `collect` on results does not.
pub fn collect<T>(items: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut all = Vec::with_capacity(items.len());
    for item in items {
        all.push(item?);
    }
    Ok(all)
}
