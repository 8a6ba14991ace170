//! Loads, stores, samples and gathers of texels.

use spirv::{Capability, ImageFormat, ImageOperands, Op as Spv};
use umbrage_interface::Dimension;
use umbrage_vsir::{Inst, Op, Operand, Swizzle};

use crate::emitter::SpirvEmitter;
use crate::handles::ResourceAccess;
use crate::module::{Id, OperandWords, SpirvScalar};
use crate::usage::{STATUS, memory_index};
use crate::values::SwizzledId;

/// An image instruction being put together. Its optional operands must be added in the order of their flags.
struct ImageInstruction {
    /// Without and with a residency code.
    ops: [Spv; 2],
    words: OperandWords,
    /// The position in `words` of the mask of optional operands.
    mask: Option<usize>,
}

impl ImageInstruction {
    fn new(ops: [Spv; 2], operands: &[Id]) -> Self {
        Self { ops, words: OperandWords::from_slice(operands), mask: None }
    }

    fn add(&mut self, flag: ImageOperands, operands: &[Id]) {
        let mask = *self.mask.get_or_insert(self.words.len());
        self.words.resize(self.words.len().max(mask + 1), 0);
        self.words[mask] |= flag.bits();
        self.words.extend_from_slice(operands);
    }
}

impl<'a> SpirvEmitter<'a> {
    /// The texture, and its pairing with the sampler.
    pub(crate) fn sampled_image(&mut self, operands: &[Operand]) -> (ResourceAccess<'a>, Id) {
        let texture = self.handle(operands[0]);
        if self.are_combined(operands[0], operands[1]) {
            let id = self.combined_image(&texture);
            return (texture, id);
        }
        let sampler = self.handle(operands[1]);
        if texture.is_absorbed() || sampler.is_absorbed() {
            let id = self.combined_sampler(&texture, Some(&sampler));
            return (texture, id);
        }
        let pair = [self.object(&texture), self.object(&sampler)];
        let ty = self.module.global(Spv::TypeSampledImage, 0, &[texture.declared.ty]);
        let id = self.descriptor_op(
            texture.is_non_uniform || sampler.is_non_uniform,
            Spv::SampledImage,
            ty,
            &pair,
        );
        (texture, id)
    }

    fn add_offset(&mut self, access: &mut ImageInstruction, offset: Operand, bits: u32) {
        if offset.is_none() || self.as_splat(offset) == Some(0) {
            return;
        }
        if bits == 4 && !offset.is_constant() {
            self.refuse("a texel offset that is not constant");
        }
        // Offsets beyond four bits are an extension of gathers too.
        let is_small = |&lane: &u64| (-8..8).contains(&(lane as i32));
        if bits > 4
            && !self.function.constant(offset).is_some_and(|constant| constant.bits.iter().all(is_small))
        {
            self.module.capability(Capability::ImageGatherExtended);
        }
        let flag = if offset.is_constant() { ImageOperands::CONST_OFFSET } else { ImageOperands::OFFSET };
        access.add(flag, &[self.signed_low_bits(offset, bits)]);
    }

    pub(crate) fn sample(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let (texture, image) = self.sampled_image(operands);
        let ops = match inst.op {
            Op::Sample | Op::SampleBias => [Spv::ImageSampleImplicitLod, Spv::ImageSparseSampleImplicitLod],
            Op::SampleLevel | Op::SampleGrad => {
                [Spv::ImageSampleExplicitLod, Spv::ImageSparseSampleExplicitLod]
            }
            Op::SampleCompare | Op::SampleCompareBias => {
                [Spv::ImageSampleDrefImplicitLod, Spv::ImageSparseSampleDrefImplicitLod]
            }
            Op::SampleCompareZero | Op::SampleCompareLevel | Op::SampleCompareGrad => {
                [Spv::ImageSampleDrefExplicitLod, Spv::ImageSparseSampleDrefExplicitLod]
            }
            Op::Gather => [Spv::ImageGather, Spv::ImageSparseGather],
            _ => [Spv::ImageDrefGather, Spv::ImageSparseDrefGather],
        };
        let mut access = ImageInstruction::new(ops, &[image, self.coordinates(operands[2])]);
        let extras = self.ids(&operands[4..]);
        let (reference, rest) = extras.split_at(inst.op.compares().into());
        access.words.extend_from_slice(reference);
        match inst.op {
            Op::SampleBias | Op::SampleCompareBias => access.add(ImageOperands::BIAS, &rest[..1]),
            Op::SampleLevel | Op::SampleCompareLevel => access.add(ImageOperands::LOD, &rest[..1]),
            Op::SampleGrad | Op::SampleCompareGrad => access.add(ImageOperands::GRAD, &rest[..2]),
            Op::SampleCompareZero => {
                access.add(ImageOperands::LOD, &[self.module.reals(SpirvScalar::Float, 1, 0.0)])
            }
            Op::Gather => access.words.push(self.module.uint(inst.target)),
            _ => {}
        }
        if !texture.dimension().is_cube() {
            self.add_offset(
                &mut access,
                operands[3],
                if matches!(inst.op, Op::Gather | Op::GatherCompare) { 6 } else { 4 },
            );
        }
        if let Some(level) = operands[operands.len() - 1].present().filter(|_| inst.op.has_least_level()) {
            self.module.capability(Capability::MinLod);
            access.add(ImageOperands::MIN_LOD, &[self.operand(level)]);
        }
        self.read_image(inst, &texture, &access)
    }

