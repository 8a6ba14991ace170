//! LLVM 3.7 bitcode, as far as DXIL uses it. Nothing here knows what a shader is.

mod body;
mod metadata;
mod module;
mod stream;
mod types;

pub(crate) use body::{Body, Instruction, Kind};
pub(crate) use metadata::{Metadata, Node};
pub(crate) use module::{Form, Module};
pub(crate) use types::{Shape, TypeId};

/// A run of items in one of a module's pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Run {
    start: u32,
    len: u32,
}

impl Run {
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
