//! Drops the marks for a debugger that would keep dead code alive, so that they change no shader's interface.

use crate::analysis::lanes_reaching;
use crate::{Function, Op, Operand, Traits};

/// What is left is in constructs that the shader needs anyway, and describes what it computes, or arithmetic on that.
pub fn trim_debug(function: &mut Function) {
    let is_mark = |op| matches!(op, Op::DebugScope | Op::DebugValue);
    let live = lanes_reaching(function, |inst| crate::ops![Return; EFFECT].has(inst.op) && !is_mark(inst.op));
    // Whether all of a value can be had with no further input, resource or construct.
    let (mut is_at_hand, mut openers) = (vec![false; live.len()], Vec::new());
    for position in 0..function.insts.len() {
        let inst = &function.insts[position];
        let mut reads = function.operands(inst).iter().filter_map(|operand| operand.value.inst());
        is_at_hand[position] = match inst.op {
            Op::Undefined => false,
            _ if live[position] == inst.ty.mask() => true,
            Op::Param | Op::LoadVariable => false,
            op if crate::ops![Compose, Dot; LANEWISE].has(op) => {
                !op.is(Traits::READS_QUAD) && reads.all(|read| is_at_hand[read])
            }
            _ => live[position] != 0,
        };
        if inst.op.is(Traits::OPENS) {
            openers.push(position);
        } else if inst.op == Op::End {
            openers.pop();
        } else if is_mark(inst.op) {
            let is_dead = |operand: &Operand| {
                let is_live = |read: usize| {
                    live[read] & operand.lanes_read() != 0 && function.insts[read].op != Op::Undefined
                };
                operand.value.inst().is_some_and(|read| !is_at_hand[read] && !is_live(read))
            };
            if openers.last().is_some_and(|&opener| live[opener] == 0)
                || function.operands(inst).iter().any(is_dead)
            {
                function.remove(position);
            }
        }
    }
}
