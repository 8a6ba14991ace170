//! Textures and typed buffers: sampling, loads, stores and sizes.

use smallvec::SmallVec;
use umbrage_base::{Model, Rule, codes};
use umbrage_interface::{Dimension, ResourceFlags, TexelType};
use umbrage_vsir::{self as vsir, Inst, Lane, Op, Operand};

use super::methods::{MethodCall, push_sizes, push_status};
use super::{Objects, resource_of};
use crate::specialise::place::LValue;
use crate::specialise::profiles::{check_method, require_model_6};
use crate::values::{OutputTypes, Result, ValueBuilder, word};
use crate::{Access, Method, Numeric, Scalar, TypeId};

const VARYING_OFFSET: &str = "a texel offset must be constant";

/// A method that takes a sampler and coordinates.
#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    op: Op,
    /// The arguments between the coordinates and the offset.
    extras: usize,
    /// The channel of a gather that names one. Those take four offsets too.
    channel: Option<u32>,
}

impl Sampling {
    pub(crate) fn of(method: Method) -> Option<Self> {
        let (op, extras, channel) = match method {
            Method::Sample => (Op::Sample, 0, None),
            Method::SampleBias => (Op::SampleBias, 1, None),
            Method::SampleLevel => (Op::SampleLevel, 1, None),
            Method::SampleGrad => (Op::SampleGrad, 2, None),
            Method::SampleCmp => (Op::SampleCompare, 1, None),
            Method::SampleCmpLevelZero => (Op::SampleCompareZero, 1, None),
            Method::SampleCmpLevel => (Op::SampleCompareLevel, 2, None),
            Method::SampleCmpBias => (Op::SampleCompareBias, 2, None),
            Method::SampleCmpGrad => (Op::SampleCompareGrad, 3, None),
            Method::Gather | Method::GatherRaw => (Op::Gather, 0, None),
            Method::GatherRed => (Op::Gather, 0, Some(0)),
            Method::GatherGreen => (Op::Gather, 0, Some(1)),
            Method::GatherBlue => (Op::Gather, 0, Some(2)),
            Method::GatherAlpha => (Op::Gather, 0, Some(3)),
            Method::GatherCmp => (Op::GatherCompare, 1, None),
            Method::GatherCmpRed => (Op::GatherCompare, 1, Some(0)),
            Method::GatherCmpGreen => (Op::GatherCompare, 1, Some(1)),
            Method::GatherCmpBlue => (Op::GatherCompare, 1, Some(2)),
            Method::GatherCmpAlpha => (Op::GatherCompare, 1, Some(3)),
            _ => return None,
        };
        Some(Self { op, extras, channel })
    }

    fn clamps(self) -> bool {
        self.op.has_least_level()
    }

    pub(crate) fn has_clamp(self, dimension: Dimension, inputs: usize) -> bool {
        self.clamps() && inputs == self.inputs(dimension, inputs)
    }

    fn gathers(self) -> bool {
        matches!(self.op, Op::Gather | Op::GatherCompare)
    }

    /// The most operands before the status, in a call of `operands`.
    fn inputs(self, dimension: Dimension, operands: usize) -> usize {
        let required = 3 + self.extras;
        let offsets = if self.channel.is_some() && operands >= required + 4 {
            4
        } else {
            usize::from(!dimension.is_cube())
        };
        required + offsets + usize::from(self.clamps())
    }
}

/// A texture's handle, and what kind of texture it is.
pub(super) type Texture = (Operand, Dimension, Access);

fn has_levels(dimension: Dimension, access: Access) -> bool {
    access == Access::Read && dimension != Dimension::Buffer && !dimension.is_multisampled()
}

