//! Inputs, outputs, patch constants, built-ins, and the effects that belong to one stage.

use umbrage_base::Stage;
use umbrage_interface::{ComponentType, SystemValue, WhichSignature};
use umbrage_vsir::{Barrier, Builtin, Inst, Op, Role, lanes_of, ops};

use super::calls::UNDEFINED;
use super::values::{Number, full_type, type_at};
use super::{CodeWriter, LiveFunction};
use crate::bitcode::LlvmScalar::*;
use crate::bitcode::LlvmValueId;
use crate::opcodes::DxilOpcode;

/// The signature that an instruction stores to, if it stores to one.
pub(in crate::write) fn stored_to(store: &Inst) -> Option<WhichSignature> {
    match store.op {
        Op::StoreOutput | Op::StoreVertex => Some(WhichSignature::Output),
        Op::StorePatchConstant | Op::StorePrimitive => Some(WhichSignature::PatchConstant),
        _ => None,
    }
}

impl CodeWriter<'_, '_> {
    /// The arguments that name a component: its element, row and column.
    fn component(&mut self, which: WhichSignature, index: u32, column: usize) -> [LlvmValueId; 3] {
        let (id, row) = self.shader.signatures.place(which, index);
        [self.int(id), self.int(row), self.byte(column as u8)]
    }

    pub(super) fn load_varying(&mut self, position: usize, inst: &Inst) {
        let (opcode, which) = match inst.op {
            Op::LoadInput => (DxilOpcode::LoadInput, WhichSignature::Input),
            Op::LoadOutput => (DxilOpcode::LoadOutputControlPoint, WhichSignature::Output),
            Op::LoadPatchConstant => (DxilOpcode::LoadPatchConstant, WhichSignature::PatchConstant),
            Op::LoadVertexInput => (DxilOpcode::AttributeAtVertex, WhichSignature::Input),
            Op::EvalCentroid => (DxilOpcode::EvalCentroid, WhichSignature::Input),
            Op::EvalSample => (DxilOpcode::EvalSampleIndex, WhichSignature::Input),
            _ => (DxilOpcode::EvalSnapped, WhichSignature::Input),
        };
        let element = &self.shader.interface.signature(which)[inst.target as usize];
        let own = match element.system_value {
            SystemValue::SampleIndex => Some(DxilOpcode::SampleIndex),
            SystemValue::BaseVertex => Some(DxilOpcode::StartVertexLocation),
            SystemValue::BaseInstance => Some(DxilOpcode::StartInstanceLocation),
            _ => None,
        };
        if let Some(own) = own {
            self.values[position][0] = Number::new(self.call(own, I32, &[]), I32);
            return;
        }
        let (ty, place) = (type_at(inst.ty.scalar, element.precision), self.function.operand(inst, 0));
        let [first, second] =
            self.lanes_as(place, if opcode == DxilOpcode::AttributeAtVertex { I8 } else { I32 });
        for lane in lanes_of(self.live[position]) {
            let [id, row, column] = self.component(which, inst.target, lane);
            let value = self.call(opcode, ty, &[id, row, column, first, second]);
            self.values[position][lane] = Number::new(value, ty).signed_if(element.ty == ComponentType::Int);
        }
        // As in DXC, an input that is only evaluated at other places counts as unused.
        if matches!(inst.op, Op::LoadInput | Op::LoadPatchConstant)
            && which.is_input(self.shader.interface.profile.stage)
        {
            self.shader.signatures.mark_used(which, inst.target, self.live[position]);
        }
    }

    pub(super) fn store_varying(&mut self, inst: &Inst) {
        let (Some(which), [vertex @ .., data]) = (stored_to(inst), self.function.operands(inst)) else {
            return;
        };
        let (data, vertex) = (*data, vertex.first().map(|&vertex| self.lane(vertex, 0)));
        let ty = type_at(data.scalar, self.shader.interface.signature(which)[inst.target as usize].precision);
        for (lane, column) in lanes_of(inst.mask).enumerate() {
            let value = Number::new(self.lane_as(data, lane, ty), ty);
            self.store_component(which, (inst.target, column), vertex, value);
        }
    }

    /// Only a mesh shader names a vertex or a primitive.
    fn store_component(
        &mut self,
        which: WhichSignature,
        (index, column): (u32, usize),
        vertex: Option<LlvmValueId>,
        value: Number,
    ) {
        let opcode = match (which, vertex) {
            (WhichSignature::Output, None) => DxilOpcode::StoreOutput,
            (WhichSignature::Output, Some(_)) => DxilOpcode::StoreVertexOutput,
            (_, None) => DxilOpcode::StorePatchConstant,
            (_, Some(_)) => DxilOpcode::StorePrimitiveOutput,
        };
        self.shader.signatures.mark_used(which, index, 1 << column);
        let [id, row, column] = self.component(which, index, column);
        self.call(opcode, value.ty, &[id, row, column, value.id, vertex.unwrap_or(UNDEFINED)]);
    }

