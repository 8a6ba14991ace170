//! Methods of buffers, and atomics.

use smallvec::smallvec;
use umbrage_base::{Rule, Stage, codes};
use umbrage_interface::{Conventions, Dimension, ResourceKind};
use umbrage_vsir::{self as vsir, AtomicOp, Inst, Lane, Op, Operand};

use super::addresses::address;
use super::{Objects, resource_of};
use crate::layout::BufferUse;
use crate::specialise::place::{LValue, Root};
use crate::specialise::profiles::require_stage;
use crate::values::{OutputTypes, Result, ValueBuilder};
use crate::{Method, Numeric, Object, ObjectKind, Scalar, Shape, TypeId};

/// A call of a method whose inputs have been evaluated.
#[derive(Clone, Copy)]
pub(crate) struct MethodCall<'a> {
    pub method: Method,
    /// The inputs that follow the object.
    pub arguments: &'a [Operand],
    pub result: TypeId,
    /// How many output arguments it has.
    pub outputs: usize,
    /// Whether every loop has been unrolled that could be, so that what is not constant now never will be.
    pub is_unrolled: bool,
}

/// The same for an atomic.
#[derive(Clone, Copy)]
pub(crate) struct AtomicCall<'a> {
    /// Of the intrinsic or the method.
    pub name: &'a str,
    /// The value, after the one to compare with if there is one.
    pub arguments: &'a [Operand],
    /// Their type, which decides the sign.
    pub scalar: Scalar,
    pub gives_old_value: bool,
}

