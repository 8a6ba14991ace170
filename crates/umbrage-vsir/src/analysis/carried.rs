//! Liveness of variables: which rows each loop and branch carries out.
//!
//! A row is live up to its last load, and through every loop that loads it. That takes one walk, and errs only by
//! carrying a row that dead code removal then drops.
//!
//! Each jump passes every row that its construct carries. Where both are many, as in a switch with a variable for each
//! case, that would be quadratic, so those variables stay in memory.

use std::ops::Range;

use crate::{Function, Inst, Op, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CarriedRow {
    pub variable: u32,
    pub row: u32,
    /// The lanes that the construct stores to.
    pub mask: u8,
}

/// What [`carried`] finds.
#[derive(Debug, Default)]
pub struct Carried {
    /// For each variable that can leave memory, the slot of its first row.
    first_slots: Vec<Option<u32>>,
    slots: usize,
    rows: Vec<CarriedRow>,
    /// In the order of the markers' positions.
    markers: Vec<(u32, Range<u32>)>,
}

/// The arguments that a construct's jumps may pass in all: so many for each of its instructions, and some to spare.
const ARGUMENTS_PER_INST: usize = 16;
const SPARE_ARGUMENTS: usize = 1 << 14;

impl Carried {
    /// A dense number for a row of a variable that is not indexable.
    pub fn slot(&self, variable: u32, row: u32) -> Option<usize> {
        self.first_slots[variable as usize].map(|first| (first + row) as usize)
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    /// The rows that need a `param` at the `loop` or `end` at `marker`.
    pub fn at(&self, marker: usize) -> &[CarriedRow] {
        match self.markers.binary_search_by_key(&(marker as u32), |(position, _)| *position) {
            Ok(found) => &self.rows[self.markers[found].1.start as usize..self.markers[found].1.end as usize],
            Err(_) => &[],
        }
    }

    fn record(&mut self, marker: u32, stored: &[CarriedRow], is_live: impl Fn(usize, u8) -> u8) {
        let start = self.rows.len() as u32;
        for row in stored {
            let mask = self.slot(row.variable, row.row).map_or(0, |slot| is_live(slot, row.mask));
            if mask != 0 {
                self.rows.push(CarriedRow { mask, ..*row });
            }
        }
        if self.rows.len() as u32 > start {
            self.markers.push((marker, start..self.rows.len() as u32));
        }
    }
}

pub fn carried(function: &Function, indexable: &[bool]) -> Carried {
    let carried = carried_rows(function, indexable);
    if carried.rows.len() * function.insts.len() <= SPARE_ARGUMENTS {
        return carried;
    }
    let mut jumps = vec![0; function.insts.len()];
    function
        .having(crate::ops![Break, Continue])
        .for_each(|(_, jump)| jumps[function.destination(jump)] += 1);
    let mut in_memory = indexable.to_vec();
    for &(marker, _) in &carried.markers {
        let (marker, rows) = (marker as usize, carried.at(marker as usize));
        let size = marker.abs_diff(function.insts[marker].target as usize);
        if jumps[marker] * rows.len() > ARGUMENTS_PER_INST * size + SPARE_ARGUMENTS {
            rows.iter().for_each(|row| in_memory[row.variable as usize] = true);
        }
    }
    if in_memory == indexable { carried } else { carried_rows(function, &in_memory) }
}

fn carried_rows(function: &Function, indexable: &[bool]) -> Carried {
    if indexable.is_empty() {
        return Carried::default();
    }
    let mut carried = Carried { first_slots: Vec::with_capacity(indexable.len()), ..Carried::default() };
    for (variable, &indexable) in function.variables.iter().zip(indexable) {
        carried.first_slots.push((!indexable).then_some(carried.slots as u32));
        carried.slots += if indexable { 0 } else { variable.rows as usize };
    }
    if carried.slots == 0 {
        return carried;
    }
    let live_until = live_until(function, &carried);
    // The stores of the open constructs, innermost last, and where each construct's begin.
    let (mut stored, mut starts) =
        (Vec::<CarriedRow>::with_capacity(32), smallvec::SmallVec::<[usize; 8]>::new());
    let mut seen = vec![(u32::MAX, 0); carried.slots];
    for (position, inst) in function.having(crate::ops![StoreVariable, End; OPENS]) {
        if inst.op.is(Traits::OPENS) {
            starts.push(stored.len());
        } else if inst.op == Op::StoreVariable && !starts.is_empty() && slot_of(&carried, inst).is_some() {
            stored.push(CarriedRow { variable: inst.target, row: inst.offset, mask: inst.mask });
        } else if inst.op == Op::End {
            let start = starts.pop().unwrap_or(0);
            let is_loop = function.insts[inst.target as usize].op == Op::Loop;
            // Merges the stores to each row, and forgets those that no outer construct can need.
            let mut kept = start;
            for at in start..stored.len() {
                let row = stored[at];
                let Some(slot) = carried.slot(row.variable, row.row) else { continue };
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
                carried.record(inst.target, &stored[start..], |_, mask| mask);
            }
            let after = |slot: usize, mask| if live_until[slot] > position as u32 { mask } else { 0 };
            carried.record(position as u32, &stored[start..], after);
        }
    }
    carried.markers.sort_unstable_by_key(|(position, _)| *position);
    carried
}

fn slot_of(carried: &Carried, inst: &Inst) -> Option<usize> {
    carried.slot(inst.target, inst.offset)
}

/// For each slot, the position of its last load, or of the end of the outermost loop around that.
fn live_until(function: &Function, carried: &Carried) -> Vec<u32> {
    let mut until = vec![0; carried.slots];
    let mut loop_end = 0;
    for (position, inst) in function.having(crate::ops![Loop, LoadVariable]) {
        if inst.op == Op::Loop {
            loop_end = loop_end.max(inst.target);
        } else if inst.op == Op::LoadVariable
            && let Some(slot) = slot_of(carried, inst)
        {
            until[slot] = loop_end.max(position as u32);
        }
    }
    until
}
