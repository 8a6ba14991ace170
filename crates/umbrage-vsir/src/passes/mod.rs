//! The passes: one file and one function each.

mod assume;
mod chain_selects;
mod constant_params;
mod factor;
mod flatten;
mod form_dots;
mod fuse;
mod hoist;
mod hoist_derivatives;
mod inline;
mod legalise;
mod lower_exits;
mod merge_memory;
mod pass_through;
mod promote;
mod propagate_precise;
mod remove_dead;
mod split;
mod trim_debug;
mod trim_shared;
mod vectorise;

pub(crate) use assume::assume;
pub(crate) use chain_selects::chain_selects;
pub use constant_params::constant_params;
pub(crate) use factor::factor;
pub(crate) use flatten::flatten;
pub(crate) use form_dots::form_dots;
pub(crate) use fuse::fuse;
pub(crate) use hoist::hoist;
pub use hoist_derivatives::hoist_derivatives;
pub use inline::inline;
pub(crate) use legalise::TRIGONOMETRY;
pub use legalise::{Accuracy, legalise};
pub use lower_exits::lower_exits;
pub(crate) use merge_memory::merge_memory;
pub(crate) use pass_through::pass_through;
pub use promote::promote;
pub use propagate_precise::propagate_precise;
pub use remove_dead::remove_dead;
pub(crate) use remove_dead::remove_dead_once;
pub(crate) use split::split;
pub use trim_debug::trim_debug;
pub(crate) use trim_shared::trim_shared;
pub(crate) use vectorise::vectorise;

use crate::{Function, Inst, Op};

/// Turns what a front end built into what back ends take. The function must have no `param`s yet.
pub fn to_ssa(function: &mut Function) {
    lower_exits(function, true);
    promote(function);
    remove_dead(function);
}

/// For each arm of a closed `if`, the `break` to that `if` that ends it. Other constructs have none.
fn own_breaks(function: &Function, opener: usize) -> [Option<&Inst>; 2] {
    let inst = &function.insts[opener];
    [inst.offset, inst.target].map(|marker| {
        let last = &function.insts[marker as usize - 1];
        (inst.op == Op::If && last.op == Op::Break && last.target as usize == opener).then_some(last)
    })
}
