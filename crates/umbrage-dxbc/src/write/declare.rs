//! Declarations, in FXC's order and forms.

use smallvec::SmallVec;
use umbrage_base::{Model, Stage};
use umbrage_interface::*;
use umbrage_vsir::{Op, Role, SharedMemory};

use super::emitter::EmittedPhase;
use super::indexed_inputs::{IndexRange, signature};
use super::usage::{DeclarationNeeds, DxbcResourceUse};
use crate::codes::Coded;
use crate::mapping::{BUILTIN_FILES, element_register, file_of, input_file};
use crate::shader::SHADER_FLAGS;
use crate::token::{self, *};
use crate::{Features, Statistics};

/// For a plain output, a system-generated value and a system-interpreted value.
const OUTPUT_DECLARATIONS: [Opcode; 3] = [Opcode::DclOutput, Opcode::DclOutputSgv, Opcode::DclOutputSiv];

const FEATURE_FLAGS: [(Features, GlobalFlags); 5] = [
    (Features::DOUBLES, GlobalFlags::DOUBLES),
    (Features::RAW_AND_STRUCTURED_IN_MODEL_4, GlobalFlags::RAW_AND_STRUCTURED),
    (Features::MINIMUM_PRECISION, GlobalFlags::MINIMUM_PRECISION),
    (Features::DOUBLE_EXTENSIONS, GlobalFlags::DOUBLE_EXTENSIONS),
    (Features::SHADER_EXTENSIONS, GlobalFlags::SHADER_EXTENSIONS),
];

pub(super) struct DeclarationWriter<'a> {
    interface: &'a Interface,
    pub(super) tokens: Vec<u32>,
    pub(super) statistics: Statistics,
}

/// Whether the pipeline makes the value, which `_sgv` says, or only interprets it.
fn is_generated(value: SystemValue) -> bool {
    use SystemValue::*;
    matches!(value, VertexId | InstanceId | PrimitiveId | IsFrontFace | SampleIndex)
}

impl<'a> DeclarationWriter<'a> {
    pub(super) fn new(interface: &'a Interface, capacity: usize) -> Self {
        Self { interface, tokens: Vec::with_capacity(capacity), statistics: Statistics::default() }
    }

    fn put(&mut self, opcode: Opcode, controls: u32, operands: &[Operand], data: &[u32]) {
        self.statistics.count_declaration(opcode, controls, data);
        token::encode(&mut self.tokens, opcode, controls, Extensions::default(), operands, data);
    }

    fn mode(&mut self, opcode: Opcode, mode: Option<u32>) {
        mode.inspect(|&mode| self.put(opcode, Field::MODE.put(mode), &[], &[]));
    }

    fn number(&mut self, opcode: Opcode, number: Option<u32>) {
        number.inspect(|&number| self.put(opcode, 0, &[], &[number]));
    }

    /// What all phases share.
    pub(super) fn global(&mut self, usage: &DeclarationNeeds, features: Features) {
        let Interface { profile, state, resources, .. } = self.interface;
        if profile.stage == Stage::Hull {
            self.put(Opcode::HsDecls, 0, &[], &[]);
        }
        if matches!(profile.stage, Stage::Hull | Stage::Domain) {
            let is_hull = profile.stage == Stage::Hull;
            self.mode(Opcode::DclInputControlPointCount, Some(state.input_vertices));
            self.mode(Opcode::DclOutputControlPointCount, is_hull.then_some(state.output_vertices));
            self.mode(Opcode::DclTessellatorDomain, state.domain.map(Coded::code));
            self.mode(
                Opcode::DclTessellatorPartitioning,
                state.partitioning.filter(|_| is_hull).map(Coded::code),
            );
            self.mode(
                Opcode::DclTessellatorOutputPrimitive,
                state.tessellator_output.filter(|_| is_hull).map(Coded::code),
            );
            self.number(
                Opcode::DclHsMaxTessfactor,
                state.max_tessellation_factor.filter(|_| is_hull).map(f32::to_bits),
            );
        }
        self.global_flags(features);
        if !usage.immediates.is_empty() {
            self.put(Opcode::CustomData, Field::FLAGS.put(IMMEDIATE_BUFFER), &[], &usage.immediates);
        }
        use RegisterClass::*;
        for class in [ConstantBuffer, Sampler, ShaderResource, UnorderedAccess] {
            for (resource, usage) in
                resources.iter().zip(&usage.resources).filter(|(resource, _)| resource.kind.class() == class)
            {
                self.resource(resource, usage);
            }
        }
        if !usage.calls.is_empty() {
            self.linkage(usage);
        }
    }

