//! Inline SPIR-V. Each number of an argument is an operand of its own, and the back end puts them together again.

use umbrage_interface::{InlineAction, InlineOperand, InlineSpirv, InlineType};
use umbrage_vsir::{self as vsir, Inst, Op, Operand};

use super::Specialiser;
use super::deref::DerefVisit;
use super::place::{LValue, Root};
use crate::layout::BufferUse;
use crate::values::{Evaluate, Result};
use crate::{ExprId, ExprKind, Numeric, Shape, TypeId};

const LOAD: u32 = 61;
const STORE: u32 = 62;
const ACCESS_CHAIN: u32 = 65;
const BOUNDED_ACCESS_CHAIN: u32 = 66;
const COPY_OBJECT: u32 = 83;
const POINTER_TO_INTEGER: u32 = 117;
const INTEGER_TO_POINTER: u32 = 120;
const BITCAST: u32 = 124;
const COPY_LOGICAL: u32 = 400;
/// The memory operand that an alignment follows.
const ALIGNED: u64 = 2;

impl Specialiser<'_> {
    pub(super) fn inline_spirv(&mut self, inputs: &[ExprId], id: ExprId) -> Result {
        let number = self.flags(inputs[0])?;
        let (spirv, inputs, result) =
            (&self.module.inline_spirv[number as usize], &inputs[1..], self.module.exprs[id].ty);
        if self.without_instruction(spirv, inputs, id)? {
            return Ok(());
        }
        let (mut operands, mut copies) = (Vec::new(), Vec::new());
        for (nth, &input) in (1..).zip(inputs) {
            let (start, ty) = (self.values.stack.len(), self.module.exprs[input].ty);
            match self.module.exprs[input].kind {
                ExprKind::Reference(deref) if self.module.types.holds(ty).numbers => {
                    let place = self.target(deref, &mut DerefVisit::store())?;
                    if let Some(pointer) = self.objects.pointer_to(&mut self.values, &place) {
                        operands.push(pointer);
                        continue;
                    }
                    self.load(&place)?;
                    copies.push((nth, place));
                }
                _ => self.expr(input)?,
            }
            for (at, component) in (start..).zip(&self.values.rows(ty)?.components) {
                let lane = self.values.stack[at];
                operands.push(match component.scalar {
                    Some(scalar) => self.values.builder.scalar(scalar.lowered(), lane),
                    None => self.objects.handle_of(&mut self.values, lane)?,
                });
            }
            self.values.stack.truncate(start);
        }
        self.values.at(self.module.exprs[id].span);
        if spirv.action == InlineAction::Instruction(COPY_OBJECT)
            && matches!(spirv.operands[..], [InlineOperand::Reference(_)])
        {
            let pointer = operands.first().filter(|it| it.scalar == vsir::Scalar::Handle);
            let what = "a pointer to anything but an integer in a buffer, a texture or group-shared memory";
            self.values.push(*pointer.ok_or_else(|| self.values.unsupported(what))?);
            return Ok(());
        }
        let op = if spirv.is_pure() { Op::InlinePure } else { Op::Inline };
        let results = self.values.builder.emit(Inst::new(op, vsir::Type::HANDLE).on(number), &operands);
        for (nth, place) in copies {
            let start = self.values.stack.len();
            self.push_parts(results, nth, place.ty)?;
            self.store(&place, start)?;
            self.values.stack.truncate(start);
        }
        if result == TypeId::VOID { Ok(()) } else { self.push_parts(results, 0, result) }
    }

    /// Pushes an instruction's result, or what it has left in its nth argument.
    fn push_parts(&mut self, results: Operand, nth: u32, ty: TypeId) -> Result {
        for (at, component) in (0..).zip(&self.values.rows(ty)?.components) {
            let ty = component.scalar.map_or(vsir::Type::HANDLE, |scalar| scalar.lowered().vector(1));
            let part = self.values.builder.emit(Inst::new(Op::InlinePart, ty).on(nth).at(at), &[results]);
            self.values.push(part);
        }
        Ok(())
    }

    /// Does the copies, and the accesses by address, whose types would need the layouts that only we can give.
    fn without_instruction(&mut self, spirv: &InlineSpirv, inputs: &[ExprId], id: ExprId) -> Result<bool> {
        let (InlineAction::Instruction(opcode), Some(InlineOperand::Value(first))) =
            (&spirv.action, spirv.operands.first())
        else {
            return Ok(false);
        };
        let is_address = |ty: &InlineType| matches!(ty, InlineType::Address(_));
        let is_whole = |expr: ExprId| self.module.types.components(self.module.exprs[expr].ty) == 1;
        let casts_address = (is_address(first) || spirv.result.as_ref().is_some_and(is_address))
            && is_whole(inputs[0])
            && is_whole(id);
        let stored = inputs.get(1).copied().filter(|_| *opcode == STORE);
        match *opcode {
            COPY_OBJECT | COPY_LOGICAL => self.expr(inputs[0])?,
            BITCAST | INTEGER_TO_POINTER | POINTER_TO_INTEGER if casts_address => self.expr(inputs[0])?,
            ACCESS_CHAIN | BOUNDED_ACCESS_CHAIN if is_address(first) => {
                self.access_chain(inputs[0], &inputs[1..])?
            }
            LOAD | STORE
                if is_address(first)
                    && let [kind, alignment] = inputs[1 + usize::from(stored.is_some())..] =>
            {
                let kind = self.vector(kind)?;
                if self.values.builder.as_splat(kind) != Some(ALIGNED) {
                    return Ok(false);
                }
                let memory = self.memory_at(inputs[0], alignment)?;
                self.move_bytes(memory, None, stored, id, 0)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Pushes the address of a part of what an address points to.
    fn access_chain(&mut self, address: ExprId, indices: &[ExprId]) -> Result {
        let (module, base) = (self.module, self.address(address)?);
        let pointee = module.pointees.iter().find(|pair| pair.0 == module.exprs[address].ty);
        let mut place = self.pointee_place(Operand::NONE, pointee.map_or(TypeId::VOID, |pair| pair.1));
        for &expr in indices {
            let (index, types) = (self.vector(expr)?, &module.types);
            let number = self.values.builder.as_splat(index).unwrap_or(u64::MAX);
            let field =
                types.struct_id(place.ty).and_then(|id| types.structs[id].fields.get(number as usize));
            let vector = place.ty.numeric().filter(|it| it.shape == Shape::Vector);
            let element = types
                .array(place.ty)
                .map(|array| array.0)
                .or(vector.map(|it| Numeric::scalar(it.scalar).id()));
            place = match (field, element) {
                (Some(field), _) => self.field(place, number as u32, field.ty),
                (_, Some(element)) => self.indexed(place, (index, expr), element, false)?,
                _ => {
                    return Err(self
                        .values
                        .unsupported("an access chain to anything but a field or an element"));
                }
            };
        }
        let builder = &mut self.values.builder;
        let mut offset = builder.constant(vsir::Scalar::Int, &[place.bytes.into()]);
        if place.dynamic != Operand::NONE {
            offset = builder.op(Op::IAdd, &[place.dynamic, offset]);
        }
        let zero = builder.constant(vsir::Scalar::Int, &[0]);
        let offset = builder.op(Op::PackLong, &[offset, zero]);
        let sum = builder.op(Op::IAdd, &[base, offset]);
        self.values.push(sum);
        Ok(())
    }

    fn address(&mut self, pointer: ExprId) -> Result<Operand> {
        let start = self.values.stack.len();
        self.expr(pointer)?;
        let address = self.values.operand(vsir::Scalar::Long, start, 1);
        self.values.stack.truncate(start);
        Ok(address)
    }

    /// The device's memory from an address on.
    pub(super) fn memory_at(&mut self, address: ExprId, alignment: ExprId) -> Result<Operand> {
        let (alignment, address) = (self.flags(alignment)?, self.address(address)?);
        Ok(self.values.builder.emit(Inst::new(Op::Address, vsir::Type::HANDLE).on(alignment), &[address]))
    }

    /// What an address points to, which is laid out as in a structured buffer.
    pub(super) fn pointee_place(&self, handle: Operand, ty: TypeId) -> LValue {
        let memory = Root::Memory { handle, element: Operand::NONE, stride: 0 };
        LValue::new(memory, ty).laid_out(self.options.layout_of(BufferUse::Structured))
    }
}
