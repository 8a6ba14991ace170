//! Loops: whether to unroll them, and both ways to emit them.

use umbrage_base::{Branching, Diagnostic, Rule, Stage, codes, limits};
use umbrage_vsir::{Flags, Inst, Op, Traits, analysis};

use super::Specialiser;
use super::flow::{Next, Snapshot};
use super::steering::CountedTest;
use crate::analysis::Effects;
use crate::values::{Evaluate, Result, Stop};
use crate::{ExprId, Hint, StmtId, StmtKind};

/// The instructions that a loop may grow to if nothing asks for it to be unrolled.
const UNROLL_BUDGET: usize = 1024;
/// The same if unrolling saves no indexing: about what the loop's own counting and testing would take.
const SMALL_BUDGET: usize = 8;
/// The same where instruction slots are few.
const FEW_SLOTS_BUDGET: usize = 96;
/// A loop that clears or fills an array in more trips than this stays a loop.
const BULK: u32 = 100;

/// What the walk has learnt about unrolling so far.
#[derive(Default)]
pub(super) struct Unrolling {
    /// Whether this is the last attempt, in which every loop with a constant count is unrolled.
    pub unrolls_all: bool,
    /// The loops being unrolled whose end is not yet known.
    pub open_ended: u32,
    /// The loops found to need unrolling.
    forced: Vec<StmtId>,
    /// The bodies of loops that unrolling made too large. Trying again would take time exponential in their nesting.
    too_large: Vec<StmtId>,
}

impl Unrolling {
    pub(super) fn new(unrolls_all: bool) -> Self {
        Self { unrolls_all, ..Self::default() }
    }
}

#[derive(Clone, Copy)]
struct LoopShape {
    tests_first: bool,
    condition: Option<ExprId>,
    step: Option<ExprId>,
    body: StmtId,
    /// Known only where integers are floats.
    count: Option<CountedTest>,
    /// If it is set, a counter of the loop's own takes the place of the condition.
    trips: Option<u32>,
    /// The source asks that it stay a loop.
    is_kept: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Unroll {
    /// Up to a number of trips, after which the loop is cut off.
    AtMost(u32),
    Fully,
    /// If it takes no more than so many trips, which constants alone must show, and so many instructions.
    IfWithin(u32, usize),
}

impl Specialiser<'_> {
    pub(super) fn any_loop(&mut self, id: StmtId) -> Result {
        let StmtKind::Loop { hint, tests_first, condition, step, body } = self.module.stmts[id].kind else {
            return Ok(());
        };
        let (mut shape, span) = (
            LoopShape {
                tests_first,
                condition,
                step,
                body,
                count: None,
                trips: None,
                is_kept: hint == Hint::Loop,
            },
            self.values.span,
        );
        let effects = Effects::of_loop(self.module, id);
        self.values.budget.steps += effects.size / 2;
        let outer = self.targets;
        // The block takes an unrolled loop's breaks, and keeps the log that a second attempt needs.
        let block = self.open(Op::Block, Flags::empty(), &[])?;
        if tests_first && !self.options.capabilities.integers {
            shape.count =
                condition.zip(step).and_then(|(condition, step)| self.count_of(condition, step, &effects));
        }
        let start = self.snapshot();
        let language = self.options.language;
        let unroll = match hint {
            Hint::Unroll(0) if !self.options.language.has(Rule::UnrollingIsBinding) => {
                Some(Unroll::IfWithin(limits::UNROLLED_TRIPS as u32, usize::MAX))
            }
            // DXC passes the attribute to Vulkan's driver as a hint, so the loop may have any bounds.
            Hint::Unroll(0)
                if language.has(Rule::CppSyntax)
                    && language.has(Rule::Vulkan)
                    && !language.has(Rule::IgnoredVulkan) =>
            {
                Some(Unroll::IfWithin(limits::UNROLLED_TRIPS as u32, 64 * UNROLL_BUDGET))
            }
            Hint::Unroll(0) => Some(Unroll::Fully),
            Hint::Unroll(trips) => Some(Unroll::AtMost(trips)),
            _ if self.unrolling.forced.contains(&id) => Some(Unroll::Fully),
            _ if !self.can_roll(shape, &effects) => Some(Unroll::Fully),
            // Only its trips can show that the loop always returns.
            _ if self.needs_return && effects.returns => {
                Some(Unroll::IfWithin(limits::UNROLLED_TRIPS as u32, 64 * UNROLL_BUDGET))
            }
            Hint::Loop => None,
            _ if self.unrolling.too_large.contains(&shape.body) => None,
            _ if self.unrolling.unrolls_all => Some(Unroll::IfWithin(255, 8 * UNROLL_BUDGET)),
            _ if shape.count.is_some_and(|count| count.is_short) => Some(Unroll::IfWithin(5, usize::MAX)),
            _ if !self.options.capabilities.free_loops => {
                Some(Self::optional_in_few_slots(self.options.profile.stage, &effects))
            }
            _ => Some(self.optional(&effects)),
        };
        let mut outcome =
            unroll.map_or(Err(Stop::GaveUp), |unroll| self.unrolled(shape, &effects, block, unroll));
        if !matches!(outcome, Ok(()) | Err(Stop::TooDeep(_)))
            && matches!(unroll, None | Some(Unroll::IfWithin(..)))
            && self.values.budget.steps <= limits::SPECIALISE_STEPS
        {
            self.restore(start);
            self.values.at(span);
            let first = self.values.builder.function.insts().len();
            outcome = self.rolled(shape, &effects);
            if outcome.is_ok() && self.has_divergent_gradients(first, shape) {
                outcome = self.keep_gradients_right(id, hint, shape, &effects, (block, start));
            }
            if let Err(Stop::NeedsConstant(cause)) = outcome {
                if hint == Hint::Loop {
                    return Err(Stop::NeedsConstant(Box::new(
                        cause.with_label(span, "this loop may not be unrolled"),
                    )));
                }
                self.restore(start);
                self.values.at(span);
                outcome = self.unrolled(shape, &effects, block, Unroll::Fully);
                match outcome {
                    Ok(()) => {
                        self.unrolling.forced.push(id);
                        if cause.code == codes::STORE_INDEX_NOT_CONSTANT {
                            self.values.at(cause.span);
                            self.values.warn(codes::UNROLLED_FOR_INDEX, "the loop is unrolled, since a component that is stored to needs a constant index");
                        } else if cause.code == codes::BAD_TEXEL_OFFSET {
                            self.values.at(cause.span);
                            self.values.warn(
                                codes::UNROLLED_FOR_OFFSET,
                                "the loop is unrolled, since a texel offset must be a constant",
                            );
                        }
                    }
                    Err(Stop::NeedsConstant(_)) => return Err(Stop::NeedsConstant(cause)),
                    _ => {}
                }
            }
        }
        outcome?;
        self.targets = outer;
        self.close()
    }

