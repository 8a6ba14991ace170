//! The operations of work graphs. A node's input, its outputs and its records are handles.

use umbrage_base::Stage;
use umbrage_interface::{NodeFlags, RecordKind};
use umbrage_vsir::{Inst, Op, Operand, Type};

use super::Specialiser;
use super::place::{LValue, Root};
use super::profiles::require_stage;
use crate::values::Result;
use crate::{ExprId, Intrinsic, TypeId};

impl Specialiser<'_> {
    pub(super) fn node_intrinsic(&mut self, intrinsic: Intrinsic, inputs: &[ExprId], id: ExprId) -> Result {
        use Intrinsic::*;
        require_stage(&self.values, self.options, Stage::Node, &format!("`{intrinsic}`"))?;
        let (operands, builder) = (self.arguments(inputs, id)?, &mut self.values.builder);
        let handle = |op| Inst::new(op, Type::HANDLE);
        let is_per_thread =
            u32::from(matches!(intrinsic, GetThreadNodeOutputRecords | ThreadIncrementOutputCount));
        let result = match intrinsic {
            NodeOutput => {
                let output = builder.as_splat(operands[0]).unwrap_or(0) as u32;
                builder.emit(handle(Op::NodeOutput).on(output), &[Operand::NONE])
            }
            NodeOfArray => {
                let output = builder.function.definition(operands[0]).map_or(0, |array| array.target);
                builder.emit(handle(Op::NodeOutput).on(output), &operands[1..])
            }
            GetThreadNodeOutputRecords | GetGroupNodeOutputRecords => {
                // Its position tells it from every other allocation.
                let number = builder.function.insts().len() as u32;
                let allocation = builder.emit(handle(Op::Allocation).on(number).at(is_per_thread), &[]);
                builder.emit(
                    Inst::new(Op::AllocateRecords, Type::VOID),
                    &[allocation, operands[0], operands[1]],
                );
                allocation
            }
            _ => {
                let inst = match intrinsic {
                    NodeInput => handle(Op::NodeInput),
                    GetRemainingRecursionLevels => Inst::new(Op::RemainingRecursion, Type::INT),
                    IsValid => Inst::new(Op::IsOutputValid, Type::BOOL),
                    OutputComplete => Inst::new(Op::CompleteRecords, Type::VOID),
                    Count => Inst::new(Op::InputCount, Type::INT),
                    FinishedCrossGroupSharing => Inst::new(Op::FinishSharing, Type::BOOL),
                    _ => Inst::new(Op::SendEmpty, Type::VOID).on(is_per_thread),
                };
                builder.emit(inst, &operands)
            }
        };
        self.values.push(result);
        Ok(())
    }

    /// One record. The operands are the input or the allocation that it is one of, and its index there.
    pub(super) fn node_record(&mut self, flags: NodeFlags, operands: [Operand; 2], ty: TypeId) -> LValue {
        let kind =
            if flags.contains(NodeFlags::INPUT) { RecordKind::NodeInput } else { RecordKind::NodeOutput };
        let record = self.objects.resources.records.outgoing(kind, ty, None);
        let handle = self.values.builder.emit(Inst::new(Op::Record, Type::HANDLE).on(record), &operands);
        LValue::new(Root::Memory { handle, element: Operand::NONE, stride: 0 }, ty)
    }
}
