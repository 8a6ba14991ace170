//! The passes by name, and the order in which the optimiser runs them.

use crate::{Function, Program, passes};

umbrage_base::named_enum! {
    pub enum Pass {
        LowerExits = "lower-exits",
        ToSsa = "to-ssa",
        PropagatePrecise = "propagate-precise",
        Flatten = "flatten",
        MergeMemory = "merge-memory",
        Hoist = "hoist",
        Fuse = "fuse",
        Vectorise = "vectorise",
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
    /// Select what pays only in Direct3D's byte code: multiply-adds, saturating results and packed scalars.
    pub byte_code: bool,
    /// Whether the target has instructions for bit fields.
    pub bit_fields: bool,
}

impl Pass {
    /// The passes of [`optimise`], in order. Fusing comes after flattening, which brings products and sums together,
    /// and before packing, which would tie a product's lanes to each other.
    pub const OPTIMISER: &[Self] =
        &[Self::Flatten, Self::MergeMemory, Self::Hoist, Self::Fuse, Self::Vectorise];

    /// Returns false if it left the function as it was.
    pub fn run(self, function: &mut Function, goal: &Goal) -> bool {
        match self {
            Self::LowerExits => passes::lower_exits(function),
            Self::ToSsa => passes::to_ssa(function),
            Self::PropagatePrecise => passes::propagate_precise(function),
            Self::Flatten => return passes::flatten(function, goal),
            Self::MergeMemory => return passes::merge_memory(function),
            Self::Hoist => return passes::hoist(function),
            Self::Fuse => return passes::fuse(function, goal),
            Self::Vectorise => return passes::vectorise(function),
            Self::RemoveDead => _ = passes::remove_dead(function),
        }
        true
    }

    fn serves(self, goal: &Goal) -> bool {
        match self {
            Self::Flatten => true,
            Self::Fuse | Self::Vectorise => !goal.minimal && goal.byte_code,
            _ => !goal.minimal,
        }
    }
}

/// Improves a program that is in SSA form and has no dead code, and leaves it so. Its interface does not change.
/// `observe` sees it after each pass.
pub fn optimise(program: &mut Program, goal: &Goal, observe: &mut dyn FnMut(Pass, &Program)) {
    if !goal.minimal {
        passes::pass_through(program);
    }
    for &pass in Pass::OPTIMISER {
        for function in &mut program.functions {
            if pass.serves(goal) && pass.run(function, goal) {
                passes::remove_dead(function);
            }
        }
        observe(pass, program);
    }
}
