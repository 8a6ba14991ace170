//! Reads an element of an array without indexing the array itself: in the uniform that it is a copy of, as FXC does, or
//! by selecting among all elements where the target cannot index.

use std::ops::Range;

use umbrage_base::{Rule, Stage, codes};
use umbrage_vsir::{self as vsir, Inst, Lane, Op, Operand};

use super::Specialiser;
use super::objects::resource_of;
use super::place::{LValue, Root};
use crate::values::Result;
use crate::{Scalar, TypeId};

impl Specialiser<'_> {
    /// The element of a variable's array that an index names, if the array is such a copy.
    pub(super) fn element_of_copy(
        &mut self,
        array: &LValue,
        index: Operand,
        ty: TypeId,
    ) -> Result<Option<LValue>> {
        let Root::Local(id) = array.root else { return Ok(None) };
        let is_loaded = |lane| match lane {
            Lane::Of(of) => of.value().inst().is_some_and(|at| {
                matches!(self.values.builder.function.insts()[at].op, Op::LoadUniform | Op::LoadBuffer)
            }),
            Lane::Constant(_) => false,
        };
        // Before model 4, `select_element` has decided, since an index changes which registers a uniform takes.
        if self.options.language.has(Rule::ConstantRegisters)
            || array.last_index.is_some()
            || self.module.types.has_objects(ty)
            || !self.variables.known(id, array.component as usize).is_some_and(is_loaded)
        {
            return Ok(None);
        }
        let start = self.values.stack.len();
        self.load(array)?;
        let element = self.indexed_copy(start, index, ty);
        if element.is_none() {
            self.values.stack.truncate(start);
        }
        Ok(element)
    }

    /// The same for the array from `start` on the stack, which the element then replaces.
    fn indexed_copy(&mut self, start: usize, index: Operand, ty: TypeId) -> Option<LValue> {
        let (end, width) = (self.values.stack.len(), self.module.types.components(ty));
        let lanes = (start..start + width).map(|first| {
            self.indexed_uniform(first..end, width, index)
                .or_else(|| self.indexed_buffer(first..end, width, index))
        });
        let lanes = lanes.collect::<Option<Vec<_>>>()?;
        self.values.stack.truncate(start);
        self.values.stack.extend(lanes);
        Some(LValue::on_stack(start, ty))
    }

    /// If every `step`th of some components is a copy of the next row of one uniform, the one that an index names there.
    fn indexed_uniform(&mut self, components: Range<usize>, step: usize, index: Operand) -> Option<Lane> {
        let function = &self.values.builder.function;
        let mut loads = self.values.stack[components].iter().step_by(step).map(|&part| {
            let Lane::Of(part) = part else { return None };
            let load = function.insts()[part.value().inst()?];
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
        let resource = resource_of(&self.values, kind.0);
        let module = self.module;
        self.objects.resources.index_reaches(module, resource, [first.offset, last]).then_some(())?;
        let rows = self.values.scaled_sum(Operand::NONE, index, stride);
        let value = self.values.builder.emit(first, &[kind.0, rows]).value;
        Some(Lane::of(value, kind.2, kind.3))
    }

    /// The same for evenly spaced words of a read-only buffer. A typed buffer may have no array there.
    fn indexed_buffer(&mut self, components: Range<usize>, step: usize, index: Operand) -> Option<Lane> {
        let function = &self.values.builder.function;
        let words = self.values.stack[components].iter().step_by(step).map(|&part| {
            let Lane::Of(part) = part else { return None };
            let load = function.insts()[part.value().inst()?];
            let &[handle, element, offset] = function.operands(&load) else { return None };
            let is_fixed = load.op == Op::LoadBuffer && function.definition(handle)?.op == Op::Resource;
            let byte = function.splat_bits(offset).filter(|_| is_fixed)? + 4 * part.lane() as u64;
            Some((byte, (handle, element, load.ty.scalar, part.modifier())))
        });
        let words = words.collect::<Option<Vec<_>>>().filter(|_| !self.options.has_typed_buffers())?;
        let (first, kind @ (handle, element, scalar, modifier)) = words[0];
        let stride = words.get(1)?.0.checked_sub(first)?;
        (0..).zip(&words).all(|(nth, &word)| word == (first + nth * stride, kind)).then_some(())?;
        let start = self.values.builder.int(first as u32);
        let offset = self.values.scaled_sum(start, index, stride as u32);
        let load =
            self.values.builder.emit(Inst::new(Op::LoadBuffer, scalar.vector(1)), &[handle, element, offset]);
        Some(Lane::of(load.value, 0, modifier))
    }

    /// Reads an element of an array that the profile cannot index, by selecting among all. Gives `None` if it can.
    pub(super) fn select_element(
        &mut self,
        array: &LValue,
        index: Operand,
        ty: TypeId,
        is_target: bool,
    ) -> Result<Option<LValue>> {
        let capabilities = self.options.capabilities;
        if self.module.types.has_objects(ty) {
            let is_copy = matches!(array.root, Root::Local(_) | Root::Stack) && !is_target;
            let may_choose = is_copy && self.options.language.has(Rule::ChosenResources);
            return may_choose.then(|| self.select_objects(array, index, ty)).transpose();
        }
        if capabilities.integers {
            return Ok(None);
        }
        let (is_vertex, is_limited) =
            (self.options.profile.stage == Stage::Vertex, !capabilities.indexed_temporaries);
        if is_vertex && matches!(array.root, Root::Uniform(_)) || !is_limited && (is_target || !is_vertex) {
            return Ok(None);
        }
        if is_target {
            return Err(self.values.needs_constant(
                codes::STORE_INDEX_NOT_CONSTANT,
                "in this profile, an element that is stored to must have a constant index",
            ));
        }
        let (start, width) = (self.values.stack.len(), self.module.types.components(ty));
        self.load(array)?;
        let end = self.values.stack.len();
        if is_vertex && self.values.stack[start..].iter().all(|lane| lane.constant().is_some()) {
            self.values.stack.truncate(start);
            return Ok(None);
        }
        let rows = self.values.rows(ty)?;
        if is_vertex && let Some(element) = self.indexed_copy(start, index, ty) {
            return Ok(Some(element));
        }
        if !is_limited {
            self.values.stack.truncate(start);
            return Ok(None);
        }
        let runs = rows.components.chunk_by(|a, b| a.scalar == b.scalar && b.lane != 0);
        let mut first = 0;
        for run in runs {
            let result = self.values.stack.len();
            (start..end).step_by(width).for_each(|element| {
                self.values.stack.extend_from_within(element + first..element + first + run.len())
            });
            self.choose_by_comparing(run[0].scalar.unwrap_or(Scalar::Float), index, result, run.len());
            first += run.len();
        }
        self.values.keep(start, end);
        Ok(Some(LValue::on_stack(start, ty)))
    }

    /// The same for elements that hold objects, which no memory can.
    fn select_objects(&mut self, array: &LValue, index: Operand, ty: TypeId) -> Result<LValue> {
        let (start, width) = (self.values.stack.len(), self.module.types.components(ty));
        self.load(array)?;
        let end = self.values.stack.len();
        for (number, first) in (0..).zip((start..end).step_by(width)).skip(1) {
            let number = self.values.builder.int(number);
            let is_meant = self.values.builder.op(Op::IEq, &[index, number]);
            self.values.stack.resize(end + width, self.values.builder.lane(is_meant, 0));
            self.values.stack.extend_from_within(first..first + width);
            self.values.stack.extend_from_within(start..start + width);
            self.values.select_value(ty, end)?;
            self.values.stack.copy_within(end.., start);
            self.values.stack.truncate(end);
        }
        self.values.stack.truncate(start + width);
        Ok(LValue::on_stack(start, ty))
    }

    /// Replaces the choices from `start` on the stack with the one that `choice` names, with no use of its bits.
    pub(super) fn choose_by_comparing(
        &mut self,
        scalar: Scalar,
        choice: Operand,
        start: usize,
        width: usize,
    ) {
        let end = self.values.stack.len();
        let is_vertex = self.options.language.has(Rule::FloatIntegers)
            && !self.options.capabilities.indexed_temporaries
            && self.options.profile.stage == Stage::Vertex;
        if is_vertex && width == 1 && end - start <= 4 && scalar != Scalar::Bool {
            // A vertex shader selects by multiplying, so one product can serve all the choices.
            let (choices, numbers) = (
                self.values.operand(scalar.lowered(), start, end - start),
                self.values.builder.constant(vsir::Scalar::Int, &[0, 1, 2, 3][..end - start]),
            );
            let math = &mut self.values.math(Scalar::Float);
            let (choice, choices) = (math.spread(choice, 0, numbers), math.convert(choices, scalar));
            let is_meant = math.op(Op::IEq, &[choice, numbers]);
            let weights = math.convert(is_meant, Scalar::Bool);
            let mut chosen = math.dot(weights, choices);
            if !scalar.is_float() {
                chosen = self
                    .values
                    .builder
                    .emit(Inst::new(Op::FToI, vsir::Type::INT).with(vsir::Flags::KEEPS_FRACTION), &[chosen]);
            }
            self.values.stack.truncate(start);
            return self.values.push(chosen);
        }
        self.values.stack.extend_from_within(start..start + width);
        for (number, first) in (start..end).step_by(width).enumerate().skip(1) {
            let number = self.values.builder.int(number as u32);
            let is_past = self.values.builder.op(Op::IGe, &[choice, number]);
            let (is_past, conditions): (Lane, _) =
                (self.values.builder.lane(is_past, 0), self.values.stack.len());
            self.values.stack.extend(std::iter::repeat_n(is_past, width));
            self.values.stack.extend_from_within(first..first + width);
            self.values.stack.extend_from_within(end..end + width);
            self.values.select(scalar, conditions, width, width.min(4));
            self.values.keep(end, conditions);
        }
        self.values.keep(start, end);
    }
}
