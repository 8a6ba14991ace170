//! Compiles HLSL to Direct3D byte code and SPIR-V, and byte code to SPIR-V.
//! This crate wires the stage crates together, and does not know how any of them works.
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

#![warn(missing_docs)]

/// A result that needs one of the crate's features, or else the error that says so.
macro_rules! with_feature {
    ($feature:literal, $result:expr) => {
        cfg_select! {
            feature = $feature => $result,
            _ => Err(umbrage_base::Diagnostic::unsupported(
                umbrage_base::Span::NONE,
                concat!("this, since Umbrage was built without the feature `", $feature, "`"),
            )),
        }
    };
}

mod back_end;
#[cfg(feature = "hlsl")]
pub mod build_script;
mod byte_code;
mod compilation;
pub mod container;
mod d3dbc;
mod dxil;
#[cfg(feature = "hlsl")]
mod effects;
#[cfg(feature = "hlsl")]
pub mod files;
#[cfg(all(feature = "hlsl", feature = "spirv"))]
pub mod flags;
#[cfg(feature = "hlsl")]
mod hlsl;
#[cfg(feature = "hlsl")]
mod interpreted;
#[cfg(feature = "hlsl")]
mod library;
mod listing;
#[cfg(feature = "naga")]
mod naga_targets;
mod options;
#[cfg(feature = "hlsl")]
mod profiles;
mod reflection;
mod scan;
#[cfg(feature = "hlsl")]
mod text;
#[cfg(feature = "hlsl")]
mod texture_shader;
mod trace;
#[cfg(feature = "hlsl")]
mod variants;
#[cfg(feature = "spirv")]
mod vulkan;

pub use back_end::Output;
pub use byte_code::{is_byte_code, load, load_shaders, translate};
pub use compilation::Compilation;
pub use d3dbc::load_level_9;
pub use dxil::DxilOptions;
#[cfg(feature = "hlsl")]
pub use effects::{compile_effect, pass_shaders};
#[cfg(feature = "hlsl")]
pub use hlsl::{compile, host_constants};
#[cfg(feature = "hlsl")]
pub use interpreted::{load_hlsl, load_hlsl_shaders};
#[cfg(feature = "hlsl")]
pub use listing::assemble;
pub use listing::list;
pub use options::{LibraryOptions, Optimisation, Options, Target};
#[cfg(feature = "hlsl")]
pub use profiles::compile_for;
pub use reflection::{Reflection, reflect};
pub use scan::{ResourceElement, ResourceUse, Scan, scan};
#[cfg(feature = "hlsl")]
pub use text::{assemble_direct3d_9, compile_root_signature, preprocess};
pub use trace::pass_names;
pub use umbrage_base::{
    Diagnostic, HlslVersion, MessageStyle, Model, Profile, Severity, Sources, Span, Stage, UnknownProfile,
    codes,
};
pub use umbrage_d3dbc::ReadOptions as Direct3d9Options;
pub use umbrage_d3dbc::fixed_function::{FixedFunction, Link, Linking, Parameter, Setting, Supply};
pub use umbrage_dxbc::root_signature::Version as RootSignatureVersion;
pub use umbrage_dxbc::{ListOptions, Numbers, Statistics};
#[cfg(feature = "hlsl")]
pub use umbrage_fx as effect;
#[cfg(feature = "hlsl")]
pub use umbrage_fx::PassCode;
#[cfg(feature = "hlsl")]
pub use umbrage_hlsl::{Dialect, Include, IncludeResolver, NoIncludes, Source, decode_text};
#[cfg(feature = "hlsl")]
pub use umbrage_hlsl_ir::VulkanOptions;
pub use umbrage_interface as interface;
#[cfg(feature = "naga")]
pub use umbrage_naga::{Versions, naga};
#[cfg(feature = "spirv")]
pub use umbrage_spirv as spirv;
#[cfg(feature = "spirv")]
pub use umbrage_spirv::{Binding, Environment, Options as SpirvOptions, Shift};
pub use umbrage_vsir::FlowControl;
#[cfg(feature = "hlsl")]
pub use variants::{Variant, compile_variants};
#[cfg(feature = "spirv")]
pub use vulkan::{is_spirv, list_spirv};

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
#[cfg(feature = "dxil")]
pub use {crate::dxil::summarise_dxil, umbrage_dxil::Summary as DxilSummary};
