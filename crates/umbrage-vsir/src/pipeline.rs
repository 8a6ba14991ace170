//! The passes by name, and the order in which the optimiser runs them.

use crate::{Function, Program, passes};

umbrage_base::named_enum! {
    pub enum Pass {
        LowerExits = "lower-exits",
        ToSsa = "to-ssa",
        PropagatePrecise = "propagate-precise",
        RemoveDead = "remove-dead",
    }
}

/// How the optimiser chooses between keeping a branch and running both of its arms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FlowControl {
    #[default]
    ByCost,
    Avoid,
    Prefer,
}

/// What the optimiser works towards.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    /// Do only what the source demands, such as `[flatten]`.
    pub minimal: bool,
    pub flow_control: FlowControl,
    /// Select what only Direct3D's byte code has: saturating results.
    pub byte_code: bool,
    /// Whether the target has instructions for bit fields.
    pub bit_fields: bool,
}

impl Pass {
    /// The passes of [`optimise`], in order.
    pub const OPTIMISER: &[Self] = &[Self::RemoveDead];

    pub fn run(self, function: &mut Function, _goal: &Goal) {
        match self {
            Self::LowerExits => passes::lower_exits(function),
            Self::ToSsa => passes::to_ssa(function),
            Self::PropagatePrecise => passes::propagate_precise(function),
            Self::RemoveDead => _ = passes::remove_dead(function),
        }
    }
}

/// Improves a program in SSA form, without changing its interface. `observe` sees it after each pass.
pub fn optimise(program: &mut Program, goal: &Goal, observe: &mut dyn FnMut(Pass, &Program)) {
    for &pass in Pass::OPTIMISER {
        program.functions.iter_mut().for_each(|function| pass.run(function, goal));
        observe(pass, program);
    }
}
