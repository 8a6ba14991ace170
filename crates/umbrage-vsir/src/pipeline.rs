//! The passes by name, and the order in which the optimiser runs them.

use umbrage_interface::SystemValue;

use crate::analysis::{self, InvariantOutputs, Uses};
use crate::{Function, OpSet, Program, SharedMemory, ops, passes};

umbrage_base::named_enum! {
    /// The passes that can be run and dumped by name.
    pub enum Pass {
        LowerExits = "lower-exits",
        ToSsa = "to-ssa",
        PropagatePrecise = "propagate-precise",
        ChainSelects = "chain-selects",
        PassThrough = "pass-through",
        Assume = "assume",
        TrimShared = "trim-shared",
        Flatten = "flatten",
        MergeMemory = "merge-memory",
        Hoist = "hoist",
        RemoveDead = "remove-dead",
        Factor = "factor",
        Split = "split",
        Fuse = "fuse",
        Vectorise = "vectorise",
        FormDots = "form-dots",
    }
}

/// How the optimiser chooses between keeping a branch and running both of its arms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FlowControl {
    /// It flattens a branch whose arms are cheap.
    #[default]
    ByCost,
    /// It flattens every branch that it can: FXC's `-Gfa`.
    Avoid,
    /// It keeps every branch that it can: FXC's `-Gfp`.
    Prefer,
}

/// What the optimiser works towards.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    /// Do only what the source demands, such as `[flatten]`.
    pub minimal: bool,
    /// Whether to keep branches.
    pub flow_control: FlowControl,
    /// A barrier stays though it has no shared memory to order, since threads may use it to take turns on a view.
    pub keeps_barriers: bool,
    /// Select what pays only in Direct3D's byte code: multiply-adds, saturating results and packed scalars.
    pub byte_code: bool,
    /// Select multiply-adds of floats, though the target is not such byte code.
    pub multiply_adds: bool,
    /// Whether the target has instructions for bit fields.
    pub bit_fields: bool,
    /// Whether it takes roots, powers and sines one lane at a time, so that nothing is gained by packing or factoring.
    pub scalar_functions: bool,
    /// Whether it has so few swizzles that only scalars are worth packing.
    pub few_swizzles: bool,
    /// Whether each word of a load is read by an instruction of its own, so that a wider load is not free.
    pub narrow_loads: bool,
    /// Keep a division, root or transcendental function behind its branch, and leave that choice to the driver.
    pub guarded_functions: bool,
}

impl Pass {
    /// The passes of [`optimise`], in order. Those before `remove-dead` share it, and those after it count uses.
    /// Fusing comes after flattening, which brings products and sums together, and before packing, which would tie
    /// a product's lanes to each other. A `dot` is formed only from what could not be packed.
    pub const OPTIMISER: &[Self] = Self::ALL.split_at(Self::PassThrough as usize).1;

    /// Runs it alone, whatever the goal.
    pub fn run(self, program: &mut Program, goal: &Goal) {
        let mut run = PassRunner::new(program, goal);
        run.states.iter_mut().for_each(|state| state.has_dead_code = true);
        run.pass(self, program);
    }

    /// A bit for each pass that serves a goal.
    fn serving(goal: &Goal) -> u32 {
        let bits = |passes: &[Self]| passes.iter().fold(0, |bits, &pass| bits | 1 << pass as u32);
        if goal.minimal {
            return bits(&[Self::Flatten, Self::RemoveDead]);
        }
        let unless = |is_wanted: bool, passes: &[Self]| if is_wanted { 0 } else { bits(passes) };
        !(unless(goal.byte_code, &[Self::Split, Self::Vectorise, Self::FormDots])
            | unless(goal.byte_code || goal.multiply_adds, &[Self::Fuse])
            | unless(!goal.scalar_functions, &[Self::Factor]))
    }

