//! The table of types.

use super::PoolRange;
use super::stream::{Bitstream, Heading};
use crate::error::Result;

pub(crate) type LlvmTypeId = u32;

/// Types inside each other.
const NESTING: u8 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeShape {
    Void,
    Integer(u32),
    Half,
    Float,
    Double,
    /// To a type, in an address space.
    Pointer(LlvmTypeId, u32),
    Array(u32, LlvmTypeId),
    Vector(u32, LlvmTypeId),
    Struct {
        name: PoolRange,
        members: PoolRange,
    },
    /// The result, and then the parameters.
    Function(PoolRange),
    /// A label or metadata, or what DXIL does not have.
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct LlvmType {
    pub shape: TypeShape,
    /// How many numbers it holds, and the type of the first.
    pub scalars: u32,
    pub leaf: LlvmTypeId,
    /// Whether they all have that type, and whether any has 64 bits.
    pub is_uniform: bool,
    pub has_wide: bool,
    depth: u8,
}

#[derive(Default)]
pub(crate) struct TypeTable {
    all: Vec<LlvmType>,
    pub(super) lists: Vec<LlvmTypeId>,
    pub(super) names: Vec<u8>,
    /// For the results that have no type in the table. No code needs to know what a pointer points to.
    pub void: LlvmTypeId,
    pub boolean: LlvmTypeId,
    pub pointer: LlvmTypeId,
}

impl std::ops::Index<LlvmTypeId> for TypeTable {
    type Output = LlvmType;

    fn index(&self, id: LlvmTypeId) -> &LlvmType {
        &self.all[id as usize]
    }
}

impl TypeTable {
    pub(super) fn read(stream: &mut Bitstream, heading: Heading, wants_names: bool) -> Result<Self> {
        let mut types =
            Self { all: Vec::with_capacity(56), lists: Vec::with_capacity(192), ..Self::default() };
        let (mut block, mut name) = (stream.enter(heading), PoolRange::default());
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
            let list = PoolRange::add(&mut types.lists, parts.iter().map(|&part| part as LlvmTypeId));
            let shape = match (code, record) {
                (1, _) => continue,
                (19, _) => {
                    name = PoolRange::add(
                        &mut types.names,
                        record.iter().filter(|_| wants_names).map(|&byte| byte as u8),
                    );
                    continue;
                }
                (2, _) => TypeShape::Void,
                (3, _) => TypeShape::Float,
                (4, _) => TypeShape::Double,
                (10, _) => TypeShape::Half,
                (7, &[bits @ 1..=64]) => TypeShape::Integer(bits as u32),
                (8, &[to, space]) => TypeShape::Pointer(to as LlvmTypeId, space as u32),
                (11, &[length, of]) => {
                    TypeShape::Array(length.try_into().unwrap_or(u32::MAX), of as LlvmTypeId)
                }
                (12, &[length, of]) => {
                    TypeShape::Vector(length.try_into().unwrap_or(u32::MAX), of as LlvmTypeId)
                }
                (6 | 18 | 20, _) => TypeShape::Struct { name: std::mem::take(&mut name), members: list },
                (21, [_, _, ..]) => TypeShape::Function(list),
                _ => TypeShape::Other,
            };
            let id = types.add(shape, list);
            if types[id].depth > NESTING {
                return Err(stream.error("past the limit of 64 types inside each other"));
            }
        }
        types.void = types.add(TypeShape::Void, PoolRange::default());
        types.boolean = types.add(TypeShape::Integer(1), PoolRange::default());
        types.pointer = types.add(TypeShape::Pointer(types.void, 0), PoolRange::default());
        Ok(types)
    }

    pub(super) fn add(&mut self, shape: TypeShape, parts: PoolRange) -> LlvmTypeId {
        let has_wide = matches!(shape, TypeShape::Double | TypeShape::Integer(33..));
        let mut ty = LlvmType { shape, scalars: 1, leaf: self.len(), is_uniform: true, has_wide, depth: 0 };
        let parts = parts.of(&self.lists).iter().map(|&part| &self.all[part as usize]);
        ty.depth = parts.clone().map(|part| part.depth + 1).max().unwrap_or(0);
        if let TypeShape::Array(..) | TypeShape::Vector(..) | TypeShape::Struct { .. } = shape {
            ty.leaf = parts.clone().next().map_or(ty.leaf, |first| first.leaf);
            ty.scalars = 0;
            for part in parts {
                ty.scalars = ty.scalars.saturating_add(part.scalars);
                ty.is_uniform &= part.is_uniform && part.leaf == ty.leaf;
                ty.has_wide |= part.has_wide;
            }
        }
        if let TypeShape::Array(length, _) | TypeShape::Vector(length, _) = shape {
            ty.scalars = ty.scalars.saturating_mul(length);
        }
        self.all.push(ty);
        self.len() - 1
    }

    pub(crate) fn len(&self) -> u32 {
        self.all.len() as u32
    }

    pub(crate) fn list(&self, run: PoolRange) -> &[LlvmTypeId] {
        run.of(&self.lists)
    }

    /// The result and the parameters of a function's type.
    pub(crate) fn signature(&self, id: LlvmTypeId) -> PoolRange {
        if let TypeShape::Function(signature) = self[id].shape { signature } else { PoolRange::default() }
    }

    /// The same, as a list.
    pub(crate) fn function_parts(&self, id: LlvmTypeId) -> &[LlvmTypeId] {
        self.list(self.signature(id))
    }

    /// Among the first few thousand.
    pub(super) fn find(&self, shape: TypeShape) -> Option<LlvmTypeId> {
        (0..self.len().min(1 << 12)).find(|&id| self[id].shape == shape)
    }

    /// Those of a struct.
    pub(crate) fn members(&self, id: LlvmTypeId) -> &[LlvmTypeId] {
        if let TypeShape::Struct { members, .. } = self[id].shape { self.list(members) } else { &[] }
    }

    /// That of a struct, if it has one and names were read.
    pub(crate) fn name(&self, id: LlvmTypeId) -> std::borrow::Cow<'_, str> {
        let name =
            if let TypeShape::Struct { name, .. } = self[id].shape { name } else { PoolRange::default() };
        String::from_utf8_lossy(name.of(&self.names))
    }

    /// What is left of a type without its pointers and arrays.
    pub(crate) fn innermost(&self, mut id: LlvmTypeId) -> LlvmTypeId {
        while let TypeShape::Pointer(inner, _) | TypeShape::Array(_, inner) = self[id].shape {
            id = inner;
        }
        id
    }
}
