//! LLVM 3.7 bitcode, as far as DXIL uses it. Nothing here knows what a shader is.
//!
//! The reader fills in a module's types, values, metadata and bodies. The builders fill in the same, for `encode`.

mod body;
mod build;
mod build_body;
mod encode;
mod metadata;
mod module;
mod stream;
mod types;

pub(crate) use body::{LlvmBody, LlvmInstruction, LlvmOpcode};
pub(crate) use build::{FunctionAttributes, LlvmScalar, LlvmValueId, MetadataId, ModuleBuilder};
pub(crate) use build_body::{
    Attachment, BinaryCode, BlockLabel, BodyBuilder, BuiltBody, CastCode, DebugLocation, Predicate,
};
pub(crate) use metadata::{Metadata, MetadataNode};
pub(crate) use module::{LlvmModule, ValueForm};
pub(crate) use types::{LlvmTypeId, TypeShape};

/// A run of items in one of a module's pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PoolRange {
    start: u32,
    len: u32,
}

impl PoolRange {
    fn add<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self::since(start, pool)
    }

    fn since<T>(start: usize, pool: &[T]) -> Self {
        Self { start: start as u32, len: (pool.len() - start) as u32 }
    }

    pub(crate) fn of<T>(self, pool: &[T]) -> &[T] {
        &pool[self.start as usize..][..self.len as usize]
    }
}
