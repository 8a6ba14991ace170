//! Follows a deref to its [`Place`].

use std::ops::Range;

use smallvec::SmallVec;
use umbrage_base::Diagnostic;
use umbrage_vsir::{Op, Operand};

use super::locals::{Binding, LocalId};
use super::place::{Index, Place, Root};
use super::{Fault, Result, Specialiser, Stop};
use crate::layout::{Layout, ROW_BYTES};
use crate::{ExprId, ExprKind, Modifiers, Module, ObjectKind, Storage, Type, TypeId, VariableId};

/// How a deref is followed, and what earlier times in the same expression have found.
pub(super) struct Visit {
    is_store: bool,
    /// Each index, its value, and the count of calls when it was evaluated. As in FXC, a scalar index is evaluated
    /// again only if a function has been called since.
    indices: SmallVec<[(ExprId, Operand, u32); 2]>,
    is_settled: bool,
}

impl Visit {
    fn load() -> Self {
        Self { is_store: false, indices: SmallVec::new(), is_settled: true }
    }

    pub(super) fn store() -> Self {
        Self { is_store: true, ..Self::load() }
    }

    /// Whether each time has led to the same place.
    pub(super) fn is_settled(&self) -> bool {
        self.is_settled
    }
}

impl<'a> Specialiser<'a> {
    /// For the commonest deref, which needs no [`Place`]: a local variable, its first component that some fields lead to,
    /// and the picks of a swizzle from there on, if it ends in one.
    #[inline]
    pub(super) fn local_part(&self, id: ExprId) -> Option<(LocalId, usize, &'a [u8])> {
        let Module { exprs, types, .. } = self.module;
        let (mut kind, mut first, mut picks) = (&exprs[id].kind, 0, &[][..]);
        if let ExprKind::Swizzle { base, swizzle } = kind {
            (kind, picks) = (&exprs[*base].kind, swizzle.as_slice());
        }
        while let ExprKind::Field { base, index } = *kind {
            (kind, first) = (&exprs[base].kind, first + types.first_component(exprs[base].ty, index));
        }
        let ExprKind::Variable(variable) = *kind else { return None };
        match self.binding(variable) {
            Binding::Local(local) => Some((local, first, picks)),
            _ => None,
        }
    }

    /// The place that an expression names. Any other value is pushed, and the caller takes it off again.
    pub(super) fn place(&mut self, id: ExprId) -> Result<Place> {
        self.follow(id, &mut Visit::load())
    }

    /// The place that is to be stored to.
    pub(super) fn target(&mut self, id: ExprId, visit: &mut Visit) -> Result<Place> {
        let (start, place) = (self.stack.len(), self.follow(id, visit)?);
        self.stack.truncate(start);
        Ok(place)
    }

    fn index_value(&mut self, index: ExprId, visit: &mut Visit) -> Result<Operand> {
        let earlier = visit.indices.iter().rfind(|known| known.0 == index).copied();
        if let Some((_, value, _)) =
            earlier.filter(|&(_, value, calls)| calls == self.calls && value.lanes == 1)
        {
            return Ok(value);
        }
        let value = self.vector(index)?;
        visit.is_settled &= earlier.is_none_or(|known| known.1 == value);
        visit.indices.push((index, value, self.calls));
        Ok(value)
    }

    fn follow(&mut self, id: ExprId, visit: &mut Visit) -> Result<Place> {
        let crate::Expr { ref kind, ty, span } = self.module.exprs[id];
        if let ExprKind::Variable(variable) = *kind {
            return self.variable_place(variable);
        }
        self.descend(span)?;
        let place = match *kind {
            ExprKind::Field { base, index } => {
                self.follow(base, visit).map(|place| self.field(place, index, ty))
            }
            ExprKind::Swizzle { base, swizzle } => {
                self.follow(base, visit).and_then(|place| self.picked(place, ty, swizzle.as_slice()))
            }
            ExprKind::Index { base, index } if self.module.types.is_object(self.module.exprs[base].ty) => {
                self.index_value(index, visit).and_then(|index| self.resource_element(base, index, ty))
            }
            ExprKind::Index { base, index } => self.indexed(base, index, id, visit),
            ExprKind::Cast(base) if visit.is_store || self.keeps_place(self.module.exprs[base].ty, ty) => {
                self.cast_place(base, ty, visit)
            }
            _ => self.pushed(ty, |walk| walk.expr(id)),
        };
        self.nesting -= 1;
        place
    }

