//! The data of VSIR.

mod function;
mod inst;
mod opcodes;
mod operand;
mod search;

pub use function::{Constant, Function, Program, Role, SharedMemory, Variable};
pub use inst::{AtomicOp, Barrier, Builtin, Flags, Inst};
pub use opcodes::{Class, Op, Signature, Traits};
pub use operand::{Modifier, Operand, Picks, Scalar, Swizzle, Type, Value, lane_count, lanes_of};
pub use search::{OpSet, Search};
