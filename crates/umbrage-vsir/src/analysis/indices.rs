//! Bounds on indices in a finished function, which know that a loop's counter has passed the loop's test.

use rustc_hash::FxHashMap;

use super::ranges::{DEPTH, integer_range};
use crate::{Function, Op, Operand, ops};

/// The greatest value of each loop's counter in the loop's body, by the position of its `param`.
#[derive(Debug, Default)]
pub struct IndexBounds(FxHashMap<usize, u64>);

/// A `param` that its loop compares with a bound before it does anything else.
struct Counter {
    position: usize,
    greatest: u64,
    /// A signed test says nothing of values below zero, so the counter must start above them and go up.
    is_signed: bool,
}

impl IndexBounds {
    /// Finds the counters of a function's loops.
    pub fn of(function: &Function) -> Self {
        let mut counters = FxHashMap::default();
        for (position, inst) in function.having(ops![Loop, Continue]) {
            let opener = inst.target as usize;
            if inst.op == Op::Loop {
                counters.extend(counter(function, position).map(|counter| (position, counter)));
            } else if let Some(&Counter { position, is_signed: true, .. }) = counters.get(&opener)
                && !is_step_from(function, function.operands(inst)[position - opener - 1], position)
            {
                counters.remove(&opener);
            }
        }
        Self(counters.into_values().map(|counter| (counter.position, counter.greatest)).collect())
    }

    /// The greatest that an index can be, read as unsigned.
    pub fn greatest(&self, function: &Function, index: Operand) -> u32 {
        self.look(function, index, DEPTH) as u32
    }

    fn look(&self, function: &Function, index: Operand, depth: u32) -> u64 {
        let anywhere = integer_range(function, index, false).1 as u64;
        let Some(position) = index.value.inst().filter(|_| depth > 0) else { return anywhere };
        let inst = &function.insts[position];
        let of = |at: usize| self.look(function, function.operands(inst)[at], depth - 1);
        // What may wrap comes out above any word, and so loses to the other bound.
        anywhere.min(match inst.op {
            Op::Param => self.0.get(&position).copied().unwrap_or(u64::MAX),
            Op::IAdd => of(0) + of(1),
            Op::IMul => of(0) * of(1),
            Op::Shl if let count @ ..32 = of(1) => of(0) << count,
            Op::Or | Op::Xor => (of(0).max(of(1)) + 1).next_power_of_two() - 1,
            _ => u64::MAX,
        })
    }
}

fn counter(function: &Function, opener: usize) -> Option<Counter> {
    let params = function.params(opener);
    let [test, branch, exit, ..] = &function.insts[params.end..] else { return None };
    let leaves_if_true = branch.op == Op::If
        && function.operands(branch)[0].value.inst() == Some(params.end)
        && exit.op == Op::Break
        && exit.target as usize == opener;
    let (true, Op::UGe | Op::IGe, &[value, bound]) = (leaves_if_true, test.op, function.operands(test))
    else {
        return None;
    };
    let position = value.value.inst().filter(|it| params.contains(it) && test.ty.lanes == 1)?;
    let (start, is_signed) =
        (function.operands(&function.insts[opener])[position - params.start], test.op == Op::IGe);
    let greatest = u64::try_from(integer_range(function, bound, is_signed).1 - 1).ok()?;
    let stays_positive = greatest < MOST_STEP && integer_range(function, start, true).0 >= 0;
    (start.ty() == crate::Type::INT && (!is_signed || stays_positive)).then_some(Counter {
        position,
        greatest,
        is_signed,
    })
}

/// A counter below this, plus a step below this, does not wrap.
const MOST_STEP: u64 = 1 << 30;

fn is_step_from(function: &Function, next: Operand, counter: usize) -> bool {
    function.definition(next).filter(|inst| inst.op == Op::IAdd).is_some_and(|sum| {
        let &[from, step] = function.operands(sum) else { return false };
        from.value.inst() == Some(counter) && (integer_range(function, step, false).1 as u64) < MOST_STEP
    })
}
