//! Where each instruction lies in the tree of constructs, who reads it, and over which positions it lives.

use super::Code;
use crate::Op;

pub(super) const NONE: u32 = u32::MAX;
const MANY: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) arm: u32,
    /// Where its value is written: at the marker for a `param`, and at the load for a `status`.
    pub(super) start: u32,
    /// The only instruction that reads it, or a number past all positions.
    pub(super) user: u32,
    /// Chains the breaks to an `end`, starting there.
    pub(super) next_break: u32,
}

#[derive(Clone, Copy)]
struct Arm {
    parent: u32,
    opener: u32,
    start: u32,
    /// The position of the `end` if it is a loop's body, or else 0.
    loop_end: u32,
    in_loop: bool,
}

pub(super) struct Structure {
    pub(super) nodes: Vec<Node>,
    arms: Vec<Arm>,
    /// The position of each live `compose`, and of each jump and `loop` that has arguments.
    pub(super) copies: Vec<u32>,
}

impl Structure {
    pub(super) fn of(code: Code) -> Self {
        let function = code.function;
        let mut nodes = vec![Node { arm: 0, start: 0, user: NONE, next_break: NONE }; function.insts.len()];
        let mut arms = vec![Arm { parent: 0, opener: 0, start: 0, loop_end: 0, in_loop: false }];
        let (mut arm, mut marker, mut copies) = (0, 0, Vec::new());
        for (position, inst) in function.insts.iter().enumerate() {
            let at = position as u32;
            nodes[position].arm = arm;
            nodes[position].start = match inst.op {
                Op::Param => marker,
                Op::Status => at - 1,
                _ => at,
            };
            let current = arms[arm as usize];
            match inst.op {
                Op::Block | Op::If | Op::Loop | Op::Switch => {
                    let loop_end = if inst.op == Op::Loop { inst.target } else { 0 };
                    arms.push(Arm {
                        parent: arm,
                        opener: at,
                        start: at,
                        loop_end,
                        in_loop: current.in_loop || loop_end != 0,
                    });
                    (arm, marker) = (arms.len() as u32 - 1, at);
                }
                Op::Else | Op::Case => {
                    arms.push(Arm { start: at, ..current });
                    arm = arms.len() as u32 - 1;
                }
                Op::End => (arm, marker) = (current.parent, at),
                Op::Break => {
                    let head = &mut nodes[function.destination(inst)].next_break;
                    nodes[position].next_break = std::mem::replace(head, at);
                }
                _ => {}
            }
            let copies_lanes = matches!(inst.op, Op::Compose | Op::Loop | Op::Break | Op::Continue);
            if copies_lanes && code.live[position] != 0 && !inst.operands.is_empty() {
                copies.push(at);
            }
            // An index must be in a temporary register, whoever else reads it.
            if code.folded[position] {
                let indices = function.operands(inst).iter().filter_map(|operand| operand.value.inst());
                indices.for_each(|index| nodes[index].user = MANY);
            }
            code.reads(position, &mut |value, _| {
                let user = &mut nodes[value].user;
                *user = if *user == NONE || *user == at && inst.op == Op::Compose { at } else { MANY };
            });
        }
        Self { nodes, arms, copies }
    }

    pub(super) fn is_in_loop(&self, position: usize) -> bool {
        self.arms[self.nodes[position].arm as usize].in_loop
    }

    /// Calls `span` with the half-open runs of positions over which a read at `user` keeps `value` alive. They
    /// leave out the earlier arms of the constructs around the read, and take in the whole of each loop.
    #[inline]
    pub(super) fn live_spans(&self, value: usize, user: usize, mut span: impl FnMut(u32, u32)) {
        let definition = self.nodes[value];
        let (mut index, mut to) = (self.nodes[user].arm, user as u32);
        while index != definition.arm && index != 0 {
            let arm = self.arms[index as usize];
            span(arm.start, to.max(arm.loop_end));
            (index, to) = (arm.parent, arm.opener);
        }
        span(definition.start, to);
    }
}
