//! Opens and closes constructs, and works out what is still known where their paths meet.

use umbrage_base::{Diagnostic, limits};
use umbrage_vsir::{Checkpoint, Flags, Op, Operand};

use super::locals::{LocalId, Undo};
use super::{Result, Specialiser};
use crate::ExprId;

#[derive(Debug)]
pub(super) struct Label {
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

/// Where `break`, `continue` and `return` go, as indices of labels.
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

/// A state of the walk to go back to. A label must be open, so that the log is kept.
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
    #[inline]
    pub(super) fn is_running(&self) -> bool {
        self.builder.is_reachable() && self.skipping.is_none()
    }

    /// Opens a construct, and gives the index of its label.
    pub(super) fn open(&mut self, op: Op, flags: Flags, operands: &[Operand]) -> Result<usize> {
        let depth = self.labels.last().map_or(0, |outer| outer.depth) + usize::from(op != Op::Block);
        if depth > limits::NESTING {
            return Err(Diagnostic::limit(
                self.span,
                "branches and loops inside each other",
                limits::NESTING,
            )
            .into());
        }
        if op != Op::Block {
            self.flush()?;
        }
        let (label, mark) = (self.builder.open(op, flags, operands), self.locals.log.len());
        self.labels.push(Label {
            op,
            label,
            depth,
            mark,
            seen: mark,
            changes: Vec::new(),
            has_breaks: false,
        });
        self.locals.is_logging = true;
        self.locals.log.reserve(64);
        Ok(self.labels.len() - 1)
    }

    pub(super) fn break_to(&mut self, index: usize) -> Result {
        if self.labels[index..].iter().all(|label| label.op == Op::Block && !label.has_breaks) {
            self.skipping = Some(index);
            return Ok(());
        }
        self.flush()?;
        let label = &mut self.labels[index];
        label.changes.reserve(self.locals.log.len() - label.seen);
        label.changes.extend(self.locals.changes(label.seen));
        (label.seen, label.has_breaks) = (self.locals.log.len(), true);
        self.builder.jump(Op::Break, label.label, &[]);
        Ok(())
    }

    pub(super) fn continue_to(&mut self, index: usize) -> Result {
        self.flush()?;
        self.builder.jump(Op::Continue, self.labels[index].label, &[]);
        Ok(())
    }

    /// Leaves the construct at `index` if `condition` is `when`.
    pub(super) fn break_if(&mut self, condition: Operand, when: bool, index: usize) -> Result {
        match self.builder.as_splat(condition) {
            Some(value) if (value != 0) == when => self.break_to(index),
            Some(_) => Ok(()),
            None => {
                let condition = if when { condition } else { self.builder.op(Op::Not, &[condition]) };
                self.open(Op::If, Flags::empty(), &[condition])?;
                self.break_to(index)?;
                self.next_arm(Op::Else, &[])?;
                self.close()
            }
        }
    }

    pub(super) fn next_arm(&mut self, op: Op, labels: &[Operand]) -> Result {
        self.end_arm()?;
        self.builder.arm(op, labels);
        Ok(())
    }

    fn end_arm(&mut self) -> Result {
        let index = self.labels.len() - 1;
        if self.builder.is_reachable() {
            self.break_to(index)?;
        }
        self.undo(self.labels[index].mark);
        Ok(())
    }

    fn undo(&mut self, mark: usize) {
        self.locals.undo(mark);
        for label in self.labels.iter_mut().filter(|label| label.seen > mark) {
            label.seen = mark;
        }
    }

    pub(super) fn close(&mut self) -> Result {
        let index = self.labels.len() - 1;
        self.skipping.take_if(|target| *target == index);
        let dissolves = self.labels[index].op == Op::Block && self.builder.dissolve();
        if !dissolves {
            self.end_arm()?;
            self.builder.close();
        }
        let changes = self.labels.pop().map(|label| label.changes).filter(|_| !dissolves);
        self.locals.is_logging = !self.labels.is_empty();
        if !self.locals.is_logging {
            self.locals.log.clear();
        }
        changes.into_iter().flatten().for_each(|change| self.locals.merge(change));
        if !dissolves && self.builder.is_reachable() {
            self.locals.note_flushed();
        }
        Ok(())
    }

    pub(super) fn has_breaks(&self, index: usize) -> bool {
        self.labels[index].has_breaks
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot {
            builder: self.builder.checkpoint(),
            log: self.locals.log.len(),
            births: self.locals.births,
            labels: self.labels.len(),
            stack: self.stack.len(),
            references: self.references.len(),
            warnings: self.warnings.len(),
            targets: self.targets,
            counters: (self.nesting, self.rolled_loops, self.open_ended),
            needs_return: self.needs_return,
        }
    }

    pub(super) fn restore(&mut self, to: Snapshot) {
        self.builder.roll_back(to.builder);
        self.labels.truncate(to.labels);
        self.undo(to.log);
        self.locals.retire_since(to.births);
        self.stack.truncate(to.stack);
        self.references.truncate(to.references);
        self.warnings.truncate(to.warnings);
        (self.targets, self.skipping, self.needs_return) = (to.targets, None, to.needs_return);
        (self.nesting, self.rolled_loops, self.open_ended) = to.counters;
    }
}
