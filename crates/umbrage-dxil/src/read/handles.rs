//! Handles, from bindings and from descriptor heaps. Each use makes a VSIR handle of its own, in its own block.

use umbrage_interface::{Dimension, RegisterClass, ResourceKind, TexelType};
use umbrage_vsir::{Flags, Inst, Op, Operand, Scalar, Type};

use super::DxilReader;
use super::values::Held;
use crate::bitcode::{LlvmTypeId, TypeShape, ValueForm};
use crate::describe::from_properties;
use crate::error::Result;
use crate::opcodes::DxilOpcode;

/// The types that one shader may see the descriptor heaps as.
const MOST_HEAP_TYPES: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct DxilHandle {
    resource: u32,
    /// In an array of resources, or `NONE`.
    index: Operand,
    is_non_uniform: bool,
}

/// A handle that is ready to use.
#[derive(Clone, Copy)]
pub(super) struct BoundHandle {
    pub handle: Operand,
    pub kind: ResourceKind,
    pub dimension: Dimension,
    pub texel: TexelType,
    pub stride: u32,
}

impl BoundHandle {
    pub(super) fn has_texels(self) -> bool {
        matches!(self.kind, ResourceKind::Texture | ResourceKind::RwTexture | ResourceKind::TextureBuffer)
    }

    pub(super) fn texel_scalar(self) -> Scalar {
        if matches!(self.texel, TexelType::Float | TexelType::Unorm | TexelType::Snorm) {
            Scalar::Float
        } else {
            Scalar::Int
        }
    }
}

