//! Samples, gathers, loads and stores of texels, and queries.

use umbrage_interface::{Dimension, ResourceKind, TexelType};
use umbrage_vsir::{Op, Operand, Scalar, Type};

use super::DxilReader;
use super::buffers::is_uav;
use super::handles::BoundHandle;
use super::values::{Held, lane};
use crate::bitcode::LlvmInstruction;
use crate::error::Result;
use crate::opcodes::DxilOpcode;

const NONE: Operand = Operand::NONE;

fn has_levels(texture: BoundHandle) -> bool {
    texture.kind == ResourceKind::Texture
        && texture.dimension != Dimension::Buffer
        && !texture.dimension.is_multisampled()
}

impl DxilReader<'_> {
    pub(super) fn status(&mut self, read: Operand) -> Operand {
        self.emit(Op::Status, Type::INT, 0, &[lane(read, 0)])
    }

    /// The four channels of a read, and its status.
    fn texel(&mut self, call: &LlvmInstruction, read: Operand) -> Result<Held> {
        let numeric = self.overload(call)?;
        self.members(call, 5, |this, member| match member {
            4 => Ok(this.status(read)),
            // A texel that is too large for a half stays finite.
            _ if numeric.scalar == Scalar::Half => {
                let bits = this.op(Op::FToHalf, &[lane(read, member % read.width())]);
                Ok(this.op(Op::PackHalf, &[bits]))
            }
            _ => this.read_word(lane(read, member % read.width()), numeric),
        })
    }

    /// `NONE` where there are none, or they are all 0.
    fn offsets(&mut self, texture: BoundHandle, given: &[u32]) -> Result<Operand> {
        let applies = texture.dimension > Dimension::Buffer && !texture.dimension.is_cube();
        let Some(given) = given
            .get(..texture.dimension.axes())
            .filter(|given| applies && !given.iter().all(|&it| self.is_undefined(it)))
        else {
            return Ok(NONE);
        };
        let offsets = self.vector(given, Scalar::Int)?;
        Ok(if self.builder.as_splat(offsets) == Some(0) { NONE } else { offsets })
    }

    /// The texture, and the handle of the sampler.
    fn pair(&mut self, arguments: &[u32]) -> Result<(BoundHandle, Operand)> {
        Ok((
            self.bound(arguments[0], has_levels)?,
            self.bound(arguments[1], |it| it.kind == ResourceKind::Sampler)?.handle,
        ))
    }

    pub(super) fn sample(
        &mut self,
        call: &LlvmInstruction,
        opcode: DxilOpcode,
        arguments: &[u32],
    ) -> Result<Held> {
        let ((texture, sampler), is_gather) = (
            self.pair(arguments)?,
            matches!(
                opcode,
                DxilOpcode::TextureGather | DxilOpcode::TextureGatherCmp | DxilOpcode::TextureGatherRaw
            ),
        );
        let coordinates = self.vector(&arguments[2..2 + texture.dimension.coordinates()], Scalar::Float)?;
        let offsets = self.offsets(texture, &arguments[6..9 - usize::from(is_gather)])?;
        let (texel, mut rest) = (texture.texel_scalar().vector(4), arguments.get(9..).unwrap_or_default());
        let (op, ty) = match opcode {
            DxilOpcode::Sample => (Op::Sample, texel),
            DxilOpcode::SampleBias => (Op::SampleBias, texel),
            DxilOpcode::SampleLevel => (Op::SampleLevel, texel),
            DxilOpcode::SampleGrad => (Op::SampleGrad, texel),
            DxilOpcode::SampleCmp => (Op::SampleCompare, Type::FLOAT),
            DxilOpcode::SampleCmpLevelZero => (Op::SampleCompareZero, Type::FLOAT),
            DxilOpcode::SampleCmpLevel => (Op::SampleCompareLevel, Type::FLOAT),
            DxilOpcode::SampleCmpBias => (Op::SampleCompareBias, Type::FLOAT),
            DxilOpcode::SampleCmpGrad => (Op::SampleCompareGrad, Type::FLOAT),
            DxilOpcode::TextureGatherRaw if self.overload(call)?.bits == 64 => {
                return Err(self.unsupported("a raw gather of 64 bits"));
            }
            DxilOpcode::TextureGather | DxilOpcode::TextureGatherRaw => (Op::Gather, texel),
            _ => (Op::GatherCompare, Scalar::Float.vector(4)),
        };
        let (mut operands, classes) = (
            [texture.handle, sampler, coordinates, offsets, NONE, NONE, NONE, NONE],
            op.signature().operands,
        );
        for (index, &(_, is_least_level)) in classes[4..].iter().enumerate() {
            let is_gradient = op.gradients().contains(&(4 + index));
            let (step, width) = if is_gradient { (3, texture.dimension.axes()) } else { (1, 1) };
            let value = self.vector(&rest.split_off(..step).unwrap_or_default()[..width], Scalar::Float)?;
            // A least mip level of 0 clamps nothing.
            operands[4 + index] =
                if is_least_level && self.builder.as_splat(value) == Some(0) { NONE } else { value };
        }
        let channel = arguments.get(8).filter(|_| is_gather).map_or(Ok(0), |&it| self.literal(it))? & 3;
        let read = self.emit(op, ty, channel, &operands[..classes.len()]);
        self.texel(call, read)
    }

    pub(super) fn write_feedback(&mut self, opcode: DxilOpcode, arguments: &[u32]) -> Result<Held> {
        let (map, (texture, sampler)) =
            (self.bound(arguments[0], |it| it.kind == ResourceKind::Feedback)?, self.pair(&arguments[1..])?);
        let mut operands = [map.handle, texture.handle, sampler, NONE, NONE, NONE, NONE, NONE, NONE];
        // Each operand after the coordinates: its place, its first argument and its width.
        let rest: &[_] = match opcode {
            DxilOpcode::WriteSamplerFeedback => &[(8, 7, 1)],
            DxilOpcode::WriteSamplerFeedbackBias => &[(4, 7, 1), (8, 8, 1)],
            DxilOpcode::WriteSamplerFeedbackLevel => &[(5, 7, 1)],
            _ => &[(6, 7, 2), (7, 10, 2), (8, 13, 1)],
        };
        for &(place, first, width) in [(3, 3, map.dimension.coordinates())].iter().chain(rest) {
            if place != 8 || !self.is_undefined(arguments[first]) {
                operands[place] = self.vector(&arguments[first..first + width], Scalar::Float)?;
            }
        }
        Ok(self.effect(Op::WriteFeedback, 0, &operands))
    }

    pub(super) fn level_of_detail(&mut self, arguments: &[u32]) -> Result<Operand> {
        let (texture, sampler) = self.pair(arguments)?;
        let coordinates = self.vector(&arguments[2..2 + texture.dimension.axes()], Scalar::Float)?;
        let levels = self.emit(Op::Lod, Scalar::Float.vector(2), 0, &[texture.handle, sampler, coordinates]);
        Ok(lane(levels, usize::from(self.literal(arguments[5])? == 0)))
    }

    fn position(&mut self, texture: BoundHandle, given: &[u32]) -> Result<Operand> {
        let given = given.get(..texture.dimension.coordinates()).filter(|_| !texture.dimension.is_cube());
        self.vector(
            given.ok_or_else(|| self.error("an operation cannot use this kind of resource"))?,
            Scalar::Int,
        )
    }

    /// `level` is the sample of a multisampled texture.
    pub(super) fn load_texel(
        &mut self,
        call: &LlvmInstruction,
        handle: u32,
        coordinates: &[u32],
        offsets: &[u32],
        level: u32,
    ) -> Result<Held> {
        let texture = self.bound(handle, BoundHandle::has_texels)?;
        let (mut position, mut offsets) =
            (self.position(texture, coordinates)?, self.offsets(texture, offsets)?);
        if offsets.value.inst().is_some() || is_uav(texture) && !offsets.is_none() {
            let mut lanes = self.builder.lanes(std::mem::replace(&mut offsets, NONE));
            lanes[texture.dimension.axes()..].fill(umbrage_vsir::Lane::ZERO);
            let step = self.builder.gather(Scalar::Int, &lanes[..position.width()]);
            position = self.op(Op::IAdd, &[position, step]);
        }
        let level =
            if has_levels(texture) || texture.dimension.is_multisampled() { self.int(level)? } else { NONE };
        let read = self.emit(
            Op::LoadTexel,
            texture.texel_scalar().vector(4),
            0,
            &[texture.handle, position, offsets, level],
        );
        self.texel(call, read)
    }

    pub(super) fn store_texel(&mut self, handle: u32, coordinates: &[u32], values: &[u32]) -> Result<Held> {
        let uav = self.bound(handle, |it| it.has_texels() && is_uav(it))?;
        let (mut position, mut channels) = (self.position(uav, coordinates)?, [NONE; 4]);
        if uav.dimension.is_multisampled() {
            // A store that names no sample has an undefined coordinate there, or none.
            let sample = coordinates.get(position.width()).map_or(Ok(NONE), |&sample| self.int(sample))?;
            let mut lanes = self.builder.lanes(position);
            lanes[position.width()] = self.builder.lane(sample, 0);
            position = self.builder.gather(Scalar::Int, &lanes[..=position.width()]);
        }
        for (index, &value) in values.iter().enumerate() {
            channels[index] = match values[..index].iter().position(|&earlier| earlier == value) {
                Some(earlier) => channels[earlier],
                None => self.write_word(value, uav.texel_scalar(), uav.texel == TexelType::Int)?,
            };
        }
        let texel = self.compose(&channels);
        Ok(self.effect(Op::StoreTexel, 0, &[uav.handle, position, texel]))
    }

    pub(super) fn dimensions(&mut self, call: &LlvmInstruction, arguments: &[u32]) -> Result<Held> {
        let it = self
            .bound(arguments[0], |it| it.dimension != Dimension::None && it.kind != ResourceKind::Feedback)?;
        let level = if has_levels(it) { self.int(arguments[1])? } else { NONE };
        self.members(call, 4, |this, member| {
            Ok(match member {
                _ if it.dimension == Dimension::Buffer => {
                    this.emit(Op::BufferSize, Type::INT, 0, &[it.handle])
                }
                3 if it.dimension.is_multisampled() => this.emit(Op::SampleCount, Type::INT, 0, &[it.handle]),
                _ => lane(this.emit(Op::TextureSize, Scalar::Int.vector(4), 0, &[it.handle, level]), member),
            })
        })
    }

    /// With no texture, it asks of the render target.
    pub(super) fn sample_position(&mut self, call: &LlvmInstruction, arguments: &[u32]) -> Result<Held> {
        let texture = match *arguments {
            [texture, _] => self.bound(texture, |it| it.dimension.is_multisampled())?.handle,
            _ => NONE,
        };
        let sample = self.int(arguments[arguments.len() - 1])?;
        let position = self.emit(Op::SamplePosition, Scalar::Float.vector(2), 0, &[texture, sample]);
        self.members(call, 2, |_, axis| Ok(lane(position, axis)))
    }
}
