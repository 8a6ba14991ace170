//! VSIR: the typed SSA form that front ends produce and back ends consume. This crate knows nothing of HLSL,
//! files or encodings.
//!
//! A [`Program`] is an interface, an [`EntryPoint`] and its [`Function`]s. A function is a flat list of [`Inst`]s, whose
//! markers spell a tree of constructs. [`Op`] is the table of opcodes, and says what each one means.
//!
//! ```
//! let mut program = umbrage_vsir::parse(
//!     "ps_5_0
//!      input A
//!      output SV_Target system=target
//!      main
//!      %a = float4 load_input @0
//!      %square = float4 fmul %a, %a
//!      %sum = float4 fadd %square, %a
//!      store_output @0.xyzw %sum
//!      return",
//! )?;
//! umbrage_vsir::verify(&program)?;
//! umbrage_vsir::Pass::Fuse.run(&mut program, &Default::default());
//! assert!(program.to_string().contains("fmad"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Rules
//! - A value has one to four lanes, or two at most if they have 64 bits. An instruction is named by its position,
//!   and so is its value. Constants stand outside the list.
//! - A *region* is the function's body or one arm of a construct. A value is visible from its definition to the
//!   end of its region, inner regions included. It leaves a construct only as an argument of a jump, which
//!   arrives in an [`Op::Param`].
//! - A region ends with its only jump (`break`, `continue` or `return`), or else with a construct that nothing
//!   breaks to. So no instruction is unreachable, and nothing falls through.
//! - A `break` names any enclosing block, loop or switch, or the `if` whose arm it ends. A `continue` names any
//!   enclosing loop.
//!
//! Code that has no structure starts as a [`graph`].
//!
//! A front end writes code with a [`Builder`], keeping what changes in [`Variable`]s, and calls
//! [`passes::inline`] if it made calls, [`passes::to_ssa`] and [`passes::legalise`]. The optimiser, the interpreter and
//! back ends may then assume that there is no `call`, no `block` and no `nop`, that a `break` names
//! its own `if` or the innermost loop or switch, and that a `continue` names the innermost loop.

#![warn(missing_docs)]

pub mod allocate;
pub mod analysis;
mod builder;
mod capabilities;
pub mod eval;
pub mod graph;
pub mod interpreter;
mod ir;
pub mod passes;
mod pipeline;
pub mod rewrite;
pub mod text;
mod verify;

pub use builder::{Builder, Checkpoint, Lane, LaneOf, Results};
pub use capabilities::Capabilities;
pub use ir::*;
pub use pipeline::{FlowControl, Goal, Pass, optimise};
pub use text::{ParseError, parse};
pub use umbrage_base as base;
pub use umbrage_interface as interface;
pub use verify::{VerifyError, verify};
