//! Liveness of variables: which rows are live out of each loop and branch.
//!
//! A row is live up to its last load, and through every loop that loads it. That takes one walk, and errs only by
//! keeping a row that dead code removal then drops.
//!
//! Each jump passes every row that is live out of its construct. Where both are many, as in a switch with a variable for each
//! case, that would be quadratic, so those variables stay in memory.

use std::ops::Range;

use crate::{Function, Inst, Op, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LiveOutRow {
    pub variable: u32,
    pub row: u32,
    /// The lanes that the construct stores to.
    pub mask: u8,
}

/// What [`live_out`] finds.
#[derive(Debug, Default)]
pub(crate) struct LiveOut {
    /// For each variable that can leave memory, the slot of its first row.
    first_slots: Vec<Option<u32>>,
    slots: usize,
    rows: Vec<LiveOutRow>,
    /// In the order of the markers' positions.
    markers: Vec<(u32, Range<u32>)>,
}

/// The arguments that a construct's jumps may pass in all: so many for each of its instructions, and some to spare.
const ARGUMENTS_PER_INST: usize = 16;
const SPARE_ARGUMENTS: usize = 1 << 14;

impl LiveOut {
    /// A dense number for a row of a variable that is not indexable.
    pub(crate) fn slot(&self, variable: u32, row: u32) -> Option<usize> {
        self.first_slots[variable as usize].map(|first| (first + row) as usize)
    }

    pub(crate) fn slots(&self) -> usize {
        self.slots
    }

    /// The rows that need a `param` at the `loop` or `end` at `marker`.
    pub(crate) fn at(&self, marker: usize) -> &[LiveOutRow] {
        match self.markers.binary_search_by_key(&(marker as u32), |(position, _)| *position) {
            Ok(found) => &self.rows[self.markers[found].1.start as usize..self.markers[found].1.end as usize],
            Err(_) => &[],
        }
    }

    fn record(&mut self, marker: u32, stored: &[LiveOutRow], is_live: impl Fn(usize, u8) -> u8) {
        let start = self.rows.len() as u32;
        for row in stored {
            let mask = self.slot(row.variable, row.row).map_or(0, |slot| is_live(slot, row.mask));
            if mask != 0 {
                self.rows.push(LiveOutRow { mask, ..*row });
            }
        }
        if self.rows.len() as u32 > start {
            self.markers.push((marker, start..self.rows.len() as u32));
        }
    }
}

pub(crate) fn live_out(function: &Function, indexable: &[bool]) -> LiveOut {
    let live_out = live_out_rows(function, indexable);
    if live_out.rows.len() * function.insts.len() <= SPARE_ARGUMENTS {
        return live_out;
    }
    let mut jumps = vec![0; function.insts.len()];
    function
        .having(crate::ops![Break, Continue])
        .for_each(|(_, jump)| jumps[function.destination(jump)] += 1);
    let mut in_memory = indexable.to_vec();
    for &(marker, _) in &live_out.markers {
        let (marker, rows) = (marker as usize, live_out.at(marker as usize));
        let size = marker.abs_diff(function.insts[marker].target as usize);
        if jumps[marker] * rows.len() > ARGUMENTS_PER_INST * size + SPARE_ARGUMENTS {
            rows.iter().for_each(|row| in_memory[row.variable as usize] = true);
        }
    }
    if in_memory == indexable { live_out } else { live_out_rows(function, &in_memory) }
}

fn live_out_rows(function: &Function, indexable: &[bool]) -> LiveOut {
    if indexable.is_empty() {
        return LiveOut::default();
    }
    let mut live_out = LiveOut { first_slots: Vec::with_capacity(indexable.len()), ..LiveOut::default() };
    for (variable, &indexable) in function.variables.iter().zip(indexable) {
        live_out.first_slots.push((!indexable).then_some(live_out.slots as u32));
        live_out.slots += if indexable { 0 } else { variable.rows as usize };
    }
    if live_out.slots == 0 {
        return live_out;
    }
    let live_until = live_until(function, &live_out);
    // The stores of the open constructs, innermost last, and where each construct's begin.
    let (mut stored, mut starts) =
        (Vec::<LiveOutRow>::with_capacity(32), smallvec::SmallVec::<[usize; 8]>::new());
    let mut seen = vec![(u32::MAX, 0); live_out.slots];
    for (position, inst) in function.having(crate::ops![StoreVariable, End; OPENS]) {
        if inst.op.is(Traits::OPENS) {
            starts.push(stored.len());
        } else if inst.op == Op::StoreVariable && !starts.is_empty() && slot_of(&live_out, inst).is_some() {
            stored.push(LiveOutRow { variable: inst.target, row: inst.offset, mask: inst.mask });
        } else if inst.op == Op::End {
            let start = starts.pop().unwrap_or(0);
            let is_loop = function.insts[inst.target as usize].op == Op::Loop;
            // Merges the stores to each row, and forgets those that no outer construct can need.
            let mut kept = start;
            for at in start..stored.len() {
                let row = stored[at];
                let Some(slot) = live_out.slot(row.variable, row.row) else { continue };
                if seen[slot].0 == position as u32 {
                    stored[seen[slot].1 as usize].mask |= row.mask;
                } else if live_until[slot] > if is_loop { inst.target } else { position as u32 } {
                    seen[slot] = (position as u32, kept as u32);
                    stored[kept] = row;
                    kept += 1;
                }
            }
            stored.truncate(kept);
            if is_loop {
                live_out.record(inst.target, &stored[start..], |_, mask| mask);
            }
            let after = |slot: usize, mask| if live_until[slot] > position as u32 { mask } else { 0 };
            live_out.record(position as u32, &stored[start..], after);
        }
    }
    live_out.markers.sort_unstable_by_key(|(position, _)| *position);
    live_out
}

fn slot_of(live_out: &LiveOut, inst: &Inst) -> Option<usize> {
    live_out.slot(inst.target, inst.offset)
}

/// For each slot, the position of its last load, or of the end of the outermost loop around that.
fn live_until(function: &Function, live_out: &LiveOut) -> Vec<u32> {
    let mut until = vec![0; live_out.slots];
    let mut loop_end = 0;
    for (position, inst) in function.having(crate::ops![Loop, LoadVariable]) {
        if inst.op == Op::Loop {
            loop_end = loop_end.max(inst.target);
        } else if inst.op == Op::LoadVariable
            && let Some(slot) = slot_of(live_out, inst)
        {
            until[slot] = loop_end.max(position as u32);
        }
    }
    until
}
