//! Facts about a function, as side tables.

mod carried;
mod indexable;
mod live_lanes;
mod ranges;

pub use carried::{Carried, CarriedRow, carried};
pub use indexable::indexable;
pub(crate) use live_lanes::lanes_reaching;
pub use live_lanes::live_lanes;
pub(crate) use ranges::{compare_by_range, possible_bits};
pub use ranges::{integer_range, may_be_negative};
