//! Objects and their handles, and the loads and stores of uniforms, structured buffers and shared memory.

use smallvec::SmallVec;
use umbrage_base::Stage;
use umbrage_interface::{RegisterClass, ResourceKind};
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

use super::dispatch::Instance;
use super::place::{Place, Root};
use super::{Result, Specialiser};
use crate::layout::{Layout, ROW_BYTES, scalar_bytes};
use crate::resources::{Link, Object};
use crate::{ExprId, ObjectKind, Scalar, TypeId, VariableId};

/// What a variable holds where paths with different objects have met. A zero is no object either.
pub(super) const UNKNOWN_OBJECT: Lane = Lane::Constant(u64::MAX);

/// The offset and type of each component at a place.
type Cells = SmallVec<[(u32, Option<Scalar>); 16]>;

/// The type of the words that a scalar is stored as.
pub(super) fn word(scalar: Scalar) -> vsir::Scalar {
    if scalar.lowered() == vsir::Scalar::Float { vsir::Scalar::Float } else { vsir::Scalar::Int }
}

impl Object {
    fn lane(self) -> Lane {
        Lane::Constant((u64::from(self.variable.0) + 1) << 32 | u64::from(self.component))
    }

    pub(super) fn from_lane(lane: Lane) -> Option<Self> {
        let bits = lane.constant().filter(|_| lane != UNKNOWN_OBJECT)?;
        Some(Self { variable: VariableId(((bits >> 32) as u32).checked_sub(1)?), component: bits as u32 })
    }
}

