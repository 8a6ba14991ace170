//! The passes: one file and one function each.

mod flatten;
mod fuse;
mod hoist;
mod lower_exits;
mod merge_memory;
mod pass_through;
mod promote;
mod propagate_precise;
mod remove_dead;
mod rewriter;
mod vectorise;

pub use flatten::flatten;
pub use fuse::fuse;
pub use hoist::hoist;
pub use lower_exits::lower_exits;
pub use merge_memory::merge_memory;
pub use pass_through::pass_through;
pub use promote::promote;
pub use propagate_precise::propagate_precise;
pub use remove_dead::remove_dead;
pub use vectorise::vectorise;

use crate::{Function, analysis};

/// Turns what a front end built into what back ends take. The function must have no `param`s yet.
pub fn to_ssa(function: &mut Function) {
    lower_exits(function);
    let indexable = analysis::indexable(function);
    let carried = analysis::carried(function, &indexable);
    promote(function, &carried);
    remove_dead(function);
}
