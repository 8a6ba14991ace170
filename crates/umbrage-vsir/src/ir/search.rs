//! Finds the instructions that a pass is after.
//!
//! A compile meets a cold branch predictor, so a test of each instruction costs more than the work on the few that pass
//! it. These test 64 at a time with no branch, and a function that never had an opcode is not searched for it at all.

use std::ops::Range;

use super::{Function, Inst, Op, Traits};

#[derive(Clone, Copy, Debug, Default)]
pub struct OpSet([u64; 3]);

const _: () = assert!(Op::ALL.len() <= 3 * 64);

/// A constant [`OpSet`] of some opcodes, and after a semicolon of all that have one of some traits.
#[macro_export]
macro_rules! ops {
    ($($op:ident),* $(; $($trait:ident),+)?) => {
        &const {
            $crate::OpSet::of(&[$($crate::Op::$op),*], $crate::Traits::empty()$($(.union($crate::Traits::$trait))+)?)
        }
    };
}

impl OpSet {
    pub const fn of(mut ops: &[Op], traits: Traits) -> Self {
        let (mut set, mut all) = (Self([0; 3]), Op::ALL);
        while let [op, rest @ ..] = ops {
            set.insert(*op);
            ops = rest;
        }
        while let [op, rest @ ..] = all {
            if op.is(traits) {
                set.insert(*op);
            }
            all = rest;
        }
        set
    }

    #[inline]
    pub(crate) const fn insert(&mut self, op: Op) {
        self.0[op as usize / 64] |= 1 << (op as usize % 64);
    }

    #[inline(always)]
    pub fn has(&self, op: Op) -> bool {
        self.0[op as usize / 64] >> (op as usize % 64) & 1 != 0
    }
}

/// A place in a search, which borrows nothing.
#[derive(Default)]
struct Sieve {
    tested: Range<usize>,
    /// A bit for each of those that passed and has not been given yet.
    passed: u64,
}

impl Sieve {
    #[inline(always)]
    fn next(&mut self, refill: impl FnOnce(&mut Self) -> bool) -> Option<usize> {
        if self.passed == 0 && !refill(self) {
            return None;
        }
        let found = self.tested.start + self.passed.trailing_zeros() as usize;
        self.passed &= self.passed - 1;
        Some(found)
    }

    /// Tests more of the numbers below `count`, and gives false if none is left that passes.
    #[inline(always)]
    fn refill(&mut self, count: usize, test: impl Fn(Range<usize>) -> u64) -> bool {
        while (self.passed == 0) & (self.tested.end < count) {
            self.tested = self.tested.end..count.min(self.tested.end + 64);
            self.passed = test(self.tested.clone());
        }
        self.passed != 0
    }
}

/// The numbers below `count` that pass a test, which should not branch.
#[inline(always)]
pub fn sift(count: usize, test: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    let mut sieve = Sieve::default();
    std::iter::from_fn(move || {
        let test = |range: Range<usize>| range.rev().fold(0, |passed, at| passed << 1 | u64::from(test(at)));
        sieve.next(|sieve| sieve.refill(count, test))
    })
}

/// A search that leaves its function free to change. It may miss a change to an opcode ahead of it.
pub struct Search {
    ops: &'static OpSet,
    count: usize,
    sieve: Sieve,
}

impl Search {
    #[inline(always)]
    pub fn next_in(&mut self, function: &Function) -> Option<usize> {
        self.sieve.next(|sieve| refill(sieve, function, self.ops, self.count))
    }
}

#[inline(never)]
fn refill(sieve: &mut Sieve, function: &Function, ops: &OpSet, count: usize) -> bool {
    let matching = |range: Range<usize>| {
        function.insts[range].iter().rfold(0, |passed, inst: &Inst| passed << 1 | u64::from(ops.has(inst.op)))
    };
    sieve.refill(count * usize::from(function.may_have(ops)), matching)
}

impl Function {
    /// False only if it has none of these opcodes. It takes no time.
    #[inline]
    pub fn may_have(&self, ops: &OpSet) -> bool {
        (0..3).fold(0, |both, word| both | self.ops.0[word] & ops.0[word]) != 0
    }

    #[inline]
    pub fn search(&self, ops: &'static OpSet) -> Search {
        Search { ops, count: self.insts.len(), sieve: Sieve::default() }
    }

    /// The instructions with these opcodes, and their positions.
    #[inline]
    pub fn having(&self, ops: &'static OpSet) -> impl Iterator<Item = (usize, &Inst)> {
        let mut search = self.search(ops);
        std::iter::from_fn(move || search.next_in(self).map(|position| (position, &self.insts[position])))
    }

    #[inline(never)]
    pub fn first_of(&self, ops: &'static OpSet) -> Option<usize> {
        self.search(ops).next_in(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    #[test]
    fn finds_what_a_filter_does() {
        for count in [0, 1, 63, 64, 65, 200] {
            for step in [1, 7, 64, 150] {
                let mut function = Function::default();
                for position in 0..count {
                    function.push(
                        Inst::new(if position % step == 0 { Op::Emit } else { Op::Cut }, Type::VOID),
                        &[],
                    );
                }
                assert!(function.having(ops![Emit]).map(|found| found.0).eq((0..count).step_by(step)));
                assert!(sift(count, |position| position % step == 0).eq((0..count).step_by(step)));
                assert_eq!(function.having(ops![; EFFECT]).count(), count);
                assert!(!function.may_have(ops![Barrier; CONTROL]));
            }
        }
    }
}
