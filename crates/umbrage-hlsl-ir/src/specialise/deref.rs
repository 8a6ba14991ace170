//! Follows a deref to its [`LValue`].

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Rule, Stage, codes};
use umbrage_interface::RecordKind;
use umbrage_vsir::{Flags, Inst, Op, Operand};

use super::Specialiser;
use super::objects::{UNKNOWN_OBJECT, is_non_uniform};
use super::place::{LValue, ResolvedIndex, Root};
use super::profiles::require_stage;
use super::variables::{LocalId, VariableBinding};
use crate::constants::constant_initialiser;
use crate::layout::ROW_BYTES;
use crate::values::{DeferredFault, Evaluate, Result, Stop, kept_components};
use crate::{
    Deref, DerefRoot, ExprId, ExprKind, Intrinsic, ObjectKind, PathStep, Selector, Storage, TypeId,
    VariableId,
};

/// How a deref is followed, and what earlier times in the same expression have found.
pub(super) struct DerefVisit {
    is_store: bool,
    /// Each index, its value, and the count of calls when it was evaluated. As in FXC, a scalar index is evaluated
    /// again only if a function has been called since.
    indices: SmallVec<[(ExprId, Operand, Option<u32>); 2]>,
    is_settled: bool,
}

impl DerefVisit {
    fn load() -> Self {
        Self { is_store: false, indices: SmallVec::new(), is_settled: true }
    }

    pub(super) fn store() -> Self {
        Self { is_store: true, ..Self::load() }
    }

    /// Has every index evaluated again the next time.
    pub(super) fn expire(&mut self) {
        self.indices.iter_mut().for_each(|index| index.2 = None);
    }

    /// Whether each time has led to the same place.
    pub(super) fn is_settled(&self) -> bool {
        self.is_settled
    }
}

impl<'a> Specialiser<'a> {
    /// For the commonest deref, which needs no [`LValue`]: a local variable, its first component that some fields lead to,
    /// and the picks of a swizzle from there on, if it ends in one.
    pub(super) fn local_part(&self, deref: Deref) -> Option<(LocalId, usize, &'a [u8])> {
        let (module, variable) = (self.module, deref.variable()?);
        let VariableBinding::Local(local) = self.variables.binding(variable) else { return None };
        let (mut outer, mut first, mut picks) = (module.variables[variable].ty, 0, &[][..]);
        for step in &module.steps[deref.path] {
            match &step.selector {
                &Selector::Field(index) => first += module.types.first_component(outer, index),
                Selector::Swizzle(swizzle) if picks.is_empty() => picks = swizzle.as_slice(),
                _ => return None,
            }
            outer = step.ty;
        }
        Some((local, first, picks))
    }

    /// The place that is to be loaded from. A root that is no variable is pushed, and the caller takes it off again.
    pub(super) fn place(&mut self, deref: Deref) -> Result<LValue> {
        self.follow(deref, &mut DerefVisit::load())
    }

    /// The place that is to be stored to.
    pub(super) fn target(&mut self, deref: Deref, visit: &mut DerefVisit) -> Result<LValue> {
        let (start, place) = (self.values.stack.len(), self.follow(deref, visit)?);
        self.values.stack.truncate(start);
        Ok(place)
    }

    fn index_value(&mut self, index: ExprId, visit: &mut DerefVisit) -> Result<Operand> {
        let earlier = visit.indices.iter().rfind(|known| known.0 == index).copied();
        if let Some((_, value, _)) =
            earlier.filter(|&(_, value, calls)| calls == Some(self.calls) && value.lanes == 1)
        {
            return Ok(value);
        }
        let value = self.vector(index)?;
        visit.is_settled &= earlier.is_none_or(|known| known.1 == value);
        visit.indices.push((index, value, Some(self.calls)));
        Ok(value)
    }

