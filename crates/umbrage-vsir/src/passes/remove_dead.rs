//! Drops the instructions, lanes, `param`s and constructs that no effect or branch depends on.

use super::rewriter::{self, Operands, Rewrite, Rewriter};
use crate::{Function, Inst, Op, Operand, Results, Swizzle, Traits, analysis, lanes_of};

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

/// Gives the live lanes if nothing was dead.
pub(crate) fn remove_dead_once(function: &mut Function) -> Option<Vec<u8>> {
    let live = analysis::live_lanes(function);
    let goes = |(inst, &live): (&Inst, &u8)| {
        has_dead_lanes(inst, live) || inst.op == Op::Copy && inst.flags.is_empty()
    };
    if !function.insts.iter().zip(&live).any(goes) {
        return Some(live);
    }
    *function = rewriter::run(&mut RemoveDead { rewriter: Rewriter::new(function), live });
    None
}

#[inline]
fn has_dead_lanes(inst: &Inst, live: u8) -> bool {
    if inst.op == Op::StoreVariable {
        return live != inst.mask;
    }
    let narrows = matches!(inst.op, Op::Compose | Op::Param) || inst.op.is(Traits::LANEWISE);
    if narrows {
        live != inst.ty.mask()
    } else {
        live == 0 && !(inst.op.is(Traits::EFFECT) && inst.ty.lanes > 0)
    }
}

struct RemoveDead {
    rewriter: Rewriter,
    live: Vec<u8>,
}

impl RemoveDead {
    /// Maps an old value to one that has just its live lanes.
    #[inline]
    fn narrow(&mut self, position: usize, narrow: Operand) {
        let (live, ty) = (self.live[position], self.rewriter.old.insts[position].ty);
        let rank = |lane: usize| ((live & ((1 << lane) - 1)).count_ones() as usize).min(narrow.width() - 1);
        let lanes = (0..ty.lanes.into()).map(rank);
        self.rewriter.map[position] = if narrow.is_constant() {
            self.rewriter.builder.swizzle(narrow, lanes)
        } else {
            Operand {
                swizzle: Swizzle::new(lanes.map(|lane| narrow.swizzle.get(lane))),
                lanes: ty.lanes,
                ..narrow
            }
        };
    }

    fn live_params(&self, marker: usize) -> impl Iterator<Item = usize> {
        self.rewriter.old.params(marker).filter(|&param| self.live[param] != 0)
    }
}

impl Rewrite for RemoveDead {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    #[inline]
    fn inst(&mut self, position: usize) {
        let (inst, live) = (self.rewriter.old.insts[position], self.live[position]);
        if !has_dead_lanes(&inst, live) {
            return self.rewriter.copy(position);
        }
        if live == 0 {
            return;
        }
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
        let precisions: Vec<_> =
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