impl Specialiser<'_> {
    /// Evaluates an object.
    pub(super) fn object(&mut self, expr: ExprId) -> Result<Lane> {
        let span = self.span;
        self.expr(expr)?;
        self.at(span);
        Ok(self.stack.pop().unwrap_or(UNKNOWN_OBJECT))
    }

    pub(super) fn handle(&mut self, expr: ExprId) -> Result<Operand> {
        let lane = self.object(expr)?;
        self.handle_of(lane)
    }

    pub(super) fn handle_of(&mut self, lane: Lane) -> Result<Operand> {
        if let Lane::Of(_) = lane {
            return Ok(self.builder.scalar(vsir::Scalar::Handle, lane));
        }
        let object = self.known_object(lane)?;
        self.resource_handle(object, Operand::NONE)
    }

    pub(super) fn known_object(&self, lane: Lane) -> Result<Object> {
        Object::from_lane(lane).ok_or_else(|| {
            self.needs_constant(3512, "which object this is must be known when compiling, and it must be set")
        })
    }

    fn resource_handle(&mut self, object: Object, dynamic: Operand) -> Result<Operand> {
        let (module, span) = (self.module, self.span);
        let (resource, index) = self.resources()?.object(module, object, span)?;
        let mut flags = Flags::empty();
        let index = match (index.map(|index| self.builder.int(index)), dynamic.present()) {
            (Some(index), Some(dynamic)) => {
                flags.set(Flags::NON_UNIFORM, self.is_non_uniform(dynamic, 0));
                self.builder.op(Op::IAdd, &[dynamic, index])
            }
            (index, _) => index.unwrap_or(Operand::NONE),
        };
        self.emit_handle(resource, index, flags)
    }

    pub(super) fn emit_handle(&mut self, resource: u32, index: Operand, flags: Flags) -> Result<Operand> {
        let class = self.resources()?.get(resource).kind.class();
        let op = if class == RegisterClass::UnorderedAccess { Op::View } else { Op::Resource };
        let may_alias =
            self.options.resources_may_alias && (op == Op::View || class == RegisterClass::ShaderResource);
        let flags = if may_alias { flags | Flags::MAY_ALIAS } else { flags };
        Ok(self.builder.emit(Inst::new(op, vsir::Type::HANDLE).on(resource).with(flags), &[index]))
    }

    /// The index of the resource that a handle names.
    pub(super) fn resource_of(&self, handle: Operand) -> u32 {
        self.builder.function.definition(handle).map_or(0, |inst| inst.target)
    }

    #[cold]
    pub(super) fn shared_place(&mut self, variable: VariableId) -> Result<Place> {
        self.require_stage(Stage::Compute, "group-shared memory")?;
        let module = self.module;
        let (index, stride) = self.resources()?.shared(module, variable);
        let handle = self.builder.emit(Inst::new(Op::Shared, vsir::Type::HANDLE).on(index), &[]);
        Ok(Place::new(Root::Memory { handle, element: Operand::NONE, stride }, module.variables[variable].ty))
    }

    /// The place of `object[index]`.
    #[cold]
    pub(super) fn resource_element(&mut self, object: ExprId, index: Operand, ty: TypeId) -> Result<Place> {
        let handle = self.handle(object)?;
        let root = match self.module.types.object(self.module.exprs[object].ty).map(|object| object.kind) {
            Some(ObjectKind::Texture(..)) => Root::Texel { handle, coordinates: index },
            _ => Root::Memory { handle, element: index, stride: 0 },
        };
        Ok(Place::new(root, ty))
    }

    fn cells(&mut self, place: &Place, layout: Layout, cells: &mut Cells) -> Result {
        if let Some((of, picks)) = place.picked() {
            let offset = |pick: u8| place.bytes.wrapping_add(layout.component_offset(of, pick.into()));
            cells.extend(picks.iter().map(|&pick| (offset(pick), Some(of.scalar))));
        } else {
            self.count(place.ty)?;
            layout.components(&self.module.types, place.ty, place.bytes, &mut |offset, scalar| {
                cells.push((offset, scalar))
            });
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn load_uniform(&mut self, place: &Place) -> Result {
        let mut handle = if let Root::Constants { handle } = place.root { handle } else { Operand::NONE };

        // A matrix comes back to each of its rows.
        let mut loaded = [(u32::MAX, Operand::NONE, Scalar::Bool); 4];
        let mut cells = Cells::new();
        self.cells(place, place.layout(self.options).unwrap_or(Layout::Rows), &mut cells)?;
        for (at, &(offset, scalar)) in cells.iter().enumerate() {
            let Some(scalar) = scalar else {
                let lane = self.uniform_object(place, place.component + at as u32)?;
                self.stack.push(lane);
                continue;
            };
            let row = offset / ROW_BYTES;
            let cached = &mut loaded[row as usize % 4];
            if (cached.0 != row) | (cached.2 != scalar) {
                match place.root {
                    Root::Uniform(variable) if handle.is_none() => {
                        let module = self.module;
                        let resource = self.resources()?.buffer_of(module, variable);
                        handle = self.emit_handle(resource, Operand::NONE, Flags::empty())?;
                    }
                    Root::Instance { registers, class } => {
                        std::hint::cold_path();
                        handle = self.linked_handle(Link::Numbers(class), registers)?
                    }
                    _ => {}
                }
                *cached = (row, self.load_uniform_row(handle, row, place.dynamic, scalar)?, scalar);
            }
            let lane = self.decode(cached.1, (offset % ROW_BYTES / 4) as usize, scalar);
            self.stack.push(lane);
        }
        Ok(())
    }

    fn uniform_object(&mut self, place: &Place, component: u32) -> Result<Lane> {
        let types = &self.module.types;
        let handle = match place.root {
            Root::Uniform(variable) if types.is_interface(types.innermost(place.ty)) => {
                return Ok(self.refer_to(Instance::Slot(Object { variable, component }, place.dynamic)));
            }
            Root::Uniform(variable) if place.dynamic.is_none() => {
                return Ok(Object { variable, component }.lane());
            }
            Root::Uniform(variable) => self.resource_handle(Object { variable, component }, place.dynamic)?,
            Root::Instance { registers, class } => {
                self.linked_handle(Link::Object(class, component), registers)?
            }
            _ => return Ok(UNKNOWN_OBJECT),
        };
        Ok(self.builder.lane(handle, 0))
    }

    fn load_uniform_row(
        &mut self,
        handle: Operand,
        row: u32,
        dynamic: Operand,
        scalar: Scalar,
    ) -> Result<Operand> {
        let (resource, word) = (self.resource_of(handle), word(scalar));
        if self.resources()?.get(resource).kind == ResourceKind::ConstantBuffer {
            return Ok(self.builder.emit(
                Inst::new(Op::LoadUniform, word.vector(4)).at(row).at_precision(scalar.precision()),
                &[handle, dynamic],
            ));
        }
        std::hint::cold_path();
        let constant = self.builder.int(row);
        let index =
            dynamic.present().map_or(constant, |dynamic| self.builder.op(Op::IAdd, &[dynamic, constant]));
        // The row tells which variable is read.
        let load = Inst::new(Op::LoadTexel, vsir::Scalar::Int.vector(4)).at(row);
        let words = self.builder.emit(load, &[handle, index, Operand::NONE, Operand::NONE]);
        Ok(self.encode(words, word))
    }

    /// The element and the byte offset of the word at `offset` from the start of a place's root.
    pub(super) fn address(&mut self, place: &Place, element: Operand, offset: u32) -> [Operand; 2] {
        let (element, offset) = match place.root {
            Root::Memory { stride, .. } if stride != 0 && element.is_none() => {
                (self.builder.int(offset / stride), offset % stride)
            }
            _ => (element, offset),
        };
        let offset = self.builder.int(offset);
        [
            element,
            place.dynamic.present().map_or(offset, |dynamic| self.builder.op(Op::IAdd, &[dynamic, offset])),
        ]
    }

    /// The indices of the cells, in runs of neighbours that one instruction can move.
    fn runs(place: &Place, cells: &Cells, allows_gaps: bool) -> SmallVec<[SmallVec<[usize; 4]>; 4]> {
        let mut order: SmallVec<[usize; 16]> = (0..cells.len()).filter(|&at| cells[at].1.is_some()).collect();
        order.sort_by_key(|&at| cells[at].0);
        let stride =
            if let Root::Memory { stride: stride @ 1.., .. } = place.root { stride } else { u32::MAX };
        let mut runs = SmallVec::<[SmallVec<[usize; 4]>; 4]>::new();
        let (mut start, mut end) = (0, 0);
        for at in order {
            let (offset, next) =
                (cells[at].0, cells[at].0.saturating_add(cells[at].1.map_or(4, scalar_bytes)));
            match runs.last_mut() {
                Some(run)
                    if (allows_gaps || offset == end)
                        && next - start <= ROW_BYTES
                        && offset / stride == start / stride =>
                {
                    run.push(at)
                }
                _ => {
                    runs.push(SmallVec::from_slice(&[at]));
                    start = offset;
                }
            }
            end = next;
        }
        runs
    }

    /// Pushes the components at a place in memory, and gives the last load.
    #[inline(never)]
    pub(super) fn load_memory(
        &mut self,
        place: &Place,
        handle: Operand,
        element: Operand,
    ) -> Result<Operand> {
        let (mut cells, start, mut words) = (Cells::new(), self.stack.len(), Operand::NONE);
        self.cells(place, Layout::Packed, &mut cells)?;
        self.stack.resize(start + cells.len(), UNKNOWN_OBJECT);
        for run in Self::runs(place, &cells, true) {
            let ((first, _), (last, scalar)) = (cells[run[0]], cells[run[run.len() - 1]]);
            let ty = Self::common_word(&cells, &run)
                .vector(((last - first + scalar.map_or(4, scalar_bytes)) / 4) as usize);
            let [element, offset] = self.address(place, element, first);
            let precision =
                scalar.filter(|_| run.iter().all(|&at| cells[at].1 == scalar)).map(Scalar::precision);
            let load = Inst::new(Op::LoadBuffer, ty).at_precision(precision.unwrap_or_default());
            words = self.builder.emit(load, &[handle, element, offset]);
            for at in run {
                if let (offset, Some(scalar)) = cells[at] {
                    self.stack[start + at] = self.decode(words, ((offset - first) / 4) as usize, scalar);
                }
            }
        }
        Ok(words)
    }

    fn common_word(cells: &Cells, run: &[usize]) -> vsir::Scalar {
        let is_float = run.iter().all(|&at| cells[at].1.map(word) == Some(vsir::Scalar::Float));
        if is_float { vsir::Scalar::Float } else { vsir::Scalar::Int }
    }

    #[inline(never)]
    pub(super) fn store_memory(
        &mut self,
        place: &Place,
        handle: Operand,
        element: Operand,
        value: usize,
    ) -> Result {
        let mut cells = Cells::new();
        self.cells(place, Layout::Packed, &mut cells)?;
        for run in Self::runs(place, &cells, false) {
            let word = Self::common_word(&cells, &run);
            let mut words = SmallVec::<[Lane; 4]>::new();
            for same in run.chunk_by(|&a, &b| cells[a].1 == cells[b].1) {
                let lanes: SmallVec<[Lane; 4]> = same.iter().map(|&at| self.stack[value + at]).collect();
                let part = self.builder.gather(cells[same[0]].1.map_or(word, Scalar::lowered), &lanes);
                let part = self.encode(part, word);
                words.extend((0..part.width()).map(|lane| self.builder.lane(part, lane)));
            }
            let data = self.builder.gather(word, &words);
            let [element, offset] = self.address(place, element, cells[run[0]].0);
            self.builder.emit(Inst::new(Op::StoreBuffer, vsir::Type::VOID), &[handle, element, offset, data]);
        }
        Ok(())
    }
}
