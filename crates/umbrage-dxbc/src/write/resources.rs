//! Instructions that name a resource, a UAV, shared memory or an interpolated input.

use smallvec::SmallVec;
use umbrage_base::Model;
use umbrage_interface::Resource;
use umbrage_vsir::{self as ir, Flags, Inst, Op};

use super::emitter::DxbcEmitter;
use super::places::{PickedWords, pick};
use super::usage::when;
use crate::Features;
use crate::mapping::{ATOMICS, FEEDBACK, element_register, file_of};
use crate::token::{Components, Extensions, File, Opcode, Operand, ReturnType, Shape};

type TokenOperands = SmallVec<[Operand; 8]>;

/// A resource's swizzle, which puts each word in its component.
fn channels(words: PickedWords) -> Components {
    match pick(words) {
        Components::Select(channel) => Components::Swizzle([channel; 4]),
        swizzle => swizzle,
    }
}

impl<'a> DxbcEmitter<'a> {
    pub(super) fn resource(&self, handle: ir::Operand) -> Option<&'a Resource> {
        let handle = self.function.definition(handle).filter(|handle| handle.op != Op::Shared)?;
        Some(&self.interface.resources[handle.target as usize])
    }

    /// The register of a handle, or the rasteriser if there is none.
    fn handle(&mut self, handle: ir::Operand) -> Operand {
        let Some(inst) = self.function.definition(handle) else { return Operand::new(File::Rasterizer, &[]) };
        let Some(resource) = self.resource(handle) else { return Operand::new(File::Shared, &[inst.target]) };
        let (file, index) = (file_of(resource.kind.class()), self.function.operands(inst)[0]);
        if resource.flags.contains(umbrage_interface::ResourceFlags::LINKED) {
            return self.linked(resource, index);
        }
        let usage = &mut self.usage.resources[inst.target as usize];
        if self.interface.profile.model == Model::V5_1 {
            let mut register = Operand::new(file, &[usage.id, 0]);
            self.set_index(&mut register, 1, resource.register, index);
            register.non_uniform = inst.flags.contains(Flags::NON_UNIFORM) && register.relative[1].is_some();
            return register;
        }
        let element = self.function.constant(index).map_or(0, |constant| constant.bits[0] as u32);
        if (resource.count != 1 || element != 0)
            && let Err(at) = usage.elements.binary_search(&element)
        {
            usage.elements.insert(at, element);
        }
        if index.value.inst().is_some() {
            self.refuse(format_args!(
                "arrays of resources, such as `{}`, with an index that is not constant",
                resource.name
            ));
        }
        Operand::new(file, &[resource.register.wrapping_add(element)])
    }

    /// The table of slots, or a member of the instance whose first register is `index`.
    fn linked(&mut self, resource: &Resource, index: ir::Operand) -> Operand {
        if resource.count == 1 {
            return Operand::new(File::This, &[]);
        } else if self.interface.profile.model == Model::V5_1 {
            self.refuse("members of objects in interface slots");
        }
        let mut register = Operand::new(file_of(resource.kind.class()), &[0]);
        self.set_index(&mut register, 0, resource.register, index);
        register
    }

    pub(super) fn uniform(&mut self, row: &mut Operand, inst: &Inst, operands: &[ir::Operand]) {
        *row = self.handle(operands[0]);
        row.precision = inst.precision;
        let dimension = usize::from(row.dimensions);
        row.dimensions += 1;
        self.set_index(row, dimension, inst.offset, operands[1]);
        if let Some(handle) = self.function.definition(operands[0]) {
            let usage = &mut self.usage.resources[handle.target as usize];
            usage.is_indexed |= row.relative[dimension].is_some();
            usage.rows = usage.rows.max(if row.relative[dimension].is_some() {
                0
            } else {
                row.words[dimension].saturating_add(1)
            });
        }
    }

    pub(super) fn access(&mut self, position: usize, inst: &Inst, operands: &[ir::Operand]) {
        let (destination, words) = self.destination(position);
        let mut all = TokenOperands::new();
        all.push(destination);
        let opcode = match inst.op {
            Op::StoreBuffer | Op::StoreTexel => return self.store_memory(inst, operands),
            Op::Atomic => return self.atomic(inst, destination, operands),
            Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                return self.evaluate(inst, destination, words, operands);
            }
            Op::Increment | Op::Decrement => {
                let uav = self.handle(operands[0]);
                let opcode =
                    if inst.op == Op::Increment { Opcode::ImmAtomicAlloc } else { Opcode::ImmAtomicConsume };
                return self.put(opcode, 0, &[destination, uav]);
            }
            Op::IsMapped => {
                let status = self.scalar(operands[0]);
                return self.put(Opcode::CheckAccessFullyMapped, 0, &[destination, status]);
            }
            Op::TextureSize | Op::BufferSize | Op::SampleCount | Op::SamplePosition => {
                self.query(inst, words, operands, &mut all)
            }
            Op::LoadBuffer | Op::LoadTexel => self.load(inst, words, operands, &mut all),
            op if op.is(ir::Traits::MODEL_6) => return self.refuse(format_args!("`{op}`")),
            _ => self.sample(inst, words, operands, &mut all),
        };
        self.read_resource(position, opcode, &mut all);
    }

    /// Adds the status, the least mip level, the offsets and the resource's type to an instruction, and emits it.
    fn read_resource(&mut self, position: usize, mut opcode: Opcode, all: &mut TokenOperands) {
        let inst = &self.function.insts()[position];
        let operands = self.function.operands(inst);
        let has_status = self.function.insts()[position + 1].op == Op::Status && self.live[position + 1] != 0;
        let clamps = matches!(inst.op, Op::Sample | Op::SampleBias | Op::SampleGrad | Op::SampleCompare);
        let clamp = operands.last().and_then(|clamp| clamp.present()).filter(|_| clamps);
        if (has_status || clamp.is_some())
            && let Some(&(_, feedback)) = FEEDBACK.iter().find(|row| row.0 == opcode)
        {
            opcode = feedback;
            all.insert(1, if has_status { self.destination(position + 1).0 } else { Operand::NULL });
            if clamps {
                all.push(clamp.map_or(Operand::scalar(0), |clamp| self.scalar(clamp)));
            }
        }
        let mut extensions = Extensions::default();
        let offset =
            operands.get(if inst.op == Op::LoadTexel { 2 } else { 3 }).and_then(|offset| offset.present());
        if let Some(offset) = offset.filter(|_| {
            !matches!(
                opcode,
                Opcode::Gather4Po | Opcode::Gather4PoC | Opcode::Gather4PoS | Opcode::Gather4PoCS
            )
        }) {
            match self.immediate_offsets(offset) {
                Some(offsets) => extensions.offsets = Some(offsets).filter(|&offsets| offsets != [0; 3]),
                None => self.refuse("texel offsets that are not constants from -8 to 7"),
            }
        }
        let is_layered = self.resource(operands[0]).is_some_and(|resource| resource.dimension.is_array());
        if is_layered
            && self.interface.profile.model == Model::V4_0
            && matches!(opcode, Opcode::SampleC | Opcode::SampleCLz)
        {
            self.refuse("comparisons in arrays of textures");
        }
        let profile = self.interface.profile;
        if is_layered
            && opcode == Opcode::Ldms
            && profile.model == Model::V4_0
            && profile.stage != umbrage_base::Stage::Pixel
        {
            self.refuse("arrays of multisampled textures");
        }
        let is_plain = matches!(opcode, Opcode::Lod | Opcode::Sampleinfo | Opcode::Samplepos);
        if let Some(resource) =
            self.resource(operands[0]).filter(|_| self.interface.profile.model == Model::V5_0 && !is_plain)
        {
            let stride = if resource.kind.is_structured() { resource.stride as u16 } else { 0 };
            (extensions.shape, extensions.returns) =
                (Some((Shape::of(resource), stride)), Some(ReturnType::of(resource)));
        }
        let result_type = match opcode {
            Opcode::Resinfo if inst.ty.scalar == ir::Scalar::Int => 2,
            Opcode::Sampleinfo => 1,
            _ => 0,
        };
        self.put_extended(
            opcode,
            self.controls(inst, &all[0]) | crate::token::Field::RESULT_TYPE.put(result_type),
            extensions,
            all,
        );
    }

    fn immediate_offsets(&self, offset: ir::Operand) -> Option<[i8; 3]> {
        let [u, v, w, _] = self.function.constant(offset)?.bits.map(|bits| bits as i32);
        [u, v, w].iter().all(|axis| (-8..8).contains(axis)).then_some([u as i8, v as i8, w as i8])
    }

    fn query(
        &mut self,
        inst: &Inst,
        words: PickedWords,
        operands: &[ir::Operand],
        all: &mut TokenOperands,
    ) -> Opcode {
        let resource = self.handle(operands[0]).with(channels(words));
        if resource.file == File::Rasterizer && self.interface.profile.stage != umbrage_base::Stage::Pixel {
            self.refuse("a render target");
        }
        let second = operands
            .get(1)
            .and_then(|operand| operand.present())
            .map_or(Operand::scalar(0), |operand| self.scalar(operand));
        let (opcode, sources): (_, &[_]) = match inst.op {
            Op::TextureSize => (Opcode::Resinfo, &[second, resource]),
            Op::BufferSize => (Opcode::Bufinfo, &[resource]),
            Op::SampleCount => (Opcode::Sampleinfo, &[resource.with(Components::Select(0))]),
            _ => (Opcode::Samplepos, &[resource, second]),
        };
        sources.iter().for_each(|&source| all.push(source));
        opcode
    }

    fn load(
        &mut self,
        inst: &Inst,
        words: PickedWords,
        operands: &[ir::Operand],
        all: &mut TokenOperands,
    ) -> Opcode {
        let memory = self.handle(operands[0]).with(channels(words));
        if inst.op == Op::LoadBuffer {
            all.extend(operands[1..].iter().filter_map(|part| part.present()).map(|part| self.scalar(part)));
            all.push(memory);
            return if operands[1].is_none() { Opcode::LdRaw } else { Opcode::LdStructured };
        }
        all.extend([self.vector(operands[1]), memory]);
        let Some(resource) = self.resource(operands[0]) else { return Opcode::Ld };
        if memory.file == File::Uav {
            self.usage.features |= when(resource.channels > 1, Features::TYPED_UAV_LOAD_FORMATS);
            Opcode::LdUavTyped
        } else if resource.dimension.is_multisampled() {
            all.push(operands[3].present().map_or(Operand::scalar(0), |sample| self.scalar(sample)));
            Opcode::Ldms
        } else {
            Opcode::Ld
        }
    }

    fn sample(
        &mut self,
        inst: &Inst,
        words: PickedWords,
        operands: &[ir::Operand],
        all: &mut TokenOperands,
    ) -> Opcode {
        let picked = if inst.op == Op::Lod { pick(words) } else { channels(words) };
        let (texture, mut sampler) = (self.handle(operands[0]).with(picked), self.handle(operands[1]));
        all.push(self.vector(operands[2]));
        let is_gather = matches!(inst.op, Op::Gather | Op::GatherCompare);
        let programmable = operands
            .get(3)
            .and_then(|offset| offset.present())
            .filter(|&offset| is_gather && self.immediate_offsets(offset).is_none());
        all.extend(programmable.map(|offset| self.vector(offset)));
        if is_gather {
            sampler.components = Components::Select(inst.target as u8);
            if inst.target != 0 && !self.is_model_5() {
                self.refuse("gathers of any channel but red");
            }
        }
        all.extend([texture, sampler]);
        // The opcode, and how many operands follow the offset.
        let (opcode, extras) = match (inst.op, programmable.is_some()) {
            (Op::Gather, false) => (Opcode::Gather4, 0),
            (Op::Gather, true) => (Opcode::Gather4Po, 0),
            (Op::GatherCompare, false) => (Opcode::Gather4C, 1),
            (Op::GatherCompare, true) => (Opcode::Gather4PoC, 1),
            (Op::Lod, _) => (Opcode::Lod, 0),
            (Op::SampleBias, _) => (Opcode::SampleB, 1),
            (Op::SampleLevel, _) => (Opcode::SampleL, 1),
            (Op::SampleGrad, _) => (Opcode::SampleD, 2),
            (Op::SampleCompare, _) => (Opcode::SampleC, 1),
            (Op::SampleCompareZero, _) => (Opcode::SampleCLz, 1),
            _ => (Opcode::Sample, 0),
        };
        for &extra in operands.iter().skip(4).take(extras) {
            all.push(if inst.op == Op::SampleGrad { self.vector(extra) } else { self.scalar(extra) });
        }
        opcode
    }

    fn store_memory(&mut self, inst: &Inst, operands: &[ir::Operand]) {
        let memory = self.handle(operands[0]);
        if inst.op == Op::StoreTexel {
            let all = [memory.masked(0xf), self.vector(operands[1]), self.vector(operands[2])];
            return self.put(Opcode::StoreUavTyped, 0, &all);
        }
        let words = PickedWords::leading(operands[3].width());
        let mut all = TokenOperands::new();
        all.push(memory.masked(words.mask));
        all.extend(operands[1..3].iter().filter_map(|part| part.present()).map(|part| self.scalar(part)));
        all.push(self.source(operands[3], words));
        self.put(if operands[1].is_none() { Opcode::StoreRaw } else { Opcode::StoreStructured }, 0, &all);
    }

    fn atomic(&mut self, inst: &Inst, destination: Operand, operands: &[ir::Operand]) {
        let (_, silent, immediate) = ATOMICS[inst.target as usize];
        let silent = silent.filter(|_| destination.file == File::Null);
        let address = operands[1].present().unwrap_or(operands[2]);
        let mut all = TokenOperands::from_slice(&[destination, self.handle(operands[0])]);
        all.push(if address.width() == 1 { self.scalar(address) } else { self.vector(address) });
        all.extend(
            [operands[4], operands[3]]
                .into_iter()
                .filter_map(ir::Operand::present)
                .map(|value| self.scalar(value)),
        );
        self.put(silent.unwrap_or(immediate), 0, &all[usize::from(silent.is_some())..]);
    }

    fn evaluate(&mut self, inst: &Inst, destination: Operand, words: PickedWords, operands: &[ir::Operand]) {
        let element = &self.interface.inputs[inst.target as usize];
        let components = ir::Swizzle::identity(4).0 >> (2 * element.first_component());
        let picked = PickedWords { lanes: ir::Swizzle(components).then(words.lanes, 4), ..words };
        self.note_read(inst, picked.lanes.reads(picked.mask));
        let mut input = element_register(element, File::Input).with(pick(picked));
        self.index_input(&mut input, inst);
        let mut all = TokenOperands::from_slice(&[destination, input]);
        let place = operands.first().and_then(|place| place.present());
        all.extend(place.map(|place| self.source(place, PickedWords::leading(place.width()))));
        let opcode = match inst.op {
            Op::EvalCentroid => Opcode::EvalCentroid,
            Op::EvalSample => Opcode::EvalSampleIndex,
            _ => Opcode::EvalSnapped,
        };
        self.put(opcode, self.controls(inst, &destination), &all);
    }
}