    fn can_roll(&self, shape: LoopShape, effects: &Effects) -> bool {
        match self.options.capabilities.branching {
            Branching::None => false,
            Branching::Static => !effects.leaves && shape.count.is_some(),
            Branching::Dynamic => true,
        }
    }

    /// Slots are few there, but only a vertex shader can index, and then only its uniforms.
    fn optional_in_few_slots(stage: Stage, effects: &Effects) -> Unroll {
        Unroll::IfWithin(
            255,
            if stage == Stage::Pixel && effects.indexes { 8 * UNROLL_BUDGET } else { FEW_SLOTS_BUDGET },
        )
    }

    /// For a loop with no attribute. As FXC does, this unrolls what then needs no indexing, or gets no larger.
    fn optional(&self, effects: &Effects) -> Unroll {
        match (effects.touches_memory || self.options.keeps_loops, effects.indexes) {
            (true, _) => Unroll::IfWithin(1, UNROLL_BUDGET),
            (false, true) if effects.written.iter().any(|(_, range)| range.len() > BULK as usize) => {
                Unroll::IfWithin(BULK, UNROLL_BUDGET)
            }
            (false, true) => Unroll::IfWithin(255, UNROLL_BUDGET),
            (false, false) => Unroll::IfWithin(255, SMALL_BUDGET),
        }
    }

    /// Whether the loop that was just emitted, from `first` on, takes a gradient when some of a quad may have left it.
    fn has_divergent_gradients(&mut self, first: usize, shape: LoopShape) -> bool {
        let function = &self.values.builder.function;
        let mut insts = function.insts()[first..].iter();
        let opener = insts
            .position(|inst| inst.op == Op::Loop)
            .filter(|_| insts.any(|inst| inst.op.is(Traits::READS_QUAD)));
        let Some(opener) = opener.map(|opener| first + opener) else { return false };
        if self.options.capabilities.free_loops {
            return analysis::trips_vary(function, opener);
        }
        // Direct3D 9 takes any `break` to part a quad.
        self.exits(opener) != 1 || !shape.count.is_some_and(|count| self.is_static(count))
    }

