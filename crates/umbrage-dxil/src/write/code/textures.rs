//! Samples, gathers, loads and stores of texels, and queries.

use smallvec::SmallVec;
use umbrage_base::Model;
use umbrage_interface::{BaseType, Dimension, Resource, ResourceFlags, ResourceKind, TexelType};
use umbrage_vsir::{Inst, Op, Operand, Scalar, lanes_of};

use super::CodeWriter;
use super::calls::UNDEFINED;
use super::values::{Number, full_type};
use crate::bitcode::LlvmScalar::*;
use crate::bitcode::{LlvmValueId, Predicate};
use crate::opcodes::DxilOpcode;
use crate::write::features::Feature;
use crate::write::resources::texel_components;

/// The type that a resource's texels are read and written as.
fn texel_like(resource: &Resource, scalar: Scalar) -> Number {
    use BaseType::*;
    let ty = match (resource.texel_scalar, scalar) {
        (Half | Min16Float | Min10Float, Scalar::Float) => F16,
        (Int16 | Uint16 | Min16Int | Min12Int | Min16Uint, Scalar::Int) => I16,
        _ => full_type(scalar),
    };
    Number::new(UNDEFINED, ty).signed_if(resource.texel == TexelType::Int)
}

fn is_buffer(resource: &Resource) -> bool {
    matches!(resource.dimension, Dimension::Buffer | Dimension::None)
}

impl CodeWriter<'_, '_> {
    /// Only a gather takes offsets that are not constants from -8 to 7, until model 6.7.
    fn offsets(&mut self, inst: &Inst, given: Operand, dimension: Dimension) -> [LlvmValueId; 3] {
        let axes = if dimension.is_cube() { 0 } else { dimension.axes() };
        if given.is_none() {
            return std::array::from_fn(|axis| if axis < axes { self.int(0) } else { UNDEFINED });
        }
        if !matches!(inst.op, Op::Gather | Op::GatherCompare) {
            let known: Option<SmallVec<[u64; 3]>> =
                (0..given.width()).map(|axis| self.known(given, axis)).collect();
            match &known {
                Some(known) if known.iter().all(|&offset| (-8..8).contains(&(offset as i32))) => {}
                _ => {
                    self.require_model(Model::V6_7, "a texel offset that is not a constant from -8 to 7");
                    self.usage.features.set(Feature::AdvancedTextureOperations, known.is_none());
                }
            }
        }
        self.lanes_as(given, I32)
    }

    pub(super) fn sample(&mut self, position: usize, inst: &Inst) {
        let opcode = match inst.op {
            Op::Sample => DxilOpcode::Sample,
            Op::SampleBias => DxilOpcode::SampleBias,
            Op::SampleLevel => DxilOpcode::SampleLevel,
            Op::SampleGrad => DxilOpcode::SampleGrad,
            Op::SampleCompare => DxilOpcode::SampleCmp,
            Op::SampleCompareZero => DxilOpcode::SampleCmpLevelZero,
            Op::SampleCompareLevel => DxilOpcode::SampleCmpLevel,
            Op::SampleCompareBias => DxilOpcode::SampleCmpBias,
            Op::SampleCompareGrad => DxilOpcode::SampleCmpGrad,
            Op::Gather => DxilOpcode::TextureGather,
            _ => DxilOpcode::TextureGatherCmp,
        };
        let (operands, (handle, texture)) = (self.function.operands(inst), self.resource(inst));
        let mut arguments =
            SmallVec::<[LlvmValueId; 18]>::from_slice(&[handle, self.kept(operands[1], 0).id]);
        arguments.extend(self.lanes_as::<4>(operands[2], F32));
        arguments.extend(self.offsets(inst, operands[3], texture.dimension));
        if matches!(inst.op, Op::Gather | Op::GatherCompare) {
            arguments[8] = self.int(inst.target);
        } else if inst.ty.scalar == Scalar::Int {
            self.require_model(Model::V6_7, "sampling a texture of integers");
        }
        for (at, &operand) in operands.iter().enumerate().skip(4) {
            let is_bias = matches!((inst.op, at), (Op::SampleBias, 4) | (Op::SampleCompareBias, 5));
            match operand.present().and_then(|operand| self.known(operand, 0)) {
                _ if inst.op.gradients().contains(&at) => arguments.extend(self.lanes_as::<3>(operand, F32)),
                // Hardware clamps a bias so, and the validator wants a constant one in range.
                Some(bits) if is_bias => {
                    let bias = f32::from_bits(bits as u32).clamp(-16.0, 15.99);
                    arguments.push(self.constant(F32, bias.to_bits().into()));
                }
                Some(0) if inst.op.has_least_level() && at + 1 == operands.len() => {}
                _ => {
                    let is_clamp =
                        inst.op.has_least_level() && at + 1 == operands.len() && !operand.is_none();
                    self.usage.features.set(Feature::TiledResources, is_clamp);
                    arguments.push(self.lane(operand, 0));
                }
            }
        }
        let like = texel_like(texture, inst.ty.scalar);
        let texel = self.call(opcode, like.ty, &arguments);
        self.take_members(position, texel, 0, like);
    }

    pub(super) fn write_feedback(&mut self, inst: &Inst) {
        let operands = self.function.operands(inst);
        let [bias, level, x, y, clamp] = std::array::from_fn(|at| operands[4 + at]);
        let mut arguments = self.flattened(&operands[..3]);
        arguments.extend(self.lanes_as::<4>(operands[3], F32));
        arguments.extend(self.flattened(&[bias, level]));
        for gradient in [x, y].into_iter().filter(|it| !it.is_none()) {
            arguments.extend(self.lanes_as::<3>(gradient, F32));
        }
        arguments.extend(self.flattened(&[clamp]));
        let opcode = match [bias, level, x].iter().position(|it| !it.is_none()) {
            None => DxilOpcode::WriteSamplerFeedback,
            Some(0) => DxilOpcode::WriteSamplerFeedbackBias,
            Some(1) => DxilOpcode::WriteSamplerFeedbackLevel,
            Some(_) => DxilOpcode::WriteSamplerFeedbackGrad,
        };
        self.call(opcode, F32, &arguments);
    }