    fn linkage(&mut self, usage: &DeclarationNeeds) {
        let variables = || self.interface.linkage.slots.iter().zip(&usage.calls);
        let mut interfaces = Vec::new();
        let mut tables = Vec::new();
        let mut first = 0;
        for (slots, calls) in variables() {
            let sites = calls.sites.len() as u32;
            let mut data = vec![first, sites, slots.count << 16 | slots.classes.len() as u32];
            for (class, &(_, table)) in slots.classes.iter().enumerate() {
                tables.push(
                    [table, sites]
                        .into_iter()
                        .chain(calls.sites.iter().filter_map(|site| site[class]))
                        .collect::<Vec<_>>(),
                );
                data.push(table);
            }
            interfaces.push((Field::MODE.put(calls.is_indexed.into()), data));
            first += slots.count;
        }
        (0..usage.bodies).for_each(|body| self.number(Opcode::DclFunctionBody, Some(body)));
        tables.iter().for_each(|table| self.put(Opcode::DclFunctionTable, 0, &[], table));
        interfaces.iter().for_each(|(controls, data)| self.put(Opcode::DclInterface, *controls, &[], data));
    }

    fn global_flags(&mut self, features: Features) {
        let own = SHADER_FLAGS.iter().filter(|row| self.interface.flags.contains(row.1)).map(|row| row.0);
        let needed = FEATURE_FLAGS.iter().filter(|row| features.contains(row.0)).map(|row| row.1);
        let flags = own.chain(needed).collect::<GlobalFlags>() ^ GlobalFlags::REFACTORING_ALLOWED;
        let profile = self.interface.profile;
        let is_optional =
            profile.model == Model::V4_0 && profile.stage != Stage::Compute && features.is_empty();
        if !flags.is_empty() && !is_optional {
            self.put(Opcode::DclGlobalFlags, Field::FLAGS.put(flags.bits()), &[], &[]);
        }
    }

    fn resource(&mut self, resource: &Resource, usage: &DxbcResourceUse) {
        let (class, shape) = (resource.kind.class(), Shape::of(resource));
        let holds_instances =
            || self.interface.linkage.instances.iter().any(|instance| instance.buffer == u16::MAX);
        if class == RegisterClass::ConstantBuffer && usage.rows == 0 && !usage.is_indexed && holds_instances()
        {
            // It is bound only for instances whose members no method reads.
            return;
        }
        let flag = |flag| u32::from(resource.flags.contains(flag));
        let is_uav = class == RegisterClass::UnorderedAccess;
        let access = Field::GLOBALLY_COHERENT.put(flag(ResourceFlags::GLOBALLY_COHERENT))
            | Field::RASTERISER_ORDERED.put(flag(ResourceFlags::RASTERISER_ORDERED))
            | Field::HAS_COUNTER.put((resource.kind == ResourceKind::RwStructuredWithCounter).into());
        let (typed, returns) =
            (Field::SHAPE.put(shape as u32), Some(ReturnType::pack(ReturnType::of(resource))));
        let rows = usage.rows.max(if usage.is_indexed { resource.stride.div_ceil(16) } else { 1 });
        let (opcode, controls, word) = match (class, shape) {
            (RegisterClass::ConstantBuffer, _) => {
                (Opcode::DclConstantBuffer, Field::MODE.put(usage.is_indexed.into()), Some(rows))
            }
            (RegisterClass::Sampler, _) => {
                (Opcode::DclSampler, Field::MODE.put(flag(ResourceFlags::COMPARISON)), None)
            }
            (_, Shape::Raw) if is_uav => (Opcode::DclUavRaw, access, None),
            (_, Shape::Structured) if is_uav => (Opcode::DclUavStructured, access, Some(resource.stride)),
            _ if is_uav => (Opcode::DclUavTyped, access | typed, returns),
            (_, Shape::Raw) => (Opcode::DclResourceRaw, 0, None),
            (_, Shape::Structured) => (Opcode::DclResourceStructured, 0, Some(resource.stride)),
            _ => (Opcode::DclResource, typed | Field::SAMPLES.put(resource.samples), returns),
        };
        let file = file_of(class);
        if self.interface.profile.model == Model::V5_1 {
            let last =
                resource.count.checked_sub(1).map_or(u32::MAX, |more| resource.register.saturating_add(more));
            let range = Operand::new(file, &[usage.id, resource.register, last]).with(Components::XYZW);
            let data: SmallVec<[u32; 2]> = word.into_iter().chain([resource.space]).collect();
            return self.put(opcode, controls, &[range], &data);
        }
        let elements = if usage.elements.is_empty() { &[0] } else { &usage.elements[..] };
        for register in elements.iter().map(|&element| resource.register.wrapping_add(element)) {
            if class == RegisterClass::ConstantBuffer {
                self.put(
                    opcode,
                    controls,
                    &[Operand::new(file, &[register, rows]).with(Components::XYZW)],
                    &[],
                );
            } else {
                self.put(opcode, controls, &[Operand::new(file, &[register])], word.as_slice());
            }
        }
    }

