//! The data of VSIR.

mod debug;
mod function;
mod immediates;
mod inst;
mod opcodes;
mod operand;
mod program;
mod rays;
mod search;
mod signature;

pub use debug::{DebugField, DebugFrame, DebugFunction, DebugInfo, DebugType, DebugVariable};
pub use function::{Constant, Function, Variable};
pub use immediates::{AtomicOp, Barrier, Builtin, TargetKind};
pub use inst::{Flags, Inst};
pub use opcodes::Op;
pub use operand::{Modifier, Operand, Picks, Scalar, Swizzle, Type, Value, lane_count, lanes_of};
pub use program::{EntryPoint, Library, Program, Role, SharedMemory};
pub use rays::{RayFlags, RayProperty};
pub use search::{OpSet, Search};
pub use signature::{ScalarClass, Signature, Traits};
