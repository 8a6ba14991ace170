//! Drops the instructions, lanes, `param`s and constructs that no effect or branch depends on.

use crate::rewrite::{self, Operands, Rewrite, Rewriter};
use crate::{Function, Inst, Op, Operand, Results, Swizzle, analysis, lane_count, lanes_of, ops};

/// Copying folds, which can leave more dead code; each round has less, and the last is kept as it is.
const ROUNDS: usize = 4;

/// Gives the [`live_lanes`](analysis::live_lanes) of what is left.
pub fn remove_dead(function: &mut Function) -> Vec<u8> {
    for _ in 0..ROUNDS {
        if let Some(live) = remove_dead_once(function) {
            return live;
        }
    }
    analysis::live_lanes(function)
}

/// Gives the live lanes, unless it may have left more that is dead.
pub(crate) fn remove_dead_once(function: &mut Function) -> Option<Vec<u8>> {
    let mut live = analysis::live_lanes(function);
    let changes = |(inst, &live): (&Inst, &u8)| has_dead_lanes(inst, live) | inst.is_plain_copy();
    if !function.insts.iter().zip(&live).any(changes) {
        return Some(live);
    }
    let mut pass = RemoveDead { rewriter: Rewriter::new(function), live: &live, refolds: false };
    *function = rewrite::run(&mut pass);
    let old = pass.rewriter.old;
    if pass.refolds || old.may_have(ops![End]) {
        return None;
    }
    // Whole instructions went, and the rest are as they were.
    let mut kept = 0;
    for (position, inst) in old.insts.iter().enumerate() {
        let lanes = live[position];
        live[kept] = lanes;
        kept += usize::from(stays(inst, lanes));
    }
    live.truncate(kept);
    Some(live)
}

fn stays(inst: &Inst, live: u8) -> bool {
    (live != 0) | inst.gives_effect()
}

fn has_dead_lanes(inst: &Inst, live: u8) -> bool {
    let all = if inst.op == Op::StoreVariable { inst.mask } else { inst.ty.mask() };
    let narrows = ops![Compose, Param, StoreVariable; LANEWISE].has(inst.op);
    if narrows { live != all } else { !stays(inst, live) }
}

struct RemoveDead<'a> {
    rewriter: Rewriter,
    live: &'a [u8],
    /// Whether some instruction has gone through the rules again.
    refolds: bool,
}

impl RemoveDead<'_> {
    /// Copies just the live lanes of an instruction.
    fn trim(&mut self, position: usize, live: u8) {
        let inst = self.rewriter.old.insts[position];
        self.refolds = true;
        if inst.op == Op::StoreVariable {
            let [index, data] = [0, 1].map(|at| self.rewriter.old.operands(&inst)[at]);
            let kept = lanes_of(inst.mask).enumerate().filter(|(_, lane)| live >> lane & 1 != 0);
            let operands = [self.rewriter.operand(index), self.rewriter.lanes(data, kept.map(|(at, _)| at))];
            self.rewriter.builder.emit(inst.masked(live), &operands);
            return;
        }
        let mut operands = Operands::new();
        for at in 0..inst.operands.len() {
            let old = self.rewriter.old.operands(&inst)[at];
            if inst.op != Op::Compose {
                operands.push(self.rewriter.lanes(old, lanes_of(live)));
            } else if live >> at & 1 != 0 {
                operands.push(self.rewriter.operand(old));
            }
        }
        let ty = inst.ty.scalar.vector(live.count_ones() as usize);
        let narrow = self.rewriter.builder.emit(Inst { ty, ..inst }, &operands);
        self.narrow(position, narrow);
    }

    /// Maps an old value to one that has just its live lanes.
    fn narrow(&mut self, position: usize, narrow: Operand) {
        let (live, ty) = (self.live[position], self.rewriter.old.insts[position].ty);
        let rank = |lane: usize| lane_count(live & ((1 << lane) - 1)).min(narrow.lanes - 1) << (2 * lane);
        let swizzle = Swizzle(rank(0) | rank(1) | rank(2) | rank(3)).first(ty.lanes.into());
        self.rewriter.map[position] =
            self.rewriter.builder.function.swizzled(narrow, Operand { swizzle, lanes: ty.lanes, ..narrow });
    }

    fn live_params(&self, marker: usize) -> impl Iterator<Item = usize> {
        self.rewriter.old.params(marker).filter(|&param| self.live[param] != 0)
    }
}

impl Rewrite for RemoveDead<'_> {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let (inst, live) = (&self.rewriter.old.insts[position], self.live[position]);
        self.refolds |= inst.is_plain_copy();
        if !has_dead_lanes(inst, live) {
            self.rewriter.copy(position);
        } else if live != 0 {
            self.trim(position, live);
        }
    }

    fn arguments(&mut self, source: usize, marker: usize) -> Operands {
        let mut arguments = Operands::new();
        for (index, param) in self.rewriter.old.params(marker).enumerate() {
            if self.live[param] != 0 {
                let old = self.rewriter.old.operands(&self.rewriter.old.insts[source])[index];
                arguments.push(self.rewriter.lanes(old, lanes_of(self.live[param])));
            }
        }
        arguments
    }

    fn loop_params(&mut self, opener: usize, first: &[Operand]) -> Results {
        let precisions: smallvec::SmallVec<[_; 16]> =
            self.live_params(opener).map(|param| self.rewriter.old.insts[param].precision).collect();
        first
            .iter()
            .zip(precisions)
            .map(|(value, precision)| self.rewriter.builder.param(value.ty(), precision))
            .collect()
    }

    fn bind(&mut self, marker: usize, values: &[Operand]) {
        let mut values = values.iter();
        for param in self.rewriter.old.params(marker) {
            if self.live[param] != 0
                && let Some(&value) = values.next()
            {
                self.narrow(param, value);
            }
        }
    }

    fn is_dead(&mut self, opener: usize) -> bool {
        self.live[opener] == 0
    }
}
