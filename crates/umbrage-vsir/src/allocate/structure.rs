//! Where each instruction lies in the tree of constructs, who reads it, and over which positions it lives.

use super::AllocatedCode;
use crate::{Inst, Op, Operand, ops};

pub(super) const NONE: u32 = u32::MAX;
const MANY: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
pub(super) struct InstNode {
    pub(super) arm: u32,
    /// Where its value is written: at the marker for a `param`, and at the load for a `status`.
    pub(super) start: u32,
    /// The only instruction that reads it, or a number past all positions.
    pub(super) user: u32,
    /// Chains the breaks to an `end`, starting there.
    pub(super) next_break: u32,
    /// What reading it reads: [`REGISTER`], [`INDICES`] or nothing.
    source: u8,
}

const REGISTER: u8 = 1;
/// It is folded, and has operands that lead to a register.
const INDICES: u8 = 2;

/// Some lanes of a value in a register, and an instruction that reads them.
#[derive(Clone, Copy)]
pub(super) struct OperandRead {
    pub(super) value: u32,
    pub(super) user: u32,
    pub(super) lanes: u8,
    /// It is the index of one of the instruction's operands.
    pub(super) is_index: bool,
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

pub(super) struct ControlStructure {
    /// Has a spare node.
    pub(super) nodes: Vec<InstNode>,
    arms: smallvec::SmallVec<[Arm; 8]>,
    /// In the order of their users.
    pub(super) reads: Vec<OperandRead>,
    /// The position of each live `compose`, and of each jump and `loop` that has arguments.
    pub(super) copies: Vec<u32>,
}

impl ControlStructure {
    pub(super) fn of(code: AllocatedCode) -> Self {
        let (insts, count) = (&code.function.insts, code.function.insts.len());
        let mut this = Self {
            nodes: vec![InstNode { arm: 0, start: 0, user: NONE, next_break: NONE, source: 0 }; count + 1],
            arms: smallvec::smallvec![Arm { parent: 0, opener: 0, start: 0, loop_end: 0, in_loop: false }],
            reads: Vec::with_capacity(2 * count + 4),
            copies: Vec::with_capacity(count),
        };
        let (mut arm, mut marker) = (0, 0);
        for (position, inst) in insts.iter().enumerate() {
            let (at, is_folded, live) = (position as u32, code.folded[position], code.live[position]);
            (this.nodes[position].arm, this.nodes[position].start) = (arm, at);
            let copies_lanes = ops![Compose, Loop, Break, Continue].has(inst.op);
            if copies_lanes && live != 0 && !inst.operands.is_empty() {
                this.copies.push(at);
            }
            let mut lanes = (live | u8::from(inst.gives_effect())) * u8::from(!is_folded);
            if ops![Param, Status, Break, Continue; OPENS, SEPARATES].has(inst.op) {
                this.nest(code, at, inst, &mut arm, &mut marker);
                lanes *= u8::from(!copies_lanes);
            }
            code.function.for_reads(inst, lanes, |operand, lanes| this.read(code, at, operand, lanes));
            let has_source = |operand: &Operand| this.nodes[operand.slot(count)].source != 0;
            if !is_folded {
                this.nodes[position].source = REGISTER;
            } else if code.function.operands(inst).iter().any(has_source) {
                this.nodes[position].source = INDICES;
                // An index must be in a temporary register, whoever else reads it.
                code.function
                    .operands(inst)
                    .iter()
                    .for_each(|index| this.nodes[index.slot(count)].user = MANY);
            }
        }
        for &OperandRead { value, user: at, .. } in &this.reads {
            let user = &mut this.nodes[value as usize].user;
            let is_only = (*user == NONE) | (*user == at) & (insts[at as usize].op == Op::Compose);
            *user = if is_only { at } else { MANY };
        }
        this
    }

    /// Takes in a marker, a jump, or a value that is written before its position.
    fn nest(&mut self, code: AllocatedCode, at: u32, inst: &Inst, arm: &mut u32, marker: &mut u32) {
        let (position, current) = (at as usize, self.arms[*arm as usize]);
        match inst.op {
            Op::Param => self.nodes[position].start = *marker,
            Op::Status => self.nodes[position].start = at - 1,
            Op::Else | Op::Case => {
                self.arms.push(Arm { start: at, ..current });
                *arm = self.arms.len() as u32 - 1;
            }
            Op::End => (*arm, *marker) = (current.parent, at),
            Op::Break => {
                let head = &mut self.nodes[code.function.destination(inst)].next_break;
                self.nodes[position].next_break = std::mem::replace(head, at);
            }
            Op::Continue => {}
            opener => {
                let loop_end = if opener == Op::Loop { inst.target } else { 0 };
                let in_loop = current.in_loop || loop_end != 0;
                self.arms.push(Arm { parent: *arm, opener: at, start: at, loop_end, in_loop });
                (*arm, *marker) = (self.arms.len() as u32 - 1, at);
            }
        }
        if self.copies.last() == Some(&at) {
            for (param, argument) in code.arguments(position) {
                self.read(code, at, argument, argument.reads(code.live[param]));
            }
        }
    }

    /// Notes a read of some lanes of an operand's value, which may be none.
    fn read(&mut self, code: AllocatedCode, user: u32, operand: Operand, lanes: u8) {
        let value = operand.slot(self.nodes.len() - 1);
        match self.nodes[value].source * u8::from(lanes != 0) {
            REGISTER => self.reads.push(OperandRead { value: value as u32, user, lanes, is_index: false }),
            INDICES => self.read_indices(code, user, value),
            _ => {}
        }
    }

    fn read_indices(&mut self, code: AllocatedCode, user: u32, value: usize) {
        let first = self.reads.len();
        for &index in code.function.operands(&code.function.insts[value]) {
            self.read(code, user, index, index.lanes_read());
        }
        self.reads[first..].iter_mut().for_each(|read| read.is_index = true);
    }

    pub(super) fn is_in_loop(&self, position: usize) -> bool {
        self.arms[self.nodes[position].arm as usize].in_loop
    }

    /// Calls `span` with the half-open runs of positions over which a read at `user` keeps `value` alive. They
    /// leave out the earlier arms of the constructs around the read, and take in the whole of each loop.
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
