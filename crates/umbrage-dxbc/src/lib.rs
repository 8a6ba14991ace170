//! Direct3D byte code of shader models 4.0 to 5.1. This crate knows nothing of HLSL.

mod bytes;
mod chunk;
mod codes;
mod container;
mod error;
mod read;
pub mod root_signature;
mod shader;
mod text;
pub mod token;
mod write;

pub use bytes::Bytes;
pub use chunk::{Features, Origin, Parts, Statistics};
pub use container::{Container, Tag};
pub use error::Error;
pub use read::read;
pub use shader::Shader;
pub use text::{Assembled, ListOptions, assemble, list};
pub use write::{WriteOptions, write};
