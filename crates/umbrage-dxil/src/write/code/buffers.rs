//! Handles; constant, raw and structured buffers; counters and atomics.

use umbrage_base::Model;
use umbrage_interface::{Precision, Resource, ResourceFlags, ResourceKind};
use umbrage_vsir::{AtomicOp, Flags, Inst, Op, Operand, lanes_of, ops};

use super::CodeWriter;
use super::calls::{Overload, UNDEFINED};
use super::memory::alignment;
use super::values::{Number, full_type, type_at};
use crate::bitcode::LlvmScalar::{self, *};
use crate::bitcode::{Attachment, LlvmOpcode, LlvmTypeId, LlvmValueId};
use crate::opcodes::DxilOpcode;
use crate::write::features::Feature;
use crate::write::resources::ResourceRecord;

impl<'a> CodeWriter<'_, 'a> {
    pub(super) fn create_handle(&mut self, inst: &Inst) -> Number {
        let (record, index) = (self.resources.records[inst.target as usize], self.function.operand(inst, 0));
        let is_non_uniform =
            self.boolean(inst.flags.contains(Flags::NON_UNIFORM) && index.value.inst().is_some());
        let resource = record.resource;
        self.usage.resources.insert(inst.target as usize);
        self.usage.features.set(
            Feature::WritableMultisampledTextures,
            resource.kind == ResourceKind::RwTexture && resource.dimension.is_multisampled(),
        );
        let handle = if let Some(global) = record.global {
            let handle = self.load_handle(inst, record, global);
            if self.model() < Model::V6_6 {
                return Number::new(handle, I32);
            }
            handle
        } else if resource.flags.contains(ResourceFlags::HEAP) {
            let of_samplers = resource.kind == ResourceKind::Sampler;
            self.usage
                .features
                .set(if of_samplers { Feature::SamplerHeap } else { Feature::ResourceHeap }, true);
            let arguments = [self.sum(index, resource.register), self.boolean(of_samplers), is_non_uniform];
            self.call(DxilOpcode::CreateHandleFromHeap, I32, &arguments)
        } else if self.model() >= Model::V6_6 {
            let [space, first, last] = record.range().map(|it| self.int(it));
            let class = self.byte(record.class as u8);
            let arguments = [
                self.record(b'B', &[first, last, space, class]),
                self.sum(index, resource.register),
                is_non_uniform,
            ];
            self.call(DxilOpcode::CreateHandleFromBinding, I32, &arguments)
        } else {
            let arguments = [
                self.byte(record.class as u8),
                self.int(record.id),
                self.sum(index, resource.register),
                is_non_uniform,
            ];
            return Number::new(self.call(DxilOpcode::CreateHandle, I32, &arguments), I32);
        };
        let properties = record.properties().map(|word| self.int(word));
        let arguments = [handle, self.record(b'p', &properties)];
        Number::new(self.call(DxilOpcode::AnnotateHandle, I32, &arguments), I32)
    }

    /// In a library, a resource is a global variable.
    fn load_handle(
        &mut self,
        inst: &Inst,
        record: ResourceRecord,
        (mut address, element): (LlvmValueId, LlvmTypeId),
    ) -> LlvmValueId {
        if let Some(index) = self.function.operand(inst, 0).present() {
            let array = record.whole_type(self.module, element);
            let operands @ [.., index] = [array, address, self.int(0), self.lane(index, 0)];
            // The validator takes an instruction with a constant index to be past the end of an unbounded array.
            if self.module.bits_of(index).is_some() {
                address = self.module.element_address(address, array, index);
            } else {
                address = self.body.value(LlvmOpcode::Element, 0, array, &operands);
                if inst.flags.contains(Flags::NON_UNIFORM) {
                    self.body.attach(Attachment::NonUniform, self.module.ints_node(&[1]));
                }
            }
        }
        let loaded = self.body.value(LlvmOpcode::Load, alignment(I32), element, &[address]);
        self.call(DxilOpcode::CreateHandleForLib, Overload::Struct(element), &[loaded])
    }

    fn resource_number(&self, handle: Operand) -> usize {
        self.function.definition(handle).map_or(0, |inst| inst.target as usize)
    }

    /// The handle that an instruction starts with, and its resource.
    pub(super) fn resource(&mut self, inst: &Inst) -> (LlvmValueId, &'a Resource) {
        let handle = self.function.operand(inst, 0);
        (self.kept(handle, 0).id, &self.shader.interface.resources[self.resource_number(handle)])
    }

    /// Takes the live lanes of an instruction from a struct, whose first member is the lane `first`.
    pub(super) fn take_members(
        &mut self,
        position: usize,
        aggregate: LlvmValueId,
        first: usize,
        like: Number,
    ) {
        if self.function.may_have(ops![Status]) {
            self.aggregates.insert(position, aggregate);
        }
        for lane in lanes_of(self.live[position]) {
            self.values[position][lane] =
                self.member(aggregate, lane - first, like.ty).signed_if(like.is_signed);
        }
    }

    pub(super) fn load_uniform(&mut self, position: usize, inst: &Inst) {
        let ty = type_at(inst.ty.scalar, inst.precision);
        let arguments = [self.resource(inst).0, self.sum(self.function.operand(inst, 1), inst.offset)];
        let row = self.call(DxilOpcode::CBufferLoadLegacy, ty, &arguments);
        self.take_members(
            position,
            row,
            0,
            Number::new(row, ty).signed_if(inst.precision == Precision::Int16),
        );
    }

    /// The handle and the two coordinates of an access to a raw or a structured buffer, some bytes further on.
    fn address(&mut self, inst: &Inst, further: u32) -> [LlvmValueId; 3] {
        let ((handle, _), element) = (self.resource(inst), self.function.operand(inst, 1));
        let offset = self.sum(self.function.operand(inst, 2), further);
        if element.is_none() { [handle, offset, UNDEFINED] } else { [handle, self.lane(element, 0), offset] }
    }

    fn moved_type(inst: &Inst, data: Operand) -> LlvmScalar {
        match inst.op {
            Op::LoadShort | Op::StoreShort => I16,
            Op::LoadBuffer => full_type(inst.ty.scalar),
            _ => full_type(data.scalar),
        }
    }

    pub(super) fn load_buffer(&mut self, position: usize, inst: &Inst) {
        let (ty, live) = (Self::moved_type(inst, Operand::NONE), self.live[position]);
        let is_offset_known = self.function.operand(inst, 2).is_constant();
        let first = if is_offset_known { live.trailing_zeros() } else { 0 };
        let [handle, a, b] = self.address(inst, 4 * first);
        let words = if self.model() >= Model::V6_2 {
            let (mask, alignment) = (self.byte((2 << (live.ilog2() - first)) - 1), self.int(ty.bits() / 8));
            self.call(DxilOpcode::RawBufferLoad, ty, &[handle, a, b, mask, alignment])
        } else {
            self.call(DxilOpcode::BufferLoad, ty, &[handle, a, b])
        };
        self.take_members(position, words, first as usize, Number::new(words, ty));
    }

    pub(super) fn store_buffer(&mut self, inst: &Inst) {
        let data = self.function.operand(inst, 3);
        let (ty, [handle, a, b]) = (Self::moved_type(inst, data), self.address(inst, 0));
        let ([x, y, z, w], mask) = (self.lanes_as(data, ty), self.byte(data.ty().mask()));
        if self.model() >= Model::V6_2 {
            let alignment = self.int(ty.bits() / 8);
            self.call(DxilOpcode::RawBufferStore, ty, &[handle, a, b, x, y, z, w, mask, alignment]);
        } else {
            self.call(DxilOpcode::BufferStore, ty, &[handle, a, b, x, y, z, w, mask]);
        }
    }

    pub(super) fn update_counter(&mut self, inst: &Inst) -> Number {
        let arguments =
            [self.resource(inst).0, self.byte(if inst.op == Op::Increment { 1 } else { u8::MAX })];
        Number::new(self.call(DxilOpcode::BufferUpdateCounter, I32, &arguments), I32)
    }

    pub(super) fn resource_atomic(&mut self, inst: &Inst) -> Number {
        let (function, ty, (handle, resource)) =
            (self.function, full_type(inst.ty.scalar), self.resource(inst));
        let is_typed = resource.kind == ResourceKind::RwTexture;
        let [x, y, z] = match is_typed {
            true => self.lanes_as(function.operand(inst, 1), I32),
            false => {
                let [_, a, b] = self.address(inst, 0);
                [a, b, UNDEFINED]
            }
        };
        if ty == I64 {
            self.usage.needs_model(6);
            let number = self.resource_number(function.operand(inst, 0));
            self.resources.records[number].has_64_bit_atomics = true;
            self.usage.features.set(Feature::Atomic64OnTypedResource, is_typed);
            self.usage
                .features
                .set(Feature::Atomic64OnHeapResource, resource.flags.contains(ResourceFlags::HEAP));
        }
        let [value, expected] = [3, 4].map(|at| self.lane(function.operand(inst, at), 0));
        let old = if inst.atomic_op() == Some(AtomicOp::CompareExchange) {
            self.call(DxilOpcode::AtomicCompareExchange, ty, &[handle, x, y, z, expected, value])
        } else {
            // DXIL numbers the operations as VSIR does.
            let op = self.int(inst.target);
            self.call(DxilOpcode::AtomicBinOp, ty, &[handle, op, x, y, z, value])
        };
        Number::new(old, ty)
    }
}
