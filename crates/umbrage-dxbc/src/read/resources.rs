//! Instructions that name a resource, a UAV or shared memory, and the others with effects.

use smallvec::SmallVec;
use umbrage_base::binary::Result;
use umbrage_base::{Model, Stage};
use umbrage_interface::{Dimension, Resource, ResourceKind, TexelType};
use umbrage_vsir::{self as ir, Flags, Inst, Op, Scalar, Type, lanes_of};

use super::DxbcReader;
use super::operand::DecodedOperand;
use super::script::DecodedInstruction;
use super::word::{RegisterWord, RegisterWords, word_type};
use crate::codes::Coded;
use crate::mapping::{ATOMICS, FEEDBACK};
use crate::token::{Field, File, Opcode, Shape};

const NONE: ir::Operand = ir::Operand::NONE;

fn first(count: usize) -> u8 {
    (1 << count) - 1
}

fn texel_type(resource: &Resource) -> Type {
    let is_float = matches!(resource.texel, TexelType::Float | TexelType::Unorm | TexelType::Snorm);
    if is_float { Scalar::Float } else { Scalar::Int }.vector(4)
}

impl<'a> DxbcReader<'a> {
    /// The handle for an operand, which must be a declared register of `file`.
    pub(super) fn handle(
        &mut self,
        operand: &DecodedOperand,
        file: File,
    ) -> Result<(ir::Operand, &'a Resource)> {
        let is_resource = matches!(file, File::ConstantBuffer | File::Resource | File::Sampler | File::Uav);
        let index = self
            .script
            .bindings
            .find(file, operand.words[0])
            .filter(|_| is_resource && operand.file == file && operand.relative[0].is_none());
        let Some(index) = index else {
            return Err(self.error(format!(
                "{}{} is not declared, or is out of place",
                operand.file.spelling(),
                operand.words[0]
            )));
        };
        let resource = &self.interface.resources[index as usize];
        let (register, more) = if self.interface.profile.model == Model::V5_1 {
            self.index(operand, 1)?
        } else {
            (operand.words[0], NONE)
        };
        let element =
            if resource.count == 1 { NONE } else { self.sum(register.wrapping_sub(resource.register), more) };
        let flags =
            if operand.non_uniform && !element.is_none() { Flags::NON_UNIFORM } else { Flags::empty() };
        let inst = Inst::new(if file == File::Uav { Op::View } else { Op::Resource }, Type::HANDLE);
        Ok((self.builder.emit(inst.on(index).with(flags), &[element]), resource))
    }

    /// The handle of a resource, a UAV or shared memory that `suits` the instruction, with its resource if it has one.
    fn memory(
        &mut self,
        step: &DecodedInstruction,
        operand: &DecodedOperand,
        suits: impl Fn(Shape) -> bool,
    ) -> Result<(ir::Operand, Shape, Option<&'a Resource>)> {
        let shared = self
            .script
            .bindings
            .find(File::Shared, operand.words[0])
            .filter(|_| operand.file == File::Shared);
        let (handle, shape, resource) = match shared {
            Some(index) => {
                let shape = if self.script.shared[index as usize].stride == 0 {
                    Shape::Raw
                } else {
                    Shape::Structured
                };
                (self.builder.emit(Inst::new(Op::Shared, Type::HANDLE).on(index), &[]), shape, None)
            }
            None => {
                let is_uav = operand.file == File::Uav || step.opcode.shape().contains(&b'R');
                let (handle, resource) =
                    self.handle(operand, if is_uav { File::Uav } else { File::Resource })?;
                (handle, Shape::of(resource), Some(resource))
            }
        };
        if suits(shape) { Ok((handle, shape, resource)) } else { Err(self.unsuitable(step)) }
    }

    fn typed(
        &mut self,
        step: &DecodedInstruction,
        operand: &DecodedOperand,
        suits: impl Fn(&Resource) -> bool,
    ) -> Result<(ir::Operand, &'a Resource)> {
        let (handle, _, resource) =
            self.memory(step, operand, |shape| !matches!(shape, Shape::Raw | Shape::Structured))?;
        Ok((handle, resource.filter(|resource| suits(resource)).ok_or_else(|| self.unsuitable(step))?))
    }

