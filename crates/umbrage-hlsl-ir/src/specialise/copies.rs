//! Indexes a copy of a uniform array in the uniform itself, as FXC does, so that the copy needs no registers.

use std::ops::Range;

use umbrage_vsir::{Lane, Op, Operand};

use super::place::{Place, Root};
use super::{Result, Specialiser};
use crate::TypeId;

pub(super) fn on_stack(start: usize, ty: TypeId) -> Place {
    let mut place = Place::new(Root::Stack, ty);
    place.component = start as u32;
    place
}

impl Specialiser<'_> {
    /// The element of a variable's array that an index names, if the array is such a copy.
    pub(super) fn element_of_copy(
        &mut self,
        array: &Place,
        index: Operand,
        ty: TypeId,
    ) -> Result<Option<Place>> {
        let Root::Local(id) = array.root else { return Ok(None) };
        let is_uniform = |lane| match lane {
            Lane::Of(of) => {
                of.value().inst().is_some_and(|at| self.builder.function.insts[at].op == Op::LoadUniform)
            }
            Lane::Constant(_) => false,
        };
        // Before model 4, `select_element` has decided, since an index changes which registers a uniform takes.
        if self.options.is_legacy()
            || array.last_index.is_some()
            || self.module.types.has_objects(ty)
            || !self.locals.known(id, array.component as usize).is_some_and(is_uniform)
        {
            return Ok(None);
        }
        let start = self.stack.len();
        self.load(array)?;
        let element = self.indexed_copy(start, index, ty);
        if element.is_none() {
            self.stack.truncate(start);
        }
        Ok(element)
    }

    /// The same for the array from `start` on the stack, which the element then replaces.
    pub(super) fn indexed_copy(&mut self, start: usize, index: Operand, ty: TypeId) -> Option<Place> {
        let (end, width) = (self.stack.len(), self.module.types.components(ty));
        let lanes = (start..start + width).map(|first| self.indexed_uniform(first..end, width, index));
        let lanes = lanes.collect::<Option<Vec<_>>>()?;
        self.stack.truncate(start);
        self.stack.extend(lanes);
        Some(on_stack(start, ty))
    }

    /// If every `step`th of some components is a copy of the next row of one uniform, the one that an index names there.
    fn indexed_uniform(&mut self, components: Range<usize>, step: usize, index: Operand) -> Option<Lane> {
        let function = &self.builder.function;
        let mut loads = self.stack[components].iter().step_by(step).map(|&part| {
            let Lane::Of(part) = part else { return None };
            let load = function.insts[part.value().inst()?];
            let &[handle, dynamic] = function.operands(&load) else { return None };
            (load.op == Op::LoadUniform && dynamic.is_none())
                .then_some((load, (handle, load.ty, part.lane(), part.modifier())))
        });
        let ((first, kind), second) = (loads.next()??, loads.clone().next()??.0);
        let (stride, mut last) = (second.offset.checked_sub(first.offset)?, first.offset);
        loads
            .all(|next| {
                last += stride;
                next.is_some_and(|(load, own)| (load.offset, own) == (last, kind))
            })
            .then_some(())?;
        let resource = self.resource_of(kind.0);
        let module = self.module;
        self.resources().ok()?.index_reaches(module, resource, [first.offset, last]).then_some(())?;
        let rows = self.scaled_sum(Operand::NONE, index, stride);
        let value = self.builder.emit(first, &[kind.0, rows]).value;
        Some(Lane::of(value, kind.2, kind.3))
    }
}
