//! What must be known of a program before its first instruction is written.

use smallvec::SmallVec;
use umbrage_base::{Model, Stage};
use umbrage_interface::ResourceKind;
use umbrage_vsir::{Barrier, Flags, Function, Inst, Op, Program, Scalar, lanes_of};

/// In a value's uses, beside the lanes that are read: its tiled-resource status is wanted.
pub(crate) const STATUS: u8 = 1 << 4;

/// How the program uses a resource or shared memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct MemoryUse {
    /// Some byte offset is not a constant.
    pub dynamic_offsets: bool,
    /// Some row of a constant buffer is not a constant.
    pub dynamic_rows: bool,
    pub atomics: bool,
    pub texel_loads: bool,
    pub may_alias: bool,
    /// It is accessed in units of 16 bits, or of 64.
    pub shorts: bool,
    pub longs: bool,
}

pub(crate) struct ProgramUsage {
    /// For each resource, then each shared memory, and then each record.
    pub memory: SmallVec<[MemoryUse; 16]>,
    /// Some barrier orders the writes to UAVs.
    pub fences_uavs: bool,
    pub reads_outputs: bool,
    /// The inputs that are read at the vertices.
    pub per_vertex: Vec<u32>,
    /// A compute shader's threads must form quads. This is noted as its code is written.
    pub groups_quads: bool,
}

/// The index in [`Usage::memory`] of what a handle names.
pub(crate) fn memory_index(program: &Program, handle: &Inst) -> usize {
    let resources = program.interface.resources.len();
    handle.target as usize
        + match handle.op {
            Op::Shared => resources,
            Op::Record => resources + program.shared.len(),
            _ => 0,
        }
}

/// The length of the tables that [`memory_index`] indexes.
pub(crate) fn memory_count(program: &Program) -> usize {
    program.interface.resources.len() + program.shared.len() + program.interface.records.len()
}

/// The usage of each of a library's programs. A resource is declared once, to suit them all.
pub(crate) fn library_usage(programs: &[&Program]) -> Vec<ProgramUsage> {
    let mut usages = Vec::from_iter(programs.iter().map(|program| usage(program)));
    let fences_uavs = usages.iter().any(|usage| usage.fences_uavs);
    for index in 0..programs.first().map_or(0, |first| first.interface.resources.len()) {
        let any = |has: fn(&MemoryUse) -> bool| usages.iter().any(|usage| has(&usage.memory[index]));
        let all = MemoryUse {
            dynamic_offsets: any(|it| it.dynamic_offsets),
            dynamic_rows: any(|it| it.dynamic_rows),
            atomics: any(|it| it.atomics),
            texel_loads: any(|it| it.texel_loads),
            may_alias: any(|it| it.may_alias),
            shorts: any(|it| it.shorts),
            longs: any(|it| it.longs),
        };
        usages.iter_mut().for_each(|usage| (usage.memory[index], usage.fences_uavs) = (all, fences_uavs));
    }
    usages
}

