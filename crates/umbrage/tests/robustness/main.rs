//! Input that is damaged, or past a limit, gets an error and never a panic.

#![cfg(feature = "cli")]

#[expect(unreachable_pub, reason = "the fuzz targets share it")]
mod editor;
mod findings;
mod limits;
mod mutation;
#[expect(unreachable_pub, reason = "the fuzz targets share it")]
mod readers;
