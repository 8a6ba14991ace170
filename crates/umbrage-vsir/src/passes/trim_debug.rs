//! Drops the marks for a debugger that would keep dead code alive, so that they change no shader's interface.

use crate::analysis::lanes_reaching;
use crate::{Function, Op, Operand, Traits};

/// What is left describes only values and constructs that the shader needs anyway.
pub fn trim_debug(function: &mut Function) {
    let is_mark = |op| matches!(op, Op::DebugScope | Op::DebugValue);
    let live = lanes_reaching(function, |inst| crate::ops![Return; EFFECT].has(inst.op) && !is_mark(inst.op));
    let mut openers = Vec::new();
    for position in 0..function.insts.len() {
        let inst = &function.insts[position];
        if inst.op.is(Traits::OPENS) {
            openers.push(position);
        } else if inst.op == Op::End {
            openers.pop();
        } else if is_mark(inst.op) {
            let is_dead = |operand: &Operand| {
                let is_unused = |read: usize| live[read] & operand.lanes_read() == 0;
                operand
                    .value
                    .inst()
                    .is_some_and(|read| is_unused(read) || function.insts[read].op == Op::Undefined)
            };
            if openers.last().is_some_and(|&opener| live[opener] == 0)
                || function.operands(inst).iter().any(is_dead)
            {
                function.remove(position);
            }
        }
    }
}
