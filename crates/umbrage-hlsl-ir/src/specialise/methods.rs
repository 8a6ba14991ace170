//! Methods of buffers and streams, and atomics.

use umbrage_interface::{Dimension, ResourceKind};
use umbrage_vsir::{self as vsir, AtomicOp, Inst, Lane, Op, Operand};

use super::place::{Place, Root};
use super::textures::Sampling;
use super::{Result, Specialiser, Stop};
use crate::layout::Layout;
use crate::{Access, ExprId, Method, Module, Numeric, Object, ObjectKind, Scalar, TypeId};

/// How many of a method's operands, its object included, come before its outputs.
pub(super) fn inputs(module: &Module, method: Method, operands: &[ExprId]) -> usize {
    let kind = module.types.object(module.exprs[operands[0]].ty).map(|object| object.kind);
    let most = match (method, kind) {
        (Method::GetDimensions, Some(ObjectKind::Texture(dimension, access, _))) => {
            1 + usize::from(has_levels(dimension, access) && operands.len() == dimension.extents() + 3)
        }
        (Method::GetDimensions, _) => 1,
        (Method::Load, Some(ObjectKind::Texture(dimension, Access::Read, _)))
            if dimension != Dimension::Buffer =>
        {
            3 + usize::from(dimension.is_multisampled())
        }
        (Method::Load | Method::Load2 | Method::Load3 | Method::Load4, _) => 2,
        (Method::InterlockedCompareExchange | Method::InterlockedCompareStore, _) => 4,
        (_, Some(ObjectKind::Texture(dimension, ..))) if let Some(sampling) = Sampling::of(method) => {
            sampling.inputs(dimension, operands.len())
        }
        _ => 3,
    };
    most.min(operands.len())
}

pub(super) fn has_levels(dimension: Dimension, access: Access) -> bool {
    access == Access::Read && dimension != Dimension::Buffer && !dimension.is_multisampled()
}