    fn follow(&mut self, deref: Deref, visit: &mut DerefVisit) -> Result<LValue> {
        let module = self.module;
        let mut indices = SmallVec::<[Operand; 4]>::from_elem(Operand::NONE, deref.path.len());
        let mut late = SmallVec::<[(usize, ExprId); 2]>::new();
        for (position, (outer, step)) in (0..deref.path.len()).rev().zip(module.path(deref).rev()) {
            let Selector::Index(index) = step.selector else { continue };
            // In DXC, only an array's index comes before what it indexes.
            if self.options.language.has(Rule::RightToLeft) && module.types.array(outer).is_none() {
                late.push((position, index));
            } else {
                indices[position] = self.index_value(index, visit)?;
            }
        }
        for (position, index) in late.into_iter().rev() {
            indices[position] = self.index_value(index, visit)?;
        }
        let mut place = match deref.root {
            DerefRoot::Variable(variable) => self.variable_place(variable)?,
            DerefRoot::Value(value) => self.pushed(module.exprs[value].ty, |walk| walk.expr(value))?,
        };
        for ((outer, PathStep { selector, ty, span }), index) in module.path(deref).zip(indices) {
            self.values.at(span);
            place = match selector {
                Selector::Field(index) => self.field(place, index, ty),
                Selector::Swizzle(swizzle) => self.picked(place, ty, swizzle.as_slice())?,
                Selector::Cast => self.cast_place(place, outer, ty)?,
                Selector::Index(expr) => {
                    match module.types.object(outer).filter(|_| module.types.is_object(outer)) {
                        Some(object) => self.resource_element(&place, object.kind, index, ty)?,
                        None => self.indexed(place, (index, expr), ty, visit.is_store)?,
                    }
                }
            };
        }
        Ok(place)
    }

    /// The handle of the object at a place.
    fn handle_at(&mut self, place: &LValue) -> Result<Operand> {
        self.load(place)?;
        let lane = self.values.stack.pop().unwrap_or(UNKNOWN_OBJECT);
        self.objects.handle_of(&mut self.values, lane)
    }

    fn resource_element(
        &mut self,
        object: &LValue,
        kind: ObjectKind,
        index: Operand,
        ty: TypeId,
    ) -> Result<LValue> {
        Ok(match (self.handle_at(object)?, kind) {
            (handle, ObjectKind::Texture(..)) => LValue::new(Root::Texel { handle, coordinates: index }, ty),
            (handle, ObjectKind::Memory) => self.pointee_place(handle, ty),
            (handle, ObjectKind::Node(flags)) => self.node_record(flags, [handle, index], ty),
            (handle, _) => self.objects.element_place(handle, index, ty),
        })
    }

    fn pushed(&mut self, ty: TypeId, push: impl FnOnce(&mut Self) -> Result) -> Result<LValue> {
        let start = self.values.stack.len();
        push(self).map(|()| LValue::on_stack(start, ty))
    }

    pub(super) fn variable_place(&mut self, variable: VariableId) -> Result<LValue> {
        let ty = self.module.variables[variable].ty;
        match self.variables.binding(variable) {
            VariableBinding::Local(id) => Ok(LValue::new(Root::Local(id), ty)),
            VariableBinding::Reference(index) => Ok(self.variables.references[index as usize]),
            VariableBinding::None => self.unbound_place(variable),
        }
    }

    fn unbound_place(&mut self, variable: VariableId) -> Result<LValue> {
        let declared = &self.module.variables[variable];
        match declared.storage {
            Storage::Uniform(_) => {
                let (bytes, layout) = self.objects.resources.place(variable);
                Ok(LValue { bytes, ..LValue::new(Root::Uniform(variable), declared.ty).laid_out(layout) })
            }
            Storage::Record(index) => Ok(LValue::of_record(&mut self.values, index, declared.ty)),
            Storage::GroupShared if self.objects.resources.records.mesh_payload == Some(variable) => {
                let index = self.objects.resources.records.outgoing(
                    RecordKind::MeshPayload,
                    declared.ty,
                    Some(declared.name),
                );
                Ok(LValue::of_record(&mut self.values, index, declared.ty))
            }
            Storage::GroupShared => {
                if !self.has_groups() {
                    require_stage(&self.values, self.options, Stage::Compute, "group-shared memory")?;
                }
                self.objects.shared_place(&mut self.values, variable)
            }
            Storage::Input(port) | Storage::Output(port) => {
                Ok(LValue::new(Root::Port { port, vertex: Operand::NONE }, declared.ty))
            }
            // A jump has passed its declaration.
            _ => {
                let (start, value) = (self.values.stack.len(), constant_initialiser(self.module, variable));
                let value = value.map(|value| self.expr(value).map(|()| start)).transpose()?;
                Ok(LValue::new(
                    Root::Local(self.variables.declare(&mut self.values, variable, value)?),
                    declared.ty,
                ))
            }
        }
    }