impl Objects<'_> {
    pub(crate) fn texture_method(
        &mut self,
        values: &mut ValueBuilder,
        call: &MethodCall,
        texture: Texture,
    ) -> Result<OutputTypes> {
        let (MethodCall { method, arguments, result: ty, .. }, (handle, dimension, access)) =
            (*call, texture);
        if method == Method::GatherRaw && values.types.holds(ty).widest == 8 {
            return self.gather_longs(values, texture, call);
        } else if let Some(sampling) = Sampling::of(method) {
            return self.sample(values, sampling, texture, call);
        }
        let result = match method {
            Method::Load => {
                let coordinates = values.builder.swizzle(arguments[0], 0..dimension.coordinates());
                let (level, offset) = match dimension.is_multisampled() {
                    true => (arguments[1], arguments.get(2)),
                    false if has_levels(dimension, access) => {
                        (values.builder.swizzle(arguments[0], [dimension.coordinates()]), arguments.get(1))
                    }
                    false => (Operand::NONE, None),
                };
                let address = match offset {
                    Some(&offset) if !offset.is_constant() && self.options.profile.model >= Model::V6_7 => {
                        let step = values.builder.lanes(offset);
                        let step = values.builder.gather(vsir::Scalar::Int, &step[..coordinates.width()]);
                        [values.builder.op(Op::IAdd, &[coordinates, step]), Operand::NONE, level]
                    }
                    _ => {
                        [coordinates, texel_offset(values, offset.copied(), false, call.is_unrolled)?, level]
                    }
                };
                let texel = self.load_texel(values, handle, address, ty)?;
                push_texel(values, texel, ty)?;
                return Ok(push_status(values, texel, call.outputs));
            }
            Method::GetDimensions => {
                return self.texture_dimensions(values, texture, arguments.first().copied(), call.outputs);
            }
            Method::GetSamplePosition => values
                .builder
                .emit(Inst::new(Op::SamplePosition, vsir::Scalar::Float.vector(2)), &[handle, arguments[0]]),
            _ => {
                if self
                    .resources
                    .get(resource_of(values, arguments[0]))
                    .flags
                    .contains(ResourceFlags::COMPARISON)
                {
                    require_model_6(
                        values,
                        self.options,
                        Model::V6_8,
                        "a level of detail by a comparison sampler",
                    )?;
                }
                let levels = values.builder.emit(
                    Inst::new(Op::Lod, vsir::Scalar::Float.vector(2)),
                    &[handle, arguments[0], arguments[1]],
                );
                values
                    .builder
                    .swizzle(levels, [usize::from(method == Method::CalculateLevelOfDetailUnclamped)])
            }
        };
        values.push(result);
        Ok(OutputTypes::new())
    }

    /// The instruction for four channels of a texture, which become a value of type `ty`.
    fn texel_inst(&mut self, values: &mut ValueBuilder, op: Op, handle: Operand, ty: TypeId) -> Result<Inst> {
        let resource = resource_of(values, handle);
        let is_float = matches!(
            self.resources.get(resource).texel,
            TexelType::Float | TexelType::Unorm | TexelType::Snorm
        );
        let scalar = if is_float { vsir::Scalar::Float } else { vsir::Scalar::Int };
        Ok(Inst::new(op, scalar.vector(4))
            .at_precision(ty.numeric().map(|ty| ty.scalar.precision()).unwrap_or_default()))
    }

    pub(crate) fn sample(
        &mut self,
        values: &mut ValueBuilder,
        sampling: Sampling,
        (handle, dimension, _): Texture,
        call: &MethodCall,
    ) -> Result<OutputTypes> {
        let MethodCall { arguments, result: ty, .. } = *call;
        let (required, mut optional) = arguments.split_at(2 + sampling.extras);
        let offsets = if dimension.is_cube() {
            0
        } else if optional.len() >= 4 {
            4
        } else {
            optional.len().min(1)
        };
        let offsets = optional.split_off(..offsets).unwrap_or_default();
        let mut inst = self.texel_inst(values, sampling.op, handle, ty)?.on(sampling.channel.unwrap_or(0));
        let reads_integers = inst.ty.scalar == vsir::Scalar::Int && !sampling.gathers();
        if reads_integers && self.options.profile.model >= Model::V6_0 && !sampling.op.compares() {
            require_model_6(values, self.options, Model::V6_7, "sampling a texture of integers")?;
        } else if reads_integers {
            let (code, message) = (codes::SAMPLED_INTEGERS, "only a texture of floats can be sampled");
            if call.outputs > 0 {
                return Err(values.error(code, message));
            }
            let texel = values.refused(inst.ty, code, message);
            return push_texel(values, texel, ty).map(|()| OutputTypes::new());
        }
        match sampling.op {
            Op::GatherCompare => inst.ty.scalar = vsir::Scalar::Float,
            op if op.compares() => inst.ty = vsir::Type::FLOAT,
            _ => {}
        }
        let [handle, sampler] = if self.options.language.has(Rule::ConstantRegisters) {
            self.paired(values, [handle, required[0]])?
        } else {
            [handle, required[0]]
        };
        let mut operands =
            SmallVec::<[Operand; 8]>::from_slice(&[handle, sampler, required[1], Operand::NONE]);
        operands.extend_from_slice(&required[2..]);
        if sampling.clamps() {
            operands.push(
                optional
                    .first()
                    .copied()
                    .filter(|&clamp| values.builder.as_splat(clamp) != Some(0))
                    .unwrap_or(Operand::NONE),
            );
        }
        // Where the profile lacks the gather altogether, the back end says so.
        let may_vary = sampling.op == Op::GatherCompare
            || sampling.gathers() && self.options.profile.model != Model::V4_1
            || self.options.capabilities.varying_offsets;
        let (mut lanes, mut texel) = ([Lane::ZERO; 4], Operand::NONE);
        for (at, lane) in lanes.iter_mut().enumerate().take(offsets.len().max(1)) {
            operands[3] = texel_offset(values, offsets.get(at).copied(), may_vary, call.is_unrolled)?;
            texel = values.builder.emit(inst, &operands);
            *lane = values.builder.lane(texel, at);
        }
        let channels = if offsets.len() == 4 { values.builder.gather(inst.ty.scalar, &lanes) } else { texel };
        push_texel(values, channels, ty)?;
        Ok(push_status(values, texel, call.outputs))
    }

    /// `GatherRaw` of 64 bits, whose words are two channels.
    fn gather_longs(
        &mut self,
        values: &mut ValueBuilder,
        texture: Texture,
        call: &MethodCall,
    ) -> Result<OutputTypes> {
        let (start, result) = (values.stack.len(), Numeric::vector(Scalar::Uint, 4).id());
        let word = |channel| Sampling { op: Op::Gather, extras: 0, channel: Some(channel) };
        self.sample(values, word(0), texture, &MethodCall { result, outputs: 0, ..*call })?;
        let outputs = self.sample(values, word(1), texture, &MethodCall { result, ..*call })?;
        for at in start..start + 4 {
            let words = values.builder.gather(vsir::Scalar::Int, &[values.stack[at], values.stack[at + 4]]);
            values.stack[at] = values.decode(words, 0, Scalar::Uint64);
        }
        values.keep(start + 4, start + 8);
        Ok(outputs)
    }

    fn load_texel(
        &mut self,
        values: &mut ValueBuilder,
        handle: Operand,
        [coordinates, offset, level]: [Operand; 3],
        ty: TypeId,
    ) -> Result<Operand> {
        let inst = self.texel_inst(values, Op::LoadTexel, handle, ty)?;
        Ok(values.builder.emit(inst, &[handle, coordinates, offset, level]))
    }

    fn texel_type(&mut self, values: &mut ValueBuilder, handle: Operand) -> Result<TypeId> {
        let resource = resource_of(values, handle);
        Ok(self.resources.element(resource))
    }

    pub(crate) fn load_texel_place(
        &mut self,
        values: &mut ValueBuilder,
        place: &LValue,
        handle: Operand,
        coordinates: Operand,
    ) -> Result {
        let resource = resource_of(values, handle);
        let resource = self.resources.get(resource);
        let has_level = resource.kind == umbrage_interface::ResourceKind::Texture
            && resource.dimension != Dimension::Buffer;

        let (dimension, is_view) =
            (resource.dimension, resource.kind != umbrage_interface::ResourceKind::Texture);
        let (ty, start) = (self.texel_type(values, handle)?, values.stack.len());
        let kind = crate::ObjectKind::Texture(
            dimension,
            if is_view { Access::ReadWrite } else { Access::Read },
            crate::Normalisation::None,
        );
        check_method(
            values,
            self.options,
            Method::Load,
            crate::Object { kind, element: ty, count: 0 },
            2,
            &[],
        )?;
        let lanes = values.builder.lanes(coordinates);
        let coordinates = values.builder.swizzle(coordinates, 0..dimension.coordinates());
        let level = match has_level || dimension.is_multisampled() {
            true => values.builder.scalar(vsir::Scalar::Int, lanes[dimension.coordinates()]),
            false => Operand::NONE,
        };
        let texel = self.load_texel(values, handle, [coordinates, Operand::NONE, level], ty)?;
        push_texel(values, texel, ty)?;
        let end = values.stack.len();
        place.components(values)?.into_iter().for_each(|at| values.stack.push(values.stack[start + at]));
        values.keep(start, end);
        Ok(())
    }

    pub(crate) fn store_texel(
        &mut self,
        values: &mut ValueBuilder,
        place: &LValue,
        handle: Operand,
        coordinates: Operand,
        value: usize,
    ) -> Result {
        let ty = self.texel_type(values, handle)?;
        let (count, components) = (self.module.types.components(ty), place.components(values)?);
        let (mut lanes, old) = (SmallVec::<[Lane; 4]>::new(), values.stack.len());
        if components.len() < count && values.language.has(Rule::PartialTexelStores) {
            self.load_texel_place(values, &LValue::new(place.root, ty), handle, coordinates)?;
        }
        for component in 0..count {
            let given = components.iter().position(|&at| at == component).map(|at| value + at);
            let Some(&lane) = values.stack.get(given.unwrap_or(old + component)) else {
                return Err(values.error(
                    codes::PARTIAL_TYPED_STORE,
                    "a store to a typed view must write every component",
                ));
            };
            lanes.push(lane);
        }
        values.stack.truncate(old);
        let dimension = self.resources.get(resource_of(values, handle)).dimension;
        let coordinates = if dimension.is_multisampled() {
            require_model_6(values, self.options, Model::V6_7, "a multisampled UAV")?;
            let with_sample = values.builder.lanes(coordinates);
            values.builder.gather(vsir::Scalar::Int, &with_sample[..=dimension.coordinates()])
        } else {
            coordinates
        };
        let scalar = values.rows(ty)?.components[0].scalar.unwrap_or(Scalar::Uint);
        let data = values.builder.gather(scalar.lowered(), &lanes);
        let data = values.encode(data, word(scalar));
        let data =
            values.builder.swizzle(data, (0..4).map(|lane| if lane < data.width() { lane } else { 0 }));
        values.builder.emit(Inst::new(Op::StoreTexel, vsir::Type::VOID), &[handle, coordinates, data]);
        Ok(())
    }

    fn texture_dimensions(
        &mut self,
        values: &mut ValueBuilder,
        (handle, dimension, access): Texture,
        level: Option<Operand>,
        outputs: usize,
    ) -> Result<OutputTypes> {
        let level = if has_levels(dimension, access) {
            level.unwrap_or_else(|| values.builder.int(0))
        } else {
            Operand::NONE
        };
        let size =
            values.builder.emit(Inst::new(Op::TextureSize, vsir::Scalar::Int.vector(4)), &[handle, level]);
        let mut sizes = values.builder.lanes(size);
        sizes[dimension.extents()] = sizes[3];
        if dimension.is_multisampled() {
            let resource = resource_of(values, handle);
            let declared = self.resources.get(resource).samples;
            let samples = match declared {
                1.. if self.options.profile.model == Model::V4_0 => values.builder.int(declared),
                _ => values.builder.emit(Inst::new(Op::SampleCount, vsir::Type::INT), &[handle]),
            };
            sizes[dimension.extents()] = values.builder.lane(samples, 0);
        }
        Ok(push_sizes(values, &sizes, outputs))
    }
}

