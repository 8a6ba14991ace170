//! The built-ins of model 6 that do more than compute: barriers by flags, heaps, and accesses by offset or address.

use umbrage_base::{Rule, codes};
use umbrage_interface::{NodeFlags, NodeLaunch};
use umbrage_vsir::{Barrier, Flags, Operand};

use super::Specialiser;
use super::objects::{is_non_uniform, push_status};
use super::place::{LValue, Root};
use crate::layout::{BufferUse, Layout};
use crate::values::{Evaluate, OutputTypes, Result};
use crate::{Expr, ExprId, Intrinsic, ObjectKind, TypeId};

impl Specialiser<'_> {
    pub(super) fn barrier_by_flags(&mut self, inputs: &[ExprId]) -> Result {
        const UAV_MEMORY: u32 = 1;
        const GROUP_SHARED_MEMORY: u32 = 2;
        const NODE_INPUT_MEMORY: u32 = 4;
        const NODE_OUTPUT_MEMORY: u32 = 8;
        const ALL_MEMORY: u32 = 15;
        let object = self.module.types.object(self.module.exprs[inputs[0]].ty);
        let memory = match object.map(|object| self.effect(inputs[0]).map(|()| object.kind)).transpose()? {
            Some(ObjectKind::Node(flags)) if flags.contains(NodeFlags::INPUT) => NODE_INPUT_MEMORY,
            Some(ObjectKind::Node(_)) => NODE_OUTPUT_MEMORY,
            Some(_) => UAV_MEMORY,
            None => self.flags(inputs[0])?,
        };
        let is_alone = self
            .entry
            .interface
            .node
            .as_ref()
            .map_or(!self.has_groups(), |it| it.launch == NodeLaunch::Thread);
        let memory = if memory == ALL_MEMORY && is_alone { memory & !GROUP_SHARED_MEMORY } else { memory };
        let barrier = Barrier::of_flags(memory, self.flags(inputs[1])?, self.options.profile.stage);
        if barrier.is_empty() { Ok(()) } else { self.barrier(barrier) }
    }

    pub(super) fn flags(&mut self, input: ExprId) -> Result<u32> {
        let flags = self.vector(input)?;
        let flags = self.values.builder.as_splat(flags).map(|flags| flags as u32);
        flags.ok_or_else(|| {
            self.values.needs_constant(codes::NO_SUCH_BARRIER, "flags and alignments must be constant")
        })
    }

    /// Pushes the element of a descriptor heap that the call `id` names.
    pub(super) fn descriptor(&mut self, heap: Intrinsic, index: ExprId, id: ExprId) -> Result {
        let (Expr { ty, span, .. }, value) = (self.module.exprs[id], self.vector(index)?);
        let resource = self.objects.resources.heap(self.module, ty, heap == Intrinsic::SamplerHeap, span)?;
        let (index, mut flags) = (self.uniformity(value, index), Flags::empty());
        flags.set(Flags::NON_UNIFORM, is_non_uniform(&self.values, index, 0));
        let handle = self.objects.emit_handle(&mut self.values, resource, index, flags)?;
        self.values.stack.push(self.values.builder.lane(handle, 0));
        Ok(())
    }

    /// `vk::RawBufferLoad` or `vk::RawBufferStore`.
    pub(super) fn address_access(&mut self, intrinsic: Intrinsic, inputs: &[ExprId], id: ExprId) -> Result {
        let handle = self.memory_at(inputs[0], inputs[inputs.len() - 1])?;
        let stored = (intrinsic == Intrinsic::RawBufferStore).then(|| inputs[1]);
        self.move_bytes(handle, None, stored, id, 0).map(drop)
    }

    /// Stores a value at an offset from a handle, or else pushes the value of the call `id` from there.
    pub(super) fn move_bytes(
        &mut self,
        handle: Operand,
        offset: Option<ExprId>,
        stored: Option<ExprId>,
        id: ExprId,
        outputs: usize,
    ) -> Result<OutputTypes> {
        let (element, start, inputs) = (Operand::NONE, self.values.stack.len(), [offset, stored]);
        let mut offset = Operand::NONE;
        for position in self.values.argument_order(inputs.len()) {
            match inputs[position] {
                Some(input) if position == 0 => offset = self.vector(input)?,
                input => _ = self.operands(input.as_slice(), id)?,
            }
        }
        let exprs = &self.module.exprs;
        self.values.at(exprs[id].span);
        // What an address points to is laid out as in a structured buffer, and a raw buffer's contents are packed.
        let layout =
            offset.present().map_or(self.options.layout_of(BufferUse::Structured), |_| Layout::Packed);
        let place = |ty: TypeId| LValue {
            dynamic: offset,
            ..LValue::new(Root::Memory { handle, element, stride: 0 }, ty).laid_out(layout)
        };
        let Some(stored) = stored else {
            let load = self.objects.load_memory(&mut self.values, &place(exprs[id].ty), handle, element)?;
            if !offset.is_none() && self.options.language.has(Rule::MatrixLoadsIgnoreOrientation) {
                self.objects.orient_loaded(&mut self.values, exprs[id].ty, start);
            }
            return Ok(push_status(&mut self.values, load, outputs));
        };
        self.objects.store_memory(&mut self.values, &place(exprs[stored].ty), handle, element, start)?;
        self.values.stack.truncate(start);
        Ok(OutputTypes::new())
    }
}
