//! One node of a work graph, run by itself. What it sends is noted, and starts nothing.

use std::collections::BTreeMap;

use super::rays::RecordMemory;
use super::thread::Thread;
use super::{Handover, Machine};
use crate::{Inst, Op, Operand};

/// Direct3D's limits on the records of an input or an output, and on the bytes of those.
const MOST_RECORDS: u32 = 256;
const MOST_BYTES: usize = 1 << 24;
/// The records that a node is given, if it takes so many.
const INPUTS: u32 = 3;

/// By the thread that has it alone, its allocation unless it is an input, and its index.
pub(super) type NodeRecords = BTreeMap<(Option<usize>, Option<u32>, u32), RecordMemory>;

impl Thread<'_> {
    fn owner(&self, records: Operand) -> (Option<usize>, Option<u32>) {
        let allocation = self.function.definition(records).filter(|inst| inst.op == Op::Allocation);
        (allocation.filter(|it| it.offset != 0).map(|_| self.index), allocation.map(|it| it.target))
    }

    /// Each input starts as the first, with its index added to each word.
    pub(super) fn node_record<'m>(
        &self,
        machine: &'m mut Machine,
        handle: Operand,
    ) -> Option<&'m mut RecordMemory> {
        let (inst, index) = (self.function.definition(handle)?, self.word(handle));
        let (first, (thread, allocation)) =
            (&machine.records[0][inst.target as usize].words, self.owner(self.function.operand(inst, 0)));
        if index >= MOST_RECORDS || machine.node_records.len() * size_of_val(&first[..]) > MOST_BYTES {
            return None;
        }
        let contents = || RecordMemory::of_words(first.iter().map(|word| word.wrapping_add(index)).collect());
        Some(machine.node_records.entry((thread, allocation, index)).or_insert_with(contents))
    }

    pub(super) fn node_operation(&mut self, machine: &mut Machine, inst: &Inst, operands: &[Operand]) -> u32 {
        let node = machine.program.interface.node.as_deref();
        match inst.op {
            Op::NodeOutput => return self.word(operands[0]),
            Op::AllocateRecords | Op::SendEmpty => {
                let [output, count] = [2, 1].map(|back| operands[operands.len() - back]);
                let words = [
                    self.function.definition(output).map(|it| it.target),
                    Some(self.word(output)),
                    Some(self.word(count)),
                ];
                self.handovers.push(Handover { name: inst.op.name(), words: words.into() });
            }
            Op::CompleteRecords => {
                let (thread, allocation) = self.owner(operands[0]);
                for (_, record) in machine
                    .node_records
                    .range_mut((thread, allocation, 0)..(thread, allocation, MOST_RECORDS))
                {
                    self.handovers.push(Handover { name: "record", words: record.take().collect() });
                }
            }
            Op::InputCount => {
                return node
                    .and_then(|node| node.input.as_ref())
                    .map_or(0, |input| input.max_records.clamp(1, INPUTS));
            }
            Op::RemainingRecursion => return node.map_or(0, |node| node.max_recursion_depth),
            Op::FinishSharing | Op::IsOutputValid => return 1,
            _ => {}
        }
        0
    }
}
