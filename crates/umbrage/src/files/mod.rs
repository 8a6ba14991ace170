//! The file system, for callers that want it: includes found as FXC finds them, and outputs replaced whole.
//! Nothing else in this crate opens a file.

mod dependencies;
mod read;
mod search;
mod write;

pub use dependencies::make_rule;
pub use read::{FileCache, FileIncludes, Visit, locate, portable_name, read};
pub use search::SearchPath;
pub use write::write_all;

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";
