//! What only Direct3D 9 needs: the byte code of shader models 1 to 3, its arithmetic, its registers and its pipeline.
//!
//! | job | start at |
//! | --- | --- |
//! | instructions | [`token::Program`] |
//! | byte code to VSIR | [`read()`] and [`read_level_9`] |
//! | compiling VSIR | [`D3dbcCompiler`], which runs the [`passes`], the optimiser and [`write()`] |
//! | giving HLSL's uniforms and varyings their registers | `hlsl`, with the feature of that name |
//! | fog, the alpha test and other state, for Vulkan | [`fixed_function`] |
//! | a profile's limits | [`validate()`] |
//! | reflection | [`ConstantTable::of`] |
//! | listings | [`list`] and [`assemble`]; inside a container's, [`list_chunks`] and [`assemble_chunks`] |
//! | assembly that a device must take | [`assemble_shader`] |
//! | the model 2 code of a level 9 profile | [`Mappings`] |
//!
//! Corrupt byte code gives an [`Error`] with an offset and a cause, and takes memory in proportion to its size.
//!
//! ```
//! let program = umbrage_d3dbc::assemble("ps.1.1  tex t0  mul_x2 r0.rgb, t0, 1-v0", 1).map_err(|it| it.message)?;
//! let bytes = program.to_bytes().map_err(|it| it.message)?;
//! assert!(umbrage_d3dbc::list(&bytes)?.contains("mul_x2 r0.xyz, t0, 1-v0"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod checked_assembly;
mod chunks;
mod compile;
pub mod constants;
mod effect;
pub mod fixed_function;
#[cfg(feature = "hlsl")]
pub mod hlsl;
pub mod level9;
mod limits;
pub mod passes;
mod read;
mod text;
pub mod token;
mod validate;
mod write;

pub use checked_assembly::{Validation, assemble_effect_block, assemble_shader};
pub use chunks::{AssembledChunks, assemble_chunks, code_lines, list_chunks};
pub use compile::D3dbcCompiler;
pub use constants::ConstantTable;
pub use level9::Mappings;
pub use read::{ReadGoal, ReadOptions, read, read_level_9};
pub use text::{assemble, assemble_level_9, is_assembly, list, list_level_9};
pub use umbrage_base as base;
pub use umbrage_base::binary::Error;
pub use umbrage_interface as interface;
pub use umbrage_vsir as vsir;
pub use validate::validate;
pub use write::{TableOrigin, write};
