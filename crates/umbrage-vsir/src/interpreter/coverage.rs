//! Which instructions have run.

use crate::{Op, Program, Traits};

/// Markers, jumps, `param`s and handles do not count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// For each instruction of each function in turn.
    is_missed: Vec<bool>,
    total: usize,
}

impl Coverage {
    pub(super) fn new(program: &Program) -> Self {
        let counts = |op: Op| {
            !op.is(Traits::CONTROL)
                && !matches!(op, Op::Param | Op::Nop)
                && op.signature().result != crate::ScalarClass::Handle
        };
        let insts = program.functions.iter().flat_map(|function| &function.insts);
        let is_missed: Vec<_> = insts.map(|inst| counts(inst.op)).collect();
        Self { total: is_missed.iter().filter(|&&it| it).count(), is_missed }
    }

    pub(super) fn note(&mut self, inst: usize) {
        self.is_missed[inst] = false;
    }

    /// Adds another run of the same program. The default stands for no run at all.
    pub fn add(&mut self, other: &Self) {
        if self.is_missed.is_empty() {
            self.clone_from(other);
        }
        self.is_missed.iter_mut().zip(&other.is_missed).for_each(|(own, other)| *own &= other);
    }

    /// Adds another program.
    pub fn append(&mut self, other: &Self) {
        self.is_missed.extend(&other.is_missed);
        self.total += other.total;
    }

    /// The share of the instructions that have run. It is rounded down, so that 100 means all.
    pub fn percent(&self) -> usize {
        let missed = self.is_missed.iter().filter(|&&it| it).count();
        (100 * (self.total - missed)).checked_div(self.total).unwrap_or(100)
    }
}
