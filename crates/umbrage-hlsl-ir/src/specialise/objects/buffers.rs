//! The loads and stores of uniforms, structured buffers and shared memory.

use smallvec::SmallVec;
use umbrage_base::Rule;
use umbrage_interface::ResourceKind;
use umbrage_vsir::{self as vsir, Inst, Lane, Op, Operand};

use super::addresses::address;
use super::units::AccessUnit;
use super::{Instance, Objects, UNKNOWN_OBJECT, resource_of};
use crate::layout::{Layout, ROW_BYTES, scalar_bytes};
use crate::resources::{LinkedResource, UniformObject};
use crate::specialise::place::{LValue, Root};
use crate::values::{Result, ValueBuilder, word};
use crate::{Scalar, VariableId};

/// The offset and type of each component at a place.
type ComponentOffsets = SmallVec<[(u32, Option<Scalar>); 16]>;

impl Objects<'_> {
    pub(crate) fn load_uniform(&mut self, values: &mut ValueBuilder, place: &LValue) -> Result {
        let mut handle = if let Root::Constants { handle } = place.root { handle } else { Operand::NONE };

        // A matrix comes back to each of its rows.
        let mut loaded = [(u32::MAX, Operand::NONE, Scalar::Bool); 4];
        let mut cells = ComponentOffsets::new();
        gather_cells(values, place, &mut cells)?;
        for (at, &(offset, scalar)) in cells.iter().enumerate() {
            let Some(scalar) = scalar else {
                let lane = self.uniform_object(values, place, place.component + at as u32)?;
                values.stack.push(lane);
                continue;
            };
            let row = offset / ROW_BYTES;
            let cached = &mut loaded[row as usize % 4];
            if (cached.0 != row) | (cached.2 != scalar) {
                match place.root {
                    Root::Uniform(variable) if handle.is_none() => {
                        handle = self.buffer_handle(values, variable)?
                    }
                    Root::Instance { registers, class } => {
                        handle = self.linked_handle(values, LinkedResource::Numbers(class), registers)?
                    }
                    _ => {}
                }
                *cached = (row, self.load_uniform_row(values, handle, row, place.dynamic, scalar)?, scalar);
            }
            let word = (offset % ROW_BYTES / 4) as usize;
            let lane = if scalar.bytes() == 2 {
                let word = values.builder.swizzle(cached.1, [word]);
                values.decode_short(word, offset % 4 != 0, scalar)
            } else {
                values.decode(cached.1, word, scalar)
            };
            values.stack.push(lane);
        }
        Ok(())
    }

    fn uniform_object(&mut self, values: &mut ValueBuilder, place: &LValue, component: u32) -> Result<Lane> {
        let types = &self.module.types;
        let handle = match place.root {
            Root::Uniform(variable) if types.is_interface(types.innermost(place.ty)) => {
                return Ok(
                    self.refer_to(Instance::Slot(UniformObject { variable, component }, place.dynamic))
                );
            }
            Root::Uniform(variable) if place.dynamic.is_none() && !self.may_be_chosen(variable) => {
                return Ok(UniformObject { variable, component }.lane());
            }
            Root::Uniform(variable) => {
                self.resource_handle(values, UniformObject { variable, component }, place.dynamic)?
            }
            Root::Instance { registers, class } => {
                self.linked_handle(values, LinkedResource::Object(class, component), registers)?
            }
            _ => return Ok(UNKNOWN_OBJECT),
        };
        Ok(values.builder.lane(handle, 0))
    }

    /// Whether a variable's objects are held as handles, whose indices a later choice can mix.
    fn may_be_chosen(&self, variable: VariableId) -> bool {
        let length = self.module.types.array(self.module.variables[variable].ty).map(|array| array.1);
        self.options.language.has(Rule::ChosenResources)
            && self.resources.is_array(variable)
            && length != Some(1)
    }

    fn load_uniform_row(
        &mut self,
        values: &mut ValueBuilder,
        handle: Operand,
        row: u32,
        dynamic: Operand,
        scalar: Scalar,
    ) -> Result<Operand> {
        let (resource, word) =
            (resource_of(values, handle), if scalar.bytes() == 2 { vsir::Scalar::Int } else { word(scalar) });
        if self.resources.get(resource).kind == ResourceKind::ConstantBuffer {
            return Ok(values.builder.emit(
                Inst::new(Op::LoadUniform, word.vector(4)).at(row).at_precision(scalar.precision()),
                &[handle, dynamic],
            ));
        }
        if self.resources.get(resource).kind == ResourceKind::Raw {
            let operands = [handle, Operand::NONE, values.builder.int(row * ROW_BYTES)];
            return Ok(values.builder.emit(Inst::new(Op::LoadBuffer, word.vector(4)), &operands));
        }
        let constant = values.builder.int(row);
        let index =
            dynamic.present().map_or(constant, |dynamic| values.builder.op(Op::IAdd, &[dynamic, constant]));
        // The row tells which variable is read.
        let load = Inst::new(Op::LoadTexel, vsir::Scalar::Int.vector(4)).at(row);
        let words = values.builder.emit(load, &[handle, index, Operand::NONE, Operand::NONE]);
        Ok(values.encode(words, word))
    }

    /// Pushes the components at a place in memory, and gives the last load.
    pub(crate) fn load_memory(
        &mut self,
        values: &mut ValueBuilder,
        place: &LValue,
        handle: Operand,
        element: Operand,
    ) -> Result<Operand> {
        let (mut cells, start, mut words) = (ComponentOffsets::new(), values.stack.len(), Operand::NONE);
        gather_cells(values, place, &mut cells)?;
        values.stack.resize(start + cells.len(), UNKNOWN_OBJECT);
        for run in runs(place, &cells, true) {
            let ((first, _), (last, scalar)) = (cells[run[0]], cells[run[run.len() - 1]]);
            if let (unit @ (AccessUnit::Shorts | AccessUnit::Longs), Some(scalar)) =
                (self.unit(values, handle, scalar), scalar)
            {
                for at in run {
                    let [element, offset] = address(values, place, element, cells[at].0);
                    let scalar = cells[at].1.unwrap_or(scalar);
                    (values.stack[start + at], words) = unit.load(values, [handle, element, offset], scalar);
                }
                continue;
            }
            let ty = common_word(&cells, &run)
                .vector(((last - first + scalar.map_or(4, scalar_bytes)) / 4) as usize);
            let [element, offset] = address(values, place, element, first);
            let precision =
                scalar.filter(|_| run.iter().all(|&at| cells[at].1 == scalar)).map(Scalar::precision);
            let load = Inst::new(Op::LoadBuffer, ty).at_precision(precision.unwrap_or_default());
            words = values.builder.emit(load, &[handle, element, offset]);
            for at in run {
                if let (offset, Some(scalar)) = cells[at] {
                    values.stack[start + at] = values.decode(words, ((offset - first) / 4) as usize, scalar);
                }
            }
        }
        Ok(words)
    }

    pub(crate) fn store_memory(
        &mut self,
        values: &mut ValueBuilder,
        place: &LValue,
        handle: Operand,
        element: Operand,
        value: usize,
    ) -> Result {
        let mut cells = ComponentOffsets::new();
        gather_cells(values, place, &mut cells)?;
        for run in runs(place, &cells, false) {
            if let unit @ (AccessUnit::Shorts | AccessUnit::Longs) =
                self.unit(values, handle, cells[run[0]].1)
            {
                for at in run {
                    let [element, offset] = address(values, place, element, cells[at].0);
                    let (scalar, lane) = (cells[at].1.unwrap_or(Scalar::Uint), values.stack[value + at]);
                    unit.store(values, [handle, element, offset], scalar, lane);
                }
                continue;
            }
            let word = common_word(&cells, &run);
            let mut words = SmallVec::<[Lane; 4]>::new();
            for same in run.chunk_by(|&a, &b| cells[a].1 == cells[b].1) {
                let lanes: SmallVec<[Lane; 4]> = same.iter().map(|&at| values.stack[value + at]).collect();
                let part = values.builder.gather(cells[same[0]].1.map_or(word, Scalar::lowered), &lanes);
                let part = values.encode(part, word);
                words.extend((0..part.width()).map(|lane| values.builder.lane(part, lane)));
            }
            let data = values.builder.gather(word, &words);
            let [element, offset] = address(values, place, element, cells[run[0]].0);
            values
                .builder
                .emit(Inst::new(Op::StoreBuffer, vsir::Type::VOID), &[handle, element, offset, data]);
        }
        Ok(())
    }
}

