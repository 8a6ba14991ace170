//! Finds the instructions that a pass is after. A function that never had an opcode is not searched for it at all.

use super::{Function, Inst, Op, Traits};

/// A set of opcodes. [`ops!`](crate::ops) makes one.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpSet([u64; WORDS]);

const WORDS: usize = Op::ALL.len().div_ceil(64);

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
    /// Some opcodes, and all that have one of some traits.
    pub const fn of(mut ops: &[Op], traits: Traits) -> Self {
        let (mut set, mut all) = (Self([0; WORDS]), Op::ALL);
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

    pub(crate) const fn insert(&mut self, op: Op) {
        self.0[op as usize / 64] |= 1 << (op as usize % 64);
    }

    /// Whether it has an opcode.
    pub fn has(&self, op: Op) -> bool {
        self.0[op as usize / 64] >> (op as usize % 64) & 1 != 0
    }
}

/// A search that leaves its function free to change. It does not reach instructions that are appended meanwhile.
pub struct Search {
    ops: &'static OpSet,
    left: std::ops::Range<usize>,
}

impl Search {
    /// The position of the next instruction that is found.
    pub fn next_in(&mut self, function: &Function) -> Option<usize> {
        let insts = &function.insts[self.left.clone()];
        let found = self.left.start + insts.iter().position(|inst| self.ops.has(inst.op))?;
        self.left.start = found + 1;
        Some(found)
    }
}

impl Function {
    /// False only if it has none of these opcodes. It takes no time.
    pub fn may_have(&self, ops: &OpSet) -> bool {
        (0..WORDS).fold(0, |both, word| both | self.ops.0[word] & ops.0[word]) != 0
    }

    /// Starts a search for the instructions with these opcodes.
    pub fn search(&self, ops: &'static OpSet) -> Search {
        Search { ops, left: 0..self.insts.len() * usize::from(self.may_have(ops)) }
    }

    /// The instructions with these opcodes, and their positions.
    pub fn having(&self, ops: &'static OpSet) -> impl Iterator<Item = (usize, &Inst)> {
        let mut search = self.search(ops);
        std::iter::from_fn(move || search.next_in(self).map(|position| (position, &self.insts[position])))
    }

    /// The position of the first instruction with one of these opcodes.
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

                assert_eq!(function.having(ops![; EFFECT]).count(), count);
                assert!(!function.may_have(ops![Barrier; CONTROL]));
            }
        }
    }
}
