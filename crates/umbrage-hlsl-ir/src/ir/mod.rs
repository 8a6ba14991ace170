//! The data of HLSL IR. A [`Module`] that reaches `lower` has passed the type checker, and holds
//! no [`TypeId::ERROR`].

mod classes;
mod code;
mod deref;
mod intrinsics;
mod module;
mod numeric;
mod types;
mod visit;

pub use code::{
    BinaryOp, Branch, Case, Expr, ExprId, ExprKind, Hint, Literal, Stmt, StmtId, StmtKind, Swizzle, UnaryOp,
    UpdateForm,
};
pub use deref::{Deref, DerefRoot, PathStep, Selector};
pub use intrinsics::{Intrinsic, Method};
pub use module::{
    Buffer, BufferId, EntryAttributes, Function, FunctionId, HostConstant, LibraryEntry, MeshParameter,
    Modifiers, Module, Register, Semantic, Storage, Variable, VariableId, Varying, VulkanAttributes,
};
pub use numeric::{Numeric, Scalar, Shape};
pub use types::{
    Access, Enum, EnumId, Field, Normalisation, Object, ObjectKind, Struct, StructId, StructKind, Type,
    TypeId, Types,
};