    /// Sampling ignores the lanes past those it needs, so a wider vector that starts with them will do.
    fn coordinates(&mut self, operand: Operand) -> Id {
        let swizzled = self.swizzled(operand);
        let is_prefix = (0..operand.width()).all(|lane| swizzled.swizzle.get(lane) == lane);
        if is_prefix { swizzled.id } else { self.operand(operand) }
    }

    fn read_image(&mut self, inst: &Inst, image: &ResourceAccess, access: &ImageInstruction) -> SwizzledId {
        let (number, lanes) = (image.declared.number, usize::from(inst.ty.lanes));
        let ty = self.module.ty(number, lanes);
        // Vulkan has no residency codes for buffers.
        let is_buffer = matches!(image.dimension(), Dimension::Buffer | Dimension::None);
        let texel = if self.uses.values[self.position] & STATUS == 0 || is_buffer {
            self.module.op(access.ops[0], ty, &access.words)
        } else {
            let module = &mut self.module;
            module.capability(Capability::SparseResidency);
            let code = module.ty(SpirvScalar::Uint, 1);
            let pair = module.global(Spv::TypeStruct, 0, &[code, ty]);
            let pair = module.op(access.ops[1], pair, &access.words);
            let code = module.op(Spv::CompositeExtract, code, &[pair, 0]);
            let is_resident = module.compute(Spv::ImageSparseTexelsResident, SpirvScalar::Bool, 1, &[code]);
            self.statuses.insert(self.position, module.mask(1, is_resident));
            module.op(Spv::CompositeExtract, ty, &[pair, 1])
        };
        if number == SpirvScalar::Long {
            let long = self.module.extract(number, SwizzledId::whole(texel, lanes), 0);
            let words = self.module.compute(Spv::Bitcast, SpirvScalar::Uint, 2, &[long]);
            return SwizzledId { swizzle: Swizzle::new([0, 1, 0, 1]), ..SwizzledId::whole(words, 2) };
        }
        SwizzledId::whole(self.module.cast(texel, number, inst.ty.scalar.into(), lanes), lanes)
    }

    /// All ones if all was mapped, and 0 otherwise.
    pub(crate) fn status(&mut self, read: Operand) -> SwizzledId {
        let status = read.value.inst().and_then(|position| self.statuses.get(&position)).copied();
        SwizzledId::whole(status.unwrap_or_else(|| self.module.uint(u32::MAX)), 1)
    }

    fn enable_unformatted(&mut self, swizzled: Operand, capability: Capability) {
        let Some(index) = self.function.definition(swizzled).map(|handle| memory_index(self.program, handle))
        else {
            return;
        };
        if self.storage_format(&self.program.interface.resources[index], self.usage.memory[index])
            == ImageFormat::Unknown
        {
            self.module.capability(capability);
        }
    }

    pub(crate) fn load_texel(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let handle = self.handle(operands[0]);
        if handle.is_storage_buffer() {
            return self.load_word_texel(&handle, inst, operands[1]);
        }
        let is_attachment =
            handle.resource.is_some_and(|resource| resource.vulkan.input_attachment.is_some());
        let ops = if handle.is_uav() || is_attachment {
            [Spv::ImageRead, Spv::ImageSparseRead]
        } else {
            [Spv::ImageFetch, Spv::ImageSparseFetch]
        };
        if handle.is_uav() {
            self.enable_unformatted(operands[0], Capability::StorageImageReadWithoutFormat);
        }
        let coordinates = if is_attachment { self.module.uints(2, 0) } else { self.operand(operands[1]) };
        let mut access = ImageInstruction::new(ops, &[self.object(&handle), coordinates]);
        let is_multisampled = handle.is_multisampled();
        if let Some(level) =
            operands[3].present().filter(|_| !is_multisampled && !is_attachment && !handle.is_uav())
        {
            let level =
                if handle.dimension().is_multisampled() { self.module.uint(0) } else { self.operand(level) };
            access.add(ImageOperands::LOD, &[level]);
        }
        self.add_offset(&mut access, operands[2], 4);
        if is_multisampled {
            access.add(ImageOperands::SAMPLE, &[self.operand(operands[3])]);
        }
        self.read_image(inst, &handle, &access)
    }

    pub(crate) fn store_texel(&mut self, operands: &[Operand]) -> SwizzledId {
        let handle = self.handle(operands[0]);
        if handle.is_storage_buffer() {
            return self.store_word_texel(&handle, operands);
        }
        self.enable_unformatted(operands[0], Capability::StorageImageWriteWithoutFormat);
        let texel = if handle.declared.number == SpirvScalar::Long {
            let data = self.swizzled_as(operands[2], SpirvScalar::Uint);
            let words = self.module.gather(SpirvScalar::Uint, &[data.lane(0), data.lane(1)]);
            let long = self.module.compute(Spv::Bitcast, SpirvScalar::Long, 1, &[words]);
            self.module.splat(SpirvScalar::Long, long, 4)
        } else {
            self.operand_as(operands[2], handle.declared.number)
        };
        let (image, given, axes) =
            (self.object(&handle), self.swizzled(operands[1]), handle.dimension().coordinates());
        let coordinates = self.module.realise(SpirvScalar::Uint, given, axes);
        let mut access = ImageInstruction::new([Spv::ImageWrite; 2], &[image, coordinates, texel]);
        if handle.is_multisampled() {
            access.add(ImageOperands::SAMPLE, &[self.module.extract(SpirvScalar::Uint, given, axes)]);
        }
        self.module.void(Spv::ImageWrite, &access.words);
        SwizzledId::NONE
    }
}