impl Objects<'_> {
    /// Pushes the result of a method, and then the values for its outputs. A value to append is on the stack already.
    pub(crate) fn method(
        &mut self,
        values: &mut ValueBuilder,
        object: Object,
        handle: Operand,
        call: &MethodCall,
    ) -> Result<OutputTypes> {
        match (object.kind, call.method) {
            (ObjectKind::Texture(dimension, access, _), method)
                if dimension != Dimension::Buffer || method != Method::GetDimensions =>
            {
                self.texture_method(values, call, (handle, dimension, access))
            }
            (ObjectKind::Feedback(_), _) => self.write_feedback(values, handle, call),
            (_, Method::GetDimensions) => {
                let size = values.builder.emit(Inst::new(Op::BufferSize, vsir::Type::INT), &[handle]);
                let sizes = [
                    values.builder.lane(size, 0),
                    Lane::Constant(
                        self.options
                            .layout_of(BufferUse::Structured)
                            .stride(values.types, object.element)
                            .into(),
                    ),
                ];
                Ok(push_sizes(values, &sizes, call.outputs))
            }
            (ObjectKind::Raw(_), _) => Ok(raw_method(values, handle, call)),
            _ => self.structured_method(values, handle, object.element, call),
        }
    }

    /// A pointer for inline SPIR-V, if the place is one that an atomic could work on.
    pub(crate) fn pointer_to(&self, values: &mut ValueBuilder, place: &LValue) -> Option<Operand> {
        let scalar = place.ty.numeric().filter(|it| it.components() == 1 && it.scalar.bytes() >= 4)?.scalar;
        let [handle, element, offset] = atomic_target(values, place)?;
        let width = values
            .builder
            .constant(if scalar.bytes() == 8 { vsir::Scalar::Long } else { vsir::Scalar::Int }, &[0]);
        Some(
            values
                .builder
                .emit(Inst::new(Op::Pointer, vsir::Type::HANDLE), &[handle, element, offset, width]),
        )
    }

    fn write_feedback(
        &self,
        values: &mut ValueBuilder,
        map: Operand,
        call: &MethodCall,
    ) -> Result<OutputTypes> {
        // Which operands the arguments after the coordinates are.
        let places: &[usize] = match call.method {
            Method::WriteSamplerFeedback => &[8],
            Method::WriteSamplerFeedbackBias => &[4, 8],
            Method::WriteSamplerFeedbackLevel => &[5],
            _ => &[6, 7, 8],
        };
        if call.method <= Method::WriteSamplerFeedbackBias && self.options.profile.stage != Stage::Library {
            require_stage(values, self.options, Stage::Pixel, &format!("`{}`", call.method))?;
        }
        let mut operands = [Operand::NONE; 9];
        operands[0] = map;
        [1, 2, 3]
            .iter()
            .chain(places)
            .zip(call.arguments)
            .for_each(|(&at, &argument)| operands[at] = argument);
        values.builder.emit(Inst::new(Op::WriteFeedback, vsir::Type::VOID), &operands);
        Ok(OutputTypes::new())
    }

    /// Reorders what a `Load` has pushed from `start` on, where it reads a matrix by rows.
    pub(crate) fn orient_loaded(&self, values: &mut ValueBuilder, ty: TypeId, start: usize) {
        let is_by_rows = values.language.has(Rule::LoadsIgnoreOrientation)
            || values.language.has(Rule::MatrixLoadsIgnoreOrientation)
                && ty.numeric().is_some()
                && self.options.conventions() == Conventions::Direct3d;
        if is_by_rows {
            values.types.for_matrices(ty, &mut values.stack[start..], |matrix, components| {
                if matrix.shape == Shape::ColumnMajor {
                    crate::layout::transpose(components, matrix.rows);
                }
            });
        }
    }

    fn structured_method(
        &mut self,
        values: &mut ValueBuilder,
        handle: Operand,
        ty: TypeId,
        call: &MethodCall,
    ) -> Result<OutputTypes> {
        let (method, start) = (call.method, values.stack.len());
        let element = match method {
            Method::Load => call.arguments[0],
            _ => self.step_counter(
                values,
                handle,
                matches!(method, Method::Append | Method::IncrementCounter),
            )?,
        };
        let place = self.element_place(handle, element, ty);
        match method {
            Method::Append => {
                let value = start - values.types.components(ty);
                self.store_memory(values, &place, handle, element, value)?;
                values.stack.truncate(value);
            }
            Method::Load | Method::Consume => {
                let load = self.load_memory(values, &place, handle, element)?;
                if method == Method::Load {
                    self.orient_loaded(values, ty, start);
                }
                return Ok(push_status(values, load, call.outputs));
            }
            _ => values.push(element),
        }
        Ok(OutputTypes::new())
    }

    fn step_counter(&mut self, values: &mut ValueBuilder, handle: Operand, is_up: bool) -> Result<Operand> {
        let resource = resource_of(values, handle);
        let kind = &mut self.resources.get_mut(resource).kind;
        if *kind == ResourceKind::RwStructured {
            *kind = ResourceKind::RwStructuredWithCounter;
        }
        let [op, opposite] =
            if is_up { [Op::Increment, Op::Decrement] } else { [Op::Decrement, Op::Increment] };
        if self.resources.count_with(resource, op) == opposite {
            return Err(values.error(
                codes::COUNTER_BOTH_WAYS,
                "a shader may increment a counter or decrement it, but not both",
            ));
        }
        Ok(values.builder.emit(Inst::new(op, vsir::Type::INT), &[handle]))
    }
}

fn raw_method(values: &mut ValueBuilder, handle: Operand, call: &MethodCall) -> OutputTypes {
    if let &[offset, data] = call.arguments {
        values
            .builder
            .emit(Inst::new(Op::StoreBuffer, vsir::Type::VOID), &[handle, Operand::NONE, offset, data]);
        return OutputTypes::new();
    }
    let words = vsir::Scalar::Int.vector(values.types.components(call.result));
    let value =
        values.builder.emit(Inst::new(Op::LoadBuffer, words), &[handle, Operand::NONE, call.arguments[0]]);
    values.push(value);
    push_status(values, value, call.outputs)
}

/// Pushes one `uint` for each output.
pub(super) fn push_sizes(values: &mut ValueBuilder, sizes: &[Lane], outputs: usize) -> OutputTypes {
    let sizes = &sizes[..outputs.min(sizes.len())];
    values.stack.extend(sizes);
    smallvec![TypeId::UINT; sizes.len()]
}

