//! Drops the work on group-shared memory that nothing can see: stores and atomics on words that are never read,
//! memory that only ever holds one constant, and barriers that are left with nothing to order.

use crate::analysis::{self, Uses};
use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Barrier, Function, Goal, Inst, Op, Operand, SharedMemory, lanes_of};

#[derive(Clone, Copy, Default, PartialEq)]
enum SharedContents {
    #[default]
    Unwritten,
    Constant(u64),
    Any,
}

#[derive(Clone, Copy, Default)]
struct SharedUse {
    /// The words of an element that are read. The 64th stands for all the rest.
    read: u64,
    contents: SharedContents,
}

impl SharedUse {
    /// A word that was never written is undefined, so it too may be that constant.
    fn constant(self) -> Option<u64> {
        if let SharedContents::Constant(bits) = self.contents { Some(bits) } else { None }
    }

    fn is_needed(self) -> bool {
        self.read != 0 && self.constant().is_none()
    }
}

pub(crate) fn trim_shared(function: &mut Function, shared: &mut Vec<SharedMemory>, goal: &Goal) -> bool {
    if shared.is_empty() && function.first_of(crate::ops![Barrier]).is_none() {
        return false;
    }
    // It keeps track of words alone. A barrier may also order a record, or a mesh's outputs.
    if function.first_of(crate::ops![LoadShort, StoreShort, Record, SetMeshCounts, Inline]).is_some() {
        return false;
    }
    let memories = survey(function, &analysis::uses(function, Default::default()), shared.len());
    let views = (Barrier::GROUP_VIEWS | Barrier::DEVICE_VIEWS).bits();
    let has_barriers = goal.keeps_barriers
        || memories.iter().any(|memory| memory.is_needed())
        || function.insts.iter().any(|inst| inst.op == Op::Barrier && inst.target & views != 0);
    let changes = |inst: &Inst| match accessed(function, inst) {
        Some(memory) if inst.op == Op::LoadBuffer => !memories[memory].is_needed(),
        Some(memory) => {
            let operands = function.operands(inst);
            needed_lanes(function, operands, memories[memory]) != operands[3].ty().mask()
        }
        None => inst.op == Op::Barrier && !has_barriers,
    };
    if !function.insts.iter().any(changes) {
        return false;
    }
    let mut is_needed = memories.iter().map(|memory| memory.is_needed());
    shared.retain(|_| is_needed.next() == Some(true));
    *function = rewrite::run(&mut Trim { rewriter: Rewriter::new(function), memories, has_barriers });
    true
}

/// The shared memory that a load, a store or an atomic reaches.
fn accessed(function: &Function, inst: &Inst) -> Option<usize> {
    let is_access = matches!(inst.op, Op::LoadBuffer | Op::StoreBuffer | Op::Atomic);
    let handle = is_access.then(|| function.definition(function.operands(inst)[0]))??;
    (handle.op == Op::Shared).then_some(handle.target as usize)
}

/// The words that some lanes of an access may reach, from its byte offset if that is constant.
fn words(offset: Option<u64>, lanes: u8) -> u64 {
    let word = |lane: usize| offset.map_or(u64::MAX, |offset| 1 << (offset / 4 + lane as u64).min(63));
    lanes_of(lanes).fold(0, |words, lane| words | word(lane))
}

/// The lanes of a store's or an atomic's data that some load may see. `constants` holds those of `operands`.
fn needed_lanes(constants: &Function, operands: &[Operand], memory: SharedUse) -> u8 {
    let offset = constants.splat_bits(operands[2]);
    let is_read = |&lane: &usize| memory.is_needed() && words(offset, 1 << lane) & memory.read != 0;
    (0..operands[3].width()).filter(is_read).fold(0, |lanes, lane| lanes | 1 << lane)
}

fn survey(function: &Function, uses: &[Uses], count: usize) -> Vec<SharedUse> {
    let mut memories = vec![SharedUse::default(); count];
    for (position, inst) in function.having(crate::ops![LoadBuffer, StoreBuffer, Atomic]) {
        let uses = uses[position];
        let Some(memory) = accessed(function, inst).map(|memory| &mut memories[memory]) else { continue };
        memory.read |= words(function.splat_bits(function.operands(inst)[2]), uses.lanes());
        if inst.op != Op::LoadBuffer {
            let stored =
                function.splat_bits(function.operands(inst)[3]).filter(|_| inst.op == Op::StoreBuffer);
            let stored = stored.map_or(SharedContents::Any, SharedContents::Constant);
            let agrees = [SharedContents::Unwritten, stored].contains(&memory.contents);
            memory.contents = if agrees { stored } else { SharedContents::Any };
        }
    }
    memories
}

struct Trim {
    rewriter: Rewriter,
    memories: Vec<SharedUse>,
    has_barriers: bool,
}

impl Trim {
    fn store(&mut self, position: usize, inst: Inst, lanes: u8) {
        let (first, last) = (lanes.trailing_zeros(), lanes.ilog2());
        let mut operands = self.rewriter.operands(position);
        let builder = &mut self.rewriter.builder;
        let skipped = builder.int(4 * first);
        operands[2] = builder.op(Op::IAdd, &[operands[2], skipped]);
        operands[3] = builder.swizzle(operands[3], first as usize..=last as usize);
        builder.emit(inst, &operands);
    }
}

impl Rewrite for Trim {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let Rewriter { old, builder, map, .. } = &mut self.rewriter;
        let inst = old.insts[position];
        match (inst.op, accessed(old, &inst).map(|memory| self.memories[memory])) {
            (Op::Barrier, _) if !self.has_barriers => {}
            (Op::Shared, _) => {
                let (earlier, rest) = self.memories.split_at(inst.target as usize);
                let index = earlier.iter().filter(|memory| memory.is_needed()).count() as u32;
                map[position] =
                    if rest[0].is_needed() { builder.emit(inst.on(index), &[]) } else { Operand::NONE };
            }
            (op, Some(memory)) if !memory.is_needed() => {
                if op != Op::StoreBuffer {
                    map[position] = builder.splat(inst.ty, memory.constant().unwrap_or(0));
                }
            }
            (Op::StoreBuffer | Op::Atomic, Some(memory)) => {
                match needed_lanes(&builder.function, old.operands(&inst), memory) {
                    0 if inst.op == Op::Atomic => map[position] = builder.int(0),
                    0 => {}
                    lanes if inst.op == Op::StoreBuffer => self.store(position, inst, lanes),
                    _ => self.rewriter.copy(position),
                }
            }
            _ => self.rewriter.copy(position),
        }
    }
}
