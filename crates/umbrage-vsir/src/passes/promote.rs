//! Turns the variables that are not indexable into SSA values, in one walk. Needs a function with no `param`s.

use crate::analysis::{self, LiveOut};
use crate::rewrite::{self, Operands, Rewrite, Rewriter};
use crate::{Function, Inst, Lane, Op, Operand, Results, lanes_of};

/// A lane that is read before any store becomes an [`Op::Undefined`] whose `target` is its variable.
pub fn promote(function: &mut Function) {
    let live_out = &analysis::live_out(function, &analysis::indexable(function));
    if live_out.slots() > 0 {
        let rows = vec![[None; 4]; live_out.slots()];
        let rewriter = Rewriter::numbering_all(function);
        *function = rewrite::run(&mut Promote {
            rewriter,
            live_out,
            rows,
            undo: Vec::with_capacity(16),
            arms: Vec::with_capacity(8),
        });
    }
}

type RowLanes = [Option<Lane>; 4];

struct Promote<'a> {
    rewriter: Rewriter,
    live_out: &'a LiveOut,
    /// What each slot holds now.
    rows: Vec<RowLanes>,
    undo: Vec<(usize, RowLanes)>,
    /// The length of `undo` at the start of each open arm.
    arms: Vec<usize>,
}

impl Promote<'_> {
    fn load(&mut self, variable: u32, slot: usize, mask: u8) -> Operand {
        let builder = &mut self.rewriter.builder;
        let ty = builder.function.variables[variable as usize].row;
        let (mut lanes, mut count) = ([Lane::ZERO; 4], 0);
        for lane in lanes_of(mask) {
            lanes[count] = self.rows[slot][lane].unwrap_or_else(|| {
                let undefined = builder.emit(Inst::new(Op::Undefined, ty).on(variable), &[]);
                builder.lane(undefined, lane)
            });
            count += 1;
        }
        builder.gather(ty.scalar, &lanes[..count])
    }

    fn store(&mut self, slot: usize, mask: u8, value: Operand) {
        if !self.arms.is_empty() {
            self.undo.push((slot, self.rows[slot]));
        }
        for (index, lane) in lanes_of(mask).enumerate() {
            self.rows[slot][lane] = Some(self.rewriter.builder.lane(value, index));
        }
    }
}

impl Rewrite for Promote<'_> {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let inst = self.rewriter.old.insts[position];
        let is_access = matches!(inst.op, Op::LoadVariable | Op::StoreVariable);
        match is_access.then(|| self.live_out.slot(inst.target, inst.offset)).flatten() {
            None => self.rewriter.copy(position),
            Some(slot) if inst.op == Op::LoadVariable => {
                self.rewriter.map[position] = self.load(inst.target, slot, inst.ty.mask());
            }
            Some(slot) => {
                let value = self.rewriter.operand(self.rewriter.old.operands(&inst)[1]);
                self.store(slot, inst.mask, value);
            }
        }
    }

    fn arguments(&mut self, _source: usize, marker: usize) -> Operands {
        let live_out = self.live_out;
        let slots =
            live_out.at(marker).iter().filter_map(|row| Some((row, live_out.slot(row.variable, row.row)?)));
        slots.map(|(row, slot)| self.load(row.variable, slot, row.mask)).collect()
    }

    fn loop_params(&mut self, opener: usize, first: &[Operand]) -> Results {
        let builder = &mut self.rewriter.builder;
        let rows = first.iter().zip(self.live_out.at(opener));
        rows.map(|(value, row)| {
            builder.param(value.ty(), builder.function.variables[row.variable as usize].precision)
        })
        .collect()
    }

    fn bind(&mut self, marker: usize, values: &[Operand]) {
        for (row, &value) in self.live_out.at(marker).iter().zip(values) {
            if let Some(slot) = self.live_out.slot(row.variable, row.row) {
                self.store(slot, row.mask, value);
            }
        }
    }

    fn enter_arm(&mut self) {
        self.arms.push(self.undo.len());
    }

    fn leave_arm(&mut self) {
        for (slot, row) in self.undo.drain(self.arms.pop().unwrap_or(0)..).rev() {
            self.rows[slot] = row;
        }
    }
}
