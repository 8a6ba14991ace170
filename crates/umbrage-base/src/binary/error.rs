//! What is wrong with byte code, and where.

use std::fmt;

use crate::{Diagnostic, Span, codes};

/// Byte code that is truncated, corrupt, past a limit or not supported. It derefs to its [`ErrorDetails`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<ErrorDetails>);

/// What an [`Error`] holds. It is boxed to keep results small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorDetails {
    /// In bytes, from the start of the file.
    pub offset: usize,
    /// What is wrong there.
    pub cause: String,
    /// Whether the input is at fault.
    pub kind: BinaryErrorKind,
}

/// Why byte code was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryErrorKind {
    /// It is truncated, corrupt or past a limit.
    Corrupt {
        /// What the message calls the input.
        format: &'static str,
        /// The code of the [`Diagnostic`].
        code: u16,
    },
    /// It may be valid, and the cause names what cannot be translated.
    Unsupported,
}

impl std::ops::Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

/// The result of reading byte code.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The [`Diagnostic`] code of bad byte code.
    pub const CODE: u16 = codes::BAD_BYTE_CODE;

    /// Corrupt byte code, of a format that has no code of its own.
    pub fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self::of_kind(BinaryErrorKind::Corrupt { format: "byte code", code: Self::CODE }, offset, cause)
    }

    /// Refuses the construct `what` by name.
    pub fn unsupported(offset: usize, what: impl fmt::Display) -> Self {
        Self::of_kind(BinaryErrorKind::Unsupported, offset, what.to_string())
    }

    /// An error of any kind, `offset` bytes into the file.
    pub fn of_kind(kind: BinaryErrorKind, offset: usize, cause: impl Into<String>) -> Self {
        Self(Box::new(ErrorDetails { offset, cause: cause.into(), kind }))
    }

    /// Whether the byte code may be valid.
    pub fn is_unsupported(&self) -> bool {
        self.kind == BinaryErrorKind::Unsupported
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ErrorDetails { offset, cause, kind } = &**self;
        match kind {
            BinaryErrorKind::Corrupt { format, .. } => {
                write!(f, "bad {format} at offset {offset:#x}: {cause}")
            }
            BinaryErrorKind::Unsupported => write!(f, "not supported: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let code = match error.kind {
            BinaryErrorKind::Corrupt { code, .. } => code,
            BinaryErrorKind::Unsupported => Self::UNSUPPORTED,
        };
        Self::error(code, Span::NONE, error.to_string())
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