    pub(super) fn field(&mut self, mut place: LValue, index: u32, ty: TypeId) -> LValue {
        let types = &self.module.types;
        place.component += types.first_component(place.ty, index) as u32;
        if let Some((offset, _)) =
            place.layout.and_then(|layout| layout.fields(types, place.ty).nth(index as usize))
        {
            place.bytes = place.bytes.wrapping_add(offset);
        }
        LValue { ty, ..place }
    }

    fn picked(&mut self, mut place: LValue, ty: TypeId, components: &[u8]) -> Result<LValue> {
        if !place.pick(ty, components) {
            place = self.pushed(place.ty, |walk| walk.load(&place))?;
            place.pick(ty, components);
        }
        Ok(place)
    }

    fn cast_place(&mut self, place: LValue, from: TypeId, ty: TypeId) -> Result<LValue> {
        let keeps_place = self.module.types.keeps_place(from, ty);
        if keeps_place && self.module.types.object(from).is_some() {
            let handle = self.handle_at(&place)?;
            return Ok(self.objects.contents_place(&self.values, handle, ty));
        }
        if let (Some(from), Some(to)) = (from.numeric(), ty.numeric()) {
            return self.picked(place, ty, &kept_components(from, to));
        }
        if self.module.types.differ_in_bound(from, ty) {
            return Ok(place);
        }
        let (old, new) = (self.values.rows(from)?, self.values.rows(ty)?);
        let is_flat =
            matches!(place.root, Root::Local(_)) && place.picks.is_none() && place.dynamic.is_none();
        let agrees = new.components.len() <= old.components.len()
            && new.components.iter().zip(&old.components).all(|(a, b)| a.scalar == b.scalar);
        if keeps_place || (is_flat && agrees) {
            return Ok(LValue { ty, ..place });
        }
        Err(self
            .values
            .unsupported("a store through a cast that changes both the shape and the type of components"))
    }