    /// The jumps that leave the loop that was just emitted.
    fn exits(&self, opener: usize) -> usize {
        let leaves =
            |inst: &&Inst| inst.op == Op::Return || inst.op == Op::Break && inst.target as usize <= opener;
        self.values.builder.function.insts()[opener..].iter().filter(leaves).count()
    }

    /// The trips of a loop whose condition and step alone show them, if `rep` can make so many.
    fn constant_trips(&mut self, shape: LoopShape, effects: &Effects) -> Option<u32> {
        let (condition, step) = shape
            .condition
            .zip(shape.step)
            .filter(|_| shape.tests_first && !effects.leaves && !effects.dispatches)?;
        let (before, body) = (self.snapshot(), Effects::of_statement(self.module, shape.body));
        let mut count = || {
            for trip in 0..=255 {
                for (variable, components) in &body.written {
                    self.variables.forget_variable(&mut self.values, *variable, components.clone()).ok()?;
                }
                let holds = self.vector(condition).ok()?;
                if self.values.builder.as_splat(holds)? == 0 {
                    return Some(trip);
                }
                self.effect(step).ok()?;
            }
            None
        };
        let trips = count();
        self.restore(before);
        trips.filter(|_| Effects::of_expression(self.module, condition).written.is_empty())
    }

    /// Unrolls such a loop if it can, as FXC does.
    fn keep_gradients_right(
        &mut self,
        id: StmtId,
        hint: Hint,
        shape: LoopShape,
        effects: &Effects,
        (block, start): (usize, Snapshot),
    ) -> Result {
        let span = self.module.stmts[id].span;
        if !self.options.capabilities.free_loops {
            self.restore(start);
            self.values.at(span);
            let trips = self.constant_trips(shape, effects);
            if trips.is_some() || hint == Hint::Loop {
                return self.rolled(LoopShape { trips, ..shape }, effects);
            }
        }
        if hint != Hint::Loop {
            self.restore(start);
            self.values.at(span);
            if self
                .unrolled(shape, effects, block, Unroll::IfWithin(limits::UNROLLED_TRIPS as u32, usize::MAX))
                .is_ok()
            {
                self.unrolling.forced.push(id);
                self.values.at(span);
                self.values.warn(
                    if self.options.language.has(Rule::OldIntrinsics) {
                        codes::UNROLLED_FOR_OLD_GRADIENT
                    } else {
                        codes::UNROLLED_FOR_GRADIENT
                    },
                    "this loop is unrolled, since it takes a gradient and pixels may leave it early",
                );
                return Ok(());
            }
            self.restore(start);
            self.values.at(span);
            self.rolled(shape, effects)?;
        }
        self.values.at(span);
        self.values.warn(
            codes::GRADIENT_IN_DIVERGENT_LOOP,
            "a gradient in this loop is undefined once a neighbouring pixel has left it",
        );
        Ok(())
    }

