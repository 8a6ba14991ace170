//! Direct3D byte code of shader models 4.0 to 5.1. This crate knows nothing of HLSL.
//!
//! | job | start at |
//! | --- | --- |
//! | VSIR to byte code | [`write()`] |
//! | byte code to VSIR | [`read`] |
//! | reflection | [`Shader::parse`] |
//! | listings | [`list`] and [`assemble`] |
//! | chunks and the checksum | [`Container`] and [`Parts`] |
//! | single instructions | [`token`] |
//! | root signatures | [`root_signature`] |
//!
//! Corrupt byte code gives an [`Error`] with an offset and a cause, and takes memory in proportion to its size.
//!
//! ```
//! let program = umbrage_dxbc::vsir::parse(
//!     "ps_5_0
//!      input TEXCOORD
//!      output SV_Target system=target
//!      main
//!        %uv = float4 load_input @0
//!        %twice = float4 fadd %uv, %uv
//!        store_output @0.xyzw %twice
//!        return",
//! )?;
//! let bytes = umbrage_dxbc::write(program, &Default::default()).map_err(|error| error.message)?;
//! assert!(umbrage_dxbc::list(&bytes, &Default::default())?.contains("add o0.xyzw, v0.xyzw, v0.xyzw"));
//! assert_eq!(umbrage_dxbc::read(&bytes)?.interface.inputs[0].semantic, "TEXCOORD");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod chunk;
mod codes;
mod container;
mod mapping;
mod read;
pub mod root_signature;
mod shader;
mod text;
pub mod token;
mod write;

pub use chunk::{Features, Origin, Parts, Statistics, records};
pub use codes::Coded;
pub use container::{Container, Tag};
pub use read::{read, read_container};
pub use shader::Shader;
pub use text::{AssembledShader, ListOptions, Numbers, assemble, list, list_container};
pub use umbrage_base as base;
pub use umbrage_base::binary::{Bytes, Error};
pub use umbrage_interface as interface;
pub use umbrage_vsir as vsir;
pub use write::{WriteOptions, write};
