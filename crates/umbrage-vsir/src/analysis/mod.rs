//! Facts about a function, as side tables.

mod carried;
mod float_ranges;
mod indexable;
mod live_lanes;
mod ranges;
mod uses;
mod varying;

pub use carried::{Carried, CarriedRow, carried};
pub(crate) use float_ranges::float_range;
pub use float_ranges::may_be_negative;
pub use indexable::indexable;
pub(crate) use live_lanes::lanes_reaching;
pub use live_lanes::live_lanes;
pub use ranges::integer_range;
pub(crate) use ranges::{compare_by_range, possible_bits};
pub(crate) use uses::{InvariantOutputs, Uses, can_saturate, is_removable, uses};
pub use varying::trips_vary;
