//! Ray queries.

use umbrage_vsir::{Inst, Op, lanes_of};

use super::CodeWriter;
use super::values::{Number, full_type};
use crate::bitcode::LlvmScalar::{F32, I1, I32};
use crate::opcodes::DxilOpcode;
use crate::ray_values::ray_reads;
use crate::write::features::Feature;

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
                self.shader.features.set(Feature::RayQueries, true);
                self.values[position][0] = Number::new(query, I32);
            }
        }
    }

    pub(super) fn use_query(&mut self, position: usize, inst: &Inst) {
        let operands = self.function.operands(inst);
        let query = self.kept(operands[0], 0).id;
        match inst.op {
            Op::TraceInline => {
                let mut arguments = vec![query, self.kept(operands[1], 0).id];
                for (&operand, ty) in operands[2..].iter().zip([I32, I32, F32, F32, F32, F32]) {
                    arguments.extend((0..operand.lanes.into()).map(|lane| self.lane_as(operand, lane, ty)));
                }
                self.call(DxilOpcode::TraceRayInline, I32, &arguments);
            }
            Op::Proceed => {
                self.values[position][0] = Number::new(self.call(DxilOpcode::Proceed, I1, &[query]), I1)
            }
            Op::AbortQuery => _ = self.call(DxilOpcode::AbortQuery, I32, &[query]),
            Op::CommitHit => match operands[1].present() {
                Some(distance) => {
                    let distance = self.lane_as(distance, 0, F32);
                    self.call(DxilOpcode::CommitProceduralHit, I32, &[query, distance]);
                }
                None => _ = self.call(DxilOpcode::CommitTriangleHit, I32, &[query]),
            },
            _ => {
                let read = ray_reads()
                    .find(|(_, it)| it.has_query && it.op == inst.op && it.property as u32 == inst.target);
                let Some((opcode, read)) = read else {
                    return self.refuse(format_args!("a query has no such value"));
                };
                let ty = full_type(inst.ty.scalar);
                for lane in lanes_of(self.live[position]) {
                    // What an operation has no parameter for is left off.
                    let part = match read.property.columns() {
                        1 => [self.byte(lane as u8); 2],
                        _ => [self.int(lane as u32), self.byte(inst.offset as u8)],
                    };
                    self.values[position][lane] =
                        Number::new(self.call(opcode, ty, &[query, part[0], part[1]]), ty);
                }
            }
        }
    }
}
