//! Merges neighbouring loads and stores of buffers and shared memory, reuses the words that straight-line code has
//! just read or written, and drops stores that it overwrites.
//!
//! As in FXC, two different resources are taken not to share memory, unless their handles say that they may.

use smallvec::SmallVec;

use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Flags, Function, Goal, Inst, Lane, Op, Operand, Scalar, Traits, Type};

/// The words that are remembered, since each keeps a value alive.
const MOST_KNOWN: usize = 32;
const MOST_HELD_BACK: usize = 8;

pub(crate) fn merge_memory(function: &mut Function, goal: &Goal) -> bool {
    // It keeps track of words alone, and only in resources that it can tell apart.
    let forbids = |inst: &Inst| {
        matches!(inst.op, Op::Status | Op::LoadShort | Op::Address | Op::Inline)
            || inst.flags.contains(Flags::MAY_ALIAS)
            || inst.op == Op::LoadBuffer && inst.ty.scalar == Scalar::Long
            || inst.op == Op::StoreBuffer && function.operands(inst)[3].scalar == Scalar::Long
    };
    if !has_neighbours(function) || function.insts.iter().any(forbids) {
        return false;
    }
    *function = rewrite::run(&mut Merge {
        rewriter: Rewriter::numbering_all(function),
        words: Vec::with_capacity(MOST_KNOWN + 4),
        loads_rows: !goal.narrow_loads,
    });
    true
}

/// Whether some straight-line code reaches one element of a resource twice.
fn has_neighbours(function: &Function) -> bool {
    let mut reached = SmallVec::<[&[Operand]; MOST_HELD_BACK]>::new();
    function.having(crate::ops![LoadBuffer, StoreBuffer, Barrier; CONTROL]).any(|(_, inst)| match inst.op {
        Op::LoadBuffer | Op::StoreBuffer => {
            let element = &function.operands(inst)[..2];
            let is_repeated = reached.iter().rev().take(MOST_KNOWN).any(|&other| other == element);
            reached.push(element);
            is_repeated
        }
        _ => {
            reached.clear();
            false
        }
    })
}

/// An address, but for a constant number of bytes.
#[derive(Clone, Copy, PartialEq)]
struct BaseAddress {
    handle: Operand,
    element: Operand,
    bytes: Operand,
}

#[derive(Clone, Copy)]
struct MemoryWord {
    base: BaseAddress,
    offset: u32,
    scalar: Scalar,
    lane: Lane,
    /// The origin of the store that has yet to write it.
    held_back: Option<u32>,
}

struct Merge {
    rewriter: Rewriter,
    /// Oldest first.
    words: Vec<MemoryWord>,
    /// Whether the lanes that stay unused cost nothing.
    loads_rows: bool,
}

impl Merge {
    fn address(&mut self, [handle, element, bytes]: [Operand; 3]) -> (BaseAddress, u32) {
        let builder = &mut self.rewriter.builder;
        let sum = builder
            .function
            .definition(bytes)
            .filter(|inst| inst.op == Op::IAdd)
            .map(|inst| builder.function.operands(inst));
        let (rest, offset) = match sum.map(|terms| [terms[0], terms[1]]) {
            Some(terms) => terms.map(|term| builder.swizzle(term, [bytes.swizzle.get(0)])).into(),
            None => (Operand::NONE, bytes),
        };
        match builder.as_splat(offset).filter(|offset| offset % 4 == 0 && *offset < 1 << 30) {
            Some(offset) => (BaseAddress { handle, element, bytes: rest }, offset as u32),
            None => (BaseAddress { handle, element, bytes }, 0),
        }
    }

    fn operands(&mut self, base: BaseAddress, offset: u32) -> [Operand; 3] {
        let builder = &mut self.rewriter.builder;
        let offset = builder.int(offset);
        [
            base.handle,
            base.element,
            base.bytes.present().map_or(offset, |bytes| builder.op(Op::IAdd, &[bytes, offset])),
        ]
    }

    /// Whether words from two different bases might be the same.
    fn may_overlap(function: &Function, a: BaseAddress, b: BaseAddress) -> bool {
        let resource =
            |base: BaseAddress| function.definition(base.handle).map(|inst| (inst.op, inst.target));
        let are_other_elements = a.handle == b.handle
            && a.element.is_constant()
            && b.element.is_constant()
            && a.element != b.element;
        a != b && resource(a) == resource(b) && !are_other_elements
    }

    fn find(&self, base: BaseAddress, offset: u32) -> Option<MemoryWord> {
        self.words.iter().find(|word| word.offset == offset && word.base == base).copied()
    }

