//! The table of types.

use super::Run;
use super::stream::{Heading, Stream};
use crate::error::Result;

pub(crate) type TypeId = u32;

/// Types inside each other.
const NESTING: u8 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Void,
    Integer(u32),
    Half,
    Float,
    Double,
    /// To a type, in an address space.
    Pointer(TypeId, u32),
    Array(u32, TypeId),
    Vector(u32, TypeId),
    Struct {
        name: Run,
        members: Run,
    },
    /// The result, and then the parameters.
    Function(Run),
    /// A label or metadata, or what DXIL does not have.
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub shape: Shape,
    /// How many numbers it holds, and the type of the first.
    pub scalars: u32,
    pub leaf: TypeId,
    /// Whether they all have that type, and whether any has 64 bits.
    pub is_uniform: bool,
    pub has_wide: bool,
    depth: u8,
}

#[derive(Default)]
pub(crate) struct Types {
    all: Vec<Type>,
    lists: Vec<TypeId>,
    names: Vec<u8>,
    /// For the results that have no type in the table. No code needs to know what a pointer points to.
    pub void: TypeId,
    pub boolean: TypeId,
    pub pointer: TypeId,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.all[id as usize]
    }
}

impl Types {
    pub(super) fn read(stream: &mut Stream, heading: Heading, wants_names: bool) -> Result<Self> {
        let mut types =
            Self { all: Vec::with_capacity(56), lists: Vec::with_capacity(192), ..Self::default() };
        let (mut block, mut name) = (stream.enter(heading), Run::default());
        while let Some(code) = stream.next_record(&mut block)? {
            let record = &stream.record[..];
            let parts = match code {
                8 => record.get(..1),
                11 | 12 | 18 | 20 | 21 => record.get(1..),
                _ => Some(&[][..]),
            };
            let known = |parts: &&[u64]| parts.iter().all(|&part| part < types.len().into());
            let parts = parts
                .filter(known)
                .ok_or_else(|| stream.error("a type is made of one that is not defined"))?;
            let list = Run::add(&mut types.lists, parts.iter().map(|&part| part as TypeId));
            let shape = match (code, record) {
                (1, _) => continue,
                (19, _) => {
                    name = Run::add(
                        &mut types.names,
                        record.iter().filter(|_| wants_names).map(|&byte| byte as u8),
                    );
                    continue;
                }
                (2, _) => Shape::Void,
                (3, _) => Shape::Float,
                (4, _) => Shape::Double,
                (10, _) => Shape::Half,
                (7, &[bits @ 1..=64]) => Shape::Integer(bits as u32),
                (8, &[to, space]) => Shape::Pointer(to as TypeId, space as u32),
                (11, &[length, of]) => Shape::Array(length.try_into().unwrap_or(u32::MAX), of as TypeId),
                (12, &[length, of]) => Shape::Vector(length.try_into().unwrap_or(u32::MAX), of as TypeId),
                (6 | 18 | 20, _) => Shape::Struct { name: std::mem::take(&mut name), members: list },
                (21, [_, _, ..]) => Shape::Function(list),
                _ => Shape::Other,
            };
            let id = types.add(shape, list);
            if types[id].depth > NESTING {
                return Err(stream.error("past the limit of 64 types inside each other"));
            }
        }
        types.void = types.add(Shape::Void, Run::default());
        types.boolean = types.add(Shape::Integer(1), Run::default());
        types.pointer = types.add(Shape::Pointer(types.void, 0), Run::default());
        Ok(types)
    }

    fn add(&mut self, shape: Shape, parts: Run) -> TypeId {
        let has_wide = matches!(shape, Shape::Double | Shape::Integer(33..));
        let mut ty = Type { shape, scalars: 1, leaf: self.len(), is_uniform: true, has_wide, depth: 0 };
        let parts = parts.of(&self.lists).iter().map(|&part| &self.all[part as usize]);
        ty.depth = parts.clone().map(|part| part.depth + 1).max().unwrap_or(0);
        if let Shape::Array(..) | Shape::Vector(..) | Shape::Struct { .. } = shape {
            ty.leaf = parts.clone().next().map_or(ty.leaf, |first| first.leaf);
            ty.scalars = 0;
            for part in parts {
                ty.scalars = ty.scalars.saturating_add(part.scalars);
                ty.is_uniform &= part.is_uniform && part.leaf == ty.leaf;
                ty.has_wide |= part.has_wide;
            }
        }
        if let Shape::Array(length, _) | Shape::Vector(length, _) = shape {
            ty.scalars = ty.scalars.saturating_mul(length);
        }
        self.all.push(ty);
        self.len() - 1
    }

    pub(crate) fn len(&self) -> u32 {
        self.all.len() as u32
    }

    pub(crate) fn list(&self, run: Run) -> &[TypeId] {
        run.of(&self.lists)
    }

    /// Those of a struct.
    pub(crate) fn members(&self, id: TypeId) -> &[TypeId] {
        if let Shape::Struct { members, .. } = self[id].shape { self.list(members) } else { &[] }
    }

    /// That of a struct, if it has one and names were read.
    pub(crate) fn name(&self, id: TypeId) -> std::borrow::Cow<'_, str> {
        let name = if let Shape::Struct { name, .. } = self[id].shape { name } else { Run::default() };
        String::from_utf8_lossy(name.of(&self.names))
    }

    /// What is left of a type without its pointers and arrays.
    pub(crate) fn innermost(&self, mut id: TypeId) -> TypeId {
        while let Shape::Pointer(inner, _) | Shape::Array(_, inner) = self[id].shape {
            id = inner;
        }
        id
    }
}
