//! Writes a well-typed HLSL program for each seed, and compares what two compilations of it compute.
//!
//! Every program ends, reads nothing undefined, and keeps its floats so short that no arithmetic on them rounds.
//! So any two right compilations give the same bits, however they reorder or fuse.

#![warn(missing_docs)]

mod check;
mod dxc;
mod effects;
mod expressions;
mod generator;
mod places;
mod shrink;
mod statements;
mod types;

pub use check::{compare, load};
pub use generator::{GeneratedShader, generate, generate_for_dxc};
pub use shrink::shrink;
