//! Instructions and their flags.

use umbrage_base::List;
use umbrage_interface::Precision;

use super::{Op, Operand, Type};

/// One instruction. An immediate that its [`Op`] has no use for is 0.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result, or void.
    pub ty: Type,
    /// What changes its meaning or its treatment.
    pub flags: Flags,
    /// Of the result. Values of different precisions mix freely.
    pub precision: Precision,
    /// The lanes that a store writes. Its data has one lane for each, in order.
    pub mask: u8,
    /// What it names, which is of the opcode's [`TargetKind`](super::TargetKind).
    pub target: u32,
    /// The row of a load or a store, or the next marker of a construct.
    pub offset: u32,
    /// The source offset that it came from, or 0.
    pub origin: u32,
    pub(crate) operands: List<Operand>,
}

impl Inst {
    /// An instruction with no flags and no immediates, at full precision.
    pub const fn new(op: Op, ty: Type) -> Self {
        Self {
            op,
            ty,
            flags: Flags::empty(),
            precision: Precision::Full,
            mask: 0,
            target: 0,
            offset: 0,
            origin: 0,
            operands: List::EMPTY,
        }
    }

    /// Whether it gives a value, and must run even if nothing reads that.
    pub fn gives_effect(&self) -> bool {
        self.op.is(super::Traits::EFFECT) & (self.ty.lanes != 0)
    }

    pub(crate) fn is_plain_copy(&self) -> bool {
        (self.op == Op::Copy) & self.flags.is_empty()
    }

    /// With another opcode.
    #[must_use]
    pub const fn as_op(self, op: Op) -> Self {
        Self { op, ..self }
    }

    /// With another type.
    #[must_use]
    pub const fn of_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// With this `target`.
    #[must_use]
    pub const fn on(self, target: u32) -> Self {
        Self { target, ..self }
    }

    /// With this `offset`.
    #[must_use]
    pub const fn at(self, offset: u32) -> Self {
        Self { offset, ..self }
    }

    /// With this `mask`.
    #[must_use]
    pub const fn masked(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    /// With these flags too.
    #[must_use]
    pub const fn with(self, flags: Flags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    /// With some flags, if a condition holds.
    #[must_use]
    pub const fn with_if(self, flags: Flags, holds: bool) -> Self {
        if holds { self.with(flags) } else { self }
    }

    /// With this precision.
    #[must_use]
    pub const fn at_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }
}

bitflags::bitflags! {
    /// What changes the meaning of an instruction, or how passes treat it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// Neither we nor the driver may reorder or fuse it.
        const PRECISE = 1;
        /// The result is clamped as by [`Op::Saturate`]. Only `passes::fuse` sets it, for the byte code
        /// back ends.
        const SATURATE = 1 << 1;
        /// On a handle: its index may differ between the threads of a draw.
        const NON_UNIFORM = 1 << 2;
        /// On an `if`, a switch or a loop: the source wants it kept.
        const BRANCH = 1 << 3;
        /// On an `if`: the source wants both arms run.
        const FLATTEN = 1 << 4;
        /// On a handle: another resource with this flag may be the same memory.
        const MAY_ALIAS = 1 << 5;
        /// On `ftoi`: where integers are floats, the result may keep its fraction.
        const KEEPS_FRACTION = 1 << 6;
        /// On an atomic: the source asks for the old value, whether or not anything reads it.
        const WANTS_OLD_VALUE = 1 << 7;
        /// On a sample, for Direct3D 9's byte code: the coordinates are four lanes, of which the last is the bias, the
        /// level, or for `sample` a divisor.
        const PACKED = 1 << 8;
        /// On a message: it reports an error.
        const ERROR = 1 << 9;
        /// On `if` or `discard`: it acts on false. Only a back end sets it.
        const INVERTED = 1 << 10;
        /// On a load in a hull phase: the number of the phase's instance adds to its index. Only a back end sets it.
        const PER_INSTANCE = 1 << 11;
    }
}
