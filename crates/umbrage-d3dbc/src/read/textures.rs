//! Sampling, and pixel model 1's ways of making coordinates.

use crate::fixed_function::Parameter;
use umbrage_base::binary::Result;
use umbrage_vsir::{Inst, Lane, Op, Operand, Scalar, Type, lanes_of};

use super::D3dbcReader;
use super::registers::{Computed, ONE, RegisterLanes};
use crate::token::{
    D3dbcInstruction, D3dbcOpcode, D3dbcRegister, DestinationParameter, RegisterType, SourceParameter,
};

const NONE: Operand = Operand::NONE;

impl D3dbcReader<'_> {
    pub(super) fn texture(
        &mut self,
        instruction: &D3dbcInstruction,
        destination: DestinationParameter,
    ) -> Result<Option<Computed>> {
        use D3dbcOpcode::*;
        let (opcode, sources, DestinationParameter { register, mask, .. }) =
            (instruction.opcode, &instruction.sources[..], destination);
        let lanes = match opcode {
            TexKill => {
                self.kill(destination, instruction.predicate);
                return Ok(None);
            }
            TexDepth => {
                let [z, w] = [1, 0b10].map(|mask| self.source(register.into(), mask));
                self.set_depth(z, w);
                return Ok(None);
            }
            TexCrd => {
                let value = self.source(sources[0], mask);
                return Ok(Some(self.placed(value, mask)));
            }
            TexCoord => {
                let coordinates = self.coordinates(register.index, 3);
                let clamped = self.op(Op::Saturate, &[coordinates]);
                let [x, y, z, _] = self.builder.lanes(clamped);
                [x, y, z, ONE]
            }
            TexLoad | TexLoadProjected | TexLoadBiased | TexLoadLevel | TexLoadGradient => {
                self.load_texture(opcode, sources)
            }
            TexLoadStage => {
                let coordinates = self.source(sources[0], self.lanes_sampled(register.index));
                self.sample(register.index, coordinates, Op::Sample, [NONE; 2])
            }
            Tex | TexBem | TexBemL => self.sample_stage(opcode, register.index, sources),
            TexReg2Ar | TexReg2Gb | TexReg2Rgb => {
                let (swizzle, mask) = match opcode {
                    TexReg2Ar => ([3, 0, 0, 0], 0b11),
                    TexReg2Gb => ([1, 2, 0, 0], 0b11),
                    _ => (SourceParameter::IDENTITY, 0b111),
                };
                let coordinates = self.source(SourceParameter { swizzle, ..sources[0] }, mask);
                self.sample(register.index, coordinates, Op::Sample, [NONE; 2])
            }
            _ => return self.transform(opcode, register.index, sources),
        };
        Ok(Some((lanes, 0xf)))
    }

    /// The first lanes of a stage's own coordinates.
    fn coordinates(&mut self, stage: u16, lanes: usize) -> Operand {
        let all = self.input(D3dbcRegister::new(RegisterType::Texture, stage));
        self.builder.gather(Scalar::Float, &all[..lanes])
    }

    fn kill(
        &mut self,
        DestinationParameter { register, mask, .. }: DestinationParameter,
        predicate: Option<SourceParameter>,
    ) {
        let mask = if self.version.major == 1 { 0b111 } else { mask };
        let value = match register.file {
            RegisterType::Texture if self.version.major == 1 => self.coordinates(register.index, 3),
            _ => self.source(register.into(), mask),
        };
        let mut are_below = self.builder.with_float(Op::FLt, value, 0.0);
        if let Some(predicate) = predicate {
            let counts = self.predicate(predicate, mask);
            are_below = self.op(Op::And, &[are_below, counts]);
        }
        let mut is_below = self.builder.swizzle(are_below, [0]);
        for lane in 1..lanes_of(mask).count() {
            let next = self.builder.swizzle(are_below, [lane]);
            is_below = self.op(Op::Or, &[is_below, next]);
        }
        self.builder.emit(Inst::new(Op::Discard, Type::VOID), &[is_below]);
    }

    fn set_depth(&mut self, z: Operand, w: Operand) {
        let depth = self.ratio_or_one(z, w);
        self.assign(D3dbcRegister::new(RegisterType::Depth, 0), self.placed(depth, 1));
    }

    fn is_shadow(&self, sampler: u16) -> bool {
        self.options.shadow_samplers >> sampler & 1 != 0
    }

    fn dimension(&self, sampler: u16) -> umbrage_interface::Dimension {
        self.interface.resources[self.bindings.samplers[usize::from(sampler)][0].resource as usize].dimension
    }

    /// The lanes of the coordinates that a sampler reads. After those of the place, a shadow sampler has its reference.
    fn lanes_sampled(&self, sampler: u16) -> u8 {
        let lanes = self.dimension(sampler).coordinates();
        (1 << if self.is_shadow(sampler) { (lanes + 1).clamp(3, 4) } else { lanes }) - 1
    }

    /// Coordinates that are missing are 0. `rest` are the two operands after the offset.
    fn sample(&mut self, sampler: u16, coordinates: Operand, op: Op, rest: [Operand; 2]) -> RegisterLanes {
        let [texture, state] = self.bindings.samplers[usize::from(sampler)].map(|slot| {
            let element = slot.element.map_or(NONE, |it| self.builder.int(it));
            self.builder
                .emit(Inst::new(Op::Resource, umbrage_vsir::Type::HANDLE).on(slot.resource), &[element])
        });
        let lanes = self.builder.lanes(coordinates);
        let place = self.builder.gather(Scalar::Float, &lanes[..self.dimension(sampler).coordinates()]);
        let (mut inst, mut operands) =
            (Inst::new(op, Scalar::Float.vector(4)), [texture, state, place, NONE, rest[0], rest[1], NONE]);
        if self.is_shadow(sampler) {
            let reference = lanes[self.lanes_sampled(sampler).ilog2() as usize];
            let op = if op.is(umbrage_vsir::Traits::READS_QUAD) {
                Op::SampleCompare
            } else {
                Op::SampleCompareZero
            };
            (inst, operands[4], operands[5]) =
                (Inst::new(op, Type::FLOAT), self.builder.scalar(Scalar::Float, reference), NONE);
        }
        let texel = self.builder.emit(inst, &operands[..inst.op.signature().operands.len()]);
        self.placed(texel, 0xf).0
    }

    fn load_texture(&mut self, opcode: D3dbcOpcode, sources: &[SourceParameter]) -> RegisterLanes {
        let sampler = sources[1].register.index;
        let mut coordinates = self.source(sources[0], self.lanes_sampled(sampler));
        let (op, rest) = match opcode {
            D3dbcOpcode::TexLoadBiased => (Op::SampleBias, [self.source(sources[0], 0b1000), NONE]),
            D3dbcOpcode::TexLoadLevel => (Op::SampleLevel, [self.source(sources[0], 0b1000), NONE]),
            D3dbcOpcode::TexLoadGradient => {
                let mask = (1 << self.dimension(sampler).axes()) - 1;
                (Op::SampleGrad, [2, 3].map(|at| self.source(sources[at], mask)))
            }
            _ => (Op::Sample, [NONE; 2]),
        };
        if opcode == D3dbcOpcode::TexLoadProjected {
            let w = self.source(sources[0], 0b1000);
            coordinates = self.divided(coordinates, w);
        }
        let texel = self.sample(sampler, coordinates, op, rest);
        sources[1].swizzle.map(|component| texel[usize::from(component)])
    }

    fn divided(&mut self, value: Operand, divisor: Operand) -> Operand {
        let divisor = self.builder.spread(divisor, value.width());
        self.op(Op::FDiv, &[value, divisor])
    }

    fn state(&mut self, parameter: Parameter, stage: u16) -> Operand {
        self.options.state.read(&mut self.builder, &mut self.interface, parameter, stage as u8)
    }

    /// Samples a stage at its own coordinates, which a bump may move.
    fn sample_stage(
        &mut self,
        opcode: D3dbcOpcode,
        stage: u16,
        sources: &[SourceParameter],
    ) -> RegisterLanes {
        let mut coordinates = self.coordinates(stage, 4);
        if self.options.state.is_set(Parameter::ProjectedTextures) {
            let (mask, w) =
                (self.state(Parameter::ProjectedTextures, 0), self.builder.swizzle(coordinates, [3]));
            let is_projected = self.builder.has_bits(mask, 1 << stage);
            if self.builder.as_splat(is_projected) != Some(0) {
                let projected = self.divided(coordinates, w);
                coordinates = self.builder.choose(is_projected, projected, coordinates);
            }
        }
        if opcode != D3dbcOpcode::Tex {
            let (base, slope) = (self.builder.swizzle(coordinates, 0..2), self.source(sources[0], 0b11));
            let moved = self.bumped(base, slope, stage);
            let ([u, v, ..], [_, _, z, _]) = (self.builder.lanes(moved), self.builder.lanes(coordinates));
            coordinates = self
                .builder
                .gather(Scalar::Float, &[u, v, z][..self.lanes_sampled(stage).count_ones().min(3) as usize]);
        }
        let texel = self.sample(stage, coordinates, Op::Sample, [NONE; 2]);
        if opcode != D3dbcOpcode::TexBemL {
            return texel;
        }
        let [scale, offset] =
            [Parameter::LuminanceScale, Parameter::LuminanceOffset].map(|it| self.state(it, stage));
        let luminance = self.source(sources[0], 0b100);
        let luminance = self.op(Op::FMad, &[luminance, scale, offset]);
        let factors = [self.builder.gather(Scalar::Float, &texel), self.builder.spread(luminance, 4)];
        let lit = self.op(Op::FMul, &factors);
        self.builder.lanes(lit)
    }

    /// Adds to two lanes a slope, times a stage's bump matrix.
    pub(super) fn bumped(&mut self, base: Operand, slope: Operand, stage: u16) -> Operand {
        let matrix = self.state(Parameter::BumpMatrix, stage);
        (0..2).fold(base, |sum, lane| {
            let operands = [
                self.builder.swizzle(slope, [lane; 2]),
                self.builder.swizzle(matrix, [2 * lane, 2 * lane + 1]),
                sum,
            ];
            self.op(Op::FMad, &operands)
        })
    }

    /// The instructions that multiply a register by a stage's coordinates, as one row of a matrix.
    fn transform(
        &mut self,
        opcode: D3dbcOpcode,
        stage: u16,
        sources: &[SourceParameter],
    ) -> Result<Option<Computed>> {
        use D3dbcOpcode::*;
        let factors = [self.coordinates(stage, 3), self.source(sources[0], 0b111)];
        let product = self.op(Op::Dot, &factors);
        self.padded.push(product);
        let rows = match opcode {
            TexM3x2Pad | TexM3x3Pad => return Ok(None),
            TexDp3 | TexDp3Tex => 1,
            TexM3x2Tex | TexM3x2Depth => 2,
            _ => 3,
        };
        let products = std::mem::take(&mut self.padded);
        if products.len() != rows || usize::from(stage) + 1 < rows {
            return Err(self.error(format!(
                "`{}` must follow {}",
                opcode.name(),
                ["none that pads", "one that pads", "two that pad"][rows - 1]
            )));
        }
        let mut lanes = [Lane::ZERO, Lane::ZERO, Lane::ZERO, ONE];
        lanes.iter_mut().zip(&products).for_each(|(lane, &product)| *lane = self.builder.lane(product, 0));
        let eye = match opcode {
            TexDp3 => return Ok(Some(self.placed(product, 0xf))),
            TexM3x3 => return Ok(Some((lanes, 0xf))),
            TexM3x2Depth => {
                self.set_depth(products[0], products[1]);
                return Ok(None);
            }
            TexM3x3Spec => Some(self.source(sources[1], 0b111)),
            TexM3x3VSpec => {
                let eye = [2, 1, 0]
                    .map(|back| self.input(D3dbcRegister::new(RegisterType::Texture, stage - back))[3]);
                Some(self.builder.gather(Scalar::Float, &eye))
            }
            _ => None,
        };
        let normal = self.builder.gather(Scalar::Float, &lanes[..rows]);
        let coordinates = eye.map_or(normal, |eye| self.reflected(eye, normal));
        Ok(Some((self.sample(stage, coordinates, Op::Sample, [NONE; 2]), 0xf)))
    }

    /// `2 (N·E) / (N·N) N - E`.
    fn reflected(&mut self, eye: Operand, normal: Operand) -> Operand {
        let [along, square] = [eye, normal].map(|other| self.op(Op::Dot, &[normal, other]));
        let twice = self.op(Op::FAdd, &[along, along]);
        let scale = self.op(Op::FDiv, &[twice, square]);
        let scale = self.builder.spread(scale, 3);
        let scaled = self.op(Op::FMul, &[normal, scale]);
        self.difference(scaled, eye)
    }
}
