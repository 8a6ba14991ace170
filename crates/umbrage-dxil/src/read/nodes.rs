//! The operations of work graphs.

use umbrage_base::Stage;
use umbrage_interface::RecordKind;
use umbrage_vsir::{Op, Operand, Type};

use super::DxilReader;
use super::values::Held;
use crate::bitcode::LlvmInstruction;
use crate::error::Result;
use crate::opcodes::DxilOpcode;

impl DxilReader<'_> {
    fn node_output(&mut self, value: u32) -> Result<Operand> {
        let Some(&Held::NodeOutput(output, index)) = self.held.get(value as usize) else {
            return Err(self.error("an operand must be a node's output"));
        };
        Ok(self.emit(Op::NodeOutput, Type::HANDLE, output, &[index]))
    }

    pub(super) fn node_operation(
        &mut self,
        call: &LlvmInstruction,
        opcode: DxilOpcode,
        arguments: &[u32],
    ) -> Result<Held> {
        use DxilOpcode::*;
        self.require_stage(opcode, &[Stage::Node])?;
        let first =
            arguments.first().and_then(|&it| self.held.get(it as usize)).copied().unwrap_or(Held::Nothing);
        let outputs = self.shader.description.interface.node.as_ref().map_or(0, |node| node.outputs.len());
        let (op, ty, handle) = match (opcode, first) {
            (AnnotateNodeHandle, Held::NodeOutput(..))
            | (AnnotateNodeRecordHandle, Held::Numbered { .. }) => return Ok(first),
            (CreateNodeInputRecordHandle, _) => {
                return Ok(Held::Numbered { op: Op::NodeInput, target: 0, offset: 0 });
            }
            (CreateNodeOutputHandle, _) if (self.literal(arguments[0])? as usize) < outputs => {
                return Ok(Held::NodeOutput(self.literal(arguments[0])?, Operand::NONE));
            }
            (IndexNodeHandle, Held::NodeOutput(output, _)) => {
                return Ok(Held::NodeOutput(output, self.int(arguments[1])?));
            }
            (AllocateNodeOutputRecords, _) => {
                let allocation = Held::Numbered {
                    op: Op::Allocation,
                    target: call.value,
                    offset: self.literal(arguments[2])? & 1,
                };
                let operands =
                    [self.numbered(allocation), self.node_output(arguments[0])?, self.int(arguments[1])?];
                self.effect(Op::AllocateRecords, 0, &operands);
                return Ok(allocation);
            }
            (IncrementOutputCount, _) => {
                let operands = [self.node_output(arguments[0])?, self.int(arguments[1])?];
                return Ok(self.effect(Op::SendEmpty, self.literal(arguments[2])? & 1, &operands));
            }
            (GetNodeRecordPtr, Held::Numbered { op: op @ (Op::NodeInput | Op::Allocation), .. }) => {
                let (kind, index) = (
                    if op == Op::NodeInput { RecordKind::NodeInput } else { RecordKind::NodeOutput },
                    self.int(arguments[1])?,
                );
                return self.unnamed_record(kind, self.pointee(Some(&call.ty))?, (first, index));
            }
            (BarrierByNodeRecordHandle, Held::Numbered { op, .. }) => {
                let barrier = umbrage_vsir::Barrier::of_flags(
                    if op == Op::NodeInput { 4 } else { 8 },
                    self.literal(arguments[1])?,
                    Stage::Node,
                );
                return Ok(self.effect(Op::Barrier, barrier.bits(), &[]));
            }
            (GetRemainingRecursionLevels, _) => {
                return Ok(Held::Number(self.emit(Op::RemainingRecursion, Type::INT, 0, &[])));
            }
            (OutputComplete, _) => {
                (Op::CompleteRecords, Type::VOID, self.numbered_as(arguments[0], Op::Allocation)?)
            }
            (GetInputRecordCount, _) => {
                (Op::InputCount, Type::INT, self.numbered_as(arguments[0], Op::NodeInput)?)
            }
            (FinishedCrossGroupSharing, _) => {
                (Op::FinishSharing, Type::BOOL, self.numbered_as(arguments[0], Op::NodeInput)?)
            }
            (NodeOutputIsValid, _) => (Op::IsOutputValid, Type::BOOL, self.node_output(arguments[0])?),
            _ => return Err(self.error("a node has no such output or records")),
        };
        let result = self.emit(op, ty, 0, &[handle]);
        Ok(if ty == Type::VOID { Held::Nothing } else { Held::Number(result) })
    }
}