pub(crate) fn usage(program: &Program) -> ProgramUsage {
    let resources = &program.interface.resources;
    let memory = SmallVec::from_elem(MemoryUse::default(), memory_count(program));
    let mut usage = ProgramUsage {
        memory,
        fences_uavs: false,
        reads_outputs: false,
        per_vertex: Vec::new(),
        groups_quads: false,
    };
    let has_memory = !program.shared.is_empty()
        || program.interface.profile.model >= Model::V6_1 && program.interface.profile.stage == Stage::Pixel
        || resources.iter().any(|it| {
            !matches!(it.kind, ResourceKind::ConstantBuffer | ResourceKind::Texture | ResourceKind::Sampler)
        });
    let is_hull = program.interface.profile.stage == Stage::Hull;
    for function in program.functions.iter().filter(|_| has_memory || is_hull) {
        for inst in function.insts() {
            match inst.op {
                Op::LoadBuffer
                | Op::StoreBuffer
                | Op::Atomic
                | Op::Pointer
                | Op::LoadShort
                | Op::StoreShort => {
                    let operands = function.operands(inst);
                    let handle = function.definition(operands[0]).filter(|handle| handle.op != Op::Address);
                    let Some(handle) = handle else { continue };
                    let memory = &mut usage.memory[memory_index(program, handle)];
                    memory.dynamic_offsets |= !operands[2].is_constant();
                    memory.atomics |= matches!(inst.op, Op::Atomic | Op::Pointer);
                    memory.shorts |= matches!(inst.op, Op::LoadShort | Op::StoreShort);
                    memory.longs |=
                        operands.get(3).map_or(inst.ty.scalar, |data| data.scalar) == Scalar::Long;
                }
                Op::LoadTexel => {
                    let handle = function.definition(function.operands(inst)[0]);
                    handle
                        .into_iter()
                        .for_each(|handle| usage.memory[memory_index(program, handle)].texel_loads = true);
                }
                Op::Barrier => {
                    usage.fences_uavs |=
                        inst.target & (Barrier::GROUP_VIEWS | Barrier::DEVICE_VIEWS).bits() != 0
                }
                Op::LoadVertexInput if !usage.per_vertex.contains(&inst.target) => {
                    usage.per_vertex.push(inst.target)
                }
                Op::Resource | Op::View if inst.flags.contains(Flags::MAY_ALIAS) => {
                    usage.memory[inst.target as usize].may_alias = true
                }
                Op::LoadOutput => usage.reads_outputs = true,
                _ => {}
            }
        }
    }
    for function in &program.functions {
        for (_, inst) in function.having(umbrage_vsir::ops![LoadUniform]) {
            let [handle, row] = [0, 1].map(|at| function.definition(function.operand(inst, at)));
            handle.zip(row).inspect(|(handle, _)| usage.memory[handle.target as usize].dynamic_rows = true);
        }
    }
    usage
}

#[derive(Default)]
pub(crate) struct FunctionUsage {
    /// For each value, the lanes that are read, and [`STATUS`].
    pub values: Vec<u8>,
    pub variables: Vec<bool>,
    /// A derivative or a wave operation may come after a discard.
    pub needs_helpers: bool,
}

pub(crate) fn function_usage(function: &Function) -> FunctionUsage {
    // The last is for constants.
    let mut values = vec![0; function.insts().len() + 1];
    for operand in function.all_operands() {
        let read = operand.value.inst().unwrap_or(usize::MAX).min(function.insts().len());
        values[read] |= operand.lanes_read();
    }
    let mut variables = vec![false; function.variables.len()];
    // What follows a discard starts at the outermost loop around it.
    let (mut after_discard, mut last_derivative, mut outer_loop) = (usize::MAX, 0, 0..0);
    let ops = umbrage_vsir::ops![Status, LoadVariable, StoreVariable, Loop, Discard, IsHelper; READS_QUAD, READS_WAVE];
    for (position, inst) in function.having(ops) {
        match inst.op {
            Op::Status => {
                function.operands(inst)[0].value.inst().into_iter().for_each(|read| values[read] |= STATUS)
            }
            Op::LoadVariable | Op::StoreVariable => variables[inst.target as usize] = true,
            Op::Loop if position >= outer_loop.end => outer_loop = position..inst.target as usize,
            Op::Loop => {}
            Op::Discard => {
                after_discard =
                    after_discard.min(if position < outer_loop.end { outer_loop.start } else { position })
            }
            _ => last_derivative = position,
        }
    }
    FunctionUsage { values, variables, needs_helpers: last_derivative > after_discard }
}

impl FunctionUsage {
    /// The one lane of a value that is read, if there is just one.
    pub(crate) fn only_lane(&self, position: usize) -> Option<usize> {
        let lanes = self.values[position] & !STATUS;
        lanes_of(lanes).next().filter(|_| lanes.is_power_of_two())
    }
}
