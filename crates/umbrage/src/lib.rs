//! Compiles HLSL to Direct3D byte code and SPIR-V, and byte code to SPIR-V.
//! This crate wires the stage crates together, and knows how none
//! of them works.
//!
//! ```
//! use umbrage::{MessageStyle, NoIncludes, Options, Source, Target};
//!
//! let source = Source::new("red.hlsl", "float4 main() : SV_Target { return float4(1, 0, 0, 1); }");
//! let options = Options::new("ps_5_0".parse()?, Target::Dxbc);
//! let compilation = umbrage::compile(source, &options, &mut NoIncludes);
//! assert_eq!(compilation.messages(MessageStyle::Plain), "");
//! assert!(compilation.output.is_some_and(|output| output.bytes.starts_with(b"DXBC")));
//! # Ok::<(), umbrage::UnknownProfile>(())
//! ```

mod back_end;
pub mod build_script;
mod byte_code;
pub mod container;
mod direct3d_9;
mod effects;
pub mod files;
mod hlsl;
mod old_byte_code;
mod options;
mod reflection;
mod scan;
mod text;
mod trace;

pub use back_end::Output;
pub use byte_code::{ListOptions, assemble, is_byte_code, list, load, translate};
pub use effects::{PassCode, compile_effect, pass_shaders};
pub use hlsl::{Compilation, compile, compile_for};
pub use old_byte_code::load_level_9;
pub use options::{Optimisation, Options, Target};
pub use reflection::{Reflection, reflect};
pub use scan::{ResourceUse, Scan, scan};
pub use text::{compile_root_signature, list_spirv, preprocess};
pub use trace::pass_names;
pub use umbrage_base::{
    Diagnostic, MessageStyle, Model, Profile, Severity, Sources, Span, Stage, UnknownProfile,
};
pub use umbrage_d3dbc::ReadOptions as Direct3d9Options;
pub use umbrage_dxbc::root_signature::Version as RootSignatureVersion;
pub use umbrage_dxbc::{Numbers, Statistics};
pub use umbrage_fx as effect;
pub use umbrage_hlsl::{Dialect, Include, IncludeResolver, NoIncludes, Source, decode_text};
pub use umbrage_interface as interface;
pub use umbrage_spirv as spirv;
pub use umbrage_spirv::{Binding, Environment, Options as SpirvOptions, Shift};
pub use umbrage_vsir::FlowControl;
pub use umbrage_vsir::direct3d_9::{FixedFunction, Link, Linking, Parameter, Setting, Supply};
