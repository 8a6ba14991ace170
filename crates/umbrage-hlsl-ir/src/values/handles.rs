//! Choices between the elements of one array of resources, which are choices between their indices.

use umbrage_base::Rule;
use umbrage_vsir::{self as vsir, Inst, Lane, Op, Operand};

use super::ValueBuilder;

impl ValueBuilder<'_> {
    /// The instruction that makes an object's handle, and its index, if the language can choose such an object.
    pub(crate) fn chosen_element(&self, object: Lane) -> Option<(Inst, Operand)> {
        let function = &self.builder.function;
        let handle = function.insts()[object.value()?.inst()?];
        let is_chosen =
            matches!(handle.op, Op::Resource | Op::View) && self.language.has(Rule::ChosenResources);
        is_chosen.then(|| function.operand(&handle, 0).present().map(|index| (handle, index)))?
    }

    /// Another element of the array that `handle` is from.
    pub(crate) fn element_handle(&mut self, handle: Inst, index: Operand) -> Lane {
        let handle = Inst::new(handle.op, handle.ty).on(handle.target).with(handle.flags);
        let handle = self.builder.emit(handle, &[index]);
        self.builder.lane(handle, 0)
    }

    /// One of two objects, if they are elements of one array.
    pub(super) fn select_element(&mut self, [condition, first, second]: [Lane; 3]) -> Option<Lane> {
        let ((mut handle, first), (other, second)) =
            (self.chosen_element(first)?, self.chosen_element(second)?);
        (handle.target == other.target).then(|| {
            handle.flags |= other.flags;
            let condition = self.builder.scalar(vsir::Scalar::Bool, condition);
            let index = self.builder.op(Op::Select, &[condition, first, second]);
            self.element_handle(handle, index)
        })
    }
}
