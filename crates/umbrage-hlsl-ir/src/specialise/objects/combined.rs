//! Textures and samplers that share one register: those of `tex2D` and its kin, and the pairs of models 1 to 3.

use smallvec::SmallVec;
use umbrage_base::Rule;
use umbrage_interface::Dimension;
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

use super::{MethodCall, Objects, Sampling, known_object, resource_of};
use crate::values::{Result, ValueBuilder};
use crate::{Access, Intrinsic, Method, Numeric, Scalar};

impl Objects<'_> {
    /// `tex2D` and its kin, whose sampler stands for a texture as well.
    pub(crate) fn combined_sample(
        &mut self,
        values: &mut ValueBuilder,
        intrinsic: Intrinsic,
        lane: Lane,
        vectors: &[Operand],
    ) -> Result {
        let name = intrinsic.name();
        let dimensions = [("tex1D", Dimension::D1), ("tex2D", Dimension::D2), ("tex3D", Dimension::D3)];
        let found = dimensions
            .into_iter()
            .find_map(|(prefix, dimension)| Some((name.strip_prefix(prefix)?, dimension)));
        let (suffix, dimension) = found.unwrap_or((name.trim_start_matches("texCUBE"), Dimension::Cube));
        let (module, span) = (self.module, values.span);
        let (sampler, object) = (self.handle_of(values, lane)?, known_object(values, lane)?);
        let (resource, index) =
            self.resources.combined_texture(module, object, dimension.max(Dimension::D2), span)?;
        let index = index.map_or(Operand::NONE, |index| values.builder.int(index));
        let handle = self.emit_handle(values, resource, index, Flags::empty())?;
        let mut coordinates = values.builder.swizzle(vectors[0], 0..dimension.axes());
        let last = values.builder.swizzle(vectors[0], [vectors[0].width() - 1]);
        let (method, extras) = match suffix {
            "bias" => (Method::SampleBias, &[last][..]),
            "lod" => (Method::SampleLevel, &[last][..]),
            _ if vectors.len() == 3 => (Method::SampleGrad, &vectors[1..]),
            _ => (Method::Sample, &[][..]),
        };
        let declared = module.types.object(module.types.innermost(module.variables[object.variable].ty));
        if self.options.language.has(Rule::ConstantRegisters)
            && declared.is_some_and(|it| it.kind == crate::ObjectKind::Sampler(Dimension::D1))
        {
            let own = resource_of(values, sampler);
            self.resources.get_mut(own).dimension = dimension;
        }
        if self.options.capabilities.packed_coordinates && matches!(suffix, "proj" | "bias" | "lod") {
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
            let inst = Inst::new(op, vsir::Scalar::Float.vector(4)).with(Flags::PACKED);
            let texel = values.builder.emit(inst, &operands[..op.signature().operands.len()]);
            values.push(texel);
            return Ok(());
        }
        if suffix == "proj" {
            let math = &mut values.math(Scalar::Float);
            let divisor = math.spread(last, 0, coordinates);
            coordinates = math.div(coordinates, divisor);
        }
        let mut operands: SmallVec<[Operand; 4]> =
            [sampler, coordinates].into_iter().chain(extras.iter().copied()).collect();
        if dimension == Dimension::D1 {
            // FXC samples the middle row of a 2D texture.
            let widened = if method == Method::SampleGrad { 3 } else { 1 };
            for (operand, y) in operands[1..=widened].iter_mut().zip([0.5f32, 0.0, 0.0]) {
                let x = values.builder.lane(*operand, 0);
                // For Direct3D 9, it repeats x.
                let lanes = [
                    x,
                    if self.options.language.has(Rule::ConstantRegisters) {
                        x
                    } else {
                        Lane::Constant(y.to_bits().into())
                    },
                ];
                *operand = values.builder.gather(vsir::Scalar::Float, &lanes);
            }
        }
        let result = Numeric::vector(Scalar::Float, 4).id();
        let call = MethodCall { method, arguments: &operands, result, outputs: 0, is_unrolled: false };
        let texture = (handle, dimension, Access::Read);
        Sampling::of(method)
            .map_or(Ok(()), |sampling| self.sample(values, sampling, texture, &call).map(drop))
    }

    /// The handles of the one register that a texture and a sampler share.
    pub(crate) fn paired(
        &mut self,
        values: &mut ValueBuilder,
        handles: [Operand; 2],
    ) -> Result<[Operand; 2]> {
        let function = &values.builder.function;
        let parts = handles.map(|handle| {
            let index =
                function.definition(handle).and_then(|inst| function.constant(function.operands(inst)[0]));
            (resource_of(values, handle), index.map_or(0, |index| index.bits[0] as u32))
        });
        let Some(pair) = self.resources.pair(parts) else { return Ok(handles) };
        let index = if self.resources.get(pair[0]).count == 1 {
            Operand::NONE
        } else {
            values.builder.int(parts[0].1)
        };
        Ok([
            self.emit_handle(values, pair[0], index, Flags::empty())?,
            self.emit_handle(values, pair[1], index, Flags::empty())?,
        ])
    }
}
