//! Uses what a branch has shown: inside an arm its condition is a constant, and so is an integer that it found
//! equal to one. The same holds after an `if` whose other arm jumps away.

use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Constant, Function, Op, Operand, Scalar, Traits};

/// Bounds the search for a fact.
const MOST_FACTS: usize = 64;

pub(crate) fn assume(function: &mut Function) -> bool {
    let Some(first) = function.first_of(crate::ops![If]) else { return false };
    let mut facts =
        KnownConditions { known: vec![0; function.insts.len() + 1], facts: Vec::with_capacity(16) };
    let (mut arm_starts, mut changed) = (smallvec::SmallVec::<[usize; 8]>::new(), Vec::new());
    for position in first..function.insts.len() {
        let inst = function.insts[position];
        let (spare, mut known) = (facts.known.len() - 1, 0);
        function.operands(&inst).iter().for_each(|operand| known |= facts.known[operand.slot(spare)]);
        let folds = crate::ops![If, Discard; LANEWISE].has(inst.op);
        if folds & (known != 0) && facts.substitute(function, position) {
            changed.push(position);
        }
        if !inst.op.is(Traits::OPENS | Traits::SEPARATES) {
            continue;
        }
        if inst.op.is(Traits::OPENS) {
            arm_starts.push(facts.facts.len());
        } else if inst.op.is(Traits::SEPARATES) {
            facts.forget(
                if inst.op == Op::End { arm_starts.pop() } else { arm_starts.last().copied() }.unwrap_or(0),
            );
        }
        let (opener, is_true) = match inst.op {
            Op::If => (position, true),
            Op::Else => (inst.target as usize, false),
            Op::End => match super::own_breaks(function, inst.target as usize) {
                [Some(_), None] => (inst.target as usize, true),
                [None, Some(_)] => (inst.target as usize, false),
                _ => continue,
            },
            _ => continue,
        };
        facts.learn(function, function.operands(&function.insts[opener])[0], is_true.into());
    }
    if changed.is_empty() {
        return false;
    }
    *function = rewrite::run(&mut Refold { rewriter: Rewriter::numbering_all(function), changed });
    true
}

struct Fact {
    value: usize,
    lane: usize,
    bits: u64,
}

struct KnownConditions {
    /// For each value, the lanes that have a fact.
    known: Vec<u8>,
    facts: Vec<Fact>,
}

impl KnownConditions {
    /// Takes the first lane of an operand to have these bits.
    fn learn(&mut self, function: &Function, operand: Operand, bits: u64) {
        let (Some(value), lane) = (operand.value.inst(), operand.swizzle.get(0)) else { return };
        if self.known[value] >> lane & 1 != 0 || self.facts.len() == MOST_FACTS {
            return;
        }
        self.known[value] |= 1 << lane;
        self.facts.push(Fact { value, lane, bits });
        let inst = &function.insts[value];
        let parts = function.operands(inst);
        let part =
            |at: usize| Operand { swizzle: crate::Swizzle(parts[at].swizzle.get(lane) as u8), ..parts[at] };
        match (inst.op, bits) {
            _ if operand.scalar != Scalar::Bool => {}
            (Op::Not, _) => self.learn(function, part(0), 1 - bits),
            (Op::And, 1) | (Op::Or, 0) => (0..2).for_each(|at| self.learn(function, part(at), bits)),
            (Op::IEq, 1) | (Op::INe, 0) if let Some(constant) = function.constant(parts[1]) => {
                self.learn(function, part(0), constant.bits[lane]);
            }
            _ => {}
        }
    }

    fn forget(&mut self, from: usize) {
        for fact in self.facts.drain(from..) {
            self.known[fact.value] &= !(1 << fact.lane);
        }
    }

    /// Makes constants of an instruction's operands that are known, and says whether there were any.
    fn substitute(&self, function: &mut Function, position: usize) -> bool {
        let mut has_changed = false;
        for at in 0..function.insts[position].operands.len() {
            let operand = function.operands(&function.insts[position])[at];
            let is_known =
                |&value: &usize| self.known[value] != 0 && operand.lanes_read() & !self.known[value] == 0;
            let Some(value) = operand.value.inst().filter(is_known) else { continue };
            let mut bits = [0; 4];
            for fact in self.facts.iter().filter(|fact| fact.value == value) {
                let lanes = (0..operand.width()).filter(|&lane| operand.swizzle.get(lane) == fact.lane);
                lanes.for_each(|lane| bits[lane] = fact.bits);
            }
            function.operands_mut(position)[at] = function.intern(Constant { ty: operand.ty(), bits });
            has_changed = true;
        }
        has_changed
    }
}

struct Refold {
    rewriter: Rewriter,
    changed: Vec<usize>,
}

impl Rewrite for Refold {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        if self.changed.binary_search(&position).is_ok() {
            self.rewriter.rebuild(position, self.rewriter.old.insts[position]);
        } else {
            self.rewriter.copy(position);
        }
    }
}