    fn unsuitable(&self, step: &DecodedInstruction) -> crate::Error {
        self.error(format!("`{}` cannot use this kind of resource", step.opcode.name()))
    }

    fn effect(&mut self, op: Op, target: u32, operands: &[ir::Operand]) -> Result<()> {
        self.builder.emit(Inst::new(op, Type::VOID).on(target), operands);
        Ok(())
    }

    /// Writes a row through the swizzle of the operand that it came from.
    fn put_swizzled(
        &mut self,
        destination: &DecodedOperand,
        source: &DecodedOperand,
        row: RegisterWords,
    ) -> Result<()> {
        let (swizzle, mut words) = (source.swizzle, [RegisterWord::ZERO; 4]);
        words
            .iter_mut()
            .zip(lanes_of(destination.mask))
            .for_each(|(word, at)| *word = row[usize::from(swizzle[at])]);
        self.put(destination, &words)
    }

    fn put_all(&mut self, destination: &DecodedOperand, value: ir::Operand) -> Result<()> {
        self.put(destination, &[self.words(value)[0]; 4])
    }

    pub(super) fn access(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        use Opcode::*;
        let (opcode, stage) = (step.opcode, self.interface.profile.stage);
        if opcode.only_stage().is_some_and(|only| only != stage)
            || opcode == Sync && step.get(Field::FLAGS) & 3 != 0 && stage != Stage::Compute
        {
            return Err(self.error(format!(
                "`{}` is not allowed in {}",
                opcode.name(),
                self.interface.profile
            )));
        }
        let stream = operands.first().map_or(0, |stream| stream.words[0] & 3);
        match opcode {
            Sync => self.effect(Op::Barrier, step.get(Field::FLAGS) & 15, &[]),
            Emit | EmitStream => self.effect(Op::Emit, stream, &[]),
            Cut | CutStream => self.effect(Op::Cut, stream, &[]),
            EmitThenCut | EmitThenCutStream => {
                self.effect(Op::Emit, stream, &[]).and(self.effect(Op::Cut, stream, &[]))
            }
            StoreUavTyped | StoreRaw | StoreStructured => self.store(step, operands),
            Resinfo => self.texture_size(step, operands),
            Bufinfo | Sampleinfo | Samplepos | ImmAtomicAlloc | ImmAtomicConsume | CheckAccessFullyMapped => {
                self.query(step, operands)
            }
            EvalCentroid | EvalSampleIndex | EvalSnapped => self.evaluate(step, operands),
            _ => match ATOMICS.iter().find(|row| row.1 == Some(opcode) || row.2 == opcode) {
                Some(row) => self.atomic(step, row.0, operands),
                None => self.read_resource(step, operands),
            },
        }
    }

    /// A load, sample or gather, with or without a status.
    fn read_resource(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        let plain = FEEDBACK.iter().find(|row| row.1 == step.opcode).map(|row| row.0);
        let (opcode, sources) = (plain.unwrap_or(step.opcode), &operands[1 + usize::from(plain.is_some())..]);
        let resource = &operands[step.opcode.shape().iter().position(|&letter| letter == b'r').unwrap_or(0)];
        let (value, skipped) = match opcode {
            Opcode::LdRaw | Opcode::LdStructured => self.load_words(step, &operands[0], sources)?,
            Opcode::Ld | Opcode::Ldms | Opcode::LdUavTyped => (self.load_texel(step, sources)?, 0),
            _ => (self.sample(step, opcode, sources)?, 0),
        };
        let status = plain.filter(|_| operands[1].file != File::Null).map(|_| {
            let lane = self.builder.swizzle(value, [0]);
            self.builder.emit(Inst::new(Op::Status, Type::INT), &[lane])
        });
        let value = self.saturated(step, value);
        let mut row = self.words(value);
        if value.width() == 1 {
            row = [row[0]; 4];
        }
        row = [0, 1, 2, 3].map(|at| row[(at + 4 - skipped) % 4]);
        self.put_swizzled(&operands[0], resource, row)?;
        status.map_or(Ok(()), |status| self.put_all(&operands[1], status))
    }