    /// Declares an element with the plain one of `opcodes`, the one for a generated value, or the one for an
    /// interpreted value.
    fn element(
        &mut self,
        opcodes: [Opcode; 3],
        element: &Element,
        register: Operand,
        mask: u8,
        controls: u32,
    ) {
        let name = SystemName::of(element.system_value, element.index);
        if mask == 0 {
            return;
        }
        let register = if register.file == File::OutputCoverage {
            register.with(Components::None)
        } else {
            register.masked(mask)
        };
        match opcodes[if is_generated(element.system_value) { 1 } else { 2 }] {
            opcode if name == SystemName::Undefined || opcode == opcodes[0] => {
                self.put(opcodes[0], controls, &[register], &[])
            }
            opcode => self.put(opcode, controls, &[register], &[name as u32]),
        }
    }

    fn vertices(&mut self, file: File, count: u32, element: &Element, mask: u8) {
        let is_position =
            self.interface.profile.stage == Stage::Geometry && element.system_value == SystemValue::Position;
        let opcodes = [
            Opcode::DclInput,
            Opcode::DclInput,
            if is_position { Opcode::DclInputSiv } else { Opcode::DclInput },
        ];
        let register = Operand {
            precision: element.precision,
            ..Operand::new(file, &[count, element.register.unwrap_or(0)])
        };
        self.element(opcodes, element, register, mask, 0);
    }

    fn inputs(&mut self, phase: &EmittedPhase) {
        use Opcode::*;
        let (interface, stage) = (self.interface, self.interface.profile.stage);
        let mut builtins = phase.builtins;
        for (element, &read) in interface.patch_constants.iter().zip(&phase.patch_constants) {
            let (opcode, mask) = if stage == Stage::Domain {
                (DclInputSiv, read >> 4 | element.used)
            } else {
                (DclInput, read >> 4)
            };
            self.element(
                [DclInput, DclInput, opcode],
                element,
                element_register(element, File::PatchConstant),
                mask,
                0,
            );
        }
        let (file, has_vertex) = input_file(stage, phase.role);
        for (element, &read) in interface.inputs.iter().zip(&phase.inputs) {
            let (register, mask) = (element_register(element, file), read | element.used);
            match stage {
                _ if element.register.is_none() => {
                    builtins[umbrage_vsir::Builtin::PrimitiveId as usize] |= mask
                }
                Stage::Geometry => self.vertices(file, interface.state.input_vertices, element, element.mask),
                _ if has_vertex => self.vertices(file, interface.state.input_vertices, element, read),
                Stage::Pixel => {
                    let mode = Field::MODE.put(element.interpolation.code());
                    self.element([DclInputPs, DclInputPsSgv, DclInputPsSiv], element, register, mask, mode);
                }
                _ => self.element([DclInput, DclInputSgv, DclInput], element, register, mask, 0),
            }
        }
        if builtins != [0; _] {
            self.builtins(builtins);
        }
    }

    fn builtins(&mut self, builtins: [u8; umbrage_vsir::Builtin::ALL.len()]) {
        for builtin in (0..builtins.len()).filter(|&builtin| builtins[builtin] != 0) {
            let (file, mask) = (BUILTIN_FILES[builtin], builtins[builtin]);
            let components = match file {
                File::ThreadId | File::GroupId | File::ThreadInGroup | File::DomainPoint => {
                    Components::Mask(mask)
                }
                File::InputCoverage | File::InnerCoverage => Components::Scalar,
                _ => Components::None,
            };
            self.put(Opcode::DclInput, 0, &[Operand::new(file, &[]).with(components)], &[]);
        }
    }

    fn output(&mut self, element: &Element, mask: u8, opcodes: [Opcode; 3]) {
        self.element(opcodes, element, element_register(element, File::Output), mask, 0);
    }

    fn outputs(&mut self, phase: &EmittedPhase, stream: u8) {
        // The tessellator does not interpret the system values of control points.
        let opcodes = if self.interface.profile.stage == Stage::Hull {
            [Opcode::DclOutput; 3]
        } else {
            OUTPUT_DECLARATIONS
        };
        for (element, &written) in
            self.interface.outputs.iter().zip(&phase.outputs).filter(|(element, _)| element.stream == stream)
        {
            self.output(element, written | element.used, opcodes);
        }
    }

