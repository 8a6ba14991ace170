//! Short ways to write what readers and passes often need.

use super::Builder;
use crate::{Inst, Op, Operand, Scalar, Type};

impl Builder {
    /// Of a read-only resource that is no array.
    pub fn handle(&mut self, resource: u32) -> Operand {
        self.emit(Inst::new(Op::Resource, Type::HANDLE).on(resource), &[Operand::NONE])
    }

    /// A constant with one float in each lane.
    pub fn floats(&mut self, lanes: usize, value: f32) -> Operand {
        self.splat(Scalar::Float.vector(lanes), value.to_bits().into())
    }

    /// An operand's first lane, repeated.
    pub fn spread(&mut self, operand: Operand, lanes: usize) -> Operand {
        self.swizzle(operand, std::iter::repeat_n(0, lanes))
    }

    /// An operation whose second operand is this float in each lane.
    pub fn with_float(&mut self, op: Op, first: Operand, value: f32) -> Operand {
        let second = self.floats(first.width(), value);
        self.op(op, &[first, second])
    }

    /// The same for an int or a long.
    pub fn with_int(&mut self, op: Op, first: Operand, value: u32) -> Operand {
        let second = self.splat(first.ty(), value.into());
        self.op(op, &[first, second])
    }

    /// Whether an int has any of these bits.
    pub fn has_bits(&mut self, word: Operand, bits: u32) -> Operand {
        let masked = self.with_int(Op::And, word, bits);
        self.with_int(Op::INe, masked, 0)
    }

    /// A `select` on one condition for all lanes.
    pub fn choose(&mut self, condition: Operand, first: Operand, second: Operand) -> Operand {
        let condition = self.spread(condition, first.width());
        self.op(Op::Select, &[condition, first, second])
    }
}