    /// The element and the byte offset in a raw or structured buffer, from the sources that hold them.
    fn address(&mut self, sources: &[DecodedOperand]) -> Result<[ir::Operand; 2]> {
        let element = if sources.len() == 2 { self.source(&sources[0], 1, Scalar::Int)? } else { NONE };
        Ok([element, self.source(&sources[sources.len() - 1], 1, Scalar::Int)?])
    }

    /// Loads only the run of words that is used, and says how many come before it.
    fn load_words(
        &mut self,
        step: &DecodedInstruction,
        destination: &DecodedOperand,
        sources: &[DecodedOperand],
    ) -> Result<(ir::Operand, usize)> {
        let (address, memory) = (&sources[..sources.len() - 1], &sources[sources.len() - 1]);
        let (handle, ..) =
            self.memory(step, memory, |shape| shape == [Shape::Raw, Shape::Structured][address.len() - 1])?;
        let words = lanes_of(destination.mask).map(|at| usize::from(memory.swizzle[at]));
        let (low, high) = (words.clone().min().unwrap_or(0), words.max().unwrap_or(0));
        let [element, offset] = self.address(address)?;
        let (offset, ty) = (self.sum(4 * low as u32, offset), word_type(step.demand).vector(high - low + 1));
        Ok((self.builder.emit(Inst::new(Op::LoadBuffer, ty), &[handle, element, offset]), low))
    }

    fn offsets(&mut self, step: &DecodedInstruction, dimension: Dimension) -> ir::Operand {
        let offsets = step
            .offsets
            .filter(|&offsets| offsets != [0; 3] && !dimension.is_cube() && dimension > Dimension::Buffer);
        offsets.map_or(NONE, |offsets| {
            self.builder.constant(Scalar::Int, &offsets.map(|axis| (axis as u32).into())[..dimension.axes()])
        })
    }

    fn load_texel(&mut self, step: &DecodedInstruction, sources: &[DecodedOperand]) -> Result<ir::Operand> {
        let suits = |resource: &Resource| {
            resource.dimension.is_multisampled() == (sources.len() == 3) && !resource.dimension.is_cube()
        };
        let (handle, resource) = self.typed(step, &sources[1], suits)?;
        let coordinates = self.source(&sources[0], first(resource.dimension.coordinates()), Scalar::Int)?;
        let last = match sources.get(2) {
            Some(sample) => self.source(sample, 1, Scalar::Int)?,
            None if resource.kind == ResourceKind::Texture && resource.dimension != Dimension::Buffer => {
                self.source(&sources[0], 0b1000, Scalar::Int)?
            }
            None => NONE,
        };
        let offsets = self.offsets(step, resource.dimension);
        Ok(self
            .builder
            .emit(Inst::new(Op::LoadTexel, texel_type(resource)), &[handle, coordinates, offsets, last]))
    }

