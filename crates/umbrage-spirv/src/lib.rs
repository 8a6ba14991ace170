//! VSIR to SPIR-V for Vulkan, keeping Direct3D's behaviour. This crate does not know where the VSIR came from.
//! `docs/vulkan.md` says what the host must provide.
//!
//! Start at [`write()`], in `stage`. It walks each function once, and declares a type, constant or variable when an
//! instruction first needs it.
//!
//! ```
//! let program = umbrage_spirv::vsir::parse(
//!     "ps_5_0
//!      output SV_Target system=target
//!      main
//!        store_output @0.xyzw float4(1.0, 0.5, 0.0, 1.0)
//!        return",
//! )?;
//! let words = umbrage_spirv::write(&program, &Default::default(), None).expect("all of it is supported");
//! assert!(umbrage_spirv::disassemble(&words)?.contains("OpEntryPoint Fragment"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod addresses;
mod arithmetic;
mod binding;
mod blocks;
mod builtins;
mod control;
mod debug;
mod emitter;
mod emulate;
mod feedback;
mod fragment_tests;
mod handles;
mod image_types;
mod images;
mod inline;
mod memory;
mod meshes;
mod messages;
mod module;
mod options;
mod pipeline;
mod placed;
mod queries;
mod rays;
mod records;
mod reflection;
mod resources;
mod specialisation;
mod stage;
mod texel_buffers;
mod typed_varyings;
mod usage;
mod values;
mod varying_access;
mod varyings;
mod waves;

use umbrage_base::codes;

pub use binding::{Binding, Placement, SetAndBinding, bindings, declaration_order, program_bindings};
pub use module::disassemble;
pub use options::{Denormals, Environment, Options, Shift};
pub use pipeline::{
    BufferDescriptors, BufferWord, Capture, CombinedSampler, DescriptorKinds, PipelineLayout,
    PlacedDescriptors, PushConstants, SpaceAndRegister,
};
pub use specialisation::SAMPLE_COUNT_CONSTANT;
pub use stage::{write, write_library};
pub use umbrage_base as base;
pub use umbrage_interface as interface;
pub use umbrage_vsir as vsir;

/// The code of the error that the options do not suit the program, as when a layout lacks a resource.
pub const MISMATCH: u16 = codes::OPTIONS_MISMATCH;
