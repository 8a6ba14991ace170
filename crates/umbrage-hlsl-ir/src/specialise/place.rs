//! Follows a deref to where its components live, and loads and stores them.

use std::ops::Range;

use smallvec::SmallVec;
use umbrage_base::Diagnostic;
use umbrage_vsir::{self as vsir, Lane, Op, Operand};

use super::locals::{Binding, LocalId};
use super::{Fault, Result, Specialiser, Stop};
use crate::layout::{Layout, ROW_BYTES};
use crate::{ExprId, ExprKind, Modifiers, Module, Numeric, ObjectKind, Storage, Type, TypeId, VariableId};

#[derive(Clone, Copy, Debug)]
pub(super) enum Root {
    Local(LocalId),
    /// A value that is no variable's; `component` is its position on the stack.
    Stack,
    /// A uniform variable: its numbers in its buffer, and its objects.
    Uniform(VariableId),
    /// The contents of a `ConstantBuffer<T>` or a `TextureBuffer<T>`.
    Constants {
        handle: Operand,
    },
    /// The object that the host has put in an interface slot, and the row that says where that is.
    Instance {
        registers: Operand,
        class: TypeId,
    },
    /// A structured buffer's element, or shared memory. `element` is none until an array there is indexed.
    Memory {
        handle: Operand,
        element: Operand,
        stride: u32,
    },
    Texel {
        handle: Operand,
        coordinates: Operand,
    },
    /// A variable that the varyings pass made, and the vertex if one has been chosen.
    Port {
        port: u32,
        vertex: Operand,
    },
    /// Past the end of an array, with the fault's number.
    Nowhere(u32),
}

/// Some components of a vector or a matrix.
#[derive(Clone, Copy, Debug)]
struct Picks {
    of: Numeric,
    components: [u8; 16],
    len: u8,
    /// If it is there, `components` holds several choices one after another, and this says which is meant.
    choice: Operand,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub root: Root,
    pub ty: TypeId,
    /// The first component and its byte offset, with each index that is not constant taken as 0.
    pub component: u32,
    pub bytes: u32,
    /// What those indices add, if there are any: rows, or bytes in `Memory`, or objects in an array of them.
    pub dynamic: Operand,
    /// In a `Local`, the last of those indices, as a position in the specialiser's list of them.
    pub last_index: Option<u32>,
    picks: Option<Picks>,
}

/// An index into a local array that is not constant.
#[derive(Clone, Copy, Debug)]
pub(super) struct Index {
    pub value: Operand,
    /// The components of one element.
    pub stride: usize,
    pub earlier: Option<u32>,
}

pub(super) type Components = SmallVec<[usize; 4]>;

impl Place {
    #[inline]
    pub(super) fn new(root: Root, ty: TypeId) -> Self {
        Self { root, ty, component: 0, bytes: 0, dynamic: Operand::NONE, last_index: None, picks: None }
    }

    pub(super) fn retyped(self, ty: TypeId) -> Self {
        Self { ty, ..self }
    }

    pub(super) fn layout(&self, options: &crate::Options) -> Option<Layout> {
        match self.root {
            Root::Uniform(_) if options.is_legacy() => Some(Layout::Registers),
            Root::Uniform(_) | Root::Constants { .. } | Root::Instance { .. } => Some(Layout::Rows),
            Root::Memory { .. } => Some(Layout::Packed),
            _ => None,
        }
    }

    /// The type whose components are picked from, and the picks.
    pub(super) fn picked(&self) -> Option<(Numeric, &[u8])> {
        self.picks.as_ref().map(|picks| (picks.of, &picks.components[..picks.len.into()]))
    }

    /// Narrows a numeric place to some of its components, or to one of several such choices.
    fn pick(&mut self, ty: TypeId, components: &[u8]) -> bool {
        let Some(numeric) = self.ty.numeric() else { return false };
        let all = || Picks {
            of: numeric,
            components: std::array::from_fn(|at| at as u8),
            len: numeric.components() as u8,
            choice: Operand::NONE,
        };
        let old = self.picks.unwrap_or_else(all);
        let choices = usize::from(old.len) / numeric.components();
        if choices * components.len() > old.components.len() {
            return false;
        }
        let mut new = Picks { len: 0, ..old };
        for choice in old.components[..old.len.into()].chunks(numeric.components()) {
            for &component in components {
                new.components[usize::from(new.len)] = choice[usize::from(component)];
                new.len += 1;
            }
        }
        (self.ty, self.picks) = (ty, Some(new));
        true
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
        self.follow(id, false)
    }

    /// The place that is to be stored to.
    pub(super) fn target(&mut self, id: ExprId) -> Result<Place> {
        self.follow(id, true)
    }

