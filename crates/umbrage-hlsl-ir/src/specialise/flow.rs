//! Opens and closes constructs, and works out what is still known where their paths meet.

use umbrage_base::{Diagnostic, limits};
use umbrage_vsir::{Checkpoint, Flags, Op, Operand};

use super::Specialiser;
use super::variables::{LocalId, Undo};
use crate::ExprId;
use crate::values::Result;

#[derive(Debug)]
pub(super) struct OpenFlowControl {
    op: Op,
    label: u32,
    /// The branches and loops that it is in, itself included.
    depth: usize,
    /// The length of the log when it opened.
    mark: usize,
    /// How much of the log `changes` has taken in.
    seen: usize,
    /// What was changed on the way to any of its breaks.
    changes: Vec<Undo>,
    has_breaks: bool,
}

/// Where `break`, `continue` and `return` go, as indices of open constructs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Targets {
    pub breaks: Option<usize>,
    pub continues: Option<Next>,
    pub returns: Option<(usize, Option<LocalId>)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Next {
    /// The block round one trip of an unrolled loop.
    Trip(usize),
    /// A rolled loop, with what runs between its trips.
    Loop { label: usize, step: Option<ExprId>, test: Option<ExprId> },
}

/// A state of the walk to go back to. A construct must be open, so that the log is kept.
#[derive(Clone, Copy)]
pub(super) struct Snapshot {
    builder: Checkpoint,
    log: usize,
    births: u32,
    labels: usize,
    stack: usize,
    references: usize,
    warnings: usize,
    targets: Targets,
    counters: (usize, u32, u32),
    needs_return: bool,
}

impl Specialiser<'_> {
    pub(super) fn is_running(&self) -> bool {
        self.values.builder.is_reachable() && self.skipping.is_none()
    }

    /// Opens a construct, and gives its index among those that are open.
    pub(super) fn open(&mut self, op: Op, flags: Flags, operands: &[Operand]) -> Result<usize> {
        let depth = self.constructs.last().map_or(0, |outer| outer.depth) + usize::from(op != Op::Block);
        if depth > limits::NESTING {
            return Err(Diagnostic::limit(
                self.values.span,
                "branches and loops inside each other",
                limits::NESTING,
            )
            .into());
        }
        if op != Op::Block {
            self.variables.flush(&mut self.values)?;
        }
        let (label, mark) = (self.values.builder.open(op, flags, operands), self.variables.log.len());
        self.constructs.push(OpenFlowControl {
            op,
            label,
            depth,
            mark,
            seen: mark,
            changes: Vec::new(),
            has_breaks: false,
        });
        self.variables.is_logging = true;
        self.variables.log.reserve(64);
        Ok(self.constructs.len() - 1)
    }

    pub(super) fn break_to(&mut self, index: usize) -> Result {
        if self.constructs[index..].iter().all(|label| label.op == Op::Block && !label.has_breaks) {
            self.skipping = Some(index);
            return Ok(());
        }
        self.variables.flush(&mut self.values)?;
        let label = &mut self.constructs[index];
        label.changes.reserve(self.variables.log.len() - label.seen);
        label.changes.extend(self.variables.changes(label.seen));
        (label.seen, label.has_breaks) = (self.variables.log.len(), true);
        self.values.builder.jump(Op::Break, label.label, &[]);
        Ok(())
    }

    pub(super) fn continue_to(&mut self, index: usize) -> Result {
        self.variables.flush(&mut self.values)?;
        self.values.builder.jump(Op::Continue, self.constructs[index].label, &[]);
        Ok(())
    }

    /// Leaves the construct at `index` if `condition` is `when`.
    pub(super) fn break_if(&mut self, condition: Operand, when: bool, index: usize) -> Result {
        match self.values.builder.as_splat(condition) {
            Some(value) if (value != 0) == when => self.break_to(index),
            Some(_) => Ok(()),
            None => {
                let condition = if when { condition } else { self.values.builder.op(Op::Not, &[condition]) };
                self.open(Op::If, Flags::empty(), &[condition])?;
                self.break_to(index)?;
                self.next_arm(Op::Else, &[])?;
                self.close()
            }
        }
    }

    pub(super) fn next_arm(&mut self, op: Op, labels: &[Operand]) -> Result {
        self.end_arm()?;
        self.values.builder.arm(op, labels);
        Ok(())
    }

    fn end_arm(&mut self) -> Result {
        let index = self.constructs.len() - 1;
        if self.values.builder.is_reachable() {
            self.break_to(index)?;
        }
        self.undo(self.constructs[index].mark);
        Ok(())
    }

    fn undo(&mut self, mark: usize) {
        self.variables.undo(mark);
        for label in self.constructs.iter_mut().filter(|label| label.seen > mark) {
            label.seen = mark;
        }
    }

    pub(super) fn close(&mut self) -> Result {
        let index = self.constructs.len() - 1;
        self.skipping.take_if(|target| *target == index);
        let dissolves = self.constructs[index].op == Op::Block && self.values.builder.dissolve();
        if !dissolves {
            self.end_arm()?;
            self.values.builder.close();
        }
        let changes = self.constructs.pop().map(|label| label.changes).filter(|_| !dissolves);
        self.variables.is_logging = !self.constructs.is_empty();
        if !self.variables.is_logging {
            self.variables.log.clear();
        }
        changes.into_iter().flatten().for_each(|change| self.variables.merge(change));
        if !dissolves && self.values.builder.is_reachable() {
            self.variables.note_flushed();
        }
        Ok(())
    }

    pub(super) fn has_breaks(&self, index: usize) -> bool {
        self.constructs[index].has_breaks
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot {
            builder: self.values.builder.checkpoint(),
            log: self.variables.log.len(),
            births: self.variables.births,
            labels: self.constructs.len(),
            stack: self.values.stack.len(),
            references: self.variables.references.len(),
            warnings: self.values.warnings.len(),
            targets: self.targets,
            counters: (self.values.budget.nesting, self.variables.rolled_loops, self.unrolling.open_ended),
            needs_return: self.needs_return,
        }
    }

    pub(super) fn restore(&mut self, to: Snapshot) {
        self.values.builder.roll_back(to.builder);
        self.constructs.truncate(to.labels);
        self.undo(to.log);
        self.variables.retire_since(to.births);
        self.values.stack.truncate(to.stack);
        self.variables.references.truncate(to.references);
        self.values.warnings.truncate(to.warnings);
        (self.targets, self.skipping, self.needs_return) = (to.targets, None, to.needs_return);
        (self.values.budget.nesting, self.variables.rolled_loops, self.unrolling.open_ended) = to.counters;
    }
}
