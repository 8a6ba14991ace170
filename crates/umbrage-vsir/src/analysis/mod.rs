//! Facts about a function, as side tables.

mod carried;
mod indexable;
mod live_lanes;

pub use carried::{Carried, CarriedRow, carried};
pub use indexable::indexable;
pub use live_lanes::live_lanes;
