//! Whether the threads of a draw may make different numbers of trips round a loop.

use crate::{Function, Op, Traits};

/// A variable that still turns out to vary after this many walks is not found.
const WALKS: usize = 4;
/// How far before the loop the walks start. What comes earlier is taken not to vary, but for inputs.
const REACH: usize = 1024;

/// Needs a function with no `param`s, in which the loop at `opener` is closed. Outer constructs may be open.
pub fn trips_vary(function: &Function, opener: usize) -> bool {
    let insts = &function.insts[..function.insts[opener].target as usize];
    let first = opener.saturating_sub(REACH);
    let (mut values, mut variables) =
        (vec![false; insts.len() - first], vec![false; function.variables.len()]);
    for _ in 0..WALKS {
        // The openers of the branches that threads may take differently.
        let (mut divergent, mut has_changed) = (Vec::new(), false);
        for (position, inst) in insts.iter().enumerate().skip(first) {
            let varies =
                |value: usize| value.checked_sub(first).map_or(is_input(insts[value].op), |at| values[at]);
            let reads_varying = function.operands(inst).iter().filter_map(|it| it.value.inst()).any(varies);
            match inst.op {
                Op::If | Op::Switch | Op::CallInterface if reads_varying => divergent.push(position),
                Op::End => _ = divergent.pop_if(|open| *open == inst.target as usize),
                Op::StoreVariable => {
                    let stores_varying =
                        reads_varying || divergent.last().is_some_and(|&branch| branch > opener);
                    has_changed |= stores_varying && !variables[inst.target as usize];
                    variables[inst.target as usize] |= stores_varying;
                }
                Op::Break | Op::Return if divergent.last().is_some_and(|&branch| branch > opener) => {
                    if inst.op == Op::Return || inst.target as usize <= opener {
                        return true;
                    }
                }
                op => {
                    values[position - first] = reads_varying
                        || op == Op::LoadVariable && variables[inst.target as usize]
                        || is_input(op)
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

fn is_input(op: Op) -> bool {
    matches!(
        op,
        Op::LoadInput | Op::Builtin | Op::RayValue | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped
    )
}
