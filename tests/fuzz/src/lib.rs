//! What the fuzz targets call. `docs/contributing/testing.md` says how to run them.

#[path = "../../../crates/umbrage/tests/robustness/editor.rs"]
pub mod editor;
#[path = "../../../crates/umbrage/tests/robustness/readers.rs"]
pub mod readers;
