//! Which lanes of each value reach an effect or a branch.

use crate::{Function, Inst, Op, Operand, Traits};

/// A mask for each instruction. One that must stay but has no value, such as a store or a marker, has 1, and one
/// whose value is unused has 0, even if it has an effect. A construct with no effect and no live result is dead,
/// with all in it. So is a store to a variable or to shared memory that nothing loads; one to a variable has the
/// lanes of its mask that something does.
pub fn live_lanes(function: &Function) -> Vec<u8> {
    lanes_reaching(function, |inst| inst.op == Op::Return || inst.op.is(Traits::EFFECT))
}

/// The same for what the instructions that `is_root` picks depend on.
pub(crate) fn lanes_reaching(function: &Function, is_root: impl Fn(&Inst) -> bool) -> Vec<u8> {
    let count = function.insts.len();
    let (links, memories, work) = Default::default();
    let mut walk = Walk { function, live: vec![0; count], links, memories, swept_to: count as u32, work };
    let mut has_kept = false;
    // Operands come before their users, so one sweep does all but what loops and memory carry forwards.
    for (position, inst) in function.insts.iter().enumerate().rev() {
        if inst.op.is(Traits::LANEWISE) && walk.links.is_empty() && !is_root(inst) {
            let lanes = walk.live[position];
            for operand in function.operands(inst) {
                if let Some(live) = walk.live.get_mut(operand.value.0 as usize) {
                    *live |= operand.reads(lanes);
                }
            }
            continue;
        }
        walk.swept_to = position as u32 + 1;
        let reaches_memory = inst.op.is(Traits::READS_MEMORY | Traits::EFFECT) && walk.memory(inst).is_some();
        if (matches!(inst.op, Op::End | Op::Param) || reaches_memory) && walk.links.is_empty() {
            walk.link();
        }
        if is_root(inst) && !(reaches_memory && inst.ty.lanes == 0) {
            let has_effect = inst.op.is(Traits::EFFECT) && inst.ty.lanes > 0;
            walk.live[position] |= if has_effect { KEPT } else { inst.ty.mask().max(1) };
            has_kept |= has_effect;
        }
        walk.swept_to = position as u32;
        if walk.live[position] != 0 {
            walk.visit(position);
        }
        while let Some(later) = walk.work.pop() {
            walk.revisit(later as usize);
        }
    }
    let mut live = walk.live;
    live.iter_mut().take_while(|_| has_kept).for_each(|mask| *mask &= !KEPT);
    live
}

const NONE: u32 = u32::MAX;
/// Marks an effect that stays although its value is unused.
const KEPT: u8 = 1 << 4;

#[derive(Clone, Copy)]
struct Links {
    /// The opener of the construct that it is in.
    parent: u32,
    /// Chains the jumps to a `loop` or `end`, starting there, and the stores to one variable.
    next_jump: u32,
    /// For a `param`, its `loop` or `end`.
    marker: u32,
}

#[derive(Clone, Copy)]
struct Memory {
    /// The lanes that are loaded from some row.
    loaded: u8,
    last_store: u32,
}

impl Memory {
    const UNUSED: Self = Self { loaded: 0, last_store: NONE };
}

struct Walk<'a> {
    function: &'a Function,
    live: Vec<u8>,
    /// Empty until the sweep meets a construct or memory, which most shaders lack.
    links: Vec<Links>,
    /// The variables, and then shared memory.
    memories: Vec<Memory>,
    /// What is marked from here on has been passed already, and goes on the work list.
    swept_to: u32,
    work: Vec<u32>,
}

