//! Places in buffers, and what an index that is not constant adds to their addresses.

use umbrage_interface::ResourceKind;
use umbrage_vsir::{self as vsir, Flags, Inst, Op, Operand};

use super::{Objects, resource_of};
use crate::layout::{BufferUse, ROW_BYTES};
use crate::specialise::place::{LValue, Root};
use crate::values::{Result, ValueBuilder};
use crate::{TypeId, VariableId};

impl Objects<'_> {
    /// An element of a structured buffer.
    pub(crate) fn element_place(&self, handle: Operand, element: Operand, ty: TypeId) -> LValue {
        let layout = self.options.layout_of(BufferUse::Structured);
        LValue::new(Root::Memory { handle, element, stride: 0 }, ty).laid_out(layout)
    }

    /// The contents of a `ConstantBuffer<T>` or a `TextureBuffer<T>`.
    pub(crate) fn contents_place(&self, values: &ValueBuilder, handle: Operand, ty: TypeId) -> LValue {
        let buffer = BufferUse::of(self.resources.get(resource_of(values, handle)));
        LValue::new(Root::Constants { handle }, ty).laid_out(self.options.layout_of(buffer))
    }

    /// The buffer that holds a uniform's numbers.
    pub(super) fn buffer_handle(
        &mut self,
        values: &mut ValueBuilder,
        variable: VariableId,
    ) -> Result<Operand> {
        let resource = self.resources.buffer_of(self.module, variable);
        self.emit_handle(values, resource, Operand::NONE, Flags::empty())
    }

    /// Readies a place for an index that is not constant. A uniform that cannot be indexed by rows is memory from then on.
    pub(crate) fn indexable_place(&mut self, values: &mut ValueBuilder, place: LValue) -> Result<LValue> {
        let handle = match place.root {
            _ if !self.options.has_typed_buffers() => return Ok(place),
            Root::Constants { handle } => handle,
            Root::Uniform(variable) => self.buffer_handle(values, variable)?,
            _ => return Ok(place),
        };
        let is_in_rows = place.layout.is_some_and(|layout| layout.has_rows())
            && self.resources.get(resource_of(values, handle)).kind != ResourceKind::Raw;
        let memory = Root::Memory { handle, element: Operand::NONE, stride: 0 };
        Ok(if is_in_rows { place } else { LValue { root: memory, ..place } })
    }

    /// Moves a place in a buffer or in shared memory on by `index` times so many bytes.
    pub(crate) fn advance(&self, values: &mut ValueBuilder, place: &mut LValue, index: Operand, bytes: u32) {
        let (stride, memory) = match place.root {
            Root::Memory { handle, .. } => (bytes, defining_op(values, handle)),
            _ => (bytes / ROW_BYTES, None),
        };
        place.dynamic =
            if self.options.has_typed_buffers() && memory != Some(Op::Shared) || memory == Some(Op::Record) {
                values
                    .builder
                    .emit(Inst::new(Op::ElementOffset, vsir::Type::INT).on(stride), &[index, place.dynamic])
            } else {
                values.scaled_sum(place.dynamic, index, stride)
            };
    }
}

fn defining_op(values: &ValueBuilder, operand: Operand) -> Option<Op> {
    values.builder.function.definition(operand).map(|inst| inst.op)
}

/// The element and the byte offset of the word at `offset` from the start of a place's root.
pub(super) fn address(
    values: &mut ValueBuilder,
    place: &LValue,
    element: Operand,
    offset: u32,
) -> [Operand; 2] {
    let (element, offset) = match place.root {
        Root::Memory { stride, .. } if stride != 0 && element.is_none() => {
            (values.builder.int(offset / stride), offset % stride)
        }
        _ => (element, offset),
    };
    let function = &values.builder.function;
    if let Some(&indexed) = function.definition(place.dynamic).filter(|inst| inst.op == Op::ElementOffset) {
        let operands = [0, 1].map(|at| function.operand(&indexed, at));
        let moved = Inst::new(Op::ElementOffset, indexed.ty).on(indexed.target).at(offset);
        return [element, values.builder.emit(moved, &operands)];
    }
    let offset = values.builder.int(offset);
    [
        element,
        place.dynamic.present().map_or(offset, |dynamic| values.builder.op(Op::IAdd, &[dynamic, offset])),
    ]
}
