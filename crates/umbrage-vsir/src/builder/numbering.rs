//! Finds an earlier instruction that computes the same value.
//!
//! A hash table whose chains run through a stack, so that leaving a region forgets its values by popping.

use crate::{Function, Inst, Operand, Value};

const EMPTY: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Entry {
    hash: u32,
    position: u32,
    /// The entry that headed the bucket before this one.
    previous: u32,
}

#[derive(Debug)]
pub(super) struct Numbering {
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

impl Numbering {
    pub(super) fn with_capacity(values: usize) -> Self {
        Self { buckets: vec![EMPTY; (4 * values).next_power_of_two()], entries: Vec::with_capacity(values) }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn truncate(&mut self, len: usize) {
        let mask = self.buckets.len() - 1;
        for entry in self.entries.drain(len..).rev() {
            self.buckets[entry.hash as usize & mask] = entry.previous;
        }
    }

    #[inline(always)]
    pub(super) fn find_or_push(
        &mut self,
        function: &mut Function,
        inst: &Inst,
        operands: &[Operand],
    ) -> Operand {
        match self.find_or_note(function, inst, operands) {
            Some(earlier) => Operand::whole(earlier, inst.ty),
            None => function.push_copy(inst, operands),
        }
    }

    /// If there is no such instruction, it must be the next that the function gets.
    pub(super) fn find_or_note(
        &mut self,
        function: &Function,
        inst: &Inst,
        operands: &[Operand],
    ) -> Option<Value> {
        let key = key(inst);
        let mix = |hash: u64, word: u64| (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = operands.iter().fold(mix(key.0, key.1), |hash, operand| mix(hash, operand.bits()));
        let hash = (hash >> 32) as u32;
        let bucket = hash as usize & (self.buckets.len() - 1);
        let mut at = self.buckets[bucket];
        while let Some(entry) = self.entries.get(at as usize) {
            if entry.hash == hash && is_same(function, entry.position, inst, operands) {
                return Some(Value(entry.position));
            }
            at = entry.previous;
        }
        let previous = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Entry { hash, position: function.insts.len() as u32, previous });
        // A search that meets another value is mispredicted, so the table stays sparse.
        if 2 * self.entries.len() > self.buckets.len() {
            self.grow();
        }
        None
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets = vec![EMPTY; self.buckets.len() * 4];
        let mask = self.buckets.len() - 1;
        for (at, entry) in self.entries.iter_mut().enumerate() {
            entry.previous = std::mem::replace(&mut self.buckets[entry.hash as usize & mask], at as u32);
        }
    }
}

#[inline(never)]
fn is_same(function: &Function, earlier: u32, inst: &Inst, operands: &[Operand]) -> bool {
    let earlier = &function.insts[earlier as usize];
    key(earlier) == key(inst) && function.operands(earlier) == operands
}

/// All that tells two instructions with the same operands apart.
#[inline]
fn key(inst: &Inst) -> (u64, u64) {
    let bytes = [
        inst.op as u8,
        inst.ty.scalar as u8,
        inst.ty.lanes,
        inst.flags.bits(),
        inst.precision as u8,
        0,
        0,
        0,
    ];
    (u64::from_le_bytes(bytes), u64::from(inst.target) | u64::from(inst.offset) << 32)
}
