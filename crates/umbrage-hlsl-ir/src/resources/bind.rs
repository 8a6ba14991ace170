//! Fixes a program's interface from the code that is left: which resources, variables and varyings it uses.

use umbrage_base::{Diagnostic, Model, Span, codes};
use umbrage_interface::{Element, RegisterClass, Resource, ResourceKind, SystemValue};
use umbrage_vsir::{Builtin, Function, Inst, Op, OpSet, Program, lanes_of, ops};

use super::registers::Extent;
use super::{Reached, ReachedResources, ResourceOrigin, ordered};
use crate::Module;
use crate::layout::ROW_BYTES;

/// The order of bindings in reflection.
fn class_rank(class: RegisterClass) -> u32 {
    match class {
        RegisterClass::Sampler => 0,
        RegisterClass::ShaderResource => 1,
        RegisterClass::UnorderedAccess => 2,
        RegisterClass::ConstantBuffer => 3,
    }
}

/// Some of four neighbouring words that are read from a constant or texture buffer.
#[derive(Clone, Copy)]
pub(super) struct UsedWords {
    /// The resource, and below it the byte offset of the first.
    start: u64,
    lanes: u8,
}

impl UsedWords {
    pub(super) fn new(resource: u32, offset: u32, lanes: u8) -> Self {
        Self { start: u64::from(resource) << 32 | u64::from(offset), lanes }
    }

    /// Whether any of some sorted words starts within some bytes of a resource.
    pub(super) fn reach(all: &[Self], resource: u32, offset: u32, size: u32) -> bool {
        let [start, end] = [offset, offset.saturating_add(size)].map(|at| Self::new(resource, at, 0).start);
        let near = all[all.partition_point(|words| words.start + 12 < start)..].iter();
        near.take_while(|words| words.start < end).any(|words| {
            lanes_of(words.lanes).any(|lane| (start..end).contains(&(words.start + 4 * lane as u64)))
        })
    }
}

impl ReachedResources {
    /// `live` has the live lanes of each function of each program, which must hold no dead code.
    pub(crate) fn bind(
        &mut self,
        module: &Module,
        programs: &mut [Program],
        live: &[Vec<Vec<u8>>],
    ) -> Result<(), Box<Diagnostic>> {
        let preserved = self.preserved_resources(module);
        let (mut used, mut words) = (vec![None; self.reached.len()], Vec::with_capacity(64));
        for index in preserved {
            used[index as usize] = Some(Extent { first: 0, last: self.get(index).count.saturating_sub(1) });
        }
        for (program, live) in programs.iter_mut().zip(live) {
            self.note_uses(program, live, &mut used, &mut words);
        }
        self.fix_interface(module, programs, used, words)
    }