/// Pushes the tiled-resource status of a load, if the call has an output for it.
pub(crate) fn push_status(values: &mut ValueBuilder, load: Operand, outputs: usize) -> OutputTypes {
    if outputs == 0 || load.is_none() {
        return OutputTypes::new();
    }
    let builder = &mut values.builder;
    let lane = builder.swizzle(load, [0]);
    let status = builder.emit(Inst::new(Op::Status, vsir::Type::INT), &[lane]);
    // As in FXC, the program gets only what `CheckAccessFullyMapped` would say.
    let is_mapped = builder.op(Op::IsMapped, &[status]);
    let word = values.encode(is_mapped, vsir::Scalar::Int);
    values.push(word);
    smallvec![TypeId::UINT]
}

/// The handle, the element and the byte offset of a scalar in a view or in memory.
fn atomic_target(values: &mut ValueBuilder, place: &LValue) -> Option<[Operand; 3]> {
    match place.root {
        Root::Memory { handle, element, .. } => {
            let picked = place.picked().zip(place.layout);
            let inner =
                picked.map_or(0, |((of, picks), layout)| layout.component_offset(of, picks[0].into()));
            let [element, offset] = address(values, place, element, place.bytes + inner);
            Some([handle, element, offset])
        }
        Root::Texel { handle, coordinates } => Some([handle, coordinates, Operand::NONE]),
        _ => None,
    }
}

impl AtomicCall<'_> {
    /// Works on a scalar in a view or in shared memory.
    pub(crate) fn on_place(
        &self,
        objects: &Objects,
        values: &mut ValueBuilder,
        place: &LValue,
    ) -> Result<OutputTypes> {
        let Some(target) = atomic_target(values, place) else {
            return Err(
                values.error(codes::BAD_ATOMIC_TARGET, "an atomic needs a view or group-shared memory")
            );
        };
        if matches!(place.root, Root::Memory { .. }) && !objects.allows_atomic(values, target[0], self.scalar)
        {
            return Err(
                values.unsupported("an atomic on a group-shared variable that holds numbers of other widths")
            );
        }
        self.emit(values, target, values.numeric(place.ty)?.scalar)
    }

    /// Works on a `held` scalar, at a handle, an element and a byte offset. Pushes the old value if that is asked for.
    pub(crate) fn emit(
        &self,
        values: &mut ValueBuilder,
        [handle, element, offset]: [Operand; 3],
        held: Scalar,
    ) -> Result<OutputTypes> {
        // An exchange of a float moves its bits.
        let scalar = if self.scalar.is_float() { self.scalar } else { held };
        let name = self.name.trim_start_matches("Interlocked");
        let suffixes = ["64", "Bitwise", "Float"];
        let op = match (
            suffixes.iter().fold(name, |name, suffix| name.trim_end_matches(suffix)),
            self.scalar.is_unsigned(),
        ) {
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
        let (comparand, value) = match *self.arguments {
            [comparand, value] => (comparand, value),
            _ => (Operand::NONE, self.arguments[0]),
        };
        let moves_bits = op == AtomicOp::Exchange || name.ends_with("Bitwise");
        if value.width() != 1 || scalar.is_float() && !moves_bits || scalar == Scalar::Double {
            return Err(values.error(codes::BAD_ATOMIC_TYPE, "an atomic works on one int or uint"));
        }
        let bits = if scalar.bytes() == 8 { vsir::Scalar::Long } else { vsir::Scalar::Int };
        let [value, comparand] =
            [value, comparand].map(|it| it.present().map_or(it, |it| values.encode(it, bits)));
        let atomic =
            Inst::of_atomic(op, value.ty()).with_if(vsir::Flags::WANTS_OLD_VALUE, self.gives_old_value);
        let old = values.builder.emit(atomic, &[handle, element, offset, value, comparand]);
        if !self.gives_old_value {
            return Ok(OutputTypes::new());
        }
        let lane = values.decode(old, 0, scalar);
        values.stack.push(lane);
        Ok(smallvec![Numeric::scalar(scalar).id()])
    }
}