    fn pushed(&mut self, ty: TypeId, push: impl FnOnce(&mut Self) -> Result) -> Result<Place> {
        let component = self.stack.len() as u32;
        push(self)?;
        Ok(Place { component, ..Place::new(Root::Stack, ty) })
    }

    #[inline]
    pub(super) fn variable_place(&mut self, variable: VariableId) -> Result<Place> {
        let ty = self.module.variables[variable].ty;
        match self.binding(variable) {
            Binding::Local(id) => Ok(Place::new(Root::Local(id), ty)),
            Binding::Reference(index) => Ok(self.references[index as usize]),
            Binding::None => self.unbound_place(variable),
        }
    }

    fn unbound_place(&mut self, variable: VariableId) -> Result<Place> {
        let declared = &self.module.variables[variable];
        match declared.storage {
            Storage::Uniform(_) => {
                let bytes = self.resources()?.offset(variable);
                Ok(Place { bytes, ..Place::new(Root::Uniform(variable), declared.ty) })
            }
            Storage::GroupShared => self.shared_place(variable),
            Storage::Input(port) | Storage::Output(port) => {
                Ok(Place::new(Root::Port { port, vertex: Operand::NONE }, declared.ty))
            }
            storage => {
                let is_constant = declared.is(Modifiers::CONST)
                    && !declared.is(Modifiers::IN_OWN_INITIALISER)
                    && storage != Storage::Parameter
                    && self.module.constant_id(variable).is_none();
                let start = self.stack.len();
                let value = match declared.initialiser.filter(|_| is_constant) {
                    Some(value) => self.expr(value).map(|()| Some(start))?,
                    None => self.entry().map(|_| None)?,
                };
                Ok(Place::new(Root::Local(self.declare(variable, value)?), declared.ty))
            }
        }
    }

    /// Forgets what is known of the components of a variable that a loop is about to change.
    pub(super) fn forget_variable(&mut self, variable: VariableId, components: Range<usize>) -> Result {
        match self.binding(variable) {
            Binding::Local(id) => self.forget(id, components),
            Binding::Reference(index) => match self.references.get(index as usize) {
                Some(&Place { root: Root::Local(id), component, dynamic, .. }) if dynamic.is_none() => self
                    .forget(id, components.start + component as usize..components.end + component as usize),
                Some(&Place { root: Root::Local(id), .. }) => self.forget(id, 0..usize::MAX),
                _ => Ok(()),
            },
            Binding::None => Ok(()),
        }
    }

    fn field(&mut self, mut place: Place, index: u32, ty: TypeId) -> Place {
        let types = &self.module.types;
        place.component += types.first_component(place.ty, index) as u32;
        if let Some((offset, _)) =
            place.layout(self.options).and_then(|layout| layout.fields(types, place.ty).nth(index as usize))
        {
            place.bytes = place.bytes.wrapping_add(offset);
        }
        Place { ty, ..place }
    }

    fn picked(&mut self, mut place: Place, ty: TypeId, components: &[u8]) -> Result<Place> {
        if !place.pick(ty, components) {
            place = self.pushed(place.ty, |walk| walk.load(&place))?;
            place.pick(ty, components);
        }
        Ok(place)
    }

