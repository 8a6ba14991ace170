//! What is wrong with a shader, and where.

use std::fmt;

use umbrage_base::{Diagnostic, Span};

/// Byte code that is corrupt, past a limit or not supported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Fault>);

/// What an [`Error`] holds. It is boxed so that results stay in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// In bytes, from the start of the container.
    pub offset: usize,
    pub cause: String,
    /// The byte code may be valid, and the cause names what cannot be translated.
    pub is_unsupported: bool,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The [`Diagnostic`] code of bad DXIL.
    pub const CODE: u16 = 9911;

    #[cold]
    pub(crate) fn new(offset: usize, cause: impl fmt::Display) -> Self {
        Self(Box::new(Fault { offset, cause: cause.to_string(), is_unsupported: false }))
    }

    #[cold]
    pub(crate) fn unsupported(offset: usize, what: impl fmt::Display) -> Self {
        Self(Box::new(Fault { offset, cause: what.to_string(), is_unsupported: true }))
    }
}

impl std::ops::Deref for Error {
    type Target = Fault;

    fn deref(&self) -> &Fault {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_unsupported {
            true => write!(f, "not supported: {}", self.cause),
            false => write!(f, "bad DXIL at offset {:#x}: {}", self.offset, self.cause),
        }
    }
}

impl std::error::Error for Error {}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let code = if error.is_unsupported { Self::UNSUPPORTED } else { Error::CODE };
        Self::error(code, Span::NONE, error.to_string())
    }
}