    pub(super) fn level_of_detail(&mut self, position: usize, inst: &Inst) {
        let operands = self.function.operands(inst);
        let ([texture, sampler], [x, y, z]) =
            ([0, 1].map(|at| self.kept(operands[at], 0).id), self.lanes_as(operands[2], F32));
        let described = self
            .function
            .definition(operands[1])
            .map(|it| &self.shader.interface.resources[it.target as usize]);
        let compares = described.is_some_and(|sampler| sampler.flags.contains(ResourceFlags::COMPARISON));
        if compares {
            self.require_model(Model::V6_8, "the level of detail for a comparison sampler");
        }
        for lane in lanes_of(self.live[position]) {
            let is_clamped = self.boolean(lane == 0);
            let level = self.call(DxilOpcode::CalculateLOD, F32, &[texture, sampler, x, y, z, is_clamped]);
            self.values[position][lane] = Number::new(level, F32);
        }
    }

    pub(super) fn load_texel(&mut self, position: usize, inst: &Inst) {
        let (operands, (handle, texture)) = (self.function.operands(inst), self.resource(inst));
        let (like, is_view) = (texel_like(texture, inst.ty.scalar), texture.kind == ResourceKind::RwTexture);
        self.usage.features.set(Feature::TypedLoadsOfMoreFormats, is_view && texel_components(texture) > 1);
        let [x, y, z] = self.lanes_as(operands[1], I32);
        let texel = if is_buffer(texture) {
            self.call(DxilOpcode::BufferLoad, like.ty, &[handle, x])
        } else {
            let level = self.lane(operands[3], 0);
            let [u, v, w] = if operands[2].is_none() {
                [UNDEFINED; 3]
            } else {
                self.offsets(inst, operands[2], texture.dimension)
            };
            self.call(DxilOpcode::TextureLoad, like.ty, &[handle, level, x, y, z, u, v, w])
        };
        self.take_members(position, texel, 0, like);
    }

    pub(super) fn store_texel(&mut self, inst: &Inst) {
        let (operands, (handle, texture)) = (self.function.operands(inst), self.resource(inst));
        let ty = texel_like(texture, operands[2].scalar).ty;
        let (mut place, [r, g, b, a], all) =
            (self.lanes_as::<4>(operands[1], I32), self.lanes_as(operands[2], ty), self.byte(15));
        let sample = std::mem::replace(&mut place[texture.dimension.coordinates()], UNDEFINED);
        let [x, y, z, _] = place;
        match texture.dimension {
            Dimension::Buffer => {
                self.call(DxilOpcode::BufferStore, ty, &[handle, x, UNDEFINED, r, g, b, a, all])
            }
            _ if sample == UNDEFINED => {
                self.call(DxilOpcode::TextureStore, ty, &[handle, x, y, z, r, g, b, a, all])
            }
            _ => self.call(DxilOpcode::TextureStoreSample, ty, &[handle, x, y, z, r, g, b, a, all, sample]),
        };
    }

    /// The validator lets a status go only to its check, so the check's result stands for it.
    pub(super) fn status(&mut self, inst: &Inst) -> Number {
        let operand = self.function.operand(inst, 0);
        if inst.op == Op::IsMapped {
            if let kept @ Number { ty: I1, .. } = self.kept(operand, 0) {
                return kept;
            }
            let sides = [self.lane(operand, 0), self.int(0)];
            return Number::new(self.compare(Predicate::NotEqual, sides), I1);
        }
        let Some(&read) = operand.value.inst().and_then(|position| self.aggregates.get(&position)) else {
            return Number::new(self.boolean(true), I1);
        };
        let status = self.member(read, 4, I32).id;
        Number::new(self.call(DxilOpcode::CheckAccessFullyMapped, I32, &[status]), I1)
    }

    pub(super) fn query(&mut self, position: usize, inst: &Inst) {
        let (has_handle, second) =
            (!self.function.operand(inst, 0).is_none(), self.lane(self.function.operand(inst, 1), 0));
        if inst.op == Op::SamplePosition {
            let place = match has_handle.then(|| self.resource(inst).0) {
                Some(handle) => self.call(DxilOpcode::Texture2DMSGetSamplePosition, F32, &[handle, second]),
                None => self.call(DxilOpcode::RenderTargetGetSamplePosition, F32, &[second]),
            };
            return self.take_members(position, place, 0, Number::new(place, F32));
        }
        if !has_handle {
            self.values[position][0] =
                Number::new(self.call(DxilOpcode::RenderTargetGetSampleCount, I32, &[]), I32);
            return;
        }
        let (handle, resource) = self.resource(inst);
        let is_plain = !is_buffer(resource) && !resource.dimension.is_multisampled();
        let level = if is_plain && second == UNDEFINED { self.int(0) } else { second };
        let sizes = self.call(DxilOpcode::GetDimensions, I32, &[handle, level]);
        for lane in lanes_of(self.live[position]) {
            self.values[position][lane] = match inst.op {
                Op::SampleCount => self.member(sizes, 3, I32),
                _ if lane < resource.dimension.extents() || lane == 3 && second != UNDEFINED => {
                    self.member(sizes, lane, I32)
                }
                _ => Number::new(self.int((lane == 3).into()), I32),
            };
        }
    }
}
