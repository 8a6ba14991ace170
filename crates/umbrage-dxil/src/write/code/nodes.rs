//! The operations of work graphs. Every handle is annotated with its type and the size of its records.

use umbrage_interface::{NodeFlags, NodePort};
use umbrage_vsir::{Inst, Op};

use super::CodeWriter;
use super::values::{Number, full_type};
use crate::bitcode::LlvmScalar::I32;
use crate::bitcode::LlvmValueId;
use crate::opcodes::DxilOpcode;

impl CodeWriter<'_, '_> {
    pub(super) fn node_operation(&mut self, position: usize, inst: &Inst) {
        let Some(node) = &self.shader.interface.node else { return };
        let operands = self.function.operands(inst);
        let handle =
            |at: usize| self.function.definition(operands[at]).map_or((0, 0), |it| (it.target, it.offset));
        let value = match inst.op {
            Op::NodeInput if let Some(input) = &node.input => {
                let first = self.int(0);
                let records = self.call(DxilOpcode::CreateNodeInputRecordHandle, I32, &[first]);
                self.annotate_records(records, input.flags, input)
            }
            Op::NodeOutput => {
                let (port, number) = (&node.outputs[inst.target as usize], self.int(inst.target));
                let output = self.call(DxilOpcode::CreateNodeOutputHandle, I32, &[number]);
                let output = self.annotate_output(output, port);
                operands[0].present().map_or(output, |index| {
                    let arguments = [output, self.lane(index, 0)];
                    let element = self.call(DxilOpcode::IndexNodeHandle, I32, &arguments);
                    self.annotate_output(element, port)
                })
            }
            Op::AllocateRecords => {
                let ((number, is_per_thread), (output, _)) = (handle(0), handle(1));
                let mut arguments = self.flattened(&operands[1..]);
                arguments.push(self.boolean(is_per_thread != 0));
                let records = self.call(DxilOpcode::AllocateNodeOutputRecords, I32, &arguments);
                let owner = if is_per_thread != 0 { NodeFlags::THREAD } else { NodeFlags::GROUP };
                let flags = NodeFlags::OUTPUT | NodeFlags::READ_WRITE | owner;
                let records = self.annotate_records(records, flags, &node.outputs[output as usize]);
                self.allocations.insert(number, records);
                return;
            }
            op => {
                let opcode = match op {
                    Op::CompleteRecords => DxilOpcode::OutputComplete,
                    Op::SendEmpty => DxilOpcode::IncrementOutputCount,
                    Op::InputCount => DxilOpcode::GetInputRecordCount,
                    Op::FinishSharing => DxilOpcode::FinishedCrossGroupSharing,
                    Op::IsOutputValid => DxilOpcode::NodeOutputIsValid,
                    _ => DxilOpcode::GetRemainingRecursionLevels,
                };
                let mut arguments = self.flattened(operands);
                arguments.push(self.boolean(inst.target != 0));
                self.call(opcode, I32, &arguments)
            }
        };
        self.values[position][0] = Number::new(value, full_type(inst.ty.scalar));
    }

    fn annotate_output(&mut self, output: LlvmValueId, port: &NodePort) -> LlvmValueId {
        let facts = [port.flags.bits(), port.record_size].map(|it| self.int(it));
        let arguments = [output, self.record(b'N', &facts)];
        self.call(DxilOpcode::AnnotateNodeHandle, I32, &arguments)
    }

    fn annotate_records(&mut self, records: LlvmValueId, flags: NodeFlags, port: &NodePort) -> LlvmValueId {
        let facts = [flags.bits(), port.record_size].map(|it| self.int(it));
        let arguments = [records, self.record(b'I', &facts)];
        self.call(DxilOpcode::AnnotateNodeRecordHandle, I32, &arguments)
    }
}
