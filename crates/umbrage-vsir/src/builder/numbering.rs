//! Finds an earlier instruction that computes the same value.

use std::hash::Hasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;

use crate::{Function, Inst, Operand, Value};

/// An instruction's position, and the hash that it had when it was noted.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Numbered {
    hash: u64,
    position: u32,
}

#[derive(Debug)]
pub(super) struct Numbering {
    table: HashTable<Numbered>,
    /// The same in order, so that leaving a region can forget its values.
    stack: Vec<Numbered>,
}

impl Numbering {
    pub(super) fn with_capacity(values: usize) -> Self {
        Self { table: HashTable::with_capacity(values), stack: Vec::with_capacity(values) }
    }

    pub(super) fn len(&self) -> usize {
        self.stack.len()
    }

    pub(super) fn truncate(&mut self, len: usize) {
        for numbered in self.stack.drain(len..) {
            _ = self.table.find_entry(numbered.hash, |&other| other == numbered).map(|entry| entry.remove());
        }
    }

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
        let (mut hasher, (kind, immediates)) = (FxHasher::default(), key(inst));
        hasher.write_u64(kind);
        hasher.write_u64(immediates);
        operands.iter().for_each(|operand| hasher.write_u64(operand.bits()));
        let numbered = Numbered { hash: hasher.finish(), position: function.insts.len() as u32 };
        let is_equal =
            |it: &Numbered| it.hash == numbered.hash && is_same(function, it.position, inst, operands);
        match self.table.entry(numbered.hash, is_equal, |it| it.hash) {
            Entry::Occupied(earlier) => Some(Value(earlier.get().position)),
            Entry::Vacant(entry) => {
                entry.insert(numbered);
                self.stack.push(numbered);
                None
            }
        }
    }
}

fn is_same(function: &Function, earlier: u32, inst: &Inst, operands: &[Operand]) -> bool {
    let earlier = &function.insts[earlier as usize];
    key(earlier) == key(inst) && function.operands(earlier) == operands
}

/// All that tells two instructions with the same operands apart.
fn key(inst: &Inst) -> (u64, u64) {
    let [low, high] = inst.flags.bits().to_le_bytes();
    let bytes = [inst.op as u8, inst.ty.scalar as u8, inst.ty.lanes, inst.precision as u8, low, high, 0, 0];
    (u64::from_le_bytes(bytes), u64::from(inst.target) | u64::from(inst.offset) << 32)
}
