//! Puts a value straight into an output when nothing else reads it, and likewise the values that it is made of.

use super::structure::{NONE, Structure};
use super::{Code, Home, Place};
use crate::{Inst, Op, Operand, Traits, lanes_of};

/// The lane of a value that goes to each component of an output.
type Lanes = [Option<u8>; 4];

struct Placer<'a> {
    code: Code<'a>,
    structure: &'a Structure,
    homes: &'a mut [Home],
    store: u32,
    /// The output may not be written before this position.
    earliest: u32,
    work: Vec<usize>,
}

pub(super) fn place(code: Code, structure: &Structure, homes: &mut [Home]) {
    let mut placer = Placer { code, structure, homes, store: 0, earliest: 0, work: Vec::new() };
    // The positions after the last store to each component, the last use of all outputs, and the last jump.
    let (mut stored, mut sent, mut jumped) = (Vec::<[u32; 4]>::new(), 0, 0);
    for (position, inst) in code.function.insts.iter().enumerate() {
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
        let data = self.code.function.operands(inst)[0];
        self.offer(data, position, lanes_of(inst.mask).enumerate());
        while let Some(value) = self.work.pop() {
            self.descend(value);
        }
    }

    /// Offers an operand of `user` the output, as pairs of its lane and the component.
    fn offer(&mut self, operand: Operand, user: usize, pairs: impl Iterator<Item = (usize, usize)>) {
        let mut lanes = [None; 4];
        pairs.for_each(|(lane, component)| lanes[component] = Some(operand.swizzle.get(lane) as u8));
        self.try_place(operand, user, lanes);
    }

    fn try_place(&mut self, operand: Operand, user: usize, lanes: Lanes) {
        let (insts, nodes) = (&self.code.function.insts, &self.structure.nodes);
        let Some(value) = self.code.copied(operand, &insts[self.store as usize]) else { return };
        let (inst, node) = (&insts[value], nodes[value]);
        // An `end`'s `param` is written inside the construct; a loop's is read again.
        let written = if inst.op == Op::Param { insts[node.start as usize].target } else { node.start };
        let is_loop_param = inst.op == Op::Param && insts[node.start as usize].op == Op::Loop;
        let each_once = lanes.iter().flatten().count() == self.code.live[value].count_ones() as usize;
        let is_near = node.user == user as u32 && node.arm == nodes[user].arm && written >= self.earliest;
        if is_near && each_once && !is_loop_param && !inst.op.is(Traits::EFFECT) && inst.op != Op::Status {
            let mut components = [0; 4];
            (0..)
                .zip(lanes)
                .for_each(|(component, lane)| _ = lane.map(|lane| components[usize::from(lane)] = component));
            self.homes[value] = Home { place: Place::Output(self.store), components };
            self.work.push(value);
        }
    }

    fn descend(&mut self, value: usize) {
        let (function, nodes) = (self.code.function, &self.structure.nodes);
        let (inst, components) = (&function.insts[value], self.homes[value].components.map(usize::from));
        let live = lanes_of(self.code.live[value]);
        if inst.op == Op::Compose {
            let parts = function.operands(inst);
            for first in live.clone() {
                let same = live.clone().filter(|&lane| parts[lane].value == parts[first].value);
                if same.clone().next() == Some(first)
                    && same.clone().all(|lane| parts[lane].modifier == parts[first].modifier)
                {
                    let mut lanes = [None; 4];
                    same.for_each(|lane| lanes[components[lane]] = Some(parts[lane].swizzle.0));
                    self.try_place(parts[first], value, lanes);
                }
            }
        } else if inst.op == Op::Param {
            let marker = nodes[value].start as usize;
            let mut jump = nodes[marker].next_break;
            while jump != NONE {
                let argument = function.operands(&function.insts[jump as usize])[value - marker - 1];
                self.offer(argument, jump as usize, live.clone().map(|lane| (lane, components[lane])));
                jump = nodes[jump as usize].next_break;
            }
        }
    }
}