impl Walk<'_> {
    #[inline(never)]
    fn link(&mut self) {
        self.links = vec![Links { parent: NONE, next_jump: NONE, marker: NONE }; self.live.len()];
        let (mut parent, mut marker) = (NONE, NONE);
        for (position, inst) in self.function.insts.iter().enumerate() {
            self.links[position].parent = parent;
            match inst.op {
                Op::Block | Op::If | Op::Loop | Op::Switch => {
                    (parent, marker) = (position as u32, position as u32)
                }
                Op::End => (parent, marker) = (self.links[inst.target as usize].parent, position as u32),
                Op::Param => self.links[position].marker = marker,
                Op::Break | Op::Continue => {
                    let head = &mut self.links[self.function.destination(inst)].next_jump;
                    self.links[position].next_jump = std::mem::replace(head, position as u32);
                }
                Op::StoreVariable | Op::StoreBuffer if let Some(memory) = self.memory(inst) => {
                    self.links[position].next_jump =
                        std::mem::replace(&mut memory.last_store, position as u32);
                }
                _ => {}
            }
        }
        // A loop that nothing leaves ends its region, so that region cannot do without it.
        for (position, inst) in self.function.insts.iter().enumerate() {
            if inst.op == Op::End && self.links[position].next_jump == NONE {
                self.mark(inst.target, 1);
            }
        }
    }

    /// The variable or shared memory that a load or store reaches.
    #[inline]
    fn memory(&mut self, inst: &Inst) -> Option<&mut Memory> {
        let index = match inst.op {
            Op::LoadVariable | Op::StoreVariable => inst.target as usize,
            Op::LoadBuffer | Op::StoreBuffer | Op::Atomic => {
                let handle = self.function.definition(self.function.operands(inst)[0]);
                self.function.variables.len()
                    + handle.filter(|handle| handle.op == Op::Shared)?.target as usize
            }
            _ => return None,
        };
        if index >= self.memories.len() {
            self.memories.resize(index + 1, Memory::UNUSED);
        }
        Some(&mut self.memories[index])
    }

    /// Keeps the stores of the lanes that a load needs.
    fn load(&mut self, inst: &Inst, lanes: u8) {
        let Some(memory) = self.memory(inst).filter(|memory| lanes & !memory.loaded != 0) else { return };
        memory.loaded |= lanes;
        let mut store = memory.last_store;
        while let Some(inst) = self.function.insts.get(store as usize) {
            self.mark(store, if inst.op == Op::StoreVariable { inst.mask & lanes } else { 1 });
            store = self.links[store as usize].next_jump;
        }
    }

    #[inline]
    fn mark(&mut self, position: u32, lanes: u8) {
        if let Some(live) = self.live.get_mut(position as usize)
            && lanes & !*live != 0
        {
            *live |= lanes;
            if position >= self.swept_to {
                self.work.push(position);
            }
        }
    }

    #[inline]
    fn read(&mut self, operand: Operand, lanes: u8) {
        self.mark(operand.value.0, operand.reads(lanes));
    }

    #[inline(never)]
    fn revisit(&mut self, position: usize) {
        self.visit(position);
    }

    #[inline(always)]
    fn visit(&mut self, position: usize) {
        let function = self.function;
        let (inst, lanes) = (&function.insts[position], self.live[position]);
        let operands = function.operands(inst);
        self.mark(self.links.get(position).map_or(NONE, |links| links.parent), 1);
        match inst.op {
            op if op.is(Traits::LANEWISE) => operands.iter().for_each(|&operand| self.read(operand, lanes)),
            Op::Compose => crate::lanes_of(lanes).for_each(|lane| self.read(operands[lane], 1)),
            Op::Param => self.visit_param(position, lanes),
            // Their operands live only as far as their `param`s do.
            Op::Break | Op::Continue => {}
            Op::Loop => self.visit_construct(position, inst),
            Op::StoreVariable => {
                self.read(operands[0], 1);
                self.read(
                    operands[1],
                    crate::lanes_of(inst.mask)
                        .enumerate()
                        .fold(0, |data, (at, lane)| data | (lanes >> lane & 1) << at),
                );
            }
            op => {
                operands.iter().for_each(|&operand| self.read(operand, 0xf));
                if op.is(Traits::OPENS) {
                    self.visit_construct(position, inst);
                } else if matches!(op, Op::LoadVariable | Op::LoadBuffer | Op::Atomic) {
                    self.load(inst, if op == Op::LoadVariable { lanes } else { 1 });
                }
            }
        }
    }

    fn visit_construct(&mut self, opener: usize, inst: &Inst) {
        let mut marker = inst.offset;
        while marker != inst.target {
            self.live[marker as usize] = 1;
            marker = self.function.insts[marker as usize].offset;
        }
        self.live[marker as usize] = 1;
        self.mark_chain(self.links[opener].next_jump);
        self.mark_chain(self.links[marker as usize].next_jump);
    }

    fn mark_chain(&mut self, mut position: u32) {
        while position != NONE {
            self.mark(position, 1);
            position = self.links[position as usize].next_jump;
        }
    }

    fn visit_param(&mut self, position: usize, lanes: u8) {
        let function = self.function;
        let marker = self.links[position].marker as usize;
        let (inst, index) = (&function.insts[marker], position - marker - 1);
        if inst.op == Op::Loop {
            self.read(function.operands(inst)[index], lanes);
        } else {
            self.mark(inst.target, 1);
        }
        let mut jump = self.links[marker].next_jump;
        while jump != NONE {
            self.read(function.operands(&function.insts[jump as usize])[index], lanes);
            jump = self.links[jump as usize].next_jump;
        }
    }
}