    /// It has nothing to do in a function with none of these.
    fn works_on(self) -> &'static OpSet {
        match self {
            Self::Assume | Self::Flatten => ops![If],
            Self::TrimShared => ops![Shared, Barrier],
            Self::MergeMemory => ops![LoadBuffer, StoreBuffer],
            Self::Hoist => ops![Loop],
            Self::Factor => ops![FMul],
            Self::FormDots => ops![FMad],
            _ => ops![; CONTROL],
        }
    }
}

/// Improves a program that is in SSA form and has no dead code. Its interface does not change. `observe` sees it
/// after each pass. For byte code it may leave `nop`s and dead code, which those back ends skip.
pub fn optimise(program: &mut Program, goal: &Goal, observe: &mut dyn FnMut(Pass, &Program)) {
    let (mut run, serving) = (PassRunner::new(program, goal), Pass::serving(goal));
    for &pass in Pass::OPTIMISER {
        if serving >> pass as u32 & 1 != 0 {
            run.pass(pass, program);
        }
        observe(pass, program);
    }
    if !goal.byte_code {
        run.pass(Pass::RemoveDead, program);
    }
}

/// What is known of a function between passes.
#[derive(Clone, Default)]
struct FunctionState {
    has_dead_code: bool,
    uses: Option<Vec<Uses>>,
}

struct PassRunner<'a> {
    goal: &'a Goal,
    invariant: InvariantOutputs,
    states: smallvec::SmallVec<[FunctionState; 1]>,
}

impl<'a> PassRunner<'a> {
    fn new(program: &Program, goal: &'a Goal) -> Self {
        let is_position = |output: &umbrage_interface::Element| output.system_value == SystemValue::Position;
        let invariant = InvariantOutputs(
            program
                .interface
                .outputs
                .iter()
                .rfold(0, |mask, output| mask << 1 | u128::from(is_position(output))),
        );
        Self {
            goal,
            invariant,
            states: smallvec::smallvec![FunctionState::default(); program.functions.len()],
        }
    }

    fn pass(&mut self, pass: Pass, program: &mut Program) {
        if pass == Pass::PassThrough {
            return passes::pass_through(program);
        }
        for (index, function) in program.functions.iter_mut().enumerate() {
            if function.may_have(pass.works_on())
                && self.on_function(pass, index, function, &mut program.shared)
            {
                self.states[index] = FunctionState { has_dead_code: pass != Pass::RemoveDead, uses: None };
            }
        }
    }

    /// Returns false if it left the function as it was.
    fn on_function(
        &mut self,
        pass: Pass,
        index: usize,
        function: &mut Function,
        shared: &mut Vec<SharedMemory>,
    ) -> bool {
        let (FunctionState { has_dead_code, uses }, goal) = (&mut self.states[index], self.goal);
        let uses = match pass {
            Pass::Factor | Pass::Split | Pass::Fuse => {
                &uses.get_or_insert_with(|| analysis::uses(function, self.invariant))[..]
            }
            _ => &[],
        };
        match pass {
            Pass::LowerExits => passes::lower_exits(function, true),
            Pass::ToSsa => passes::to_ssa(function),
            Pass::PropagatePrecise => passes::propagate_precise(function),
            Pass::ChainSelects => passes::chain_selects(function),
            Pass::Assume => return passes::assume(function),
            Pass::TrimShared => return passes::trim_shared(function, shared, goal),
            Pass::Flatten => return passes::flatten(function, goal),
            Pass::MergeMemory => return passes::merge_memory(function, goal),
            Pass::Hoist => return passes::hoist(function),
            Pass::RemoveDead if *has_dead_code && goal.byte_code => _ = passes::remove_dead_once(function),
            Pass::RemoveDead if *has_dead_code => _ = passes::remove_dead(function),
            Pass::RemoveDead | Pass::PassThrough => return false,
            Pass::Factor => return passes::factor(function, uses),
            Pass::Split => return passes::split(function, uses),
            Pass::Fuse => passes::fuse(function, uses, goal),
            Pass::Vectorise => passes::vectorise(function, goal),
            Pass::FormDots => passes::form_dots(function, self.invariant),
        }
        true
    }
}