    fn sample(
        &mut self,
        step: &DecodedInstruction,
        opcode: Opcode,
        sources: &[DecodedOperand],
    ) -> Result<ir::Operand> {
        let op = match opcode {
            Opcode::Sample => Op::Sample,
            Opcode::SampleB => Op::SampleBias,
            Opcode::SampleL => Op::SampleLevel,
            Opcode::SampleD => Op::SampleGrad,
            Opcode::SampleC => Op::SampleCompare,
            Opcode::SampleCLz => Op::SampleCompareZero,
            Opcode::Gather4 | Opcode::Gather4Po => Op::Gather,
            Opcode::Gather4C | Opcode::Gather4PoC => Op::GatherCompare,
            Opcode::Lod => Op::Lod,
            _ => return Err(self.error(format!("`{}` is out of place", opcode.name()))),
        };
        let is_programmable = matches!(opcode, Opcode::Gather4Po | Opcode::Gather4PoC);
        let rest = &sources[1 + usize::from(is_programmable)..];
        let suits = |one: &Resource| {
            one.kind == ResourceKind::Texture
                && one.dimension != Dimension::Buffer
                && !one.dimension.is_multisampled()
        };
        let ((texture, resource), (sampler, _)) =
            (self.typed(step, &rest[0], suits)?, self.handle(&rest[1], File::Sampler)?);
        let (dimension, axes) = (resource.dimension, first(resource.dimension.axes()));
        let coordinates = self.source(
            &sources[0],
            if op == Op::Lod { axes } else { first(dimension.coordinates()) },
            Scalar::Float,
        )?;
        let offsets = if is_programmable {
            self.programmable_offsets(&sources[1], axes)?
        } else {
            self.offsets(step, dimension)
        };
        let mut all: SmallVec<[_; 8]> = SmallVec::from_slice(&[texture, sampler, coordinates, offsets]);
        for (index, extra) in rest[2..].iter().enumerate() {
            all.push(self.source(
                extra,
                if op == Op::SampleGrad && index < 2 { axes } else { 1 },
                Scalar::Float,
            )?);
        }
        let signature = op.signature().operands;
        // A least mip level of 0 is what a status alone comes with, and clamps nothing.
        if all.len() == signature.len()
            && all.len() > 4
            && signature[all.len() - 1].1
            && self.builder.as_splat(all[all.len() - 1]) == Some(0)
        {
            all.pop();
        }
        all.resize(signature.len(), NONE);
        let ty = match op {
            Op::SampleCompare | Op::SampleCompareZero => Type::FLOAT,
            Op::GatherCompare => Scalar::Float.vector(4),
            Op::Lod => Scalar::Float.vector(2),
            _ => texel_type(resource),
        };
        let channel = if matches!(op, Op::Gather | Op::GatherCompare) { rest[1].swizzle[0] } else { 0 };
        Ok(self.builder.emit(Inst::new(op, ty).on(channel.into()), &all))
    }

    /// Only the low six bits of each count, as a signed number.
    fn programmable_offsets(&mut self, operand: &DecodedOperand, axes: u8) -> Result<ir::Operand> {
        let offsets = self.source(operand, axes, Scalar::Int)?;
        let [width, start] = [6, 0].map(|bits| self.builder.splat(offsets.ty(), bits));
        Ok(self.builder.op(Op::IBitExtract, &[width, start, offsets]))
    }

    fn store(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        let (address, data) = (&operands[1..operands.len() - 1], &operands[operands.len() - 1]);
        if step.opcode == Opcode::StoreUavTyped {
            let (handle, resource) = self.typed(step, &operands[0], |it| !it.dimension.is_multisampled())?;
            let coordinates =
                self.source(&address[0], first(resource.dimension.coordinates()), Scalar::Int)?;
            let texel = self.source(data, 0xf, texel_type(resource).scalar)?;
            return self.effect(Op::StoreTexel, 0, &[handle, coordinates, texel]);
        }
        let (handle, ..) = self.memory(step, &operands[0], |shape| {
            shape == [Shape::Raw, Shape::Structured][address.len() - 1]
        })?;
        let ([element, offset], count) =
            (self.address(address)?, operands[0].mask.trailing_ones().max(1) as usize);
        let words = self.fetch(data, first(count), Scalar::Int)?;
        let value = self.modified(
            data,
            &words[..count],
            if words[0].scalar == Scalar::Float { Scalar::Float } else { Scalar::Int },
        );
        self.effect(Op::StoreBuffer, 0, &[handle, element, offset, value])
    }

    fn atomic(
        &mut self,
        step: &DecodedInstruction,
        op: ir::AtomicOp,
        operands: &[DecodedOperand],
    ) -> Result<()> {
        let (destination, sources) = operands.split_at(usize::from(step.opcode.shape()[0] != b'R'));
        let (handle, shape, resource) = self.memory(step, &sources[0], |_| true)?;
        let (place, offset) = match shape {
            Shape::Raw => (0, 0b01),
            Shape::Structured => (0b01, 0b10),
            _ if op != ir::AtomicOp::Exchange
                && resource.is_some_and(|resource| texel_type(resource).scalar == Scalar::Float) =>
            {
                return Err(self.unsuitable(step));
            }
            _ => (first(shape.dimension().coordinates()), 0),
        };
        let mut part = |operand: &DecodedOperand, mask| {
            if mask == 0 { Ok(NONE) } else { self.source(operand, mask, Scalar::Int) }
        };
        let (value, compared) =
            (part(&sources[sources.len() - 1], 1)?, part(&sources[2], (sources.len() == 4).into())?);
        let all = [handle, part(&sources[1], place)?, part(&sources[1], offset)?, value, compared];
        let old = self.builder.emit(Inst::of_atomic(op, Type::INT), &all);
        destination.iter().try_for_each(|destination| self.put_all(destination, old))
    }