    fn follow(&mut self, id: ExprId, is_target: bool) -> Result<Place> {
        let crate::Expr { ref kind, ty, span } = self.module.exprs[id];
        if let ExprKind::Variable(variable) = *kind {
            return self.variable_place(variable);
        }
        self.descend(span)?;
        let place = match *kind {
            ExprKind::Field { base, index } => {
                self.follow(base, is_target).map(|place| self.field(place, index, ty))
            }
            ExprKind::Swizzle { base, swizzle } => {
                self.follow(base, is_target).and_then(|place| self.picked(place, ty, swizzle.as_slice()))
            }
            ExprKind::Index { base, index } if self.module.types.is_object(self.module.exprs[base].ty) => {
                self.resource_element(base, index, ty)
            }
            ExprKind::Index { base, index } => self.indexed(base, index, id, is_target),
            ExprKind::Cast(base) if is_target || self.keeps_place(self.module.exprs[base].ty, ty) => {
                self.cast_place(base, ty, is_target)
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

    fn cast_place(&mut self, base: ExprId, ty: TypeId, is_target: bool) -> Result<Place> {
        let from = self.module.exprs[base].ty;
        if self.module.types.object(from).is_some() && self.keeps_place(from, ty) {
            return Ok(Place::new(Root::Constants { handle: self.handle(base)? }, ty));
        }
        let place = self.follow(base, is_target)?;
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

    fn indexed(&mut self, base: ExprId, index: ExprId, id: ExprId, is_target: bool) -> Result<Place> {
        // FXC evaluates the index first.
        let offset = self.vector(index)?;
        let mut place = self.follow(base, is_target)?;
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

    /// From model 5.1, FXC leaves the bounds of an array of resources to the device.
    #[cold]
    fn may_pass_range(&mut self, place: &Place, index: u32) -> bool {
        let Root::Uniform(variable) = place.root else { return false };
        self.options.profile.model >= umbrage_base::Model::V5_1
            && self.open_ended == 0
            && index as i32 > 0
            && self.module.types.holds(place.ty).objects
            && self.resources().is_ok_and(|resources| resources.is_array(variable))
    }

    #[cold]
    fn out_of_bounds(&mut self, index: u32, length: u32, ty: TypeId) -> Result<Place> {
        let message = format!("index {} is out of bounds for {length} elements", index as i32);
        let error = Box::new(Diagnostic::error(3504, self.span, message));
        if self.open_ended > 0 || self.module.types.holds(ty).objects {
            return Err(Stop::OutOfBounds(error));
        }
        self.faults.push(Fault::Error(error));
        Ok(Place::new(Root::Nowhere(self.faults.len() as u32), ty))
    }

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
            Root::Uniform(variable) if types.holds(ty).objects => {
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
            Root::Uniform(_) | Root::Constants { .. } | Root::Instance { .. } if !types.holds(ty).objects => {
                let stride = place.layout(self.options).map_or(0, |layout| layout.stride(types, ty));
                self.advance(&mut place, index, stride / ROW_BYTES)
            }
            Root::Memory { .. } => self.advance(&mut place, index, Layout::Packed.stride(types, ty)),
            root => {
                if types.holds(ty).objects {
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

    pub(super) fn components(&mut self, place: &Place) -> Result<Components> {
        let first = place.component as usize;
        Ok(match place.picked() {
            Some((_, picks)) => picks.iter().map(|&pick| first + usize::from(pick)).collect(),
            None => match self.count(place.ty)? {
                count @ ..=4 => Components::from_buf_and_len(std::array::from_fn(|at| first + at), count),
                count => (first..first + count).collect(),
            },
        })
    }

    /// Pushes the components at a place.
    pub(super) fn load(&mut self, place: &Place) -> Result {
        let start = self.stack.len();
        self.load_all(place)?;
        if let (Some(picks), Some(numeric)) = (&place.picks, place.ty.numeric()) {
            if !picks.choice.is_none() {
                self.choose(picks.of.scalar, picks.choice, start, numeric.components());
            }
            self.convert(picks.of.scalar, numeric.scalar, start..self.stack.len(), numeric.columns.into());
        }
        Ok(())
    }

    /// Pushes every choice of a place's components.
    #[inline]
    fn load_all(&mut self, place: &Place) -> Result {
        let first = place.component as usize;
        match place.root {
            Root::Local(id) if place.dynamic.is_none() => {
                let picks = place.picked().map_or(&[][..], |(_, picks)| picks);
                let count = if picks.is_empty() { self.count(place.ty)? } else { picks.len() };
                self.read_locals(id, first, picks, count)
            }
            Root::Local(id) => self
                .components(place)
                .and_then(|components| self.read_indexed(id, &components, place.last_index)),
            Root::Stack => self
                .components(place)
                .map(|components| components.iter().for_each(|&at| self.stack.push(self.stack[at]))),
            Root::Uniform(_) | Root::Constants { .. } | Root::Instance { .. } => self.load_uniform(place),
            Root::Memory { handle, element, .. } => self.load_memory(place, handle, element).map(|_| ()),
            Root::Texel { handle, coordinates } => self.load_texel_place(place, handle, coordinates),
            Root::Port { port, vertex } => {
                self.components(place).and_then(|components| self.read_port(port, vertex, &components))
            }
            Root::Nowhere(fault) => {
                let scalars = self.rows(place.picked().map_or(place.ty, |(of, _)| of.id()))?;
                for at in 0..self.components(place)?.len() {
                    let scalar = scalars.components.get(at).unwrap_or(&scalars.components[0]).scalar;
                    let ty = scalar.map_or(vsir::Type::INT, |scalar| scalar.lowered().vector(1));
                    let value = self.builder.emit(vsir::Inst::new(Op::Undefined, ty).at(fault), &[]);
                    self.push(value);
                }
                Ok(())
            }
        }
    }

    /// Replaces the choices from `start` on the stack with the one that `choice` names.
    fn choose(&mut self, scalar: crate::Scalar, choice: Operand, start: usize, width: usize) {
        if self.options.without_integers().is_some() {
            return self.choose_by_comparing(scalar, choice, start, width);
        }
        let mut end = self.stack.len();
        // Each round halves the choices by one bit of the index.
        for bit in 0.. {
            let choices = (end - start) / width;
            if choices < 2 {
                break;
            }
            let mask = self.builder.int(1 << bit);
            let (masked, zero) = (self.builder.op(Op::And, &[choice, mask]), self.builder.int(0));
            let is_odd = self.builder.op(Op::INe, &[masked, zero]);
            let (is_odd, count) = (self.builder.lane(is_odd, 0), choices / 2 * width);
            let conditions = self.stack.len();
            self.stack.extend(std::iter::repeat_n(is_odd, count));
            for parity in [1, 0] {
                (0..choices / 2).for_each(|pair| {
                    self.stack.extend_from_within(
                        start + (2 * pair + parity) * width..start + (2 * pair + parity + 1) * width,
                    )
                });
            }
            self.select(scalar, conditions, count, if width == 1 { 4 } else { width });
            self.stack.extend_from_within(start + 2 * count..end);
            self.keep(start, conditions);
            end = self.stack.len();
        }
    }

    /// Stores the components from `start` on the stack, and leaves them there.
    pub(super) fn store(&mut self, place: &Place, start: usize) -> Result {
        let end = self.stack.len();
        let mut value = start;
        if let (Some(picks), Some(numeric)) = (&place.picks, place.ty.numeric())
            && (picks.of.scalar != numeric.scalar || !picks.choice.is_none())
        {
            self.stack.extend_from_within(start..end);
            self.convert(numeric.scalar, picks.of.scalar, end..self.stack.len(), numeric.columns.into());
            value = if picks.choice.is_none() { end } else { self.merge_choice(place, picks, end)? };
        }
        match place.root {
            Root::Local(id) if place.dynamic.is_none() => {
                let picks = place.picked().map_or(&[][..], |(_, picks)| picks);
                self.write_locals(id, place.component as usize, picks, value)?
            }
            Root::Local(id) => self
                .components(place)
                .and_then(|components| self.write_indexed(id, &components, place.last_index, value))?,
            Root::Memory { handle, element, .. } => self.store_memory(place, handle, element, value)?,
            Root::Texel { handle, coordinates } => self.store_texel(place, handle, coordinates, value)?,
            Root::Port { port, .. } => {
                self.components(place).and_then(|components| self.write_port(port, &components, value))?
            }
            Root::Stack => {}
            Root::Uniform(_) | Root::Constants { .. } => {
                return Err(self.error(3025, "a uniform cannot be stored to"));
            }
            Root::Instance { .. } => {
                return Err(self.error(3547, "an object in an interface slot cannot be changed"));
            }
            Root::Nowhere(_) => self.warn(3504, "this store is out of bounds, and is dropped"),
        }
        self.stack.truncate(end);
        Ok(())
    }

    /// Pushes every choice of a place, with the value from `value` on in the one that is meant, and says where.
    fn merge_choice(&mut self, place: &Place, picks: &Picks, value: usize) -> Result<usize> {
        let (conditions, width) = (self.stack.len(), self.stack.len() - value);
        let choices = usize::from(picks.len) / width;
        for choice in 0..choices {
            let choice = self.builder.int(choice as u32);
            let is_meant = self.builder.op(Op::IEq, &[picks.choice, choice]);
            let is_meant: Lane = self.builder.lane(is_meant, 0);
            self.stack.extend(std::iter::repeat_n(is_meant, width));
        }
        (0..choices).for_each(|_| self.stack.extend_from_within(value..conditions));
        self.load_all(place)?;
        self.select(picks.of.scalar, conditions, picks.len.into(), width);
        Ok(conditions)
    }
}
