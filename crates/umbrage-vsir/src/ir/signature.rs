//! What a row of the table of opcodes says.

use super::Scalar;
use crate::eval::Evaluator;

/// The types that an operand or a result may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarClass {
    /// No value.
    Void,
    /// Only bool.
    Bool,
    /// Only int.
    Int,
    /// Only float.
    Float,
    /// Only double.
    Double,
    /// Only handle.
    Handle,
    /// Only half.
    Half,
    /// Only long.
    Long,
    /// Half, float or double.
    Real,
    /// Int or long.
    Integer,
    /// Int, long or float.
    Stored,
    /// Int, long or bool.
    Bits,
    /// Int or float.
    Word,
    /// Any but void and handle.
    Any,
    /// Any but handle.
    AnyOrVoid,
    /// Any but void.
    AnyOrHandle,
}

impl ScalarClass {
    /// Whether a type is of this class.
    pub const fn admits(self, scalar: Scalar) -> bool {
        match scalar {
            _ if matches!(self, Self::AnyOrVoid) => !matches!(scalar, Scalar::Handle),
            _ if matches!(self, Self::AnyOrHandle) => !matches!(scalar, Scalar::Void),
            Scalar::Void => matches!(self, Self::Void),
            Scalar::Handle => matches!(self, Self::Handle),
            Scalar::Bool => matches!(self, Self::Bool | Self::Bits | Self::Any),
            Scalar::Int => {
                matches!(self, Self::Int | Self::Integer | Self::Bits | Self::Word | Self::Stored | Self::Any)
            }
            Scalar::Long => {
                matches!(self, Self::Long | Self::Integer | Self::Bits | Self::Stored | Self::Any)
            }
            Scalar::Half => matches!(self, Self::Half | Self::Real | Self::Any),
            Scalar::Float => matches!(self, Self::Float | Self::Real | Self::Word | Self::Stored | Self::Any),
            Scalar::Double => matches!(self, Self::Double | Self::Real | Self::Any),
        }
    }
}

bitflags::bitflags! {
    /// What passes need to know of an opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Each lane of the result comes from the same lane of each operand, so all have one width. Unless it
        /// `CONVERTS`, operands and result of one class also have one type.
        const LANEWISE = 1;
        /// Its result has another type than its operands.
        const CONVERTS = 1 << 1;
        /// Its first two operands may be swapped.
        const COMMUTES = 1 << 2;
        /// It needs the other pixels of its quad to be running.
        const READS_QUAD = 1 << 3;
        /// Its value may depend on earlier effects: always for a variable, or else if its handle is writable.
        const READS_MEMORY = 1 << 4;
        /// It matters even if its value is unused.
        const EFFECT = 1 << 5;
        /// It takes any number of operands of its one class.
        const VARIADIC = 1 << 6;
        /// It starts a construct.
        const OPENS = 1 << 7;
        /// It ends one arm of a construct.
        const SEPARATES = 1 << 8;
        /// It is a jump.
        const JUMPS = 1 << 9;
        /// Its value depends on which lanes of the wave run it together. Such an operation is also an `EFFECT`.
        const READS_WAVE = 1 << 10;
        /// Byte code of model 5 has nothing like it.
        const MODEL_6 = 1 << 11;
        /// See [`Op::is_in_place`].
        const IN_PLACE = 1 << 12;
        /// It is a marker or a jump.
        const CONTROL = Self::OPENS.bits() | Self::SEPARATES.bits() | Self::JUMPS.bits();
    }
}

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// Each operand's class, and whether it may be [`Operand::NONE`](super::Operand::NONE).
    pub operands: &'static [(ScalarClass, bool)],
    /// The class of its result.
    pub result: ScalarClass,
    /// What passes need to know of it.
    pub traits: Traits,
    /// For one lane of a `LANEWISE` operation that needs nothing but its operands.
    pub evaluator: Option<Evaluator>,
    pub(super) evaluator_keeping_denormals: Option<Evaluator>,
}