    /// Ranges may not overlap, so those that would are joined.
    fn input_ranges(&mut self, phase: &EmittedPhase) {
        let (state, inputs) = (&self.interface.state, input_file(self.interface.profile.stage, phase.role));
        let mut ranges = Vec::<((File, Option<u32>), std::ops::Range<u32>, u8)>::new();
        for IndexRange { first, elements, mask } in &phase.index_ranges {
            let file = match first.op {
                Op::LoadPatchConstant => (File::PatchConstant, None),
                Op::LoadOutput => (File::OutputControlPoint, Some(state.output_vertices)),
                _ => (inputs.0, inputs.1.then_some(state.input_vertices)),
            };
            let start = signature(self.interface, first.op)[first.target as usize].register.unwrap_or(0);
            let (mut rows, mut mask) = (start..start + elements.len() as u32, *mask);
            while let Some(at) = ranges.iter().position(|other| {
                other.0 == file && other.2 & mask != 0 && other.1.start < rows.end && rows.start < other.1.end
            }) {
                let (_, other, lanes) = ranges.remove(at);
                (rows, mask) = (rows.start.min(other.start)..rows.end.max(other.end), mask | lanes);
            }
            ranges.push((file, rows, mask));
        }
        for ((file, vertices), rows, mask) in ranges {
            let indices: SmallVec<[u32; 2]> = vertices.into_iter().chain([rows.start]).collect();
            self.put(
                Opcode::DclIndexRange,
                0,
                &[Operand::new(file, &indices).masked(mask)],
                &[rows.len() as u32],
            );
        }
    }

    fn temps(&mut self, phase: &EmittedPhase) {
        self.number(Opcode::DclTemps, Some(phase.temps).filter(|&temps| temps != 0));
        (0..)
            .zip(&phase.arrays)
            .for_each(|(index, &rows)| self.put(Opcode::DclIndexableTemp, 0, &[], &[index, rows, 4]));
        if !phase.index_ranges.is_empty() {
            self.input_ranges(phase);
        }
    }

    /// What any stage but a hull shader declares after its resources.
    pub(super) fn main(&mut self, phase: &EmittedPhase, shared: &[SharedMemory]) {
        let stage = self.interface.profile.stage;
        self.inputs(phase);
        if stage != Stage::Geometry {
            self.outputs(phase, 0);
        }
        self.temps(phase);
        for (index, &SharedMemory { size, stride }) in (0..).zip(shared) {
            let memory = [Operand::new(File::Shared, &[index])];
            match size.checked_div(stride) {
                Some(count) => self.put(Opcode::DclTgsmStructured, 0, &memory, &[stride, count]),
                None => self.put(Opcode::DclTgsmRaw, 0, &memory, &[size]),
            }
        }
        match stage {
            Stage::Compute => self.put(Opcode::DclThreadGroup, 0, &[], &self.interface.state.thread_group),
            Stage::Geometry => self.geometry(phase),
            _ => {}
        }
    }

    fn geometry(&mut self, phase: &EmittedPhase) {
        let state = &self.interface.state;
        self.number(Opcode::DclGsInstances, state.instances);
        let points =
            if state.input_primitive == Some(InputPrimitive::Patch) { state.input_vertices } else { 0 };
        self.mode(
            Opcode::DclInputPrimitive,
            state.input_primitive.map(|primitive| primitive.code() + points),
        );
        for (stream, topology) in (0u8..).zip(state.topologies).filter(|(_, topology)| topology.is_some()) {
            if self.interface.profile.model >= Model::V5_0 {
                self.put(Opcode::DclStream, 0, &[Operand::new(File::Stream, &[stream.into()])], &[]);
            }
            self.mode(Opcode::DclOutputTopology, topology.map(Coded::code));
            self.outputs(phase, stream);
        }
        self.number(Opcode::DclMaxout, Some(state.output_vertices));
    }

    pub(super) fn hull_phase(&mut self, phase: &EmittedPhase) {
        let interface = self.interface;
        let marker = match phase.role {
            Role::Fork => Opcode::HsForkPhase,
            Role::Join => Opcode::HsJoinPhase,
            _ => Opcode::HsControlPointPhase,
        };
        self.put(marker, 0, &[], &[]);
        if let Some((count, _)) = phase.instances {
            self.number(Opcode::DclHsForkPhaseInstanceCount, Some(count));
            self.put(Opcode::DclInput, 0, &[Operand::new(File::ForkInstance, &[])], &[]);
        }
        self.inputs(phase);
        if marker == Opcode::HsControlPointPhase {
            self.outputs(phase, 0);
        } else {
            for (element, &read) in interface.outputs.iter().zip(&phase.outputs) {
                self.vertices(File::OutputControlPoint, interface.state.output_vertices, element, read);
            }
            for (element, &written) in interface.patch_constants.iter().zip(&phase.patch_constants) {
                self.output(element, written & 0xf, OUTPUT_DECLARATIONS);
            }
        }
        self.temps(phase);
        let mut written = interface.patch_constants.iter().zip(&phase.patch_constants);
        if let Some(((count, _), (first, &mask))) = phase.instances.zip(written.find(|(_, mask)| **mask != 0))
        {
            self.put(
                Opcode::DclIndexRange,
                0,
                &[element_register(first, File::Output).masked(mask)],
                &[count],
            );
        }
    }
}
