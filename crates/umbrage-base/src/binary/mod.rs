//! What every binary format needs: checked reads, errors with an offset, and tables of records and strings.

mod error;
mod read;
mod write;

pub use error::{BinaryErrorKind, Error, ErrorDetails, Result, collect};
pub use read::{Budget, Bytes, plain};
pub use write::ChunkWriter;
