//! Textures and samplers. One with one axis is declared with two, since WGSL's has no levels and GLSL ES has none.

use naga::{
    AddressSpace, Expression, ImageClass, ImageDimension, ImageQuery, SampleLevel, Scalar as Number,
    Statement, StorageAccess, StorageFormat, TypeInner,
};
use umbrage_interface::{Dimension, Resource, ResourceKind, TexelType};
use umbrage_vsir::{Inst, Op, Operand, Scalar};

use crate::Language;
use crate::lowering::{Lowering, Origin, Result};
use crate::values::{Expr, Lanes, scalar, whole};

/// By GLSL's names. Without a `vk::image_format`, the first that fits the texel's type is taken.
#[rustfmt::skip]
const FORMATS: &[(&str, StorageFormat, TexelType, u8)] = {
    use StorageFormat::*;
    use TexelType::*;
    &[
        ("r32f", R32Float, Float, 1), ("rg32f", Rg32Float, Float, 2), ("rgba32f", Rgba32Float, Float, 4),
        ("r32ui", R32Uint, Uint, 1), ("rg32ui", Rg32Uint, Uint, 2), ("rgba32ui", Rgba32Uint, Uint, 4),
        ("r32i", R32Sint, Int, 1), ("rg32i", Rg32Sint, Int, 2), ("rgba32i", Rgba32Sint, Int, 4),
        ("rgba8", Rgba8Unorm, Unorm, 4), ("rgba8snorm", Rgba8Snorm, Snorm, 4), ("rgba16f", Rgba16Float, Float, 4),
        ("rgba8ui", Rgba8Uint, Uint, 4), ("rgba8i", Rgba8Sint, Int, 4), ("rgba16ui", Rgba16Uint, Uint, 4), ("rgba16i", Rgba16Sint, Int, 4),
        ("r8", R8Unorm, Unorm, 1), ("rg8", Rg8Unorm, Unorm, 2), ("r16f", R16Float, Float, 1), ("rg16f", Rg16Float, Float, 2),
        ("r8ui", R8Uint, Uint, 1), ("r16ui", R16Uint, Uint, 1), ("rgb10a2", Rgb10a2Unorm, Unorm, 4), ("r11g11b10f", Rg11b10Ufloat, Float, 3),
    ]
};

#[derive(Clone, Copy)]
struct Texture {
    image: Expr,
    dimension: Dimension,
    number: Number,
    /// It gives one number for each texel.
    is_depth: bool,
    has_levels: bool,
}

fn number(resource: &Resource) -> Number {
    match resource.texel {
        TexelType::Int => Number::I32,
        TexelType::Uint | TexelType::Double => Number::U32,
        _ => Number::F32,
    }
}

