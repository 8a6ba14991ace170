//! Variables that hold one or another element of an array of resources. Where paths meet, memory has the index.

use umbrage_vsir::{self as vsir, Inst, Lane, Op, Operand};

use super::Variables;
use super::memory::load_row;
use crate::values::ValueBuilder;

/// The array whose elements a slot has held, as the instruction that makes a handle, and the variable with the index.
#[derive(Clone, Copy)]
pub(super) struct HeldElement {
    handle: Inst,
    index: u32,
}

impl Variables<'_> {
    /// Whether memory can stand for an object, and for all others that a slot has stored.
    pub(super) fn can_store_handle(&self, values: &ValueBuilder, slot: usize, object: Lane) -> bool {
        values.chosen_element(object).is_some_and(|(handle, _)| {
            self.elements
                .get(&slot)
                .is_none_or(|held| held.is_some_and(|it| it.handle.target == handle.target))
        })
    }

    pub(super) fn store_handle(&mut self, values: &mut ValueBuilder, slot: usize, object: Lane) {
        let element = values.chosen_element(object).filter(|_| self.can_store_handle(values, slot, object));
        let Some((mut handle, index)) = element else {
            self.elements.extend((object != Lane::ZERO).then_some((slot, None)));
            return;
        };
        let variable = match self.elements.get(&slot) {
            Some(Some(held)) => {
                handle.flags |= held.handle.flags;
                held.index
            }
            _ => self.add_unnamed(values, vsir::Variable::new(vsir::Type::INT, 1)),
        };
        self.elements.insert(slot, Some(HeldElement { handle, index: variable }));
        let store = Inst::new(Op::StoreVariable, vsir::Type::VOID).on(variable).masked(1);
        values.builder.emit(store, &[Operand::NONE, index]);
    }

    pub(super) fn load_handle(&self, values: &mut ValueBuilder, slot: usize) -> Option<Lane> {
        let HeldElement { handle, index } = (*self.elements.get(&slot)?)?;
        let index = load_row(values, index, 0, Operand::NONE);
        Some(values.element_handle(handle, index))
    }
}
