//! Whether the threads of a draw may make different numbers of trips round a loop.

use crate::{Function, Op, Traits};

/// A variable that still turns out to vary after this many walks is not found.
const WALKS: usize = 4;

/// Needs a function with no `param`s, in which the loop at `opener` is closed. Outer constructs may be open.
pub fn trips_vary(function: &Function, opener: usize) -> bool {
    let insts = &function.insts[..function.insts[opener].target as usize];
    let (mut values, mut variables) = (vec![false; insts.len()], vec![false; function.variables.len()]);
    for _ in 0..WALKS {
        // The openers of the branches that threads may take differently.
        let (mut divergent, mut has_changed) = (Vec::new(), false);
        for (position, inst) in insts.iter().enumerate() {
            let reads_varying =
                function.operands(inst).iter().filter_map(|it| it.value.inst()).any(|it| values[it]);
            match inst.op {
                Op::If | Op::Switch if reads_varying => divergent.push(position),
                Op::End => _ = divergent.pop_if(|open| *open == inst.target as usize),
                Op::StoreVariable => {
                    let varies = reads_varying || divergent.last().is_some_and(|&branch| branch > opener);
                    has_changed |= varies && !variables[inst.target as usize];
                    variables[inst.target as usize] |= varies;
                }
                Op::Break | Op::Return if divergent.last().is_some_and(|&branch| branch > opener) => {
                    if inst.op == Op::Return || inst.target as usize <= opener {
                        return true;
                    }
                }
                op => {
                    values[position] = reads_varying
                        || op == Op::LoadVariable && variables[inst.target as usize]
                        || matches!(
                            op,
                            Op::LoadInput | Op::Builtin | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped
                        )
                        || op.is(Traits::EFFECT);
                }
            }
        }
        if !has_changed {
            break;
        }
    }
    false
}
