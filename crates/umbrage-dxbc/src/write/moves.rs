//! The moves that allocation could not avoid. Those of one `compose` or jump take place all at once.

use umbrage_interface::SystemValue;
use umbrage_vsir::allocate::AssignedRegister;
use umbrage_vsir::{self as ir, Inst, Op, Scalar};

use super::emitter::DxbcEmitter;
use super::places::{PickedWords, pick, stored};
use crate::token::{Components, File, Operand};

/// One `mov`.
#[derive(Clone, Copy)]
struct Move {
    destination: Operand,
    source: Operand,
    /// For each component written, the component that it reads, or its value.
    picked: [Option<u32>; 4],
}

impl Move {
    /// The components of temporary registers that it reads, as four times the register plus the component.
    fn reads(&self) -> impl Iterator<Item = usize> {
        let own = self.picked.into_iter().flatten().filter(|_| self.source.file == File::Temp);
        let indices = self.source.relative.into_iter().flatten();
        own.map(|component| (4 * self.source.words[0] + component) as usize).chain(
            indices
                .map(|index| 4 * usize::from(index.indices[0]) + usize::from(index.component.unwrap_or(0))),
        )
    }

    fn writes(&self) -> impl Iterator<Item = usize> {
        let written = (0..4).filter(|&at| self.picked[at].is_some() && self.destination.file == File::Temp);
        written.map(|at| 4 * self.destination.words[0] as usize + at)
    }

    fn operands(&self) -> (Operand, Operand) {
        let mask = self.picked.iter().rfold(0, |mask, picked| mask << 1 | u8::from(picked.is_some()));
        let lanes = ir::Swizzle::new(self.picked.map(|picked| picked.unwrap_or(0) as usize & 3));
        let source = match self.source.file {
            File::Immediate if mask.count_ones() == 1 => {
                Operand::scalar(self.picked.into_iter().flatten().sum())
            }
            File::Immediate => Operand::vector(self.picked.map(Option::unwrap_or_default)),
            _ if self.source.components == Components::Scalar => self.source,
            _ => self.source.with(pick(PickedWords { mask, lanes })),
        };
        (self.destination.masked(mask), source)
    }
}

#[derive(Default)]
pub(super) struct Moves {
    pending: Vec<Move>,
    /// How many pending moves read each component of the temporary registers.
    readers: Vec<u32>,
}