    pub(super) fn indexed(
        &mut self,
        mut place: LValue,
        (offset, index): (Operand, ExprId),
        ty: TypeId,
        is_target: bool,
    ) -> Result<LValue> {
        let width = self.module.types.components(ty);
        let length = match self.module.types.array(place.ty) {
            Some((_, length)) => length,
            None => (self.module.types.components(place.ty) / width.max(1)) as u32,
        };
        let mut constant = self.values.builder.as_splat(offset).map(|bits| bits as u32);
        if let Some(at) = constant.filter(|&at| at >= length && length != 0) {
            let is_unchecked = self.options.language.has(Rule::UncheckedConstants)
                && self.unrolling.open_ended == 0
                && (place.ty.numeric().is_none() || !self.is_constant_expression(index));
            if is_unchecked && !self.module.types.has_objects(ty) {
                return Ok(LValue::new(Root::Nowhere(0), ty));
            } else if !is_unchecked && !self.may_pass_range(&place, at) {
                return self.out_of_bounds(at, length, ty);
            }
            self.values.warn(
                codes::OUT_OF_BOUNDS,
                "this index is past the end of the array, so what it reads is undefined",
            );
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
        // A typed buffer has no level to index where there is only one choice.
        if let Some(at) = constant.or((length == 1 && self.options.has_typed_buffers()).then_some(0)) {
            let components: SmallVec<[u8; 4]> =
                (0..width).map(|lane| (at as usize * width + lane) as u8).collect();
            return self.picked(place, ty, &components);
        }

        place = self.objects.indexable_place(&mut self.values, place)?;
        if let (Some(numeric), Some(layout), None) = (place.ty.numeric(), place.layout, place.picks)
            && self.options.capabilities.indexed_uniforms
            && let stride = layout.component_offset(numeric, width as u32)
            && (matches!(place.root, Root::Memory { .. })
                || numeric.shape == crate::Shape::RowMajor && stride % ROW_BYTES == 0)
        {
            self.objects.advance(&mut self.values, &mut place, offset, stride);
            if numeric.shape == crate::Shape::ColumnMajor {
                return self.picked(place, ty, &[0, 1, 2, 3][..width]);
            }
            return Ok(LValue { ty, ..place });
        }
        if is_target
            && matches!(place.root, Root::Memory { .. })
            && let Some(((of, picks), layout)) = place.picked().zip(place.layout)
        {
            let offsets: SmallVec<[u32; 4]> =
                picks.iter().step_by(width).map(|&pick| layout.component_offset(of, pick.into())).collect();
            let (steps, stride) = self.offset_among(&offsets, offset);
            self.objects.advance(&mut self.values, &mut place, steps, stride);
            return self.picked(place, ty, &[0, 1, 2, 3][..width]);
        }
        // In an array that is indexed anyway, a matrix's columns are registers that an index can pick.
        let is_in_column =
            place.picks.is_some_and(|picks| picks.of.shape == crate::Shape::ColumnMajor) && width == 1;
        if is_target
            && !self.options.capabilities.indexed_components
            && !self.is_mesh_output(place.root)
            && length > 1
            && !(is_in_column && place.last_index.is_some())
        {
            return Err(self.values.needs_constant(
                codes::STORE_INDEX_NOT_CONSTANT,
                "a component or row that is stored to must have a constant index",
            ));
        }
        let all: SmallVec<[u8; 16]> = (0..(length as usize * width) as u8).collect();
        place = self.picked(place, place.ty, &all)?;
        if let Some(picks) = &mut place.picks {
            picks.choice = self.values.scaled_sum(offset, picks.choice, length);
        }
        Ok(LValue { ty, ..place })
    }

    /// How far the one of up to four small offsets that an index names lies from the first: a count, and its unit.
    fn offset_among(&mut self, offsets: &[u32], index: Operand) -> (Operand, u32) {
        let step = offsets.get(1).map_or(0, |second| second.wrapping_sub(offsets[0]));
        if offsets.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step) {
            return (index, step);
        }
        let table = offsets.iter().rfold(0, |table, offset| table << 8 | offset);
        let [table, byte, first] = [table, 0xff, offsets[0]].map(|bits| self.values.builder.int(bits));
        let shift = self.values.scaled_sum(Operand::NONE, index, 8);
        let shifted = self.values.builder.op(Op::UShr, &[table, shift]);
        let offset = self.values.builder.op(Op::And, &[shifted, byte]);
        (self.values.builder.op(Op::ISub, &[offset, first]), 1)
    }

    /// From model 5.1, FXC leaves the bounds of an array of resources to the device.
    fn may_pass_range(&mut self, place: &LValue, index: u32) -> bool {
        let Root::Uniform(variable) = place.root else { return false };
        self.options.profile.model >= umbrage_base::Model::V5_1
            && self.unrolling.open_ended == 0
            && index as i32 > 0
            && self.module.types.has_objects(place.ty)
            && self.objects.resources.is_array(variable)
    }

    fn out_of_bounds(&mut self, index: u32, length: u32, ty: TypeId) -> Result<LValue> {
        let message = format!("index {} is out of bounds for {length} elements", index as i32);
        let error = Box::new(Diagnostic::error(codes::OUT_OF_BOUNDS, self.values.span, message));
        if self.unrolling.open_ended > 0 || self.module.types.has_objects(ty) {
            return Err(Stop::OutOfBounds(error));
        }
        self.values.faults.push(DeferredFault::Error(error));
        Ok(LValue::new(Root::Nowhere(self.values.faults.len() as u32), ty))
    }

