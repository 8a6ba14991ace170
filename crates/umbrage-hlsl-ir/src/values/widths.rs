//! Arithmetic on 16-bit numbers, and the intrinsics whose formulas depend on a number's width.
//!
//! A 16-bit integer is held in 32 bits, extended by its sign if it has one.

use smallvec::SmallVec;
use umbrage_interface::Precision;
use umbrage_vsir::{self as vsir, Op, Operand};

use super::math::Math;
use crate::Scalar;

impl Math<'_> {
    /// The low bits of an int, as this type.
    pub(crate) fn wrapped(&mut self, value: Operand) -> Operand {
        match self.scalar {
            // The precision lets the target keep the result in half a register.
            Scalar::Uint16 if self.has_short_integers => {
                let mask = self.builder.splat(value.ty(), 0xffff);
                self.builder.emit(
                    vsir::Inst::new(Op::And, value.ty()).at_precision(Precision::Uint16),
                    &[value, mask],
                )
            }
            Scalar::Uint16 => self.builder.with_int(Op::And, value, 0xffff),
            Scalar::Int16 => {
                let raised = self.builder.with_int(Op::Shl, value, 16);
                self.builder.with_int(Op::IShr, raised, 16)
            }
            _ => value,
        }
    }

    /// [`Math::op`] for a type of 16 bits.
    pub(super) fn short_op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        use Op::*;
        let mut operands = SmallVec::<[Operand; 4]>::from_slice(operands);
        if operands[0].scalar == vsir::Scalar::Half
            && op.signature().operands[0].0 == vsir::ScalarClass::Float
        {
            operands.iter_mut().for_each(|half| *half = self.builder.op(HToF, &[*half]));
            let float = self.builder.op(op, &operands);
            return self.builder.op(FToH, &[float]);
        }
        if matches!(op, Shl | IShr | UShr) {
            operands[1] = self.builder.with_int(And, operands[1], 15);
        }
        let value = self.builder.op(op, &operands);
        let may_overflow = matches!(
            op,
            IAdd | ISub | INeg | IMul | IMad | IDiv | UDiv | URem | Shl | Not | FToI | FToU | LongLow
        );
        if may_overflow && value.scalar == vsir::Scalar::Int { self.wrapped(value) } else { value }
    }

    /// The same arithmetic on another type.
    pub(crate) fn of(&mut self, scalar: Scalar) -> Math<'_> {
        Math { builder: self.builder, scalar, ..*self }
    }

    /// Counts, finds or reverses the bits of an integer of any width.
    pub(super) fn on_bits(&mut self, op: Op, x: Operand) -> Operand {
        match self.scalar.bytes() {
            8 => self.builder.long_bits(op, x),
            2 if op == Op::ReverseBits => {
                let reversed = self.builder.op(op, &[x]);
                self.builder.with_int(
                    if self.scalar.is_unsigned() { Op::UShr } else { Op::IShr },
                    reversed,
                    16,
                )
            }
            2 if op == Op::CountBits => {
                let own = self.of(Scalar::Uint16).wrapped(x);
                self.builder.op(op, &[own])
            }
            _ => self.op(op, &[x]),
        }
    }

    /// The same bits as this type, which is as wide as theirs.
    pub(super) fn reinterpret(&mut self, x: Operand) -> Operand {
        match (x.scalar, self.scalar.lowered()) {
            (from, to) if from == to => self.wrapped(x),
            (_, vsir::Scalar::Half) => self.op(Op::PackHalf, &[x]),
            (vsir::Scalar::Half, _) => {
                let bits = self.op(Op::HalfBits, &[x]);
                self.wrapped(bits)
            }
            _ => self.builder.op(Op::Bitcast, &[x]),
        }
    }
}