fn gather_cells(values: &mut ValueBuilder, place: &LValue, cells: &mut ComponentOffsets) -> Result {
    let layout = place.layout.unwrap_or(Layout::Packed);
    if let Some((of, picks)) = place.picked() {
        let offset = |pick: u8| place.bytes.wrapping_add(layout.component_offset(of, pick.into()));
        cells.extend(picks.iter().map(|&pick| (offset(pick), Some(of.scalar))));
    } else {
        values.count(place.ty)?;
        layout.components(values.types, place.ty, place.bytes, &mut |offset, scalar| {
            cells.push((offset, scalar))
        });
    }
    Ok(())
}

/// The indices of the cells, in runs of neighbours that one instruction can move.
fn runs(place: &LValue, cells: &ComponentOffsets, allows_gaps: bool) -> SmallVec<[SmallVec<[usize; 4]>; 4]> {
    let mut order: SmallVec<[usize; 16]> = (0..cells.len()).filter(|&at| cells[at].1.is_some()).collect();
    order.sort_by_key(|&at| cells[at].0);
    let stride = if let Root::Memory { stride: stride @ 1.., .. } = place.root { stride } else { u32::MAX };
    let mut runs = SmallVec::<[SmallVec<[usize; 4]>; 4]>::new();
    let (mut start, mut end) = (0, 0);
    for at in order {
        let (offset, next) = (cells[at].0, cells[at].0.saturating_add(cells[at].1.map_or(4, scalar_bytes)));
        match runs.last_mut() {
            Some(run)
                if (allows_gaps || offset == end)
                    && next - start <= ROW_BYTES
                    && offset / stride == start / stride
                    && !is_short(cells[at].1)
                    && !is_short(cells[run[0]].1) =>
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

fn is_short(scalar: Option<Scalar>) -> bool {
    scalar.is_some_and(|scalar| scalar.bytes() == 2)
}

fn common_word(cells: &ComponentOffsets, run: &[usize]) -> vsir::Scalar {
    let is_float = run.iter().all(|&at| cells[at].1.map(Scalar::lowered) == Some(vsir::Scalar::Float));
    if is_float { vsir::Scalar::Float } else { vsir::Scalar::Int }
}