    /// Whether a cast only gives a place another type: a buffer's contents, or a struct's base.
    pub(super) fn keeps_place(&self, from: TypeId, to: TypeId) -> bool {
        if from.numeric().is_some() {
            return false;
        }
        std::hint::cold_path();
        let types = &self.module.types;
        match (types.get(from), types.get(to)) {
            (Type::Object(object), _) => {
                matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)
                    && object.element == to
            }
            (Type::Struct(from), Type::Struct(to)) => {
                std::iter::successors(Some(from), |&id| types.structs[id].base).any(|base| base == to)
            }
            _ => types.differ_in_bound(from, to),
        }
    }

    #[cold]
    fn cast_place(&mut self, base: ExprId, ty: TypeId, visit: &mut Visit) -> Result<Place> {
        let from = self.module.exprs[base].ty;
        if self.module.types.object(from).is_some() && self.keeps_place(from, ty) {
            return Ok(Place::new(Root::Constants { handle: self.handle(base)? }, ty));
        }
        let place = self.follow(base, visit)?;
        if let (Some(from), Some(to)) = (from.numeric(), ty.numeric()) {
            return self.picked(place, ty, &super::convert::kept_components(from, to));
        }
        if self.module.types.differ_in_bound(from, ty) {
            return Ok(place);
        }
        let (old, new) = (self.rows(from)?, self.rows(ty)?);
        let is_flat =
            matches!(place.root, Root::Local(_)) && place.picks.is_none() && place.dynamic.is_none();
        let agrees = new.components.len() <= old.components.len()
            && new.components.iter().zip(&old.components).all(|(a, b)| a.scalar == b.scalar);
        if self.keeps_place(from, ty) || (is_flat && agrees) {
            return Ok(Place { ty, ..place });
        }
        Err(self.unsupported("a store through a cast that changes both the shape and the type of components"))
    }

    fn indexed(&mut self, base: ExprId, index: ExprId, id: ExprId, visit: &mut Visit) -> Result<Place> {
        // FXC evaluates the index first.
        let (offset, is_target) = (self.index_value(index, visit)?, visit.is_store);
        let mut place = self.follow(base, visit)?;
        let crate::Expr { ty, span, .. } = self.module.exprs[id];
        self.at(span);
        let width = self.module.types.components(ty);
        let length = match self.module.types.array(place.ty) {
            Some((_, length)) => length,
            None => (self.module.types.components(place.ty) / width.max(1)) as u32,
        };
        let mut constant = self.builder.as_splat(offset).map(|bits| bits as u32);
        if let Some(at) = constant.filter(|&at| at >= length && length != 0) {
            if !self.may_pass_range(&place, at) {
                return self.out_of_bounds(at, length, ty);
            }
            self.warn(3504, "this index is past the end of the array, so what it reads is undefined");
            constant = None;
        }
        if place.ty.numeric().is_none() {
            if constant.is_none()
                && length > 1
                && let Some(selected) = self.select_element(&place, offset, ty, is_target)?
            {
                return Ok(selected);
            }
            if constant.is_none()
                && length > 1
                && !is_target
                && let Some(element) = self.element_of_copy(&place, offset, ty)?
            {
                return Ok(element);
            }
            return self.element(place, offset, constant, ty, index);
        }
        if let Some(at) = constant {
            let components: SmallVec<[u8; 4]> =
                (0..width).map(|lane| (at as usize * width + lane) as u8).collect();
            return self.picked(place, ty, &components);
        }

        if let (Some(numeric), Some(layout), None) =
            (place.ty.numeric(), place.layout(self.options), place.picks)
            && self.options.direct3d_9.is_none_or(|profile| profile.stage == umbrage_base::Stage::Vertex)
            && (numeric.shape == crate::Shape::RowMajor || layout == Layout::Packed)
        {
            let stride = layout.component_offset(numeric, width as u32);
            self.advance(
                &mut place,
                offset,
                if layout != Layout::Packed { stride / ROW_BYTES } else { stride },
            );
            if numeric.shape == crate::Shape::ColumnMajor {
                return self.picked(place, ty, &[0, 1, 2, 3][..width]);
            }
            return Ok(Place { ty, ..place });
        }
        if is_target
            && matches!(place.root, Root::Memory { .. })
            && let Some((of, picks)) = place.picked()
        {
            let offsets: SmallVec<[u32; 4]> = picks
                .iter()
                .step_by(width)
                .map(|&pick| Layout::Packed.component_offset(of, pick.into()))
                .collect();
            let bytes = self.offset_among(&offsets, offset);
            self.advance(&mut place, bytes, 1);
            return self.picked(place, ty, &[0, 1, 2, 3][..width]);
        }
        // In an array that is indexed anyway, a matrix's columns are registers that an index can pick.
        let is_in_column =
            place.picks.is_some_and(|picks| picks.of.shape == crate::Shape::ColumnMajor) && width == 1;
        if is_target && !self.options.lenient && length > 1 && !(is_in_column && place.last_index.is_some()) {
            return Err(
                self.needs_constant(3500, "a component or row that is stored to must have a constant index")
            );
        }
        let all: SmallVec<[u8; 16]> = (0..(length as usize * width) as u8).collect();
        place = self.picked(place, place.ty, &all)?;
        if let Some(picks) = &mut place.picks {
            picks.choice = self.scaled_sum(offset, picks.choice, length);
        }
        Ok(Place { ty, ..place })
    }

    /// How far the one of up to four small offsets that an index names lies from the first.
    fn offset_among(&mut self, offsets: &[u32], index: Operand) -> Operand {
        let step = offsets.get(1).map_or(0, |second| second.wrapping_sub(offsets[0]));
        if offsets.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step) {
            return self.scaled_sum(Operand::NONE, index, step);
        }
        let table = offsets.iter().rfold(0, |table, offset| table << 8 | offset);
        let [table, byte, first] = [table, 0xff, offsets[0]].map(|bits| self.builder.int(bits));
        let shift = self.scaled_sum(Operand::NONE, index, 8);
        let shifted = self.builder.op(Op::UShr, &[table, shift]);
        let offset = self.builder.op(Op::And, &[shifted, byte]);
        self.builder.op(Op::ISub, &[offset, first])
    }

    /// From model 5.1, FXC leaves the bounds of an array of resources to the device.
    #[cold]
    fn may_pass_range(&mut self, place: &Place, index: u32) -> bool {
        let Root::Uniform(variable) = place.root else { return false };
        self.options.profile.model >= umbrage_base::Model::V5_1
            && self.open_ended == 0
            && index as i32 > 0
            && self.module.types.has_objects(place.ty)
            && self.resources().is_ok_and(|resources| resources.is_array(variable))
    }

    #[cold]
    fn out_of_bounds(&mut self, index: u32, length: u32, ty: TypeId) -> Result<Place> {
        let message = format!("index {} is out of bounds for {length} elements", index as i32);
        let error = Box::new(Diagnostic::error(3504, self.span, message));
        if self.open_ended > 0 || self.module.types.has_objects(ty) {
            return Err(Stop::OutOfBounds(error));
        }
        self.faults.push(Fault::Error(error));
        Ok(Place::new(Root::Nowhere(self.faults.len() as u32), ty))
    }

    #[inline(never)]
    fn element(
        &mut self,
        mut place: Place,
        index: Operand,
        constant: Option<u32>,
        ty: TypeId,
        expr: ExprId,
    ) -> Result<Place> {
        let types = &self.module.types;
        match &mut place.root {
            Root::Memory { element, stride, .. } if element.is_none() && *stride != 0 => *element = index,
            Root::Port { port, vertex }
                if vertex.is_none() && self.entry()?.ports[*port as usize].per_vertex =>
            {
                *vertex = index
            }
            Root::Nowhere(_) => {}
            _ if let Some(at) = constant => {
                place.component = place.component.wrapping_add(at.wrapping_mul(types.components(ty) as u32));
                let stride = place.layout(self.options).map_or(0, |layout| layout.stride(types, ty));
                place.bytes = place.bytes.wrapping_add(at.wrapping_mul(stride));
            }
            Root::Uniform(variable) if types.has_objects(ty) => {
                let variable = *variable;
                let may_index = self.options.profile.model >= umbrage_base::Model::V5_1
                    || self.options.lenient && !self.options.is_legacy();
                if !(may_index && self.resources()?.is_array(variable)
                    || types.is_interface(types.innermost(ty)))
                {
                    return Err(
                        self.needs_constant(3512, "the index of an array of objects must be constant")
                    );
                }
                let index = self.uniformity(index, expr);
                self.advance(&mut place, index, types.components(ty) as u32);
            }
            Root::Uniform(_) | Root::Constants { .. } | Root::Instance { .. } if !types.has_objects(ty) => {
                let stride = place.layout(self.options).map_or(0, |layout| layout.stride(types, ty));
                self.advance(&mut place, index, stride / ROW_BYTES)
            }
            Root::Memory { .. } => self.advance(&mut place, index, Layout::Packed.stride(types, ty)),
            root => {
                if types.has_objects(ty) {
                    return Err(
                        self.needs_constant(3512, "the index of an array of objects must be constant")
                    );
                }
                if !matches!(root, Root::Local(_)) {
                    place = self.spill(&place)?;
                }
                if types.array(place.ty).is_some_and(|(_, length)| length > 1) {
                    self.indices.push(Index {
                        value: index,
                        stride: types.components(ty),
                        earlier: place.last_index,
                    });
                    (place.dynamic, place.last_index) = (index, Some(self.indices.len() as u32 - 1));
                }
            }
        }
        Ok(Place { ty, ..place })
    }

    /// A new variable with a copy of what is at `place`.
    pub(super) fn spill(&mut self, place: &Place) -> Result<Place> {
        let start = self.stack.len();
        self.load(place)?;
        let id = self.temporary(place.ty, Some(start))?;
        self.locals.retire(id);
        Ok(Place::new(Root::Local(id), place.ty))
    }

    fn advance(&mut self, place: &mut Place, index: Operand, stride: u32) {
        place.dynamic = self.scaled_sum(place.dynamic, index, stride);
    }

    /// `base + index * stride`, where either may be none.
    pub(super) fn scaled_sum(&mut self, base: Operand, index: Operand, stride: u32) -> Operand {
        let Some(index) = index.present() else { return base };
        let stride = self.builder.int(stride);
        let scaled = self.builder.op(Op::IMul, &[index, stride]);
        base.present().map_or(scaled, |base| self.builder.op(Op::IAdd, &[base, scaled]))
    }
}