/// Checks an offset, and leaves out one of zeros.
fn texel_offset(
    values: &mut ValueBuilder,
    offset: Option<Operand>,
    may_vary: bool,
    is_unrolled: bool,
) -> Result<Operand> {
    let Some(offset) = offset.filter(|&offset| values.builder.as_splat(offset) != Some(0)) else {
        return Ok(Operand::NONE);
    };
    let in_range =
        |constant: &vsir::Constant| constant.bits.iter().all(|&lane| (-8..8).contains(&(lane as i32)));
    match values.builder.function.constant(offset).map(in_range) {
        _ if may_vary => Ok(offset),
        Some(true) => Ok(offset),
        Some(false) => {
            Ok(values.refused(offset.ty(), codes::BAD_TEXEL_OFFSET, "a texel offset must be from -8 to 7"))
        }
        None if is_unrolled => Ok(values.refused(offset.ty(), codes::BAD_TEXEL_OFFSET, VARYING_OFFSET)),
        None => Err(values.needs_constant(codes::BAD_TEXEL_OFFSET, VARYING_OFFSET)),
    }
}

/// Pushes the leading channels as a `ty`.
fn push_texel(values: &mut ValueBuilder, texel: Operand, ty: TypeId) -> Result {
    let mut channel = 0;
    let rows = ty.numeric().is_none().then(|| values.rows(ty)).transpose()?;
    for at in 0..values.types.components(ty) {
        let scalar =
            rows.as_ref().map_or(ty.numeric().map(|ty| ty.scalar), |rows| rows.components[at].scalar);
        let (scalar, words) =
            (scalar.unwrap_or(Scalar::Uint), scalar.map_or(1, |scalar| scalar.bytes().div_ceil(4) as usize));
        let texel = if scalar.bytes() == 2 { values.math(scalar).narrowed(texel) } else { texel };
        let lane =
            if channel + words <= texel.width() { values.decode(texel, channel, scalar) } else { Lane::ZERO };
        values.stack.push(lane);
        channel += words;
    }
    Ok(())
}
