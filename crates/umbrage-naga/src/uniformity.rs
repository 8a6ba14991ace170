//! WGSL refuses a barrier unless its own analysis shows that the whole group reaches it. This is that analysis.

use umbrage_vsir::{Builtin, Function, Inst, Op, Traits};

/// The first barrier that may not be reached by all.
pub(crate) fn uneven_barrier(function: &Function) -> Option<&Inst> {
    let insts = function.insts();
    insts.iter().find(|inst| inst.op == Op::Barrier)?;
    // For each instruction: whether its value may vary, and whether only some threads may reach it.
    let (mut varies, mut is_uneven) = (vec![false; insts.len()], vec![false; insts.len()]);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (position, inst) in insts.iter().enumerate() {
            let operands = function.operands(inst).iter().filter_map(|operand| operand.value.inst());
            let is_fed = operands.clone().any(|operand| varies[operand]);
            let mut mark = |flags: &mut [bool]| {
                has_changed |= flags.contains(&false);
                flags.fill(true);
            };
            match inst.op {
                Op::If | Op::Switch if is_fed => mark(&mut is_uneven[position + 1..inst.target as usize]),
                Op::Return if is_uneven[position] => mark(&mut is_uneven[position..]),
                Op::Loop | Op::Break | Op::Continue => {
                    let (opener, is_jump) = (inst.target as usize, inst.op != Op::Loop);
                    if is_fed || is_uneven[position] {
                        mark(
                            &mut varies[function.params(if is_jump {
                                function.destination(inst)
                            } else {
                                position
                            })],
                        );
                    }
                    if is_jump && is_uneven[position] && insts[opener].op != Op::If {
                        mark(&mut is_uneven[opener + 1..insts[opener].target as usize]);
                    }
                }
                op if !op.is(Traits::CONTROL) && (is_fed || is_source(function, inst)) => {
                    mark(&mut varies[position..=position])
                }
                _ => {}
            }
        }
    }
    insts
        .iter()
        .zip(is_uneven)
        .find(|(inst, is_uneven)| inst.op == Op::Barrier && *is_uneven)
        .map(|found| found.0)
}

/// Whatever can be written may differ between threads, as far as WGSL knows.
fn is_source(function: &Function, inst: &Inst) -> bool {
    let is_written =
        || function.definition(function.operand(inst, 0)).is_some_and(|handle| handle.op != Op::Resource);
    match inst.op {
        Op::Builtin => inst.builtin() != Some(Builtin::GroupId),
        Op::LoadBuffer | Op::LoadTexel => is_written(),
        op => matches!(op, Op::LoadVariable | Op::Atomic | Op::Increment | Op::Decrement),
    }
}
