//! Loops: whether to unroll them, and both ways to emit them.

use umbrage_base::{Branching, Diagnostic, Stage, limits};
use umbrage_vsir::{Flags, Inst, Op, Traits, analysis};

use super::flow::{Next, Snapshot};
use super::legacy::Count;
use super::scan::Scan;
use super::{Result, Specialiser, Stop};
use crate::{ExprId, Hint, StmtId, StmtKind};

/// The instructions that a loop may grow to if nothing asks for it to be unrolled.
const UNROLL_BUDGET: usize = 1024;
/// The same if unrolling saves no indexing: about what the loop's own counting and testing would take.
const SMALL_BUDGET: usize = 8;
/// The same for Direct3D 9's profiles.
const DIRECT3D_9_BUDGET: usize = 96;
/// A loop that clears or fills an array in more trips than this stays a loop.
const BULK: u32 = 100;

#[derive(Clone, Copy)]
struct Loop {
    tests_first: bool,
    condition: Option<ExprId>,
    step: Option<ExprId>,
    body: StmtId,
    /// Known only for Direct3D 9's profiles.
    count: Option<Count>,
    /// If it is set, a counter of the loop's own takes the place of the condition.
    trips: Option<u32>,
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
    #[inline(never)]
    pub(super) fn any_loop(&mut self, id: StmtId) -> Result {
        let StmtKind::Loop { hint, tests_first, condition, step, body } = self.module.stmts[id].kind else {
            return Ok(());
        };
        let (mut shape, span) =
            (Loop { tests_first, condition, step, body, count: None, trips: None }, self.span);
        let scan = Scan::of(self.module, id);
        self.steps += scan.size / 2;
        let outer = self.targets;
        // The block takes an unrolled loop's breaks, and keeps the log that a second attempt needs.
        let block = self.open(Op::Block, Flags::empty(), &[])?;
        if tests_first && self.options.without_integers().is_some() {
            shape.count =
                condition.zip(step).and_then(|(condition, step)| self.count_of(condition, step, &scan));
        }
        let start = self.snapshot();
        let unroll = match hint {
            Hint::Unroll(0) => Some(Unroll::Fully),
            Hint::Unroll(trips) => Some(Unroll::AtMost(trips)),
            _ if self.shader.is_none() || self.forced.contains(&id) => Some(Unroll::Fully),
            _ if !self.can_roll(shape, &scan) => Some(Unroll::Fully),
            // Only its trips can show that the loop always returns.
            _ if self.needs_return && scan.returns => {
                Some(Unroll::IfWithin(limits::UNROLLED_TRIPS as u32, 64 * UNROLL_BUDGET))
            }
            Hint::Loop => None,
            _ if self.too_large.contains(&shape.body) => None,
            _ if self.effort.unrolls_all => Some(Unroll::IfWithin(255, 8 * UNROLL_BUDGET)),
            _ if shape.count.is_some_and(|count| count.is_short) => Some(Unroll::IfWithin(5, usize::MAX)),
            _ if let Some(profile) = self.options.direct3d_9 => {
                Some(Self::optional_for_direct3d_9(profile.stage, &scan))
            }
            _ => Some(self.optional(&scan)),
        };
        let mut outcome =
            unroll.map_or(Err(Stop::GaveUp), |unroll| self.unrolled(shape, &scan, block, unroll));
        if !matches!(outcome, Ok(()) | Err(Stop::TooDeep(_)))
            && matches!(unroll, None | Some(Unroll::IfWithin(..)))
            && self.steps <= limits::SPECIALISE_STEPS
        {
            self.restore(start);
            self.at(span);
            let first = self.builder.function.insts.len();
            outcome = self.rolled(shape, &scan);
            if outcome.is_ok() && self.has_divergent_gradients(first, shape) {
                outcome = self.keep_gradients_right(id, hint, shape, &scan, (block, start));
            }
            if let Err(Stop::NeedsConstant(cause)) = outcome {
                if hint == Hint::Loop {
                    return Err(Stop::NeedsConstant(Box::new(
                        cause.with_label(span, "this loop may not be unrolled"),
                    )));
                }
                self.restore(start);
                self.at(span);
                outcome = self.unrolled(shape, &scan, block, Unroll::Fully);
                match outcome {
                    Ok(()) => {
                        self.forced.push(id);
                        if cause.code == 3500 {
                            self.at(cause.span);
                            self.warn(3550, "the loop is unrolled, since a component that is stored to needs a constant index");
                        } else if cause.code == 4566 {
                            self.at(cause.span);
                            self.warn(3582, "the loop is unrolled, since a texel offset must be a constant");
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

    fn can_roll(&self, shape: Loop, scan: &Scan) -> bool {
        match self.options.direct3d_9.map_or(Branching::Dynamic, |profile| profile.branching()) {
            Branching::None => false,
            Branching::Static => !scan.leaves && shape.count.is_some(),
            Branching::Dynamic => true,
        }
    }

    /// Slots are few there, but only a vertex shader can index, and then only its uniforms.
    fn optional_for_direct3d_9(stage: Stage, scan: &Scan) -> Unroll {
        Unroll::IfWithin(
            255,
            if stage == Stage::Pixel && scan.indexes { 8 * UNROLL_BUDGET } else { DIRECT3D_9_BUDGET },
        )
    }

    /// For a loop with no attribute. As FXC does, this unrolls what then needs no indexing, or gets no larger.
    fn optional(&self, scan: &Scan) -> Unroll {
        match (scan.touches_memory || self.options.keeps_loops, scan.indexes) {
            (true, _) => Unroll::IfWithin(1, UNROLL_BUDGET),
            (false, true) if scan.written.iter().any(|(_, range)| range.len() > BULK as usize) => {
                Unroll::IfWithin(BULK, UNROLL_BUDGET)
            }
            (false, true) => Unroll::IfWithin(255, UNROLL_BUDGET),
            (false, false) => Unroll::IfWithin(255, SMALL_BUDGET),
        }
    }

    /// Whether the loop that was just emitted, from `first` on, takes a gradient when some of a quad may have left it.
    fn has_divergent_gradients(&mut self, first: usize, shape: Loop) -> bool {
        let function = &self.builder.function;
        let mut insts = function.insts[first..].iter();
        let opener = insts
            .position(|inst| inst.op == Op::Loop)
            .filter(|_| insts.any(|inst| inst.op.is(Traits::READS_QUAD)));
        let Some(opener) = opener.map(|opener| first + opener) else { return false };
        if self.options.direct3d_9.is_none() {
            return analysis::trips_vary(function, opener);
        }
        // Direct3D 9 takes any `break` to part a quad.
        self.exits(opener) != 1 || !shape.count.is_some_and(|count| self.is_static(count))
    }

    /// The jumps that leave the loop that was just emitted.
    fn exits(&self, opener: usize) -> usize {
        let leaves =
            |inst: &&Inst| inst.op == Op::Return || inst.op == Op::Break && inst.target as usize <= opener;
        self.builder.function.insts[opener..].iter().filter(leaves).count()
    }

    /// The trips of a loop whose condition and step alone show them, if `rep` can make so many.
    fn constant_trips(&mut self, shape: Loop, scan: &Scan) -> Option<u32> {
        let (condition, step) = shape
            .condition
            .zip(shape.step)
            .filter(|_| shape.tests_first && !scan.leaves && !scan.dispatches)?;
        let (before, body) = (self.snapshot(), Scan::of_statement(self.module, shape.body));
        let mut count = || {
            for trip in 0..=255 {
                for (variable, components) in &body.written {
                    self.forget_variable(*variable, components.clone()).ok()?;
                }
                let holds = self.condition(condition).ok()?;
                if self.builder.as_splat(holds)? == 0 {
                    return Some(trip);
                }
                self.effect(step).ok()?;
            }
            None
        };
        let trips = count();
        self.restore(before);
        trips.filter(|_| Scan::of_expression(self.module, condition).written.is_empty())
    }

    /// Unrolls such a loop if it can, as FXC does.
    fn keep_gradients_right(
        &mut self,
        id: StmtId,
        hint: Hint,
        shape: Loop,
        scan: &Scan,
        (block, start): (usize, Snapshot),
    ) -> Result {
        let span = self.module.stmts[id].span;
        if self.options.direct3d_9.is_some() {
            self.restore(start);
            self.at(span);
            let trips = self.constant_trips(shape, scan);
            if trips.is_some() || hint == Hint::Loop {
                return self.rolled(Loop { trips, ..shape }, scan);
            }
        }
        if hint != Hint::Loop {
            self.restore(start);
            self.at(span);
            if self
                .unrolled(shape, scan, block, Unroll::IfWithin(limits::UNROLLED_TRIPS as u32, usize::MAX))
                .is_ok()
            {
                self.forced.push(id);
                self.at(span);
                self.warn(
                    if self.options.is_legacy() { 3553 } else { 3570 },
                    "this loop is unrolled, since it takes a gradient and pixels may leave it early",
                );
                return Ok(());
            }
            self.restore(start);
            self.at(span);
            self.rolled(shape, scan)?;
        }
        self.at(span);
        self.warn(3595, "a gradient in this loop is undefined once a neighbouring pixel has left it");
        Ok(())
    }

    fn unrolled(&mut self, shape: Loop, scan: &Scan, block: usize, unroll: Unroll) -> Result {
        let (span, first_inst, open_ended) = (self.span, self.builder.function.insts.len(), self.open_ended);
        let (is_nested, mut bounds) =
            (self.targets.breaks.replace(block).is_some(), analysis::TripBounds::default());
        let is_optional = matches!(unroll, Unroll::IfWithin(..));
        if matches!(unroll, Unroll::IfWithin(1, _)) && !self.ends_after_one_trip(shape, scan)? {
            return Err(Stop::GaveUp);
        }
        for trip in 0.. {
            if unroll == Unroll::AtMost(trip) {
                break;
            }
            if unroll == Unroll::Fully && trip as usize == limits::UNROLLED_TRIPS {
                let message = format!("cannot unroll the loop: it does not end in fewer than {trip} trips");
                return Err(Stop::NeedsConstant(Box::new(Diagnostic::error(3511, span, message))));
            }
            let before = self.snapshot();
            if let Some(condition) = shape.condition.filter(|_| shape.tests_first || trip > 0) {
                let mut condition = self.condition(condition)?;
                let is_for_gradients = matches!(unroll, Unroll::IfWithin(_, usize::MAX))
                    && self.steps < limits::SPECIALISE_STEPS / 4;
                if is_optional && !condition.is_constant() && !is_for_gradients {
                    return Err(Stop::GaveUp);
                }
                if !condition.is_constant()
                    && bounds.never_holds(&self.builder.function, condition, self.rolled_loops > 0)
                {
                    condition = self.builder.splat(condition.ty(), 0);
                }
                self.break_if(condition, false, block)?;
                if is_optional
                    && !is_nested
                    && trip <= 1
                    && (trip == 0 || shape.step.is_some())
                    && !self.is_running()
                {
                    self.at(span);
                    self.warn(3557, ["this loop never runs", "this loop runs only once"][trip as usize]);
                }
            }
            if !self.is_running() {
                break;
            }
            let size = self.builder.function.insts.len() - first_inst;
            if let Unroll::IfWithin(most, budget) = unroll {
                let is_too_large = trip > 0 && size > budget;
                self.too_large.extend(is_too_large.then_some(shape.body));
                if is_too_large || trip == most {
                    return Err(Stop::GaveUp);
                }
            }
            let may_have_ended = self.has_breaks(block);
            self.open_ended = open_ended + u32::from(may_have_ended);
            match self.trip(shape, scan) {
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
        self.open_ended = open_ended;
        Ok(())
    }

    /// A quick look, with no body run, that spares most loops an attempt to unroll them.
    fn ends_after_one_trip(&mut self, shape: Loop, scan: &Scan) -> Result<bool> {
        let Some(condition) = shape.condition else { return Ok(scan.ends_in_jump) };
        let before = self.snapshot();
        let never_starts = shape.tests_first && self.is_false(condition)?;
        shape.step.map_or(Ok(()), |step| self.effect(step))?;
        let ends = never_starts || self.is_false(condition)?;
        self.restore(before);
        Ok(ends)
    }

    fn is_false(&mut self, condition: ExprId) -> Result<bool> {
        let condition = self.condition(condition)?;
        Ok(self.builder.as_splat(condition) == Some(0))
    }

    fn trip(&mut self, shape: Loop, scan: &Scan) -> Result {
        if scan.continues {
            self.targets.continues = Some(Next::Trip(self.open(Op::Block, Flags::empty(), &[])?));
        }
        self.statement(shape.body)?;
        if scan.continues {
            self.close()?;
        }
        shape.step.filter(|_| self.is_running()).map_or(Ok(()), |step| self.effect(step))
    }

    fn rolled(&mut self, shape: Loop, scan: &Scan) -> Result {
        let counter = shape.trips.map(|trips| (self.new_counter(), trips));
        let label = self.open(Op::Loop, Flags::empty(), &[])?;
        self.rolled_loops += 1;
        for (variable, components) in &scan.written {
            self.forget_variable(*variable, components.clone())?;
        }
        if scan.dispatches {
            self.forget_instances()?;
        }
        let test = shape.condition.filter(|_| !shape.tests_first);
        self.targets.breaks = Some(label);
        self.targets.continues = Some(Next::Loop { label, step: shape.step, test });
        if let Some(condition) = shape.condition.filter(|_| shape.tests_first) {
            let condition = match shape.count {
                _ if let Some((counter, trips)) = counter => self.count_trip(counter, trips),
                Some(count) => self.counted_condition(count)?,
                _ => self.condition(condition)?,
            };
            self.break_if(condition, false, label)?;
        }
        if self.is_running() && self.options.direct3d_9.is_some() {
            // There is no `continue` there, so a trip is a block to leave.
            let next = self.targets.continues;
            self.trip(Loop { step: None, ..shape }, scan)?;
            self.targets.continues = next;
        } else if self.is_running() {
            self.statement(shape.body)?;
        }
        if self.is_running() {
            self.next_trip()?;
        }
        self.rolled_loops -= 1;
        self.close()
    }
}
