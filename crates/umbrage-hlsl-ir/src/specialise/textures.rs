//! Textures and typed buffers: sampling, loads, stores and sizes.

use smallvec::SmallVec;
use umbrage_base::Model;
use umbrage_interface::{Dimension, TexelType};
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

use super::methods::has_levels;
use super::place::Place;
use super::{Result, Specialiser};
use crate::{Access, ExprId, Method, Scalar, TypeId};

const VARYING_OFFSET: &str = "a texel offset must be constant";

/// A method that takes a sampler and coordinates.
#[derive(Clone, Copy)]
pub(super) struct Sampling {
    op: Op,
    /// The arguments between the coordinates and the offset.
    extras: usize,
    /// The channel of a gather that names one. Those take four offsets too.
    channel: Option<u32>,
}

impl Sampling {
    pub(super) fn of(method: Method) -> Option<Self> {
        let (op, extras, channel) = match method {
            Method::Sample => (Op::Sample, 0, None),
            Method::SampleBias => (Op::SampleBias, 1, None),
            Method::SampleLevel => (Op::SampleLevel, 1, None),
            Method::SampleGrad => (Op::SampleGrad, 2, None),
            Method::SampleCmp => (Op::SampleCompare, 1, None),
            Method::SampleCmpLevelZero => (Op::SampleCompareZero, 1, None),
            Method::Gather => (Op::Gather, 0, None),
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
        matches!(self.op, Op::Sample | Op::SampleBias | Op::SampleGrad | Op::SampleCompare)
    }

    pub(super) fn has_clamp(self, dimension: Dimension, inputs: usize) -> bool {
        self.clamps() && inputs == self.inputs(dimension, inputs)
    }

    fn gathers(self) -> bool {
        matches!(self.op, Op::Gather | Op::GatherCompare)
    }

    /// The most operands before the status, in a call of `operands`.
    pub(super) fn inputs(self, dimension: Dimension, operands: usize) -> usize {
        let required = 3 + self.extras;
        let offsets = if self.channel.is_some() && operands >= required + 4 {
            4
        } else {
            usize::from(!dimension.is_cube())
        };
        required + offsets + usize::from(self.clamps())
    }
}

type Texture = (Operand, Dimension, Access);

impl Specialiser<'_> {
    pub(super) fn texture_method(
        &mut self,
        method: Method,
        texture: Texture,
        inputs: &[ExprId],
        outputs: &[ExprId],
        id: ExprId,
    ) -> Result {
        let (handle, dimension, access) = texture;
        let crate::Expr { ty, span, .. } = self.module.exprs[id];
        let mut arguments = SmallVec::<[Operand; 8]>::new();
        for &input in inputs {
            let is_sampler = self.module.types.is_object(self.module.exprs[input].ty);
            arguments.push(if is_sampler { self.handle(input)? } else { self.vector(input)? });
        }
        self.at(span);
        if let Some(sampling) = Sampling::of(method) {
            return self.sample(sampling, texture, &arguments, outputs, ty);
        }
        let result = match method {
            Method::Load => {
                let coordinates = self.builder.swizzle(arguments[0], 0..dimension.coordinates());
                let (level, offset) = match dimension.is_multisampled() {
                    true => (arguments[1], arguments.get(2)),
                    false if has_levels(dimension, access) => {
                        (self.builder.swizzle(arguments[0], [dimension.coordinates()]), arguments.get(1))
                    }
                    false => (Operand::NONE, None),
                };
                let offset = self.texel_offset(offset.copied(), false)?;
                let texel = self.load_texel(handle, [coordinates, offset, level], ty)?;
                self.push_texel(texel, ty)?;
                return self.output_status(texel, outputs);
            }
            Method::GetDimensions => {
                return self.texture_dimensions(texture, arguments.first().copied(), outputs);
            }
            Method::GetSamplePosition => self
                .builder
                .emit(Inst::new(Op::SamplePosition, vsir::Scalar::Float.vector(2)), &[handle, arguments[0]]),
            _ => {
                let levels = self.builder.emit(
                    Inst::new(Op::Lod, vsir::Scalar::Float.vector(2)),
                    &[handle, arguments[0], arguments[1]],
                );
                self.builder.swizzle(levels, [usize::from(method == Method::CalculateLevelOfDetailUnclamped)])
            }
        };
        self.push(result);
        Ok(())
    }

