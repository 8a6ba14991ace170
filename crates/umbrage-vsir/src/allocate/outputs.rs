//! Puts a value straight into an output when nothing else reads it, and likewise the values that it is made of.

use super::structure::{ControlStructure, NONE};
use super::{AllocatedCode, AssignedRegister, RegisterAssignment};
use crate::{Inst, Op, Operand, Picks, Scalar, Swizzle, Traits, lanes_of};

struct Placer<'a> {
    code: AllocatedCode<'a>,
    structure: &'a ControlStructure,
    assignments: &'a mut [RegisterAssignment],
    store: u32,
    /// The output may not be written before this position.
    earliest: u32,
    work: smallvec::SmallVec<[(usize, Picks); 8]>,
}

pub(super) fn place(
    code: AllocatedCode,
    structure: &ControlStructure,
    assignments: &mut [RegisterAssignment],
) {
    let mut placer = Placer { code, structure, assignments, store: 0, earliest: 0, work: Default::default() };
    // The positions after the last store to each component, the last use of all outputs, and the last jump.
    let (mut stored, mut sent, mut jumped) = (Vec::<[u32; 4]>::with_capacity(16), 0, 0);
    for (position, inst) in code.function.having(crate::ops![Emit, StoreOutput, StorePatchConstant; JUMPS]) {
        let next = position as u32 + 1;
        match inst.op {
            Op::Emit | Op::Return => sent = next,
            Op::Break | Op::Continue => jumped = next,
            Op::StoreOutput | Op::StorePatchConstant => {
                let element = inst.target as usize;
                stored.resize(stored.len().max(element + 1), [0; 4]);
                let earlier =
                    lanes_of(inst.mask).map(|lane| std::mem::replace(&mut stored[element][lane], next));
                // In a loop, a jump could skip the store and so keep an earlier trip's value.
                placer.earliest =
                    earlier.fold(sent, u32::max).max(if structure.is_in_loop(position) { jumped } else { 0 });
                placer.store(position, inst);
            }
            _ => {}
        }
    }
}

impl Placer<'_> {
    fn store(&mut self, position: usize, inst: &Inst) {
        self.store = position as u32;
        self.offer(self.code.function.operands(inst)[0], position, Picks::spread(inst.mask));
        while let Some((value, lanes)) = self.work.pop() {
            self.descend(value, lanes);
        }
    }

    /// Offers the output to these lanes of an operand of `user`.
    fn offer(&mut self, operand: Operand, user: usize, picks: Picks) {
        self.try_place(operand, user, Picks { lanes: operand.swizzle.then(picks.lanes, 4), ..picks });
    }

    fn try_place(&mut self, operand: Operand, user: usize, lanes: Picks) {
        let (function, nodes) = (self.code.function, &self.structure.nodes);
        let Some(value) = self.code.copied(operand, &function.insts[self.store as usize]) else { return };
        let (inst, node) = (&function.insts[value], nodes[value]);
        let mut written = node.start;
        if inst.op == Op::Param {
            // It is written inside its construct. In a loop that would only move the copy to each exit.
            let marker = &function.insts[node.start as usize];
            written = marker.target;
            if marker.op == Op::Loop || function.insts[written as usize].op == Op::Loop {
                return;
            }
        }
        let is_near = node.user == user as u32 && node.arm == nodes[user].arm && written >= self.earliest;
        let reads_doubles = || function.operands(inst).iter().any(|operand| operand.scalar == Scalar::Double);
        if is_near && !reads_doubles() && !inst.op.is(Traits::EFFECT) && inst.op != Op::Status {
            self.assignments[value].place = AssignedRegister::Output(self.store, lanes);
            self.work.push((value, lanes));
        }
    }

    fn descend(&mut self, value: usize, lanes: Picks) {
        let (function, nodes) = (self.code.function, &self.structure.nodes);
        let inst = &function.insts[value];
        if inst.op == Op::Compose {
            let filled = lanes.filled();
            let parts = [0, 1, 2, 3].map(|component| function.operands(inst)[filled.get(component)]);
            let sources = Swizzle::new(parts.map(|part| part.swizzle.get(0)));
            let mut left = lanes.mask;
            while let Some(&part) = parts.get(left.trailing_zeros() as usize) {
                let among = |test: fn(&Operand, &Operand) -> bool| {
                    parts.iter().rfold(0, |mask, other| mask << 1 | u8::from(test(&part, other))) & lanes.mask
                };
                let (mask, alike) =
                    (among(|a, b| a.value == b.value), among(|a, b| a.modifier == b.modifier));
                let is_new = part
                    .value
                    .inst()
                    .is_some_and(|source| self.assignments[source].place == AssignedRegister::Nowhere);
                if is_new && mask & !alike == 0 {
                    self.try_place(part, value, Picks { mask, lanes: sources });
                }
                left &= !mask;
            }
        } else if inst.op == Op::Param {
            let marker = nodes[value].start as usize;
            let mut jump = nodes[marker].next_break;
            while jump != NONE {
                self.offer(
                    function.operands(&function.insts[jump as usize])[value - marker - 1],
                    jump as usize,
                    lanes,
                );
                jump = nodes[jump as usize].next_break;
            }
        }
    }
}
