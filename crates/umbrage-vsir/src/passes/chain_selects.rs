//! Turns nested `select`s, as a flattened loop with a `break` leaves them, into a running choice.
//!
//! `a ? (b ? z : y) : x` keeps every arm alive until the innermost is known. `a && b ? z : (a ? y : x)` keeps one,
//! and takes one more instruction for each level.

use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Function, Inst, Op, Operand, Traits, analysis};

/// Needs a function with no dead code, and leaves some.
pub(crate) fn chain_selects(function: &mut Function) {
    let (uses, arms) = (analysis::uses(function, Default::default()), arms(function));
    let (mut steps, mut chains, mut is_inner) = (Vec::new(), Vec::new(), vec![false; uses.len()]);
    for root in (0..uses.len()).rev() {
        let Some(first) = Level::at(function, root).filter(|_| !is_inner[root]) else { continue };
        let levels: Vec<Level> = std::iter::successors(Some(first), |outer| {
            let inner = outer.later.value.inst().filter(|&inner| uses[inner].count() == 1)?;
            let is_whole = outer.later == Operand::whole(outer.later.value, function.insts[inner].ty);
            Level::at(function, inner).filter(|_| is_whole).inspect(|_| is_inner[inner] = true)
        })
        .collect();
        let (mut position, last) = (0, levels[levels.len() - 1]);
        if levels.len() == 1 {
            continue;
        }
        let values = levels[1..].iter().map(|level| level.earlier).chain([last.later]);
        for (level, value) in levels.iter().zip(values) {
            let operands = [first.earlier, level.condition, value];
            let ready =
                operands.iter().filter_map(|it| it.value.inst()).map(|at| at + 1).fold(position, usize::max);
            position = (ready..root).find(|&at| arms[at] == arms[root]).unwrap_or(root);
            steps.push(ChainLink { position, chain: chains.len(), level: *level, value });
        }
        chains.push(Chain { root, first: first.earlier, so_far: None });
    }
    steps.sort_by_key(|step| step.position);
    steps.reverse();
    *function = rewrite::run(&mut ChainSelects { rewriter: Rewriter::new(function), steps, chains });
}

/// For each instruction that is no marker or `param`, the marker that opens its arm.
fn arms(function: &Function) -> Vec<Option<usize>> {
    let mut open = vec![usize::MAX];
    let arm = |(position, inst): (usize, &Inst)| {
        if inst.op.is(Traits::SEPARATES) {
            open.pop();
        }
        if inst.op.is(Traits::OPENS | Traits::SEPARATES) && inst.op != Op::End {
            open.push(position);
        }
        open.last().copied().filter(|_| !inst.op.is(Traits::CONTROL) && inst.op != Op::Param)
    };
    function.insts.iter().enumerate().map(arm).collect()
}

/// A `select` on one condition, with its arms in the order in which they are computed.
#[derive(Clone, Copy)]
struct Level {
    condition: Operand,
    later_when: bool,
    earlier: Operand,
    later: Operand,
}

impl Level {
    fn at(function: &Function, position: usize) -> Option<Self> {
        let inst = &function.insts[position];
        let &[condition, a, b] = function.operands(inst) else { return None };
        let later_when = a.value.inst() > b.value.inst();
        let (earlier, later) = if later_when { (b, a) } else { (a, b) };
        (inst.op == Op::Select && condition.lanes_read().is_power_of_two()).then_some(Self {
            condition,
            later_when,
            earlier,
            later,
        })
    }
}

/// Before the instruction at `position`, a chain takes `value` if it gets past this level and all before it.
struct ChainLink {
    position: usize,
    chain: usize,
    level: Level,
    value: Operand,
}

struct Chain {
    root: usize,
    first: Operand,
    /// Whether it has got past each level so far, and its value.
    so_far: Option<[Operand; 2]>,
}

struct ChainSelects {
    rewriter: Rewriter,
    /// In both, the last comes first.
    steps: Vec<ChainLink>,
    chains: Vec<Chain>,
}

impl Rewrite for ChainSelects {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let rewriter = &mut self.rewriter;
        while let Some(ChainLink { chain, level, value, .. }) =
            self.steps.pop_if(|step| step.position <= position)
        {
            let (chain, value) = (&mut self.chains[chain], rewriter.operand(value));
            let mut is_past = rewriter.lanes(level.condition, [0]);
            if !level.later_when {
                is_past = rewriter.builder.op(Op::Not, &[is_past]);
            }
            let held = match chain.so_far {
                Some([was_past, held]) => {
                    is_past = rewriter.builder.op(Op::And, &[was_past, is_past]);
                    held
                }
                None => rewriter.operand(chain.first),
            };
            let condition = rewriter.builder.swizzle(is_past, std::iter::repeat_n(0, value.width()));
            let chosen = rewriter.builder.emit(rewriter.old.insts[chain.root], &[condition, value, held]);
            chain.so_far = Some([is_past, chosen]);
        }
        match self.chains.pop_if(|chain| chain.root == position).and_then(|chain| chain.so_far) {
            Some([_, chosen]) => rewriter.replace_with_other(position, chosen),
            None => rewriter.copy(position),
        }
    }
}