    /// The validator wants every component of a system value written, so those that no store reaches start as 0.
    pub(super) fn complete_outputs(&mut self, parts: &[LiveFunction]) {
        if self.shader.interface.profile.stage == Stage::Mesh {
            return;
        }
        let is_patch = matches!(self.function.role, Role::Fork | Role::Join);
        let which = if is_patch { WhichSignature::PatchConstant } else { WhichSignature::Output };
        let elements = self.shader.interface.signature(which);
        let mut written = smallvec::SmallVec::<[u8; 32]>::from_elem(0, elements.len());
        let stores =
            parts.iter().flat_map(|part| part.function.having(ops![StoreOutput, StorePatchConstant]));
        stores.for_each(|(_, store)| written[store.target as usize] |= store.mask);
        for (index, element) in (0..).zip(elements) {
            if !matches!(element.system_value, SystemValue::None | SystemValue::Target) {
                let ty = type_at(crate::write::signatures::scalar_of(element), element.precision);
                for column in lanes_of(element.mask >> element.first_component() & !written[index as usize]) {
                    let zero = Number::new(self.constant(ty, 0), ty);
                    self.store_component(which, (index, column), None, zero);
                }
            }
        }
    }

    pub(super) fn builtin(&mut self, position: usize, inst: &Inst) {
        let opcode = match inst.builtin() {
            Some(Builtin::DispatchThreadId) => DxilOpcode::ThreadId,
            Some(Builtin::GroupId) => DxilOpcode::GroupId,
            Some(Builtin::GroupThreadId) => DxilOpcode::ThreadIdInGroup,
            Some(Builtin::GroupIndex) => DxilOpcode::FlattenedThreadIdInGroup,
            Some(Builtin::Coverage) => DxilOpcode::Coverage,
            Some(Builtin::InnerCoverage) => DxilOpcode::InnerCoverage,
            Some(Builtin::PrimitiveId) => DxilOpcode::PrimitiveID,
            Some(Builtin::GeometryInstanceId) => DxilOpcode::GSInstanceID,
            Some(Builtin::OutputControlPointId) => DxilOpcode::OutputControlPointID,
            Some(Builtin::DomainLocation) => DxilOpcode::DomainLocation,
            None => DxilOpcode::ViewID,
        };
        let ty = full_type(inst.ty.scalar);
        let is_triangle = self.shader.interface.state.domain == Some(umbrage_interface::Domain::Triangle);
        for lane in lanes_of(self.live[position]) {
            let value = match opcode {
                DxilOpcode::DomainLocation if lane == 2 && !is_triangle => self.constant(ty, 0),
                _ => {
                    let axis = self
                        .constant(if opcode == DxilOpcode::DomainLocation { I8 } else { I32 }, lane as u64);
                    self.call(opcode, ty, &[axis])
                }
            };
            self.values[position][lane] = Number::new(value, ty);
        }
    }

    pub(super) fn stage_effect(&mut self, inst: &Inst) {
        let (opcode, argument) = match inst.op {
            Op::Discard => (DxilOpcode::Discard, self.lane(self.function.operand(inst, 0), 0)),
            Op::Emit => (DxilOpcode::EmitStream, self.byte(inst.target as u8)),
            Op::Cut => (DxilOpcode::CutStream, self.byte(inst.target as u8)),
            _ => {
                let mut waits = inst.barrier();
                self.usage.needs_group |= waits.needs_group();
                if waits.intersects(Barrier::RECORDS) {
                    let flags = waits.flags().map(|flags| self.int(flags));
                    self.call(DxilOpcode::BarrierByMemoryType, I32, &flags);
                    return;
                }
                if waits.contains(Barrier::DEVICE_VIEWS) {
                    waits -= Barrier::GROUP_VIEWS;
                }
                // The validator wants a fence in every barrier.
                match waits {
                    Barrier::THREADS => waits |= Barrier::SHARED_MEMORY,
                    _ if waits.is_empty() => return,
                    _ => {}
                }
                let bits = (0..).zip(crate::opcodes::FENCES).filter(|&(_, fence)| waits.contains(fence));
                (DxilOpcode::Barrier, self.int(bits.fold(0, |mode, (bit, _)| mode | 1 << bit)))
            }
        };
        self.call(opcode, I32, &[argument]);
    }
}