    /// Finds the resources and the words of uniforms that a program uses, and gives it its shared memory.
    fn note_uses(
        &self,
        program: &mut Program,
        live: &[Vec<u8>],
        used: &mut [Option<Extent>],
        words: &mut Vec<UsedWords>,
    ) {
        let mut shared = vec![None; self.shared.len()];
        program.shared.clear();
        for (function, live) in program.functions.iter_mut().zip(live) {
            function
                .having(VARYINGS)
                .for_each(|(at, inst)| mark_varying(&mut program.interface, inst, live[at]));
            let mut accesses =
                function.search(ops![Resource, View, Shared, LoadUniform, LoadTexel, LoadBuffer, LoadShort]);
            while let Some(position) = accesses.next_in(function) {
                let (inst, lanes) = (function.insts()[position], live[position]);
                match inst.op {
                    Op::Resource | Op::View => {
                        let (index, count) = (function.operands(&inst)[0], self.get(inst.target).count);
                        let constant = index
                            .present()
                            .map_or(Some(0), |index| Some(function.constant(index)?.bits[0] as u32));
                        let (first, last) =
                            constant.map_or((0, count.saturating_sub(1)), |index| (index, index));
                        let extent = used[inst.target as usize].get_or_insert(Extent { first, last });
                        (extent.first, extent.last) = (extent.first.min(first), extent.last.max(last));
                    }
                    Op::Shared => {
                        let number = *shared[inst.target as usize].get_or_insert_with(|| {
                            program.shared.push(self.shared[inst.target as usize].1);
                            program.shared.len() as u32 - 1
                        });
                        function.set_target(position, number);
                    }
                    Op::LoadBuffer | Op::LoadShort => {
                        let [handle, bytes] = [0, 2].map(|at| function.operand(&inst, at));
                        let handle = function.definition(handle).filter(|handle| handle.op == Op::Resource);
                        let indexed = function.definition(bytes).map_or(0, |indexed| indexed.offset);
                        let offset = function.splat_bits(bytes).map_or(indexed, |bits| bits as u32);
                        let is_uniform = |it: &&Inst| {
                            matches!(self.reached[it.target as usize].origin, ResourceOrigin::Buffer(_))
                        };
                        words.extend(
                            handle.filter(is_uniform).map(|it| UsedWords::new(it.target, offset, lanes)),
                        );
                    }
                    _ => {
                        let resource = function
                            .definition(function.operands(&inst)[0])
                            .map_or(0, |handle| handle.target);
                        if inst.op == Op::LoadUniform
                            || self.get(resource).kind == ResourceKind::TextureBuffer
                        {
                            words.push(UsedWords::new(resource, inst.offset.wrapping_mul(ROW_BYTES), lanes));
                        }
                        if inst.op == Op::LoadTexel {
                            function.set_offset(position, 0);
                        }
                    }
                }
            }
        }
    }

    fn fix_interface(
        &mut self,
        module: &Module,
        programs: &mut [Program],
        mut used: Vec<Option<Extent>>,
        mut words: Vec<UsedWords>,
    ) -> Result<(), Box<Diagnostic>> {
        let Some((program, others)) = programs.split_first_mut() else { return Ok(()) };
        let mut linkage = self.number_slots(module, program, &mut used)?;
        self.use_instances(module, &mut linkage, &mut used, &mut words)?;
        words.sort_unstable_by_key(|words| words.start);
        [&*program].into_iter().chain(&*others).try_for_each(|it| self.check_sizes(module, it, &used))?;
        for (reached, extent) in
            self.reached.iter_mut().zip(&used).filter(|_| self.options.profile.model < Model::V5_0)
        {
            reached.resource.count = extent.map_or(1, |extent| extent.last + 1);
        }
        let interface = &mut program.interface;
        let targets = interface.outputs.iter().filter(|output| output.system_value == SystemValue::Target);
        let targets = targets.filter_map(|output| Some(output.register? + 1)).max().unwrap_or(0);
        let claims = self.allocate(module, &used, targets)?;

        let is_for_dxil = self.options.profile.model >= Model::V6_0 && self.options.vulkan.is_none();
        let mut order = ordered(used.len(), &|index| {
            let resource = &self.reached[index].resource;
            // DXC lists them as they are declared, and FXC by their registers.
            let (first, second) =
                match is_for_dxil && !resource.flags.contains(umbrage_interface::ResourceFlags::HEAP) {
                    true => self.position(module, self.owner(module, index).0),
                    false => (resource.space as usize, resource.register as usize),
                };
            used[index].and(Some([class_rank(resource.kind.class()).into(), first as u64, second as u64]))
        });
        interface.buffers = self.reflect_buffers(module, &order, &words, &claims);
        order.extend(self.reflect_linkage(module, &linkage, &claims, interface));
        interface.layout = self.options.buffer_layout();
        if interface.layout.is_some() {
            self.describe_blocks(module, &order);
            interface.declarations = self.declarations(module, &order);
        }
        for Program { interface: other, .. } in others {
            (other.buffers, other.layout, other.declarations) =
                (interface.buffers.clone(), interface.layout, interface.declarations.clone());
        }
        list(self.reached.drain(..).map(|it| it.resource), &order, programs);
        Ok(())
    }