impl Lowering<'_> {
    fn storage_class(&self, handle: Operand, resource: &Resource) -> Result<ImageClass> {
        let wanted = resource.vulkan.image_format.as_deref().map(|name| name.replace('_', ""));
        let fits = |row: &&(&str, _, TexelType, u8)| {
            wanted
                .as_ref()
                .map_or(row.2 == resource.texel && row.3 >= resource.channels, |name| row.0 == name)
        };
        let Some(row) = FORMATS.iter().find(fits) else {
            return self.refuse(format_args!("the format of `{}`", resource.name));
        };
        let has = |op| self.uses(handle).any(|inst| inst.op == op);
        let access = match (has(Op::LoadTexel), has(Op::StoreTexel)) {
            (true, true) => StorageAccess::LOAD | StorageAccess::STORE,
            (true, false) => StorageAccess::LOAD,
            _ => StorageAccess::STORE,
        };
        Ok(ImageClass::Storage { format: row.1, access })
    }

    /// `sampler` is the resource that it is read through, and whether that compares.
    fn texture(&mut self, handle: Operand, sampler: Option<(u32, bool)>) -> Result<Texture> {
        let (index, resource) = self.resource(handle)?;
        let (dimension, multi) = (resource.dimension, resource.dimension.is_multisampled());
        if dimension == Dimension::D2MultisampledArray && self.is(Language::Wgsl) {
            return self.refuse("an array of multisampled textures");
        }
        let (origin, is_depth) = match sampler {
            Some((sampler, compares)) if self.is(Language::Glsl) => {
                (Origin::Pair { texture: index, sampler }, compares)
            }
            _ => (
                Origin::Resource(index),
                !self.is(Language::Glsl) && self.uses(handle).any(|inst| inst.op.compares()),
            ),
        };
        let image = self.global(origin, |this| {
            let class = match resource.kind {
                ResourceKind::RwTexture => this.storage_class(handle, resource)?,
                _ if is_depth => ImageClass::Depth { multi },
                _ => ImageClass::Sampled { kind: number(resource).kind, multi },
            };
            let dim = if dimension.is_cube() {
                ImageDimension::Cube
            } else if dimension == Dimension::D3 {
                ImageDimension::D3
            } else {
                ImageDimension::D2
            };
            Ok((
                AddressSpace::Handle,
                this.ty(TypeInner::Image { dim, arrayed: dimension.is_array(), class }),
            ))
        })?;
        Ok(Texture {
            image,
            dimension,
            number: number(resource),
            is_depth,
            has_levels: !multi && resource.kind == ResourceKind::Texture,
        })
    }

    /// A position, with `filler` as its second axis if it has only one, and its layer. Integers become signed.
    fn position(&mut self, texture: Texture, operand: Operand, filler: f32) -> (Expr, Option<Expr>) {
        let (mut lanes, axes) = (self.lanes(operand), texture.dimension.axes());
        let layer = lanes
            .get(axes)
            .filter(|_| texture.dimension.is_array())
            .map(|&layer| self.gather(&[layer], scalar(operand.scalar)));
        lanes.truncate(axes);
        if axes == 1 {
            lanes.extend(whole(self.splat(operand.scalar.vector(1), filler.to_bits().into()), 1));
        }
        let position = self.gather(&lanes, scalar(operand.scalar));
        if operand.scalar == Scalar::Float {
            let layer = layer.map(|layer| self.math(naga::MathFunction::Round, &[layer]));
            return (position, layer.map(|layer| self.convert(layer, Number::I32)));
        }
        (
            self.bitcast(position, Number::I32, lanes.len() as u8),
            layer.map(|layer| self.bitcast(layer, Number::I32, 1)),
        )
    }

    fn texel_offset(&mut self, texture: Texture, offset: Operand) -> Result<Option<Expr>> {
        let Some(offset) = offset.present() else { return Ok(None) };
        let Some(constant) = self.source.constant(offset) else {
            return self.refuse("a texel offset that is not constant");
        };
        let axes = texture.dimension.axes();
        let values = Vec::from_iter(
            (0..axes.max(2)).map(|axis| if axis < axes { constant.bits[axis] as i32 } else { 0 }),
        );
        if values.iter().any(|value| !(-8..8).contains(value)) {
            return self.refuse("a texel offset outside -8 to 7");
        }
        let ty = self.vector_type(Number::I32, values.len() as u8);
        let components = values
            .into_iter()
            .map(|value| self.add(Expression::Literal(naga::Literal::I32(value))))
            .collect();
        Ok(Some(self.add(Expression::Compose { ty, components })))
    }

    /// What was read, as the instruction's type.
    fn texel(&mut self, texture: Texture, read: Expr, is_one_number: bool, inst: &Inst) -> Expr {
        if !is_one_number {
            return self.recast(read, [texture.number, scalar(inst.ty.scalar)], 4);
        }
        let rest =
            [0f32, 0.0, 1.0].map(|channel| self.splat(Scalar::Float.vector(1), channel.to_bits().into()));
        let lanes: Lanes =
            [read].into_iter().chain(rest).take(inst.ty.lanes.into()).flat_map(|it| whole(it, 1)).collect();
        self.gather(&lanes, Number::F32)
    }

    pub(crate) fn sample(&mut self, inst: &Inst, operands: &[Operand]) -> Result<Expr> {
        let (sampler, comparison) = (self.resource(operands[1])?.0, inst.op.compares());
        let texture = self.texture(operands[0], Some((sampler, comparison)))?;
        let gather = matches!(inst.op, Op::Gather | Op::GatherCompare)
            .then(|| naga::SwizzleComponent::XYZW[inst.target as usize % 4]);
        let lacks = [
            (
                inst.op.has_least_level() && !operands[operands.len() - 1].is_none(),
                "a sample with a least mip level",
            ),
            (texture.number != Number::F32 && gather.is_none(), "sampling a texture of integers"),
            (
                texture.is_depth && gather.is_some() && inst.target != 0,
                "gathering any channel but red from a texture that is compared",
            ),
            (
                texture.is_depth && matches!(inst.op, Op::SampleBias | Op::SampleGrad),
                "a bias or gradients on a texture that is also compared",
            ),
        ];
        lacks.into_iter().find(|row| row.0).map_or(Ok(()), |row| self.refuse(row.1))?;
        let sampler = self.global(Origin::Resource(sampler), |this| {
            Ok((AddressSpace::Handle, this.ty(TypeInner::Sampler { comparison })))
        })?;
        let ((coordinate, array_index), offset) =
            (self.position(texture, operands[2], 0.5), self.texel_offset(texture, operands[3])?);
        let is_pixel = self.program.interface.profile.stage == umbrage_base::Stage::Pixel;
        let level = match inst.op {
            Op::Sample | Op::SampleCompare | Op::SampleBias if !is_pixel => {
                return self.refuse("a derivative outside a pixel shader");
            }
            Op::Sample | Op::SampleCompare => SampleLevel::Auto,
            Op::SampleBias => SampleLevel::Bias(self.operand(operands[4])),
            Op::SampleLevel => {
                let level = self.operand(operands[4]);
                SampleLevel::Exact(if texture.is_depth { self.convert(level, Number::I32) } else { level })
            }
            Op::SampleGrad => SampleLevel::Gradient {
                x: self.position(texture, operands[4], 0.0).0,
                y: self.position(texture, operands[5], 0.0).0,
            },
            _ => SampleLevel::Zero,
        };
        let (image, depth_ref) = (texture.image, comparison.then(|| self.operand(operands[4])));
        let read = Expression::ImageSample {
            image,
            sampler,
            gather,
            coordinate,
            array_index,
            offset,
            level,
            depth_ref,
            clamp_to_edge: false,
        };
        let read = self.add(read);
        Ok(self.texel(texture, read, texture.is_depth && gather.is_none(), inst))
    }

    pub(crate) fn access_texture(&mut self, inst: &Inst, operands: &[Operand]) -> Result<Option<Expr>> {
        let texture @ Texture { image, .. } = self.texture(operands[0], None)?;
        if inst.op == Op::SampleCount {
            let is_multisampled = texture.dimension.is_multisampled();
            return Ok(Some(if is_multisampled {
                self.add(Expression::ImageQuery { image, query: ImageQuery::NumSamples })
            } else {
                self.uint(1)
            }));
        }
        let (mut coordinate, array_index) = self.position(texture, operands[1], 0.0);
        if inst.op == Op::StoreTexel {
            let value = self.operand(operands[2]);
            let value = self.recast(value, [scalar(operands[2].scalar), texture.number], 4);
            self.push(Statement::ImageStore { image, coordinate, array_index, value });
            return Ok(None);
        }
        if let Some(offset) = self.texel_offset(texture, operands[2])? {
            coordinate = self.binary(naga::BinaryOperator::Add, coordinate, offset);
        }
        let last = self.index(operands[3], 0);
        let last = self.bitcast(last, Number::I32, 1);
        let (level, sample) =
            (texture.has_levels.then_some(last), texture.dimension.is_multisampled().then_some(last));
        let read = self.add(Expression::ImageLoad { image, coordinate, array_index, sample, level });
        Ok(Some(self.texel(texture, read, texture.is_depth, inst)))
    }

    pub(crate) fn texture_size(&mut self, operands: &[Operand], live: u8) -> Result<Lanes> {
        let Texture { image, dimension, has_levels, .. } = self.texture(operands[0], None)?;
        let level = operands[1].present().filter(|_| has_levels).map(|level| self.operand(level));
        let (zero, axes) = (self.uint(0), dimension.extents() - usize::from(dimension.is_array()));
        let mut query = |query| self.add(Expression::ImageQuery { image, query });
        let mut lanes = whole(query(ImageQuery::Size { level }), axes.max(2) as u8);
        lanes.truncate(axes);
        lanes.extend(dimension.is_array().then(|| whole(query(ImageQuery::NumLayers), 1)[0]));
        lanes.resize(3, whole(zero, 1)[0]);
        let levels = if has_levels && live & 8 != 0 { query(ImageQuery::NumLevels) } else { self.uint(1) };
        lanes.extend(whole(levels, 1));
        Ok(lanes)
    }
}