    fn element(
        &mut self,
        mut place: LValue,
        index: Operand,
        constant: Option<u32>,
        ty: TypeId,
        expr: ExprId,
    ) -> Result<LValue> {
        let (types, is_mesh_output) = (&self.module.types, self.is_mesh_output(place.root));
        match &mut place.root {
            Root::Memory { element, stride, .. } if element.is_none() && *stride != 0 => *element = index,
            Root::Port { port, vertex }
                if vertex.is_none() && self.entry.ports[*port as usize].per_vertex =>
            {
                *vertex = index
            }
            Root::Nowhere(_) => {}
            _ if let Some(at) = constant => {
                place.component = place.component.wrapping_add(at.wrapping_mul(types.components(ty) as u32));
                let stride = place.layout.map_or(0, |layout| layout.stride(types, ty));
                place.bytes = place.bytes.wrapping_add(at.wrapping_mul(stride));
            }
            _ if is_mesh_output => {
                place.dynamic = self.values.scaled_sum(place.dynamic, index, types.components(ty) as u32)
            }
            Root::Uniform(variable) if types.has_objects(ty) => {
                let variable = *variable;
                if !(self.options.capabilities.indexed_resources && self.objects.resources.is_array(variable)
                    || types.is_interface(types.innermost(ty)))
                {
                    return Err(self.values.needs_constant(
                        codes::OBJECT_NOT_CONSTANT,
                        "the index of an array of objects must be constant",
                    ));
                }
                let index = self.uniformity(index, expr);
                place.dynamic = self.values.scaled_sum(place.dynamic, index, types.components(ty) as u32);
            }
            _ if let Some(layout) = place.layout.filter(|_| !types.has_objects(ty)) => {
                place = self.objects.indexable_place(&mut self.values, place)?;
                self.objects.advance(&mut self.values, &mut place, index, layout.stride(types, ty));
            }
            root => {
                if types.has_objects(ty) {
                    return Err(self.values.needs_constant(
                        codes::OBJECT_NOT_CONSTANT,
                        "the index of an array of objects must be constant",
                    ));
                }
                if !matches!(root, Root::Local(_)) {
                    place = self.spill(&place)?;
                }
                if types.array(place.ty).is_some_and(|(_, length)| length > 1) {
                    self.variables.indices.push(ResolvedIndex {
                        value: index,
                        stride: types.components(ty),
                        earlier: place.last_index,
                    });
                    (place.dynamic, place.last_index) =
                        (index, Some(self.variables.indices.len() as u32 - 1));
                }
            }
        }
        Ok(LValue { ty, ..place })
    }

    /// A new variable with a copy of what is at `place`.
    pub(super) fn spill(&mut self, place: &LValue) -> Result<LValue> {
        let start = self.values.stack.len();
        self.load(place)?;
        let id = self.variables.temporary(&mut self.values, place.ty, Some(start))?;
        self.variables.retire(id);
        Ok(LValue::new(Root::Local(id), place.ty))
    }

    /// Marks the index of an array of resources if `NonUniformResourceIndex` gave it.
    pub(super) fn uniformity(&mut self, index: Operand, mut expr: ExprId) -> Operand {
        while let ExprKind::Cast(inner) = self.module.exprs[expr].kind {
            expr = inner;
        }
        let is_marked = matches!(
            self.module.exprs[expr].kind,
            ExprKind::Intrinsic(Intrinsic::NonUniformResourceIndex, _)
        );
        if is_marked && !is_non_uniform(&self.values, index, 0) {
            return self
                .values
                .builder
                .emit(Inst::new(Op::Copy, index.ty()).with(Flags::NON_UNIFORM), &[index]);
        }
        index
    }
}
