//! Operands. A lane is kept in the type that its instruction gave it, and is widened or narrowed only where it is used.

use rustc_hash::FxHashMap;
use umbrage_interface::Precision;
use umbrage_vsir::{Modifier, Op, Operand, Scalar, eval};

use super::CodeWriter;
use super::calls::UNDEFINED;
use crate::bitcode::LlvmScalar::{self, *};
use crate::bitcode::{BinaryCode, CastCode, LlvmOpcode, LlvmValueId, Predicate};
use crate::opcodes::DxilOpcode;

/// One lane of a value. It may be narrower than VSIR's type: an int that is 0 or 1, or 0 or -1, is an `i1`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Number {
    pub id: LlvmValueId,
    pub ty: LlvmScalar,
    /// Whether a narrow integer is widened by its sign.
    pub is_signed: bool,
}

impl Number {
    pub(super) const UNSET: Self = Self::new(UNDEFINED, I32);

    pub(super) const fn new(id: LlvmValueId, ty: LlvmScalar) -> Self {
        Self { id, ty, is_signed: false }
    }

    pub(super) const fn signed_if(self, is_signed: bool) -> Self {
        Self { is_signed, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Derivation {
    Cast(CastCode, LlvmScalar),
    Negate,
    Absolute,
    ShiftCount,
    /// Both words of a double.
    Words,
}

/// What has been derived from values in the regions that are open, and so can be used again.
#[derive(Default)]
pub(super) struct Reuse {
    known: FxHashMap<(LlvmValueId, Derivation), LlvmValueId>,
    order: Vec<(LlvmValueId, Derivation)>,
}

impl Reuse {
    pub(super) fn mark(&self) -> usize {
        self.order.len()
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        self.order.drain(mark..).for_each(|key| _ = self.known.remove(&key));
    }
}

pub(super) const fn full_type(scalar: Scalar) -> LlvmScalar {
    match scalar {
        Scalar::Bool => I1,
        Scalar::Long => I64,
        Scalar::Half => F16,
        Scalar::Float => F32,
        Scalar::Double => F64,
        _ => I32,
    }
}

pub(super) const fn type_at(scalar: Scalar, precision: Precision) -> LlvmScalar {
    match (scalar, precision) {
        (Scalar::Float, Precision::Float16 | Precision::Float10) => F16,
        (Scalar::Int, Precision::Int16 | Precision::Uint16) => I16,
        _ => full_type(scalar),
    }
}

impl CodeWriter<'_, '_> {
    /// One lane of an operand, seen through any `compose`.
    pub(super) fn single(&self, operand: Operand, lane: usize) -> (Operand, usize) {
        let lane = if operand.is_constant() { lane } else { operand.swizzle.get(lane) };
        match self.function.definition(operand).filter(|inst| inst.op == Op::Compose) {
            Some(compose) => {
                let (part, lane) = self.single(self.function.operand(compose, lane), 0);
                (Operand { modifier: part.modifier.then(operand.modifier), ..part }, lane)
            }
            None => (operand, lane),
        }
    }

    /// The bits of a lane that is a constant.
    pub(super) fn known(&self, operand: Operand, lane: usize) -> Option<u64> {
        let (operand, lane) = self.single(operand, lane);
        Some(operand.modifier.apply(operand.scalar, self.function.constant(operand)?.bits[lane]))
    }

    /// A lane as it is kept, without its modifier. A constant and an undefined value are [`Number::UNSET`].
    pub(super) fn kept(&self, operand: Operand, lane: usize) -> Number {
        let (operand, lane) = self.single(operand, lane);
        operand.value.inst().map_or(Number::UNSET, |position| self.values[position][lane])
    }

    /// A lane of an operand, as a type of the same kind.
    pub(super) fn lane_as(&mut self, operand: Operand, lane: usize, ty: LlvmScalar) -> LlvmValueId {
        if operand.is_none() {
            return UNDEFINED;
        }
        let number = self.kept(operand, lane);
        if number == Number::UNSET {
            // The validator refuses most uses of an undefined value.
            let mut bits = self.known(operand, lane).unwrap_or(0);
            if (operand.scalar, ty) == (Scalar::Float, F16) {
                bits = eval::real(Scalar::Half, eval::real_value(Scalar::Float, bits));
            }
            return self.constant(ty, bits);
        }
        let (mut value, modifier) = (self.resized(number, ty), self.single(operand, lane).0.modifier);
        if matches!(modifier, Modifier::Absolute | Modifier::NegateAbsolute) {
            value =
                self.derived(value, Derivation::Absolute, |this| this.call(DxilOpcode::FAbs, ty, &[value]));
        }
        if matches!(modifier, Modifier::Negate | Modifier::NegateAbsolute) {
            let zero = self.constant(ty, 1 << (ty.bits() - 1));
            value = self.derived(value, Derivation::Negate, |this| {
                this.binary(BinaryCode::Subtract, ty, [zero, value])
            });
        }
        value
    }

    /// A lane of an operand, as its own type.
    pub(super) fn lane(&mut self, operand: Operand, lane: usize) -> LlvmValueId {
        self.lane_as(operand, lane, full_type(operand.scalar))
    }

    /// The lanes of an operand, and undefined values after them.
    pub(super) fn lanes_as<const N: usize>(&mut self, operand: Operand, ty: LlvmScalar) -> [LlvmValueId; N] {
        std::array::from_fn(
            |lane| if lane < operand.width() { self.lane_as(operand, lane, ty) } else { UNDEFINED },
        )
    }

    pub(super) fn resized(&mut self, number: Number, to: LlvmScalar) -> LlvmValueId {
        let code = match (to.is_float(), number.ty.bits() < to.bits()) {
            _ if number.ty == to => return number.id,
            (true, true) => CastCode::FloatExtend,
            (true, false) => CastCode::FloatTruncate,
            (false, true) if number.is_signed => CastCode::SignExtend,
            (false, true) => CastCode::ZeroExtend,
            (false, false) => CastCode::Truncate,
        };
        self.cast(code, number.id, to)
    }

    pub(super) fn derived(
        &mut self,
        from: LlvmValueId,
        how: Derivation,
        make: impl FnOnce(&mut Self) -> LlvmValueId,
    ) -> LlvmValueId {
        if let Some(&known) = self.reuse.known.get(&(from, how)) {
            return known;
        }
        let value = make(self);
        self.reuse.known.insert((from, how), value);
        self.reuse.order.push((from, how));
        value
    }

    pub(super) fn cast(&mut self, code: CastCode, value: LlvmValueId, to: LlvmScalar) -> LlvmValueId {
        self.derived(value, Derivation::Cast(code, to), |this| {
            this.result(LlvmOpcode::Cast, code as u8, to, &[value])
        })
    }

    /// Adds an instruction that gives a number.
    pub(super) fn result(
        &mut self,
        kind: LlvmOpcode,
        code: u8,
        ty: LlvmScalar,
        operands: &[u32],
    ) -> LlvmValueId {
        self.usage.features.note_type(ty);
        self.body.value(kind, code, self.module.scalar_type(ty), operands)
    }

    pub(super) fn binary(
        &mut self,
        code: BinaryCode,
        ty: LlvmScalar,
        operands: [LlvmValueId; 2],
    ) -> LlvmValueId {
        self.result(LlvmOpcode::Binary, code as u8, ty, &operands)
    }

    pub(super) fn compare(&mut self, predicate: Predicate, operands: [LlvmValueId; 2]) -> LlvmValueId {
        self.result(LlvmOpcode::Compare, predicate as u8, I1, &operands)
    }

    pub(super) fn member(&mut self, aggregate: LlvmValueId, member: usize, ty: LlvmScalar) -> Number {
        Number::new(self.result(LlvmOpcode::Extract, member as u8, ty, &[aggregate]), ty)
    }

    pub(super) fn constant(&mut self, ty: LlvmScalar, bits: u64) -> LlvmValueId {
        self.module.constant(ty, bits)
    }

    pub(super) fn int(&mut self, value: u32) -> LlvmValueId {
        self.constant(I32, value.into())
    }

    pub(super) fn byte(&mut self, value: u8) -> LlvmValueId {
        self.constant(I8, value.into())
    }

    pub(super) fn boolean(&mut self, value: bool) -> LlvmValueId {
        self.constant(I1, value.into())
    }

    /// A constant, plus an operand if there is one.
    pub(super) fn sum(&mut self, operand: Operand, constant: u32) -> LlvmValueId {
        if let Some(known) = operand.present().map_or(Some(0), |operand| self.known(operand, 0)) {
            return self.int(constant.wrapping_add(known as u32));
        }
        let terms = [self.lane(operand, 0), self.int(constant)];
        if constant == 0 { terms[0] } else { self.binary(BinaryCode::Add, I32, terms) }
    }
}
