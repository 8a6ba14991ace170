//! HLSL IR: what a checked HLSL source means, and its way down to VSIR. This crate knows no syntax and no encoding.
//!
//! A [`Module`] is a typed tree whose variables are read and written through a [`Deref`]. [`lower`] takes one entry point
//! of it through each [`Pass`]. Start at `pipeline`.
//!
//! ```
//! use umbrage_hlsl_ir::base::Span;
//! use umbrage_hlsl_ir::{BinaryOp, ExprKind, Literal, Module, TypeId, evaluate};
//!
//! let mut module = Module::default();
//! let seven = module.add_expr(ExprKind::Literal(Literal::Int(7)), TypeId::INT, Span::NONE);
//! let square = module.add_expr(ExprKind::Binary(BinaryOp::Multiply, seven, seven), TypeId::INT, Span::NONE);
//! assert_eq!(evaluate(&module, square), Some(vec![Literal::Int(49)]));
//! ```

#![warn(missing_docs)]

mod analysis;
mod constants;
mod debug_info;
mod dump;
pub mod effect;
mod faults;
mod ir;
mod layout;
mod mangle;
mod options;
mod pipeline;
mod print;
mod races;
mod register_model;
mod resources;
mod specialise;
mod values;
mod varyings;
mod verify;

pub use constants::evaluate;
pub use ir::*;
pub use layout::{AlignedLayout, Layout};
pub use options::{Options, VulkanOptions};
pub use pipeline::{Observer, Pass, lower, lower_expression, lower_library};
pub use register_model::{RegisterModel, ResourceSource, Steered, UnboundResource, Uniforms, VaryingRow};
pub use resources::reflect::base_type;
pub use resources::{UniformObject, uniform_offsets};
pub use umbrage_base as base;
pub use umbrage_interface as interface;
pub use umbrage_vsir as vsir;
pub use varyings::system_value_names;
pub use verify::{InvalidModule, verify};
