//! VSIR to SPIR-V for Vulkan. This crate does not know where the VSIR came from.

mod binding;
mod options;

pub use binding::{Binding, bindings};
pub use options::{Environment, Options, Shift};