    fn texture_size(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        let (handle, resource) =
            self.typed(step, &operands[2], |resource| resource.dimension > Dimension::Buffer)?;
        let dimension = resource.dimension;
        let has_levels = resource.kind == ResourceKind::Texture && !dimension.is_multisampled();
        let level = if has_levels { self.source(&operands[1], 1, Scalar::Int)? } else { NONE };
        let mut size = self.builder.emit(Inst::new(Op::TextureSize, Scalar::Int.vector(4)), &[handle, level]);
        if step.get(Field::RESULT_TYPE) != 2 {
            size = self.builder.op(Op::UToF, &[size]);
        }
        let mut row = self.words(size);
        if step.get(Field::RESULT_TYPE) == 1 {
            let (reciprocals, axes) =
                (self.builder.op(Op::Rcp, &[size]), dimension.extents() - usize::from(dimension.is_array()));
            row[..axes].copy_from_slice(&self.words(reciprocals)[..axes]);
        }
        self.put_swizzled(&operands[0], &operands[2], row)
    }

    fn query(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        let source = &operands[1];
        let (op, ty, all): (_, _, &[_]) = match step.opcode {
            Opcode::CheckAccessFullyMapped => {
                (Op::IsMapped, Type::BOOL, &[self.source(source, 1, Scalar::Int)?])
            }
            Opcode::Sampleinfo => (Op::SampleCount, Type::INT, &[self.multisampled(step, source)?]),
            Opcode::Samplepos => (
                Op::SamplePosition,
                Scalar::Float.vector(2),
                &[self.multisampled(step, source)?, self.source(&operands[2], 1, Scalar::Int)?],
            ),
            opcode => {
                let (handle, _, resource) =
                    self.memory(step, source, |shape| shape.dimension() == Dimension::Buffer)?;
                resource
                    .filter(|resource| opcode == Opcode::Bufinfo || resource.kind.has_counter())
                    .ok_or_else(|| self.unsuitable(step))?;
                let counts = if opcode == Opcode::ImmAtomicAlloc { Op::Increment } else { Op::Decrement };
                (if opcode == Opcode::Bufinfo { Op::BufferSize } else { counts }, Type::INT, &[handle])
            }
        };
        let mut value = self.builder.emit(Inst::new(op, ty), all);
        if op == Op::SampleCount && step.get(Field::RESULT_TYPE) == 0 {
            value = self.builder.op(Op::UToF, &[value]);
        }
        if matches!(op, Op::SampleCount | Op::SamplePosition) {
            self.put_swizzled(&operands[0], source, self.words(value))
        } else {
            self.put_all(&operands[0], value)
        }
    }

    fn multisampled(&mut self, step: &DecodedInstruction, operand: &DecodedOperand) -> Result<ir::Operand> {
        if operand.file == File::Rasterizer {
            return Ok(NONE);
        }
        Ok(self.typed(step, operand, |resource| resource.dimension.is_multisampled())?.0)
    }

    fn evaluate(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        let (op, place): (_, &[_]) = match step.opcode {
            Opcode::EvalCentroid => (Op::EvalCentroid, &[]),
            Opcode::EvalSampleIndex => (Op::EvalSample, &[self.source(&operands[2], 1, Scalar::Int)?]),
            _ => (Op::EvalSnapped, &[self.source(&operands[2], 0b11, Scalar::Int)?]),
        };
        let (mask, swizzle) = (operands[0].mask, operands[1].swizzle);
        if mask == 0 {
            return Ok(());
        }
        let read = lanes_of(mask).fold(0, |read, at| read | 1 << swizzle[at]);
        let row = self.read_elements(&operands[1], 0, read, &self.interface.inputs, (op, place))?;
        let words: SmallVec<[RegisterWord; 4]> =
            lanes_of(mask).map(|at| row[usize::from(swizzle[at])]).collect();
        let value = self.modified(&operands[1], &words, Scalar::Float);
        let value = self.saturated(step, value);
        self.assign(&operands[0], value)
    }
}
