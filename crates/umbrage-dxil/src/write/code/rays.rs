//! Ray queries, and the calls by which ray tracing and mesh shaders talk to the pipeline.

use umbrage_vsir::{Inst, Op, Operand, Scalar, lanes_of};

use super::CodeWriter;
use super::calls::{Overload, UNDEFINED};
use super::values::{Number, full_type};
use crate::bitcode::LlvmScalar::{I1, I32};
use crate::bitcode::LlvmValueId;
use crate::opcodes::DxilOpcode;
use crate::ray_values::ray_reads;

impl CodeWriter<'_, '_> {
    /// A query is named anew wherever it is used, so all are allocated at the start.
    pub(super) fn allocate_queries(&mut self) {
        let (function, mut queries) = (self.function, rustc_hash::FxHashMap::default());
        for (position, inst) in function.insts().iter().enumerate() {
            if inst.op == Op::RayQuery && self.live[position] != 0 {
                let query = *queries.entry(inst.target).or_insert_with(|| {
                    let flags = self.int(inst.offset);
                    self.call(DxilOpcode::AllocateRayQuery, I32, &[flags])
                });
                self.values[position][0] = Number::new(query, I32);
            }
        }
    }

    /// Every lane of the operands that are there, in order.
    pub(super) fn flattened(&mut self, operands: &[Operand]) -> Vec<LlvmValueId> {
        let lanes = operands
            .iter()
            .filter(|it| !it.is_none())
            .flat_map(|&it| (0..it.width()).map(move |lane| (it, lane)));
        lanes
            .map(|(it, lane)| if it.scalar == Scalar::Handle { self.handle(it) } else { self.lane(it, lane) })
            .collect()
    }

    /// A record and an allocation are looked up at each use, since passes may move their names ahead of the allocating.
    pub(super) fn handle(&mut self, operand: Operand) -> LlvmValueId {
        match self.function.definition(operand) {
            Some(inst) if inst.op == Op::Record => self.record_address(inst),
            Some(inst) if inst.op == Op::Allocation => {
                self.allocations.get(&inst.target).copied().unwrap_or(UNDEFINED)
            }
            _ => self.kept(operand, 0).id,
        }
    }

    pub(super) fn pipeline_call(&mut self, position: usize, inst: &Inst) {
        let opcode = match inst.op {
            Op::TraceRay => DxilOpcode::TraceRay,
            Op::CallShader => DxilOpcode::CallShader,
            Op::ReportHit => DxilOpcode::ReportHit,
            Op::IgnoreHit => DxilOpcode::IgnoreHit,
            Op::AcceptHit => DxilOpcode::AcceptHitAndEndSearch,
            Op::DispatchMesh => DxilOpcode::DispatchMesh,
            Op::SetMeshCounts => DxilOpcode::SetMeshOutputCounts,
            _ => DxilOpcode::EmitIndices,
        };
        let operands = self.function.operands(inst);
        let record = operands.last().and_then(|&last| self.record_number(last));
        let overload = record.map_or(I32.into(), |record| Overload::Struct(self.record_pointer(record)));
        let arguments = self.flattened(operands);
        self.values[position][0] = Number::new(self.call(opcode, overload, &arguments), I1);
    }

    pub(super) fn use_query(&mut self, position: usize, inst: &Inst) {
        let operands = self.function.operands(inst);
        let query = operands[0].present().map(|query| self.kept(query, 0).id);
        match inst.op {
            Op::TraceInline => {
                let arguments = self.flattened(operands);
                self.call(DxilOpcode::TraceRayInline, I32, &arguments);
            }
            Op::Proceed => {
                self.values[position][0] =
                    Number::new(self.call(DxilOpcode::Proceed, I1, query.as_slice()), I1)
            }
            Op::AbortQuery => _ = self.call(DxilOpcode::AbortQuery, I32, query.as_slice()),
            Op::CommitHit => {
                let opcode = if operands[1].is_none() {
                    DxilOpcode::CommitTriangleHit
                } else {
                    DxilOpcode::CommitProceduralHit
                };
                let arguments = self.flattened(operands);
                self.call(opcode, I32, &arguments);
            }
            _ => {
                let read = ray_reads().find(|(_, it)| {
                    it.has_query == query.is_some() && it.op == inst.op && it.property as u32 == inst.target
                });
                let Some((opcode, read)) = read else {
                    return self.refuse(format_args!("a ray has no such value"));
                };
                let ty = full_type(inst.ty.scalar);
                for lane in lanes_of(self.live[position]) {
                    // What an operation has no parameter for is left off.
                    let part = match read.property.columns() {
                        1 => [self.byte(lane as u8); 2],
                        _ => [self.int(lane as u32), self.byte(inst.offset as u8)],
                    };
                    let arguments = Vec::from_iter(query.into_iter().chain(part));
                    self.values[position][lane] = Number::new(self.call(opcode, ty, &arguments), ty);
                }
            }
        }
    }
}
