//! DXIL, the byte code of shader model 6: LLVM 3.7 bitcode whose calls are Direct3D's operations. This crate knows
//! nothing of HLSL, and takes a container as its [`Chunk`]s.
//!
//! | job | start at |
//! | --- | --- |
//! | VSIR to byte code | [`write()`], or [`write_library`] |
//! | byte code to VSIR | [`read`], or [`read_library`] |
//! | reflection | [`reflect`] |
//! | listings | [`list`] |
//!
//! Corrupt bitcode gives an [`Error`] with an offset and a cause, in time and memory in proportion to its size.
//!
//! ```
//! use umbrage_dxil::Chunk;
//!
//! let container = umbrage_dxbc::Container::parse(include_bytes!("../tests/shaders/flow.dxil"))?;
//! let chunks = container.chunks.iter().map(|&(tag, bytes)| Chunk { tag, data: bytes.data, offset: bytes.start });
//! let program = umbrage_dxil::read(&Vec::from_iter(chunks), &Default::default())?;
//! assert_eq!(program.interface.profile.to_string(), "cs_6_0");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod bitcode;
mod chunks;
mod describe;
mod error;
mod list;
mod model_5;
mod opcodes;
mod ray_values;
mod read;
mod runtime_data;
mod summary;
mod write;

pub use chunks::Chunk;
pub use list::list;
pub use read::{Options, is_library, read, read_library, reflect};
pub use summary::{FunctionSummary, Summary, summarise};
pub use umbrage_base::binary::Error;
pub use umbrage_interface as interface;
pub use umbrage_vsir as vsir;
pub use write::{DebugSource, ValidatorVersion, WriteOptions, WrittenChunks, write, write_library};
