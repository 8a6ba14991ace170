//! Sizes, mip levels, sample counts and sample positions.

use spirv::{Capability, Op as Spv, StorageClass};
use umbrage_interface::{Dimension, ResourceKind};
use umbrage_vsir::Operand;
use umbrage_vsir::eval::SAMPLE_POSITIONS;

use crate::emitter::SpirvEmitter;
use crate::module::Id;
use crate::module::SpirvScalar::{Bool, Float, Short, Uint};
use crate::resources::SecondVariable;
use crate::specialisation::sample_count_constant;
use crate::values::{SpirvLane, SwizzledId};

impl SpirvEmitter<'_> {
    fn query(&mut self, op: Spv, lanes: usize, operands: &[Id]) -> Id {
        self.module.capability(Capability::ImageQuery);
        self.module.compute(op, Uint, lanes, operands)
    }

    pub(crate) fn lod(&mut self, operands: &[Operand]) -> SwizzledId {
        let words = [self.sampled_image(operands).1, self.operand(operands[2])];
        self.module.capability(Capability::ImageQuery);
        let ty = self.module.ty(Float, 2);
        SwizzledId::whole(self.module.op(Spv::ImageQueryLod, ty, &words), 2)
    }

    /// For Direct3D, a level that does not exist has the size 0.
    pub(crate) fn texture_size(&mut self, operands: &[Operand]) -> SwizzledId {
        let handle = self.handle(operands[0]);
        if handle.is_storage_buffer() {
            return self.buffer_size(operands[0]);
        }
        let (image, extents) = (self.object(&handle), handle.dimension().extents());
        let is_buffer = matches!(handle.dimension(), Dimension::Buffer | Dimension::None);
        let has_levels = !handle.is_uav() && !handle.is_multisampled() && !is_buffer;
        let level = operands[1]
            .present()
            .filter(|&level| self.as_splat(level) != Some(0))
            .map(|level| self.operand(level));
        let (wanted, zero) = (self.uses.values[self.position], self.module.uint(0));
        let mut size = match has_levels {
            true => self.query(Spv::ImageQuerySizeLod, extents, &[image, level.unwrap_or(zero)]),
            false => self.query(Spv::ImageQuerySize, extents, &[image]),
        };
        let level = level.filter(|_| self.follows_direct3d());
        if level.is_none() && wanted >> extents == 0 {
            return SwizzledId::whole(size, extents);
        }
        let levels =
            if has_levels { self.query(Spv::ImageQueryLevels, 1, &[image]) } else { self.module.uint(1) };
        if let Some(level) = level {
            let exists = self.module.compute(Spv::ULessThan, Bool, 1, &[level, levels]);
            let operands = [self.module.splat(Bool, exists, extents), size, self.module.uints(extents, 0)];
            size = self.module.compute(Spv::Select, Uint, extents, &operands);
        }
        let mut lanes = [0, 1, 2, 3].map(|lane| {
            if lane < extents { SwizzledId::whole(size, extents).lane(lane) } else { SpirvLane::scalar(zero) }
        });
        lanes[3] = SpirvLane::scalar(levels);
        SwizzledId::whole(self.module.gather(Uint, &lanes), 4)
    }

    pub(crate) fn buffer_size(&mut self, buffer: Operand) -> SwizzledId {
        let handle @ crate::handles::ResourceAccess { resource, .. } = self.handle(buffer);
        let is_raw = resource.is_none_or(|it| matches!(it.kind, ResourceKind::Raw | ResourceKind::RwRaw));

        if let Some(stride) = resource
            .map(|resource| resource.stride)
            .filter(|stride| stride % 4 == 2 && !handle.declared.is_typed)
        {
            let shorts = self.part(buffer, SecondVariable::Flat(Short));
            let block = self.pointer_into(&shorts, shorts.declared.ty, &[]);
            let count = self.module.compute(Spv::ArrayLength, Uint, 1, &[block, 0]);
            return SwizzledId::whole(self.module.with_uint(Spv::UDiv, 1, count, stride / 2), 1);
        }
        if handle.declared.class == StorageClass::UniformConstant {
            let image = self.object(&handle);
            let texels = self.query(Spv::ImageQuerySize, 1, &[image]);
            return SwizzledId::whole(
                match resource {
                    Some(it) if it.kind.is_structured() => {
                        self.module.with_uint(Spv::UDiv, 1, texels, (it.stride / 4).max(1))
                    }
                    _ if is_raw => self.module.with_uint(Spv::IMul, 1, texels, 4),
                    _ => texels,
                },
                1,
            );
        }
        let block = self.pointer_into(&handle, handle.declared.ty, &[]);
        let elements = self.module.compute(Spv::ArrayLength, Uint, 1, &[block, 0]);
        SwizzledId::whole(if is_raw { self.module.with_uint(Spv::IMul, 1, elements, 4) } else { elements }, 1)
    }

    pub(crate) fn sample_count(&mut self, texture: Operand) -> SwizzledId {
        let id = match texture.present().map(|texture| self.handle(texture)) {
            Some(handle) if handle.is_multisampled() => {
                let image = self.object(&handle);
                self.query(Spv::ImageQuerySamples, 1, &[image])
            }
            Some(_) => self.module.uint(1),
            None => self.target_samples(),
        };
        SwizzledId::whole(id, 1)
    }

    fn target_samples(&mut self) -> Id {
        if let Some(count) = self.options.sample_count {
            return self.module.uint(count);
        } else if let Some(word) = self.options.sample_count_buffer {
            if self.resources.sample_count == 0 {
                self.resources.sample_count = self.declare_buffer_word(word);
            }
            let (ty, path) = (self.module.ty(Uint, 1), [self.resources.sample_count, self.module.uint(0)]);
            let pointer = self.module.chain(spirv::StorageClass::Uniform, ty, &path);
            return self.module.pure(Spv::Load, ty, &[pointer]);
        }
        let spec_id =
            self.options.sample_count_constant.unwrap_or_else(|| sample_count_constant(self.program));
        if let Some(other) =
            self.program.interface.specialisation_constants.iter().find(|it| it.id == spec_id)
        {
            self.reject(format!("`{}` and the sample count both have the constant id {spec_id}", other.name));
        }
        self.specialisation_constant(spec_id, Uint, 1).0
    }

    /// Reads the standard pattern from two constants, each of which holds one axis in 32 nibbles.
    pub(crate) fn sample_position(&mut self, operands: &[Operand]) -> SwizzledId {
        let (count, sample) = (self.sample_count(operands[0]).id, self.operand(operands[1]));
        let module = &mut self.module;
        let exists = module.compute(Spv::ULessThan, Bool, 1, &[sample, count]);
        let choices = [exists, module.compute(Spv::IAdd, Uint, 1, &[count, sample]), module.uint(0)];
        let entry = module.compute(Spv::Select, Uint, 1, &choices);
        let first_bit = module.with_uint(Spv::IMul, 1, entry, 4);
        let word = [first_bit, module.uint(5), module.uint(2)];
        let word = module.compute(Spv::BitFieldUExtract, Uint, 1, &word);
        let words = [0, 1].map(|axis| {
            let pack = |entries: &[[i8; 2]]| {
                entries.iter().rfold(0, |word, entry| word << 4 | (entry[axis] & 15) as u64)
            };
            let table =
                module.constant(Uint, &[0, 8, 16, 24].map(|first| pack(&SAMPLE_POSITIONS[first..first + 8])));
            module.compute(Spv::VectorExtractDynamic, Uint, 1, &[table, word])
        });
        let words = module.compute(Spv::CompositeConstruct, Uint, 2, &words);
        let nibble = [words, module.with_uint(Spv::BitwiseAnd, 1, first_bit, 31), module.uint(4)];
        let sixteenths = module.compute(Spv::BitFieldSExtract, Uint, 2, &nibble);
        SwizzledId::whole(self.pixels_from_sixteenths(sixteenths), 2)
    }
}