    /// Checks an offset, and leaves out one of zeros.
    fn texel_offset(&mut self, offset: Option<Operand>, may_vary: bool) -> Result<Operand> {
        let Some(offset) = offset.filter(|&offset| self.builder.as_splat(offset) != Some(0)) else {
            return Ok(Operand::NONE);
        };
        let in_range =
            |constant: &vsir::Constant| constant.bits.iter().all(|&lane| (-8..8).contains(&(lane as i32)));
        match self.builder.function.constant(offset).map(in_range) {
            _ if may_vary => Ok(offset),
            Some(true) => Ok(offset),
            Some(false) => Ok(self.refused(offset.ty(), 4566, "a texel offset must be from -8 to 7")),
            None if self.effort.unrolls_all && self.rolled_loops == 0 => {
                Ok(self.refused(offset.ty(), 4566, VARYING_OFFSET))
            }
            None => Err(self.needs_constant(4566, VARYING_OFFSET)),
        }
    }

    /// The instruction for four channels of a texture, which become a value of type `ty`.
    fn texel_inst(&mut self, op: Op, handle: Operand, ty: TypeId) -> Result<Inst> {
        let resource = self.resource_of(handle);
        let is_float = matches!(
            self.resources()?.get(resource).texel,
            TexelType::Float | TexelType::Unorm | TexelType::Snorm
        );
        let scalar = if is_float { vsir::Scalar::Float } else { vsir::Scalar::Int };
        Ok(Inst::new(op, scalar.vector(4))
            .at_precision(ty.numeric().map(|ty| ty.scalar.precision()).unwrap_or_default()))
    }

