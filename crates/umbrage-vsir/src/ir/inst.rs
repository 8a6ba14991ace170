//! Instructions and their immediate fields.

use umbrage_base::List;
use umbrage_interface::Precision;

use super::{Op, Operand, Type};

/// One instruction. Each [`Op`] says what it keeps in `target`, `offset` and `mask`; they are 0 otherwise.
#[derive(Clone, Copy, Debug)]
// In this order, value numbering reads its key in a few loads. At 32 bytes, a shift indexes it.
#[repr(C, align(16))]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    /// Of the result. Values of different precisions mix freely.
    pub precision: Precision,
    /// The lanes that a store writes. Its data has one lane for each, in order.
    pub mask: u8,
    /// What it names: a construct, a variable, a resource, a signature element.
    pub target: u32,
    pub offset: u32,
    /// The source offset that it came from, or 0.
    pub origin: u32,
    pub(crate) operands: List<Operand>,
}

impl Inst {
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

    #[must_use]
    pub const fn on(self, target: u32) -> Self {
        Self { target, ..self }
    }

    #[must_use]
    pub const fn at(self, offset: u32) -> Self {
        Self { offset, ..self }
    }

    #[must_use]
    pub const fn masked(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    #[must_use]
    pub const fn with(self, flags: Flags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    #[must_use]
    pub const fn at_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// Neither we nor the driver may reorder or fuse it.
        const PRECISE = 1;
        /// The result is clamped as by [`Op::Saturate`]. Only `passes::fuse` sets it, for the byte code
        /// back ends.
        const SATURATE = 1 << 1;
        /// On a handle: its index may differ between the threads of a draw.
        const NON_UNIFORM = 1 << 2;
        /// On an `if` or a switch: the source wants it kept.
        const BRANCH = 1 << 3;
        /// On an `if`: the source wants both arms run.
        const FLATTEN = 1 << 4;
        /// On a handle: another resource with this flag may be the same memory.
        const MAY_ALIAS = 1 << 5;
    }

    /// What an [`Op::Barrier`] waits for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Barrier: u32 {
        const THREADS = 1;
        const SHARED_MEMORY = 1 << 1;
        /// Writes to views, as the group sees them.
        const GROUP_VIEWS = 1 << 2;
        /// Writes to views, as the device sees them.
        const DEVICE_VIEWS = 1 << 3;
    }
}

umbrage_base::named_enum! {
    pub enum AtomicOp {
        Add = "add",
        And = "and",
        Or = "or",
        Xor = "xor",
        IMin = "imin",
        IMax = "imax",
        UMin = "umin",
        UMax = "umax",
        Exchange = "exchange",
        CompareExchange = "compare_exchange",
    }

    /// An input that no signature lists. A geometry shader's primitive id is in its signature, with no
    /// register, and is read this way too.
    pub enum Builtin {
        DispatchThreadId = "dispatch_thread_id",
        GroupId = "group_id",
        GroupThreadId = "group_thread_id",
        GroupIndex = "group_index",
        Coverage = "coverage",
        InnerCoverage = "inner_coverage",
        PrimitiveId = "primitive_id",
        GeometryInstanceId = "geometry_instance_id",
        OutputControlPointId = "output_control_point_id",
        DomainLocation = "domain_location",
    }
}

impl Builtin {
    pub const fn ty(self) -> Type {
        match self {
            Self::DispatchThreadId | Self::GroupId | Self::GroupThreadId => super::Scalar::Int.vector(3),
            Self::DomainLocation => super::Scalar::Float.vector(3),
            _ => Type::INT,
        }
    }
}
