//! Direct3D effects: `fx_2_0`, `fx_4_0`, `fx_4_1` and `fx_5_0`. This crate does not know how a shader is compiled.
//!
//! An [`Effect`] is what a runtime sees of one. [`build()`] makes it from HLSL IR and compiled shaders, and
//! [`Effect::read`] from a binary. Corrupt input gives an [`Error`], in time and memory bounded by its size.
//!
//! ```
//! use umbrage_fx::{Effect, Profile, Section};
//!
//! let technique = Section { name: Some("Main".into()), annotations: vec![], parts: vec![] };
//! let groups = vec![Section { name: None, annotations: vec![], parts: vec![technique] }];
//! let effect = Effect { profile: Profile::V4_0, buffers: vec![], parameters: vec![], groups, shaders: vec![] };
//! let bytes = effect.to_bytes().map_err(|error| error.message)?;
//! assert_eq!(Effect::read(&bytes)?, effect);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! From source, with `umbrage-hlsl`:
//!
//! ```
//! use umbrage_fx::{Compiled, Effect, Options, Profile};
//! use umbrage_hlsl::{NoIncludes, Source};
//!
//! let source = Source::new("fog.fx", "float fog = 2; technique Main { pass { CullMode = NONE; } }");
//! let options = umbrage_hlsl::Options { effect: Some(Profile::V2_0), ..Default::default() };
//! let program = umbrage_hlsl::analyse(source, &options, &mut NoIncludes).program.ok_or("bad source")?;
//! let ir = program.effect.ok_or("no effect")?;
//!
//! // This one names no shader. Otherwise, compile each of `ir.shaders`, and lower each of `ir.expressions`
//! // with `expression::lower_state`.
//! let compiled = Compiled::default();
//! let effect = umbrage_fx::build(&program.module, &ir, &compiled, Options::default());
//! let bytes = effect.map_err(|error| error.message)?.to_bytes().map_err(|error| error.message)?;
//!
//! let effect = Effect::read(&bytes)?;
//! assert_eq!(effect.parameters[0].default, Some(vec![2f32.to_bits()]));
//! assert!(effect.to_string().contains("CullMode = NONE;"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod binary;
mod build;
mod direct3d_10;
mod direct3d_9;
pub mod expression;
mod list;
mod model;
mod pass_code;
mod types;

pub use binary::LARGEST;
pub use build::{Compiled, CompiledShader, Options, build};
pub use model::{
    Assignment, Buffer, Effect, Group, Index, Parameter, Pass, PassShader, Place, Reference, Section, Shader,
    Technique, Value,
};
pub use pass_code::PassCode;
pub use types::{Base, Member, Type};
pub use umbrage_base::binary::Error;
pub use umbrage_hlsl_ir::effect::{EffectProfile as Profile, State};
pub use umbrage_interface::TypeClass as Class;
