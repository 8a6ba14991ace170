//! What every stage of Umbrage shares: handles and arenas, interned names, spans, diagnostics and their codes, profiles,
//! the names of the languages' rules, limits, and checked reads of bytes. This crate knows no syntax and no format.
//!
//! ```
//! use umbrage_base::{Names, Profile, Stage};
//!
//! let profile: Profile = "ps_5_0".parse()?;
//! assert_eq!(profile.stage, Stage::Pixel);
//!
//! let mut names = Names::default();
//! assert_eq!(names.intern("colour"), names.intern("colour"));
//! # Ok::<(), umbrage_base::UnknownProfile>(())
//! ```

#![warn(missing_docs)]

mod arena;
pub mod assembly;
pub mod binary;
pub mod codes;
mod diagnostic;
mod language;
pub mod limits;
mod named_enum;
mod names;
mod profile;
mod render;
mod sources;
mod span;
mod stack;

pub use arena::{Arena, Handle, List, Pool};
pub use diagnostic::{Diagnostic, Fix, Label, Severity};
pub use language::{Dialect, HlslVersion, Language, Rule};
pub use names::{Name, Names};
pub use profile::{Branching, Model, Profile, Stage, UnknownProfile};
pub use render::MessageStyle;
pub use sources::{FileId, Location, SourceFile, Sources};
pub use span::Span;
pub use stack::on_large_stack;
