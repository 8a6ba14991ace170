//! How corrupt DXIL is reported.

use umbrage_base::binary::BinaryErrorKind;
pub(crate) use umbrage_base::binary::{Error, Result};
use umbrage_base::codes;

/// The error for DXIL that is corrupt or past a limit, `offset` bytes into its container.
pub(crate) fn corrupt(offset: usize, cause: impl std::fmt::Display) -> Error {
    Error::of_kind(
        BinaryErrorKind::Corrupt { format: "DXIL", code: codes::BAD_DXIL },
        offset,
        cause.to_string(),
    )
}
