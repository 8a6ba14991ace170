//! The data of HLSL IR. A [`Module`] that reaches `lower` has passed the type checker, and holds
//! no [`TypeId::ERROR`].

mod classes;
mod code;
mod intrinsics;
mod module;
mod types;

pub use code::{
    BinaryOp, Case, Expr, ExprId, ExprKind, Hint, Literal, Stmt, StmtId, StmtKind, Swizzle, UnaryOp,
};
pub use intrinsics::{Intrinsic, Method};
pub use module::{
    Buffer, BufferId, EntryAttributes, Function, FunctionId, Modifiers, Module, Register, Semantic, Storage,
    Variable, VariableId, Varying, VulkanAttributes,
};
pub use types::{
    Access, Field, Normalisation, Numeric, Object, ObjectKind, Scalar, Shape, Struct, StructId, StructKind,
    Type, TypeId, Types,
};
