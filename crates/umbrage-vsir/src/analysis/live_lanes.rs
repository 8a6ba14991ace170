//! Which lanes of each value reach an effect or a branch.

use crate::{Function, Inst, Op, Operand, Traits, ops};

/// A mask for each instruction. One that must stay but has no value, such as a store or a marker, has 1, and one
/// whose value is unused has 0, even if it has an effect. A construct with no effect and no live result is dead,
/// with all in it. So is a store to a variable or to shared memory that nothing loads; one to a variable has the
/// lanes of its mask that something does.
pub fn live_lanes(function: &Function) -> Vec<u8> {
    lanes_reaching(function, |inst| ops![Return; EFFECT].has(inst.op))
}

/// The same for what the instructions that `is_root` picks depend on.
pub(crate) fn lanes_reaching(function: &Function, is_root: impl Fn(&Inst) -> bool) -> Vec<u8> {
    let count = function.insts.len();
    let (links, memories, work) = Default::default();
    let mut walk =
        LivenessWalk { function, live: vec![0; count + 1], links, memories, swept_to: count as u32, work };
    let is_linked = function.may_have(ops![End, Param, LoadVariable, StoreVariable, Shared]);
    if is_linked {
        walk.link();
    }
    let mut has_kept = false;
    // Operands come before their users, so one sweep does all but what loops and memory carry forwards.
    for (position, inst) in (0..count).zip(&function.insts).rev() {
        let mut rooted = 0;
        if is_root(inst) {
            (rooted, has_kept) =
                (if inst.gives_effect() { KEPT } else { inst.ty.mask() | 1 }, has_kept | inst.gives_effect());
        }
        if is_linked && LINKED.has(inst.op) {
            walk.sweep_linked(position, inst, rooted);
            continue;
        }
        let live = &mut walk.live[..=count];
        let lanes = live[position] | rooted;
        live[position] = lanes;
        function.for_reads(inst, lanes, |operand, lanes| live[operand.slot(count)] |= lanes);
        if is_linked && let Some(parent) = live.get_mut(walk.links[position].parent as usize) {
            *parent |= u8::from(lanes != 0);
        }
    }
    let mut live = walk.live;
    live.pop();
    if has_kept {
        live.iter_mut().for_each(|mask| *mask &= !KEPT);
    }
    live
}

/// What may keep more than its operands and its construct alive.
const LINKED: &crate::OpSet =
    ops![Param, LoadVariable, StoreVariable, LoadBuffer, StoreBuffer, Atomic, Pointer; CONTROL];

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
struct MemoryLiveness {
    /// The lanes that are loaded from some row.
    loaded: u8,
    last_store: u32,
}

impl MemoryLiveness {
    const UNUSED: Self = Self { loaded: 0, last_store: NONE };
}

struct LivenessWalk<'a> {
    function: &'a Function,
    live: Vec<u8>,
    /// Empty if there is no construct or memory, as in most shaders.
    links: Vec<Links>,
    /// The variables, and then shared memory.
    memories: smallvec::SmallVec<[MemoryLiveness; 16]>,
    /// What is marked from here on has been passed already, and goes on the work list.
    swept_to: u32,
    work: smallvec::SmallVec<[u32; 32]>,
}

impl LivenessWalk<'_> {
    fn link(&mut self) {
        let function = self.function;
        self.links = vec![Links { parent: NONE, next_jump: NONE, marker: NONE }; function.insts.len()];
        let (mut parent, mut marker) = (NONE, NONE);
        for (position, inst) in function.insts.iter().enumerate() {
            (self.links[position].parent, self.links[position].marker) = (parent, marker);
            if !ops![End, Break, Continue, StoreVariable, StoreBuffer; OPENS].has(inst.op) {
                continue;
            }
            if inst.op.is(Traits::OPENS) {
                (parent, marker) = (position as u32, position as u32);
            } else if inst.op == Op::End {
                (parent, marker) = (self.links[inst.target as usize].parent, position as u32);
                // A loop that nothing leaves ends its region, so that region cannot do without it.
                self.live[inst.target as usize] = u8::from(self.links[position].next_jump == NONE);
            } else if inst.op.is(Traits::JUMPS) {
                let head = &mut self.links[function.destination(inst)].next_jump;
                self.links[position].next_jump = std::mem::replace(head, position as u32);
            } else if let Some(memory) = self.memory(inst) {
                self.links[position].next_jump = std::mem::replace(&mut memory.last_store, position as u32);
            }
        }
    }

    fn sweep_linked(&mut self, position: usize, inst: &Inst, rooted: u8) {
        if rooted != 0 && (inst.ty.lanes != 0 || self.memory(inst).is_none()) {
            self.live[position] |= rooted;
        }
        self.swept_to = position as u32;
        if self.live[position] != 0 {
            self.visit(position);
        }
        while let Some(later) = self.work.pop() {
            self.visit(later as usize);
        }
    }

    /// The variable or shared memory that a load or store reaches.
    fn memory(&mut self, inst: &Inst) -> Option<&mut MemoryLiveness> {
        let index = match inst.op {
            Op::LoadVariable | Op::StoreVariable => inst.target as usize,
            Op::LoadBuffer | Op::StoreBuffer | Op::Atomic | Op::Pointer => {
                let handle = self.function.definition(self.function.operands(inst)[0]);
                self.function.variables.len()
                    + handle.filter(|handle| handle.op == Op::Shared)?.target as usize
            }
            _ => return None,
        };
        if index >= self.memories.len() {
            self.memories.resize(index + 1, MemoryLiveness::UNUSED);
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

    fn read(&mut self, operand: Operand, lanes: u8) {
        self.mark(operand.value.0, operand.reads(lanes));
    }

    fn visit(&mut self, position: usize) {
        let function = self.function;
        let (inst, lanes) = (&function.insts[position], self.live[position]);
        let operands = function.operands(inst);
        self.mark(self.links.get(position).map_or(NONE, |links| links.parent), 1);
        match inst.op {
            op if !LINKED.has(op) => {
                function.for_reads(inst, lanes, |operand, lanes| self.mark(operand.value.0, lanes))
            }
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
                } else if matches!(op, Op::LoadVariable | Op::LoadBuffer | Op::Atomic | Op::Pointer) {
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
