//! Buffers whose descriptors are of the other kind, as [`BufferDescriptors`] may ask: words in texel buffers, and
//! texels in storage buffers.

use spirv::{Op as Spv, StorageClass};
use umbrage_interface::{RegisterClass, Resource, ResourceKind};
use umbrage_vsir::{Inst, Operand, lanes_of};

use crate::emitter::SpirvEmitter;
use crate::handles::ResourceAccess;
use crate::module::{Id, SpirvScalar};
use crate::pipeline::is_buffer;
use crate::values::{SpirvLane, SwizzledId};
use crate::{BufferDescriptors, Options};

impl Options {
    /// Whether a raw or structured buffer, with its counter, is a texel buffer.
    pub(crate) fn has_texels(&self, resource: &Resource) -> bool {
        let has_words =
            resource.kind.is_structured() || matches!(resource.kind, ResourceKind::Raw | ResourceKind::RwRaw);
        has_words
            && match self.buffers {
                BufferDescriptors::Storage => false,
                BufferDescriptors::Texels => true,
                BufferDescriptors::StorageViews => resource.kind.class() == RegisterClass::ShaderResource,
            }
    }

    /// Whether a typed UAV is a storage buffer.
    pub(crate) fn has_words(&self, resource: &Resource) -> bool {
        self.buffers == BufferDescriptors::StorageViews
            && resource.kind == ResourceKind::RwTexture
            && is_buffer(resource)
    }
}

impl SpirvEmitter<'_> {
    /// The texel of the first word of an access.
    pub(crate) fn first_texel(&mut self, handle: &ResourceAccess, operands: &[Operand]) -> Id {
        let offset = match self.as_splat(operands[2]) {
            Some(bytes) => self.module.uint(bytes / 4),
            None => {
                let bytes = self.operand(operands[2]);
                self.module.with_uint(Spv::ShiftRightLogical, 1, bytes, 2)
            }
        };
        let Some(element) = operands[1].present().map(|element| self.operand(element)) else { return offset };
        let start =
            self.module.with_uint(Spv::IMul, 1, element, handle.resource.map_or(1, |it| it.stride / 4));
        self.module.compute(Spv::IAdd, SpirvScalar::Uint, 1, &[start, offset])
    }

    fn texel_after(&mut self, first: Id, words: usize) -> Id {
        if words == 0 { first } else { self.module.with_uint(Spv::IAdd, 1, first, words as u32) }
    }

    pub(crate) fn load_texel_words(
        &mut self,
        handle: &ResourceAccess,
        inst: &Inst,
        operands: &[Operand],
    ) -> SwizzledId {
        let (first, image) = (self.first_texel(handle, operands), self.object(handle));
        let (ty, op) = (
            self.module.ty(SpirvScalar::Uint, 4),
            if handle.is_uav() { Spv::ImageRead } else { Spv::ImageFetch },
        );
        let (mut lanes, width) = ([SpirvLane::scalar(self.module.uint(0)); 4], usize::from(inst.ty.lanes));
        for word in lanes_of(self.uses.values[self.position] & inst.ty.mask()) {
            let texel = self.texel_after(first, word);
            lanes[word] = SwizzledId::whole(self.module.op(op, ty, &[image, texel]), 4).lane(0);
        }
        let swizzled = SwizzledId::whole(self.module.gather(SpirvScalar::Uint, &lanes[..width]), width);
        self.module.cast_swizzled(swizzled, SpirvScalar::Uint, inst.ty.scalar.into())
    }

    pub(crate) fn store_texel_words(
        &mut self,
        handle: &ResourceAccess,
        operands: &[Operand],
        data: SwizzledId,
    ) -> SwizzledId {
        let (first, image) = (self.first_texel(handle, operands), self.object(handle));
        for word in 0..operands[3].width() {
            let operands = [
                image,
                self.texel_after(first, word),
                self.module.gather(SpirvScalar::Uint, &[data.lane(word); 4]),
            ];
            self.module.void(Spv::ImageWrite, &operands);
        }
        SwizzledId::NONE
    }

    /// A pointer for atomics.
    pub(crate) fn texel_pointer(&mut self, handle: &ResourceAccess, texel: Id) -> Id {
        let operands = [self.pointer_into(handle, handle.declared.ty, &[]), texel, self.module.uint(0)];
        let ty = self.module.ty(handle.declared.number, 1);
        let pointer = self.module.pointer(StorageClass::Image, ty);
        self.descriptor_op(handle.is_non_uniform, Spv::ImageTexelPointer, pointer, &operands)
    }

    /// A pointer to an element of a typed UAV that is a storage buffer.
    pub(crate) fn word_pointer(&mut self, handle: &ResourceAccess, element: Operand) -> Id {
        let (ty, path) = (self.module.ty(SpirvScalar::Uint, 1), [self.module.uint(0), self.operand(element)]);
        self.pointer_into(handle, ty, &path)
    }

    /// It reads as a texel of one channel does.
    pub(crate) fn load_word_texel(
        &mut self,
        handle: &ResourceAccess,
        inst: &Inst,
        element: Operand,
    ) -> SwizzledId {
        let (ty, pointer) = (self.module.ty(SpirvScalar::Uint, 1), self.word_pointer(handle, element));
        let one = if inst.ty.scalar.is_real() { 1_f32.to_bits() } else { 1 };
        let lanes = [
            self.module.op(Spv::Load, ty, &[pointer]),
            self.module.uint(0),
            self.module.uint(0),
            self.module.uint(one),
        ];
        let swizzled =
            SwizzledId::whole(self.module.gather(SpirvScalar::Uint, &lanes.map(SpirvLane::scalar)), 4);
        self.module.cast_swizzled(swizzled, SpirvScalar::Uint, inst.ty.scalar.into())
    }

    pub(crate) fn store_word_texel(&mut self, handle: &ResourceAccess, operands: &[Operand]) -> SwizzledId {
        let (pointer, data) =
            (self.word_pointer(handle, operands[1]), self.swizzled_as(operands[2], SpirvScalar::Uint));
        let word = self.module.extract(SpirvScalar::Uint, data, 0);
        self.module.void(Spv::Store, &[pointer, word]);
        SwizzledId::NONE
    }
}