    fn unrolled(&mut self, shape: LoopShape, effects: &Effects, block: usize, unroll: Unroll) -> Result {
        let (span, first_inst, open_ended) =
            (self.values.span, self.values.builder.function.insts().len(), self.unrolling.open_ended);
        let (is_nested, mut bounds) =
            (self.targets.breaks.replace(block).is_some(), analysis::TripBounds::default());
        let is_optional = matches!(unroll, Unroll::IfWithin(..));
        if matches!(unroll, Unroll::IfWithin(1, _)) && !self.ends_after_one_trip(shape, effects)? {
            return Err(Stop::GaveUp);
        }
        for trip in 0.. {
            if unroll == Unroll::AtMost(trip) {
                break;
            }
            if unroll == Unroll::Fully
                && trip as usize
                    == limits::UNROLLED_TRIPS + usize::from(self.options.language.has(Rule::CppSyntax))
            {
                let message = format!("cannot unroll the loop: it does not end in fewer than {trip} trips");
                return Err(Stop::NeedsConstant(Box::new(Diagnostic::error(
                    codes::CANNOT_UNROLL,
                    span,
                    message,
                ))));
            }
            let before = self.snapshot();
            if let Some(condition) = shape.condition.filter(|_| shape.tests_first || trip > 0) {
                let mut condition = self.vector(condition)?;
                let is_for_gradients = matches!(unroll, Unroll::IfWithin(_, usize::MAX))
                    && self.values.budget.steps < limits::SPECIALISE_STEPS / 4;
                if is_optional && !condition.is_constant() && !is_for_gradients {
                    return Err(Stop::GaveUp);
                }
                if !condition.is_constant()
                    && bounds.never_holds(
                        &self.values.builder.function,
                        condition,
                        self.variables.rolled_loops > 0,
                    )
                {
                    condition = self.values.builder.splat(condition.ty(), 0);
                }
                self.break_if(condition, false, block)?;
                if is_optional
                    && !is_nested
                    && trip <= 1
                    && (trip == 0 || shape.step.is_some())
                    && !self.is_running()
                {
                    self.values.at(span);
                    self.values.warn(
                        codes::TRIVIAL_LOOP,
                        ["this loop never runs", "this loop runs only once"][trip as usize],
                    );
                }
            }
            if !self.is_running() {
                break;
            }
            let size = self.values.builder.function.insts().len() - first_inst;
            if let Unroll::IfWithin(most, budget) = unroll {
                let is_too_large = trip > 0 && size > budget;
                self.unrolling.too_large.extend(is_too_large.then_some(shape.body));
                if is_too_large || trip == most {
                    return Err(Stop::GaveUp);
                }
            }
            let may_have_ended = self.has_breaks(block);
            self.unrolling.open_ended = open_ended + u32::from(may_have_ended);
            match self.trip(shape, effects) {
                // A trip that would index past an array is one that the loop never makes.
                Err(Stop::OutOfBounds(_)) if may_have_ended => {
                    self.restore(before);
                    break;
                }
                other => other?,
            }
            if !self.is_running() {
                break;
            }
        }
        self.unrolling.open_ended = open_ended;
        Ok(())
    }

    /// A quick look, with no body run, that spares most loops an attempt to unroll them.
    fn ends_after_one_trip(&mut self, shape: LoopShape, effects: &Effects) -> Result<bool> {
        let Some(condition) = shape.condition else { return Ok(effects.ends_in_jump) };
        let before = self.snapshot();
        let never_starts = shape.tests_first && self.is_false(condition)?;
        shape.step.map_or(Ok(()), |step| self.effect(step))?;
        let ends = never_starts || self.is_false(condition)?;
        self.restore(before);
        Ok(ends)
    }

    fn is_false(&mut self, condition: ExprId) -> Result<bool> {
        let condition = self.vector(condition)?;
        Ok(self.values.builder.as_splat(condition) == Some(0))
    }

    fn trip(&mut self, shape: LoopShape, effects: &Effects) -> Result {
        if effects.continues {
            self.targets.continues = Some(Next::Trip(self.open(Op::Block, Flags::empty(), &[])?));
        }
        self.statement(shape.body)?;
        if effects.continues {
            self.close()?;
        }
        shape.step.filter(|_| self.is_running()).map_or(Ok(()), |step| self.effect(step))
    }

    fn rolled(&mut self, shape: LoopShape, effects: &Effects) -> Result {
        let counter = shape.trips.map(|trips| (self.new_counter(), trips));
        let label = self.open(Op::Loop, if shape.is_kept { Flags::BRANCH } else { Flags::empty() }, &[])?;
        self.variables.rolled_loops += 1;
        for (variable, components) in &effects.written {
            self.variables.forget_variable(&mut self.values, *variable, components.clone())?;
        }
        if effects.dispatches {
            self.forget_instances()?;
        }
        let test = shape.condition.filter(|_| !shape.tests_first);
        self.targets.breaks = Some(label);
        self.targets.continues = Some(Next::Loop { label, step: shape.step, test });
        if let Some(condition) = shape.condition.filter(|_| shape.tests_first) {
            let condition = match shape.count {
                _ if let Some((counter, trips)) = counter => self.count_trip(counter, trips),
                Some(count) => self.counted_condition(count)?,
                _ => self.vector(condition)?,
            };
            self.break_if(condition, false, label)?;
        }
        if self.is_running() && !self.options.capabilities.free_loops {
            // There is no `continue` there, so a trip is a block to leave.
            let next = self.targets.continues;
            self.trip(LoopShape { step: None, ..shape }, effects)?;
            self.targets.continues = next;
        } else if self.is_running() {
            self.statement(shape.body)?;
        }
        if self.is_running() {
            self.next_trip()?;
        }
        self.variables.rolled_loops -= 1;
        self.close()
    }
}
