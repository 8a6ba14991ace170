//! Facts about a function, as side tables.

mod float_ranges;
mod indexable;
mod indices;
mod live_lanes;
mod live_out;
pub mod paths;
mod ranges;
mod trip_counts;
mod uses;
mod varying;

pub(crate) use float_ranges::float_range;
pub use float_ranges::{is_never_negative, may_be_negative};
pub(crate) use indexable::indexable;
pub use indices::IndexBounds;
pub(crate) use live_lanes::lanes_reaching;
pub use live_lanes::live_lanes;
pub(crate) use live_out::{LiveOut, live_out};
pub use ranges::integer_range;
pub(crate) use ranges::{compare_by_range, possible_bits};
pub use trip_counts::TripBounds;
pub(crate) use uses::{InvariantOutputs, Uses, can_saturate, is_removable, uses};
pub use varying::trips_vary;

/// Whether a compute shader's quads are squares of its group, and not runs of four threads. They are if it uses any
/// and its group has rows that pair up.
pub fn has_square_quads(program: &crate::Program) -> bool {
    use crate::{Op, Traits};
    let [x, y, _] = program.interface.state.thread_group;
    let uses_quads = |op: Op| op.is(Traits::READS_QUAD) || matches!(op, Op::QuadRead | Op::QuadSwap);
    program.interface.profile.model >= umbrage_base::Model::V6_6
        && (x | y) % 2 == 0
        && program.functions.iter().flat_map(|function| &function.insts).any(|inst| uses_quads(inst.op))
}