    /// Emits the stores that were held back for the words that `picks`.
    fn write(&mut self, picks: impl Fn(&Function, &MemoryWord) -> bool) {
        while let Some(&(mut first)) = self
            .words
            .iter()
            .find(|word| word.held_back.is_some() && picks(&self.rewriter.builder.function, word))
        {
            let held_back = |pass: &Self, offset: u32| {
                pass.find(first.base, offset).filter(|word| word.held_back.is_some())
            };
            let run_start =
                std::iter::successors(Some(first), |word| held_back(self, word.offset.wrapping_sub(4)))
                    .last();
            let run: SmallVec<[MemoryWord; 4]> =
                std::iter::successors(run_start, |word| held_back(self, word.offset + 4)).take(4).collect();
            first = run[0];
            let data = self.gather(
                &run,
                run.iter().find(|word| word.lane.constant().is_none()).unwrap_or(&first).scalar,
            );
            let [handle, element, bytes] = self.operands(first.base, first.offset);
            let store =
                Inst { origin: first.held_back.unwrap_or(0), ..Inst::new(Op::StoreBuffer, Type::VOID) };
            self.rewriter.builder.emit(store, &[handle, element, bytes, data]);
            let written = first.offset..first.offset + 4 * run.len() as u32;
            self.words
                .iter_mut()
                .filter(|word| word.base == first.base && written.contains(&word.offset))
                .for_each(|word| word.held_back = None);
        }
    }

    fn gather(&mut self, words: &[MemoryWord], scalar: Scalar) -> Operand {
        let builder = &mut self.rewriter.builder;
        let mut lanes = SmallVec::<[Lane; 4]>::new();
        for same in words.chunk_by(|a, b| a.scalar == b.scalar) {
            let part: SmallVec<[Lane; 4]> = same.iter().map(|word| word.lane).collect();
            let part = builder.gather(same[0].scalar, &part);
            let part = if part.scalar == scalar { part } else { builder.op(Op::Bitcast, &[part]) };
            lanes.extend((0..part.width()).map(|lane| builder.lane(part, lane)));
        }
        builder.gather(scalar, &lanes)
    }

    fn remember(&mut self, base: BaseAddress, offset: u32, value: Operand, held_back: Option<u32>) {
        for (at, offset) in (offset..).step_by(4).take(value.width()).enumerate() {
            if held_back.is_some() {
                self.words.retain(|word| word.offset != offset || word.base != base);
            }
            if self.find(base, offset).is_none() {
                self.words.push(MemoryWord {
                    base,
                    offset,
                    scalar: value.scalar,
                    lane: self.rewriter.builder.lane(value, at),
                    held_back,
                });
            }
        }
    }

    fn forget_oldest(&mut self) {
        let mut held_back = self.words.iter().rev().filter(|word| word.held_back.is_some());
        if let Some(&MemoryWord { base, offset, .. }) = held_back.nth(MOST_HELD_BACK) {
            self.write(|_, word| (word.base, word.offset) == (base, offset));
        }
        let mut excess = self.words.len().saturating_sub(MOST_KNOWN);
        self.words.retain(|word| {
            let goes = excess > 0 && word.held_back.is_none();
            excess -= usize::from(goes);
            !goes
        });
    }

    fn load(&mut self, inst: Inst, base: BaseAddress, offset: u32) -> Operand {
        let offsets = (offset..).step_by(4).take(inst.ty.lanes.into());
        if offsets.clone().any(|offset| self.find(base, offset).is_none()) {
            self.write(|function, word| Self::may_overlap(function, word.base, base));
            let fits_row = offset % 16 + 4 * u32::from(inst.ty.lanes) <= 16;
            let first = if self.loads_rows && fits_row { offset - offset % 16 } else { offset };
            let address = self.operands(base, first);
            let ty = if self.loads_rows { inst.ty.scalar.vector(4) } else { inst.ty };
            let row = self.rewriter.builder.emit(Inst { ty, ..inst }, &address);
            self.remember(base, first, row, None);
        }
        let words: SmallVec<[MemoryWord; 4]> = offsets.filter_map(|offset| self.find(base, offset)).collect();
        self.gather(&words, inst.ty.scalar)
    }
}

impl Rewrite for Merge {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let inst = self.rewriter.old.insts[position];
        if !matches!(inst.op, Op::LoadBuffer | Op::StoreBuffer) {
            if inst.op.is(Traits::EFFECT)
                && !matches!(inst.op, Op::StoreVariable | Op::StoreOutput | Op::StoreTexel)
            {
                self.before_control(position);
            }
            return self.rewriter.copy(position);
        }
        // A record is accessed only by its members.
        if self.rewriter.old.reads_op(&inst, Op::Record) {
            return self.rewriter.copy(position);
        }
        let operands = self.rewriter.operands(position);
        let (base, offset) = self.address([operands[0], operands[1], operands[2]]);
        if inst.op == Op::LoadBuffer {
            self.rewriter.map[position] = self.load(inst, base, offset);
        } else {
            self.write(|function, word| Self::may_overlap(function, word.base, base));
            self.words.retain(|word| !Self::may_overlap(&self.rewriter.builder.function, word.base, base));
            self.remember(base, offset, operands[3], Some(inst.origin));
        }
        self.forget_oldest();
    }

    fn before_control(&mut self, _position: usize) {
        self.write(|_, _| true);
        self.words.clear();
    }
}