    fn check_sizes(
        &self,
        module: &Module,
        program: &Program,
        used: &[Option<Extent>],
    ) -> Result<(), Box<Diagnostic>> {
        let profile = program.interface.profile;
        let (shared, most) = (
            program.shared.iter().map(|memory| u64::from(memory.size)).sum::<u64>(),
            if profile.model >= Model::V5_0 { 32768 } else { 16384 },
        );
        if profile.stage.has_groups() && shared > most && !self.options.capabilities.unlimited_resources {
            let message =
                format!("the shader needs {shared} bytes of group-shared memory, but {profile} has {most}");
            return Err(Diagnostic::error(codes::TOO_MUCH_GROUPSHARED, Span::NONE, message).into());
        }
        for (Reached { resource, origin, .. }, _) in self
            .reached
            .iter()
            .zip(used)
            .filter(|(_, used)| used.is_some() && !self.options.capabilities.unlimited_resources)
        {
            // DXC lets the variables of `$Globals` overlap, and has checked the other buffers already.
            if let ResourceOrigin::Buffer(buffer) = *origin
                && !self.options.has_dxil_interface()
            {
                self.buffers.check_overlap(module, buffer)?;
            }
            let most = match resource.kind {
                ResourceKind::ConstantBuffer => 4096 * ROW_BYTES,
                kind if kind.is_structured() => 2048,
                _ => continue,
            };
            if resource.stride > most {
                let message =
                    format!("`{}` holds {} bytes, but the most is {most}", resource.name, resource.stride);
                return Err(Diagnostic::error(codes::BUFFER_TOO_LARGE, Span::NONE, message).into());
            }
        }
        Ok(())
    }
}

/// What [`mark_varying`] is for.
pub(super) const VARYINGS: &OpSet = ops![
    LoadInput,
    EvalCentroid,
    EvalSample,
    EvalSnapped,
    LoadVertexInput,
    LoadPatchConstant,
    StoreOutput,
    StorePatchConstant,
    StoreVertex,
    StorePrimitive,
    Builtin
];

pub(super) fn mark_varying(interface: &mut umbrage_interface::Interface, inst: &Inst, live: u8) {
    let mark = |element: &mut Element, lanes: u8| element.used |= lanes << element.first_component();
    let index = inst.target as usize;
    match inst.op {
        Op::LoadInput | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped | Op::LoadVertexInput => {
            mark(&mut interface.inputs[index], live)
        }
        Op::LoadPatchConstant => mark(&mut interface.patch_constants[index], live),
        Op::StoreOutput | Op::StoreVertex => mark(&mut interface.outputs[index], inst.mask),
        Op::StorePatchConstant | Op::StorePrimitive => mark(&mut interface.patch_constants[index], inst.mask),
        Op::Builtin if inst.builtin() == Some(Builtin::PrimitiveId) => {
            interface
                .inputs
                .iter_mut()
                .filter(|input| input.register.is_none())
                .for_each(|input| mark(input, 1));
        }
        _ => {}
    }
}

/// Moves some resources to the interface, and makes the code name them by their places there.
pub(super) fn list(reached: impl Iterator<Item = Resource>, order: &[usize], programs: &mut [Program]) {
    let mut reached: Vec<_> = reached.map(Some).collect();
    let mut numbers = vec![0; reached.len()];
    (0..).zip(order).for_each(|(number, &index)| numbers[index] = number);
    let resources = Vec::from_iter(order.iter().filter_map(|&index| reached[index].take()));
    for (resources, Program { interface, functions, .. }) in
        std::iter::repeat_n(resources, programs.len()).zip(programs)
    {
        functions.iter_mut().for_each(|function| renumber(function, &numbers, &resources));
        interface.resources = resources;
    }
}

fn renumber(function: &mut Function, numbers: &[u32], resources: &[Resource]) {
    let mut handles = function.search(ops![Resource, View]);
    while let Some(position) = handles.next_in(function) {
        let number = numbers[function.insts()[position].target as usize];
        function.set_target(position, number);
        if resources[number as usize].count == 1 {
            function.operands_mut(position)[0] = umbrage_vsir::Operand::NONE;
        }
    }
}