impl Specialiser<'_> {
    pub(super) fn method(&mut self, method: Method, operands: &[ExprId], id: ExprId) -> Result {
        let module = self.module;
        let object = module.types.object(module.exprs[operands[0]].ty).ok_or(Stop::GaveUp)?;
        let (inputs, outputs) = operands.split_at(inputs(module, method, operands));
        if let ObjectKind::Stream(_) = object.kind {
            return self.stream_method(inputs);
        }
        self.check_method(method, object, inputs.len(), outputs)?;
        let (lane, ty) = (self.object(operands[0])?, module.exprs[id].ty);
        if let (Lane::ZERO, Some(numeric), []) = (lane, ty.numeric(), outputs) {
            let value = self.refused(numeric.scalar.lowered().vector(1), 4000, "this object was never set");
            (0..numeric.components()).for_each(|_| self.push(value));
            return Ok(());
        }
        let handle = self.handle_of(lane)?;
        match object.kind {
            ObjectKind::Texture(dimension, access, _)
                if dimension != Dimension::Buffer || method != Method::GetDimensions =>
            {
                self.texture_method(method, (handle, dimension, access), &inputs[1..], outputs, id)
            }
            _ if method == Method::GetDimensions => self.buffer_dimensions(handle, object, outputs),
            ObjectKind::Raw(_) => self.raw_method(method, handle, &operands[1..], ty),
            _ => self.structured_method(method, handle, object.element, &operands[1..]),
        }
    }

    fn stream_method(&mut self, operands: &[ExprId]) -> Result {
        let lane = self.object(operands[0])?;
        let variable = self.known_object(lane)?.variable;
        let streams = &self.entry()?.streams;
        let Some(index) = streams.iter().position(|stream| stream.variable == variable) else {
            return Err(self.error(3512, "this stream is no parameter of the entry point"));
        };
        let (span, start) = (self.span, self.stack.len());
        if let Some(&vertex) = operands.get(1) {
            let copy_out = streams[index].copy_out.clone().map_err(Stop::Error)?;
            self.expr(vertex)?;
            self.declare(streams[index].vertex, Some(start))?;
            self.statement(copy_out)?;
            self.at(span);
        }
        let op = if operands.len() > 1 { Op::Emit } else { Op::Cut };
        self.builder.emit(Inst::new(op, vsir::Type::VOID).on(index as u32), &[]);
        Ok(())
    }

    /// Stores one `uint` to each output.
    pub(super) fn output_sizes(&mut self, outputs: &[ExprId], sizes: &[Lane]) -> Result {
        outputs.iter().zip(sizes).try_for_each(|(&output, &size)| {
            self.stack.push(size);
            self.output(output, TypeId::UINT, self.stack.len() - 1)
        })
    }

    fn buffer_dimensions(&mut self, handle: Operand, object: Object, outputs: &[ExprId]) -> Result {
        let size = self.builder.emit(Inst::new(Op::BufferSize, vsir::Type::INT), &[handle]);
        let stride = Layout::Packed.stride(&self.module.types, object.element);
        self.output_sizes(outputs, &[self.builder.lane(size, 0), Lane::Constant(stride.into())])
    }

    /// Stores the tiled-resource status of a load, if the call asks for it.
    pub(super) fn output_status(&mut self, load: Operand, outputs: &[ExprId]) -> Result {
        if outputs.is_empty() || load.is_none() {
            return Ok(());
        }
        let lane = self.builder.swizzle(load, [0]);
        let status = self.builder.emit(Inst::new(Op::Status, vsir::Type::INT), &[lane]);
        // As in FXC, the program gets only what `CheckAccessFullyMapped` would say.
        let is_mapped = self.builder.op(Op::IsMapped, &[status]);
        let mask = self.builder.op(Op::Mask, &[is_mapped]);
        self.output_sizes(outputs, &[self.builder.lane(mask, 0)])
    }

    fn raw_method(&mut self, method: Method, handle: Operand, arguments: &[ExprId], ty: TypeId) -> Result {
        let (span, offset) = (self.span, self.vector(arguments[0])?);
        let address = [handle, Operand::NONE, offset];
        if let Some(operation) = method.name().strip_prefix("Interlocked") {
            return self.atomic(operation, address, Scalar::Uint, &arguments[1..]);
        }
        if method.name().starts_with("Store") {
            let data = self.vector(arguments[1])?;
            self.at(span);
            self.builder
                .emit(Inst::new(Op::StoreBuffer, vsir::Type::VOID), &[handle, Operand::NONE, offset, data]);
            return Ok(());
        }
        let words = vsir::Scalar::Int.vector(self.module.types.components(ty));
        self.at(span);
        let value = self.builder.emit(Inst::new(Op::LoadBuffer, words), &address);
        self.push(value);
        self.output_status(value, &arguments[1..])
    }

    fn structured_method(
        &mut self,
        method: Method,
        handle: Operand,
        ty: TypeId,
        arguments: &[ExprId],
    ) -> Result {
        let (span, start) = (self.span, self.stack.len());
        let element = match method {
            Method::Load => self.vector(arguments[0])?,
            _ => {
                arguments.iter().try_for_each(|&value| self.expr(value))?;
                self.at(span);
                self.step_counter(handle, matches!(method, Method::Append | Method::IncrementCounter))?
            }
        };
        let place = Place::new(Root::Memory { handle, element, stride: 0 }, ty);
        match method {
            Method::Append => self.store(&place, start).map(|()| self.stack.truncate(start)),
            Method::Load | Method::Consume => {
                let load = self.load_memory(&place, handle, element)?;
                if method == Method::Load {
                    // FXC's `Load` reads each matrix by rows, whatever its majority.
                    self.module.types.for_matrices(ty, &mut self.stack[start..], |matrix, values| {
                        if matrix.shape == crate::Shape::ColumnMajor {
                            crate::layout::transpose(values, matrix.rows);
                        }
                    });
                }
                self.output_status(load, arguments.get(1..).unwrap_or_default())
            }
            _ => {
                self.push(element);
                Ok(())
            }
        }
    }

    fn step_counter(&mut self, handle: Operand, is_up: bool) -> Result<Operand> {
        let resource = self.resource_of(handle);
        let kind = &mut self.resources()?.get_mut(resource).kind;
        if *kind == ResourceKind::RwStructured {
            *kind = ResourceKind::RwStructuredWithCounter;
        }
        let [op, opposite] =
            if is_up { [Op::Increment, Op::Decrement] } else { [Op::Decrement, Op::Increment] };
        if self.resources()?.count_with(resource, op) == opposite {
            return Err(self.error(4595, "a shader may increment a counter or decrement it, but not both"));
        }
        Ok(self.builder.emit(Inst::new(op, vsir::Type::INT), &[handle]))
    }

    pub(super) fn atomic_on_place(&mut self, operation: &str, place: &Place, arguments: &[ExprId]) -> Result {
        let Numeric { scalar, .. } = self.numeric(place.ty)?;
        self.require_model(umbrage_base::Model::V5_0, 3660, "atomics")?;
        let address = match place.root {
            Root::Memory { handle, element, .. } => {
                let inner = place
                    .picked()
                    .map_or(0, |(of, picks)| Layout::Packed.component_offset(of, picks[0].into()));
                let [element, offset] = self.address(place, element, place.bytes + inner);
                [handle, element, offset]
            }
            Root::Texel { handle, coordinates } => [handle, coordinates, Operand::NONE],
            _ => return Err(self.error(3549, "an atomic needs a view or group-shared memory")),
        };
        self.atomic(operation, address, scalar, arguments)
    }

    fn atomic(
        &mut self,
        operation: &str,
        [handle, element, offset]: [Operand; 3],
        scalar: Scalar,
        arguments: &[ExprId],
    ) -> Result {
        self.require_model(umbrage_base::Model::V5_0, 3660, "atomics")?;
        // The value decides the sign, and an exchange of a float moves its bits.
        let given = self.numeric(self.module.exprs[arguments[0]].ty)?.scalar;
        let scalar = if given.is_float() { given } else { scalar };
        let op = match (operation, given.is_unsigned()) {
            ("Add", _) => AtomicOp::Add,
            ("And", _) => AtomicOp::And,
            ("Or", _) => AtomicOp::Or,
            ("Xor", _) => AtomicOp::Xor,
            ("Min", false) => AtomicOp::IMin,
            ("Min", true) => AtomicOp::UMin,
            ("Max", false) => AtomicOp::IMax,
            ("Max", true) => AtomicOp::UMax,
            ("Exchange", _) => AtomicOp::Exchange,
            _ => AtomicOp::CompareExchange,
        };
        let (span, compares) = (self.span, usize::from(op == AtomicOp::CompareExchange));
        let comparand = if compares == 1 { self.vector(arguments[0])? } else { Operand::NONE };
        let value = self.vector(arguments[compares])?;
        self.at(span);
        if value.width() != 1 || (scalar.is_float() && op != AtomicOp::Exchange) || scalar == Scalar::Double {
            return Err(self.error(3681, "an atomic works on one int or uint"));
        }
        let value = self.encode(value, vsir::Scalar::Int);
        let old = self.builder.emit(
            Inst::new(Op::Atomic, vsir::Type::INT)
                .on(op as u32)
                .masked((arguments.len() > compares + 1).into()),
            &[handle, element, offset, value, comparand],
        );
        let Some(&output) = arguments.get(compares + 1) else { return Ok(()) };
        let lane = self.decode(old, 0, scalar);
        self.stack.push(lane);
        self.output(output, Numeric::scalar(scalar).id(), self.stack.len() - 1)
    }
}
