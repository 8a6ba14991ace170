//! The passes that only look at HLSL IR. Each gives a side table, which lowering reads.

mod effects;
mod indexable;
mod liveness;
mod reach;

pub(crate) use effects::Effects;
pub(crate) use indexable::Indexable;
pub(crate) use liveness::Liveness;
pub(crate) use reach::Reach;
