//! Moves arithmetic that is the same in every trip out of its loop.

use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Function, Op, Traits};

const STAYS: u32 = u32::MAX;

pub(crate) fn hoist(function: &mut Function) -> bool {
    let Some(homes) = choose(function) else { return false };
    let mut moved: Vec<(u32, u32)> =
        (0..).zip(&homes).filter(|(_, home)| **home != STAYS).map(|(at, &home)| (home, at)).collect();
    moved.sort_unstable_by(|a, b| b.cmp(a));
    *function = rewrite::run(&mut Hoist { rewriter: Rewriter::numbering_all(function), homes, moved });
    true
}

/// For each instruction, the loop to put it before; `None` if no arithmetic moves.
fn choose(function: &Function) -> Option<Vec<u32>> {
    let first_loop = function.first_of(crate::ops![Loop])?;
    let (mut homes, mut is_worth_it) = (vec![STAYS; function.insts.len()], false);
    // The loops round an instruction that run it in every trip, as far as no branch stands between.
    let (mut loops, mut outer) = (Vec::<u32>::new(), Vec::new());
    for (position, inst) in function.insts.iter().enumerate().skip(first_loop) {
        match inst.op {
            Op::Loop => loops.push(position as u32),
            op if op.is(Traits::OPENS) => outer.push(std::mem::take(&mut loops)),
            Op::End if loops.last() == Some(&inst.target) => _ = loops.pop(),
            Op::End => loops = outer.pop().unwrap_or_default(),
            _ if loops.is_empty() => {}
            op => {
                let computes = (op.is(Traits::LANEWISE) && !op.is(Traits::READS_QUAD)) || op == Op::Dot;
                let is_free =
                    matches!(op, Op::LoadUniform | Op::LoadInput | Op::Builtin | Op::Resource | Op::Compose);
                if computes || is_free {
                    // A value that moved before a loop counts as defined just ahead of it.
                    let defined = |at: usize| if homes[at] == STAYS { at as u32 + 1 } else { homes[at] };
                    let ready = function
                        .operands(inst)
                        .iter()
                        .filter_map(|operand| operand.value.inst())
                        .map(defined)
                        .max();
                    homes[position] =
                        loops.iter().copied().find(|&opener| ready.unwrap_or(0) <= opener).unwrap_or(STAYS);
                    is_worth_it |= computes && homes[position] != STAYS;
                }
            }
        }
    }
    is_worth_it.then_some(homes)
}

struct Hoist {
    rewriter: Rewriter,
    homes: Vec<u32>,
    /// The loop and the position of each instruction still to move, first last.
    moved: Vec<(u32, u32)>,
}

impl Rewrite for Hoist {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        if self.homes[position] == STAYS {
            self.rewriter.copy(position);
        }
    }

    fn before_control(&mut self, opener: usize) {
        while let Some((home, position)) = self.moved.pop_if(|(home, _)| *home as usize <= opener) {
            if home as usize == opener {
                self.rewriter.copy(position as usize);
            }
        }
    }
}
