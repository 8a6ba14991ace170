//! Runs shaders on seeded inputs in VSIR's interpreter, and compares them. This crate does not know where the VSIR
//! came from.
//!
//! A [`Stimulus`] is the inputs that a seed gives, [`observe`] runs a program on one, and [`diff`] does so for two
//! programs and many seeds.
//!
//! ```
//! use umbrage_diff::Verdict;
//!
//! let shader = |op: &str| {
//!     umbrage_diff::vsir::parse(&format!(
//!         "vs_5_0
//!          input A
//!          output B
//!          main
//!            %a = float4 load_input @0
//!            %b = float4 {op}
//!            store_output @0.xyzw %b
//!            return"
//!     ))
//! };
//! let (third, settings) = (shader("fdiv %a, float4(3.0)")?, Default::default());
//! let verdict = |other| umbrage_diff::diff(&third, &other, &settings).verdict;
//! assert_eq!(verdict(shader("fmul %a, float4(0.33333334)")?), Verdict::Equal);
//! assert!(matches!(verdict(shader("fmul %a, float4(0.33)")?), Verdict::Different(_)));
//! # Ok::<(), umbrage_diff::vsir::ParseError>(())
//! ```

#![warn(missing_docs)]

mod compare;
mod compared;
mod host_constants;
mod libraries;
mod observation;
mod random;
mod rays;
mod resources;
mod settings;
mod stimulus;
mod values;

pub use compare::{Difference, Report, Verdict, diff, diff_observations, diff_with};
pub use host_constants::HostRegister;
pub use libraries::{counterpart, diff_pairs};
pub use observation::{Observation, ObservedPlace, ObservedWord, observe};
pub use random::FIRST_AIMED_SEED;
pub use settings::{Settings, StimulusStyle};
pub use stimulus::{PIXELS, Stimulus};
pub use umbrage_vsir as vsir;
pub use values::{NamedInput, values};