impl DxbcEmitter<'_> {
    /// Queues a move of one word of `operand` to one component, unless it is there or undefined.
    fn queue(&mut self, destination: Operand, component: usize, operand: ir::Operand, word: usize) {
        if let Some(value) = operand.value.inst() {
            // Direct3D wants every declared component of an output written.
            let is_skipped =
                self.function.insts()[value].op == Op::Undefined && destination.file == File::Temp;
            if is_skipped || matches!(self.assignments[value].place, AssignedRegister::Output(..)) {
                return;
            }
        }
        let mut source = self.source(operand, PickedWords { mask: 1, lanes: ir::Swizzle(word as u8) });
        let picked = if source.is_immediate() {
            std::mem::take(&mut source.words[0])
        } else {
            source.components.swizzle()[0].into()
        };
        if source.components != Components::Scalar {
            source.components = Components::None;
        }
        let destination = if destination.components == Components::Scalar {
            destination
        } else {
            destination.with(Components::None)
        };
        if source == destination && picked == component as u32 {
            return;
        }
        let pending = &mut self.moves.pending;
        if pending.capacity() == 0 {
            *pending = Vec::with_capacity(16);
        }
        // Stores to outputs wait for each other, so this one may replace an earlier one.
        for earlier in
            pending.iter_mut().filter(|one| destination.file != File::Temp && one.destination == destination)
        {
            earlier.picked[component] = None;
        }
        let alike = pending
            .iter()
            .rev()
            .take(8)
            .position(|one| one.destination == destination && one.source == source);
        if alike.is_none() {
            pending.push(Move { destination, source, picked: [None; 4] });
        }
        let index = pending.len() - 1 - alike.unwrap_or(0);
        pending[index].picked[component] = Some(picked);
    }

    /// Emits the queued moves, each once no other needs what it overwrites.
    pub(super) fn flush(&mut self) {
        if self.has_moves() {
            self.emit_moves();
        }
    }

    pub(super) fn has_moves(&self) -> bool {
        !self.moves.pending.is_empty()
    }

    fn emit_moves(&mut self) {
        let Moves { mut pending, mut readers } = std::mem::take(&mut self.moves);
        pending.retain(|one| one.picked != [None; 4]);
        // Nothing reads an output, and one move reads before it writes.
        if pending.len() == 1 || pending.iter().all(|one| one.destination.file != File::Temp) {
            for (destination, source) in pending.drain(..).map(|one| one.operands()) {
                self.mov(destination, source);
            }
            self.moves = Moves { pending, readers };
            return;
        }
        readers.resize(4 * self.registers as usize, 0);
        pending.iter().flat_map(Move::reads).for_each(|slot| readers[slot] += 1);
        let (mut spare, registers) = (self.registers, self.registers);
        let count = |one: &Move, readers: &mut [u32], change: i32| {
            let slots = one.reads().filter(|slot| *slot < 4 * registers as usize);
            slots.for_each(|slot| readers[slot] = readers[slot].wrapping_add_signed(change));
        };
        while !pending.is_empty() {
            let before = pending.len();
            pending.retain(|one| {
                count(one, &mut readers, -1);
                let is_blocked = one.writes().any(|slot| readers[slot] != 0);
                if is_blocked {
                    count(one, &mut readers, 1);
                } else {
                    let (destination, source) = one.operands();
                    self.mov(destination, source);
                }
                is_blocked
            });
            // The next sweep goes the other way, so a chain takes two at most.
            pending.reverse();
            if pending.len() == before
                && let Some(one) =
                    pending.iter_mut().find(|one| one.reads().any(|slot| slot < 4 * registers as usize))
            {
                // A cycle: one source steps aside.
                let aside =
                    Operand { precision: one.destination.precision, ..Operand::new(File::Temp, &[spare]) };
                let (destination, source) = Move { destination: aside, ..*one }.operands();
                self.mov(destination, source);
                count(one, &mut readers, -1);
                (one.source, one.picked) =
                    (aside, std::array::from_fn(|at| one.picked[at].map(|_| at as u32)));
                spare += 1;
            }
        }
        self.phase.temps = self.phase.temps.max(spare);
        self.moves = Moves { pending, readers };
    }

    /// Fills each component of a value's register with the operand, and word of it, that `part` gives for its word.
    fn queue_value(&mut self, position: usize, part: impl Fn(usize) -> (ir::Operand, usize)) {
        let (destination, words) = self.destination(position);
        for (component, word) in words.iter() {
            let (operand, word) = part(word);
            self.queue(destination, component, operand, word);
        }
    }

    pub(super) fn rearrange(&mut self, position: usize, inst: &Inst) {
        let operands = self.function.operands(inst);
        self.queue_value(position, |word| match inst.op {
            Op::PackDouble => (operands[word % 2], word / 2),
            Op::DoubleLow => (operands[0], 2 * word),
            Op::DoubleHigh => (operands[0], 2 * word + 1),
            _ if inst.ty.scalar == Scalar::Double => (operands[word / 2], word % 2),
            _ => (operands[word], 0),
        });
        if !self.only_moves_to_outputs(position) {
            self.flush();
        }
    }

    /// Such moves are left queued, so that neighbouring ones can share an instruction. Readers of byte code expect a
    /// system value to be written alone.
    pub(super) fn only_moves_to_outputs(&self, position: usize) -> bool {
        let insts = self.function.insts();
        let store = match (insts[position].op, self.assignments[position].place) {
            (Op::Compose, AssignedRegister::Output(store, _)) => &insts[store as usize],
            _ => &insts[position],
        };
        let elements = match store.op {
            Op::StoreOutput => &self.interface.outputs,
            Op::StorePatchConstant => &self.interface.patch_constants,
            _ => return false,
        };
        elements[store.target as usize].system_value == SystemValue::None
    }

    /// Moves arguments into the `param`s after `marker`.
    pub(super) fn pass(&mut self, marker: usize, arguments: &[ir::Operand]) {
        for (param, &argument) in (marker + 1..).zip(arguments) {
            self.queue_value(param, |word| (argument, word));
        }
        self.flush();
    }

    pub(super) fn store(&mut self, position: usize, inst: &Inst) {
        let Some(&data) = self.function.operands(inst).last() else { return };
        let (destination, first) =
            if inst.op == Op::StoreVariable { (self.variable(inst), 0) } else { self.output(inst) };
        if data
            .value
            .inst()
            .is_none_or(|value| !matches!(self.assignments[value].place, AssignedRegister::Output(..)))
        {
            for (component, word) in stored(inst.mask, first, data.scalar).iter() {
                let lane = component * data.scalar.max_lanes() / 4;
                let is_live = inst.op != Op::StoreVariable || self.live[position] >> lane & 1 != 0;
                if is_live {
                    self.queue(destination, component, data, word);
                }
            }
        }
        if self.has_moves() && !self.only_moves_to_outputs(position) {
            self.flush();
        }
    }
}