impl DxilReader<'_> {
    pub(super) fn create_handle(&mut self, opcode: DxilOpcode, arguments: &[u32]) -> Result<Held> {
        if opcode == DxilOpcode::AnnotateHandle {
            return self.annotate(arguments[0], arguments[1]);
        }
        if opcode == DxilOpcode::CreateHandleForLib {
            let held = self.held.get(arguments[0] as usize).filter(|held| matches!(held, Held::Handle(_)));
            return held.copied().ok_or_else(|| self.error("a handle names no resource"));
        }
        let is_non_uniform = self.literal(arguments[arguments.len() - 1])? != 0;
        let resource = match opcode {
            DxilOpcode::CreateHandleFromHeap => {
                return Ok(Held::HeapIndex { index: self.int(arguments[0])?, is_non_uniform });
            }
            DxilOpcode::CreateHandle => {
                let (class, id) = (self.literal(arguments[0])? as usize, self.literal(arguments[1])?);
                let bounds =
                    self.shader.description.first_resources.get(class..).and_then(<[u32]>::first_chunk);
                bounds.and_then(|&[first, end]| (id < end - first).then(|| first + id))
            }
            _ => self.bound_at(self.literals(arguments[0])?),
        };
        let resource = resource.ok_or_else(|| self.error("a handle names no resource"))?;
        let described = &self.shader.description.interface.resources[resource as usize];
        let (first, register) = (described.register, arguments[arguments.len() - 2]);
        let index = match self.module.values.get(register as usize).map(|value| value.form) {
            _ if described.count == 1 => Operand::NONE,
            Some(ValueForm::Bits(register)) => self.builder.int((register as u32).wrapping_sub(first)),
            // The builder's rules take back the sum that DXC made.
            _ => {
                let operands = [self.int(register)?, self.builder.int(first.wrapping_neg())];
                self.builder.op(Op::IAdd, &operands)
            }
        };
        Ok(Held::Handle(DxilHandle { resource, index, is_non_uniform }))
    }

    /// What a global of a library stands for, if that is a resource.
    pub(super) fn resource_global(&mut self, value: u32) -> Option<Held> {
        let resource = *self.shader.resource_globals.get(&value)?;
        let is_array = self.shader.description.interface.resources[resource as usize].count != 1;
        let index = if is_array { self.builder.int(0) } else { Operand::NONE };
        Some(Held::Handle(DxilHandle { resource, index, is_non_uniform: false }))
    }

    /// An address in an array of resources, which may have several dimensions.
    pub(super) fn resource_element(
        &mut self,
        mut handle: DxilHandle,
        mut ty: LlvmTypeId,
        indices: impl Iterator<Item = u32>,
    ) -> Result<Held> {
        let types = &self.module.types;
        for index in indices.skip(1).take(if handle.index.is_none() { 0 } else { usize::MAX }) {
            let TypeShape::Array(_, of) = types[ty].shape else {
                return Err(self.error("an address goes into a resource"));
            };
            let stride = types[of].scalars / types[types.innermost(of)].scalars.max(1);
            let index = self.subscript(index)?;
            let scaled = self.builder.with_int(Op::IMul, index, stride.max(1));
            (ty, handle.index) = (of, self.builder.op(Op::IAdd, &[scaled, handle.index]));
            handle.is_non_uniform |= self.flags.contains(Flags::PRECISE);
        }
        Ok(Held::Handle(handle))
    }

    fn bound_at(&mut self, [register, _, space, class]: [u32; 4]) -> Option<u32> {
        use RegisterClass::*;
        let (description, ranges) = (&self.shader.description, &mut self.shader.ranges);
        if ranges.is_empty() {
            let bound = description.interface.resources.iter().zip(0..description.first_resources[4]);
            ranges.extend(bound.map(|(it, index)| ((it.kind.class(), it.space, it.register), index)));
        }
        let class = *[ShaderResource, UnorderedAccess, ConstantBuffer, Sampler].get(class as usize)?;
        ranges.get(&(class, space, register)).copied()
    }

    fn annotate(&mut self, handle: u32, properties: u32) -> Result<Held> {
        let (index, is_non_uniform) = match self.held.get(handle as usize) {
            Some(&held @ Held::Handle(_)) => return Ok(held),
            Some(&Held::HeapIndex { index, is_non_uniform }) => (index, is_non_uniform),
            _ => return Err(self.error("an operand must be a handle")),
        };
        let heap = from_properties(self.literals(properties)?, self.offset)?;
        let description = &mut self.shader.description;
        let (first, resources) =
            (description.first_resources[4] as usize, &mut description.interface.resources);
        let known =
            resources[first..].iter().position(|known| *known == heap).unwrap_or(resources.len() - first);
        if first + known == resources.len() {
            resources.push(heap);
        }
        if known == MOST_HEAP_TYPES {
            return Err(self.error("past the limit of 1024 types in descriptor heaps"));
        }
        Ok(Held::Handle(DxilHandle { resource: (first + known) as u32, index, is_non_uniform }))
    }

    /// The handle that a value holds, whose resource must suit the operation.
    pub(super) fn bound(&mut self, value: u32, suits: fn(BoundHandle) -> bool) -> Result<BoundHandle> {
        let Some(&Held::Handle(DxilHandle { resource, index, is_non_uniform })) =
            self.held.get(value as usize)
        else {
            return Err(self.error("an operand must be a handle"));
        };
        let it = &self.shader.description.interface.resources[resource as usize];
        let op = if it.kind.class() == RegisterClass::UnorderedAccess { Op::View } else { Op::Resource };
        let flags = if is_non_uniform && !index.is_none() { Flags::NON_UNIFORM } else { Flags::empty() };
        let handle = self.builder.emit(Inst::new(op, Type::HANDLE).on(resource).with(flags), &[index]);
        let bound = BoundHandle {
            handle,
            kind: it.kind,
            dimension: it.dimension,
            texel: it.texel,
            stride: it.stride,
        };
        if suits(bound) {
            Ok(bound)
        } else {
            Err(self.error("an operation cannot use this kind of resource"))
        }
    }

    /// A heap's annotation does not always say that a UAV has a counter.
    pub(super) fn note_counter(&mut self, value: u32) {
        if let Some(Held::Handle(handle)) = self.held.get(value as usize) {
            let kind = &mut self.shader.description.interface.resources[handle.resource as usize].kind;
            if *kind == ResourceKind::RwStructured {
                *kind = ResourceKind::RwStructuredWithCounter;
            }
        }
    }
}