    fn sample(
        &mut self,
        sampling: Sampling,
        texture: Texture,
        arguments: &[Operand],
        outputs: &[ExprId],
        ty: TypeId,
    ) -> Result {
        let (handle, dimension, _) = texture;
        let (required, mut optional) = arguments.split_at(2 + sampling.extras);
        let offsets = if dimension.is_cube() {
            0
        } else if optional.len() >= 4 {
            4
        } else {
            optional.len().min(1)
        };
        let offsets = optional.split_off(..offsets).unwrap_or_default();
        let mut inst = self.texel_inst(sampling.op, handle, ty)?.on(sampling.channel.unwrap_or(0));
        if inst.ty.scalar == vsir::Scalar::Int && !sampling.gathers() {
            let (code, message) = (4582, "only a texture of floats can be sampled");
            if !outputs.is_empty() {
                return Err(self.error(code, message));
            }
            let texel = self.refused(inst.ty, code, message);
            return self.push_texel(texel, ty);
        }
        match sampling.op {
            Op::SampleCompare | Op::SampleCompareZero => inst.ty = vsir::Type::FLOAT,
            Op::GatherCompare => inst.ty.scalar = vsir::Scalar::Float,
            _ => {}
        }
        let [handle, sampler] = if self.options.is_legacy() {
            self.paired([handle, required[0]])?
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
                    .filter(|&clamp| self.builder.as_splat(clamp) != Some(0))
                    .unwrap_or(Operand::NONE),
            );
        }
        // Where the profile lacks the gather altogether, the back end says so.
        let may_vary = sampling.op == Op::GatherCompare
            || sampling.gathers() && self.options.profile.model != Model::V4_1;
        let (mut lanes, mut texel) = ([Lane::ZERO; 4], Operand::NONE);
        for (at, lane) in lanes.iter_mut().enumerate().take(offsets.len().max(1)) {
            operands[3] = self.texel_offset(offsets.get(at).copied(), may_vary)?;
            texel = self.builder.emit(inst, &operands);
            *lane = self.builder.lane(texel, at);
        }
        let channels = if offsets.len() == 4 { self.builder.gather(inst.ty.scalar, &lanes) } else { texel };
        self.push_texel(channels, ty)?;
        self.output_status(texel, outputs)
    }

    fn load_texel(
        &mut self,
        handle: Operand,
        [coordinates, offset, level]: [Operand; 3],
        ty: TypeId,
    ) -> Result<Operand> {
        let inst = self.texel_inst(Op::LoadTexel, handle, ty)?;
        Ok(self.builder.emit(inst, &[handle, coordinates, offset, level]))
    }

    /// Pushes the leading channels as a `ty`.
    fn push_texel(&mut self, texel: Operand, ty: TypeId) -> Result {
        let mut channel = 0;
        let rows = ty.numeric().is_none().then(|| self.rows(ty)).transpose()?;
        for at in 0..self.module.types.components(ty) {
            let scalar =
                rows.as_ref().map_or(ty.numeric().map(|ty| ty.scalar), |rows| rows.components[at].scalar);
            let (scalar, words) =
                (scalar.unwrap_or(Scalar::Uint), 1 + usize::from(scalar == Some(Scalar::Double)));
            let lane = if channel + words <= texel.width() {
                self.decode(texel, channel, scalar)
            } else {
                Lane::ZERO
            };
            self.stack.push(lane);
            channel += words;
        }
        Ok(())
    }

    fn texel_type(&mut self, handle: Operand) -> Result<TypeId> {
        let resource = self.resource_of(handle);
        Ok(self.resources()?.element(resource))
    }

    pub(super) fn load_texel_place(
        &mut self,
        place: &Place,
        handle: Operand,
        coordinates: Operand,
    ) -> Result {
        let resource = self.resource_of(handle);
        let resource = self.resources()?.get(resource);
        let has_level = resource.kind == umbrage_interface::ResourceKind::Texture
            && resource.dimension != Dimension::Buffer;

        let (dimension, is_view) =
            (resource.dimension, resource.kind != umbrage_interface::ResourceKind::Texture);
        let (ty, start) = (self.texel_type(handle)?, self.stack.len());
        let kind = crate::ObjectKind::Texture(
            dimension,
            if is_view { Access::ReadWrite } else { Access::Read },
            crate::Normalisation::None,
        );
        self.check_method(Method::Load, crate::Object { kind, element: ty, count: 0 }, 2, &[])?;
        let level = if has_level { self.builder.int(0) } else { Operand::NONE };
        let texel = self.load_texel(handle, [coordinates, Operand::NONE, level], ty)?;
        self.push_texel(texel, ty)?;
        let end = self.stack.len();
        self.components(place)?.into_iter().for_each(|at| self.stack.push(self.stack[start + at]));
        self.keep(start, end);
        Ok(())
    }

    pub(super) fn store_texel(
        &mut self,
        place: &Place,
        handle: Operand,
        coordinates: Operand,
        value: usize,
    ) -> Result {
        let ty = self.texel_type(handle)?;
        let (count, components) = (self.module.types.components(ty), self.components(place)?);
        let mut lanes = SmallVec::<[Lane; 4]>::new();
        for component in 0..count {
            let Some(at) = components.iter().position(|&at| at == component) else {
                return Err(self.error(4596, "a store to a typed view must write every component"));
            };
            lanes.push(self.stack[value + at]);
        }
        let scalar = self.rows(ty)?.components[0].scalar.unwrap_or(Scalar::Uint);
        let data = self.builder.gather(scalar.lowered(), &lanes);
        let data = self.encode(data, super::buffers::word(scalar));
        let data = self.builder.swizzle(data, (0..4).map(|lane| if lane < data.width() { lane } else { 0 }));
        self.builder.emit(Inst::new(Op::StoreTexel, vsir::Type::VOID), &[handle, coordinates, data]);
        Ok(())
    }

    fn texture_dimensions(
        &mut self,
        (handle, dimension, access): Texture,
        level: Option<Operand>,
        outputs: &[ExprId],
    ) -> Result {
        let level = if has_levels(dimension, access) {
            level.unwrap_or_else(|| self.builder.int(0))
        } else {
            Operand::NONE
        };
        let size =
            self.builder.emit(Inst::new(Op::TextureSize, vsir::Scalar::Int.vector(4)), &[handle, level]);
        let mut sizes = self.builder.lanes(size);
        sizes[dimension.extents()] = sizes[3];
        if dimension.is_multisampled() {
            let resource = self.resource_of(handle);
            let declared = self.resources()?.get(resource).samples;
            let samples = match declared {
                1.. if self.options.profile.model == Model::V4_0 => self.builder.int(declared),
                _ => self.builder.emit(Inst::new(Op::SampleCount, vsir::Type::INT), &[handle]),
            };
            sizes[dimension.extents()] = self.builder.lane(samples, 0);
        }
        self.output_sizes(outputs, &sizes)
    }

    /// `tex2D` and its kin, whose sampler stands for a texture as well.
    pub(super) fn legacy_sample(&mut self, name: &str, arguments: &[ExprId]) -> Result {
        let dimensions = [("tex1D", Dimension::D1), ("tex2D", Dimension::D2), ("tex3D", Dimension::D3)];
        let found = dimensions
            .into_iter()
            .find_map(|(prefix, dimension)| Some((name.strip_prefix(prefix)?, dimension)));
        let (suffix, dimension) = found.unwrap_or((name.trim_start_matches("texCUBE"), Dimension::Cube));
        let (module, span, lane) = (self.module, self.span, self.object(arguments[0])?);
        let (sampler, object) = (self.handle_of(lane)?, self.known_object(lane)?);
        let (resource, index) =
            self.resources()?.combined_texture(module, object, dimension.max(Dimension::D2), span)?;
        let index = index.map_or(Operand::NONE, |index| self.builder.int(index));
        let handle = self.emit_handle(resource, index, Flags::empty())?;
        let vectors = arguments[1..]
            .iter()
            .map(|&argument| self.vector(argument))
            .collect::<Result<SmallVec<[Operand; 3]>>>()?;
        self.at(span);
        let mut coordinates = self.builder.swizzle(vectors[0], 0..dimension.axes());
        let last = self.builder.swizzle(vectors[0], [vectors[0].width() - 1]);
        let (method, extras) = match suffix {
            "bias" => (Method::SampleBias, &[last][..]),
            "lod" => (Method::SampleLevel, &[last][..]),
            _ if vectors.len() == 3 => (Method::SampleGrad, &vectors[1..]),
            _ => (Method::Sample, &[][..]),
        };
        let declared = module.types.object(module.types.innermost(module.variables[object.variable].ty));
        if self.options.is_legacy()
            && declared.is_some_and(|it| it.kind == crate::ObjectKind::Sampler(Dimension::D1))
        {
            let own = self.resource_of(sampler);
            self.resources()?.get_mut(own).dimension = dimension;
        }
        if self.options.is_legacy() && !self.options.lenient && matches!(suffix, "proj" | "bias" | "lod") {
            let op = match suffix {
                "proj" => Op::Sample,
                "bias" => Op::SampleBias,
                _ => Op::SampleLevel,
            };
            let operands = [
                handle,
                sampler,
                vectors[0],
                Operand::NONE,
                if op == Op::Sample { Operand::NONE } else { last },
                Operand::NONE,
            ];
            let inst = Inst::new(op, vsir::Scalar::Float.vector(4)).masked(1);
            let texel = self.builder.emit(inst, &operands[..op.signature().operands.len()]);
            self.push(texel);
            return Ok(());
        }
        if suffix == "proj" {
            let math = &mut self.math(Scalar::Float);
            let divisor = math.spread(last, 0, coordinates);
            coordinates = math.div(coordinates, divisor);
        }
        let mut operands: SmallVec<[Operand; 4]> =
            [sampler, coordinates].into_iter().chain(extras.iter().copied()).collect();
        if dimension == Dimension::D1 {
            // FXC samples the middle row of a 2D texture.
            let widened = if method == Method::SampleGrad { 3 } else { 1 };
            for (operand, y) in operands[1..=widened].iter_mut().zip([0.5f32, 0.0, 0.0]) {
                let x = self.builder.lane(*operand, 0);
                // For Direct3D 9, it repeats x.
                let lanes =
                    [x, if self.options.is_legacy() { x } else { Lane::Constant(y.to_bits().into()) }];
                *operand = self.builder.gather(vsir::Scalar::Float, &lanes);
            }
        }
        let colour = crate::Numeric::vector(Scalar::Float, 4).id();
        Sampling::of(method).map_or(Ok(()), |sampling| {
            self.sample(sampling, (handle, dimension, Access::Read), &operands, &[], colour)
        })
    }
}
