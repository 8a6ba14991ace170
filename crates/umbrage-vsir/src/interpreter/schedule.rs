//! Which thread runs next, and what each stage makes of its threads.

use umbrage_base::Stage;

use super::thread::{LaneValues, Patch, Thread};
use super::{Invocation, Limit, MOST_BYTES, MOST_THREADS, Machine, Results, Vertex, waves};
use crate::{Builtin, EntryPoint, Function, Op, Operand, Role, Traits};

pub(super) fn run(machine: &mut Machine, invocations: &[Invocation]) -> Result<Vec<Results>, Limit> {
    let program = machine.program;
    let size = |function: &Function| {
        function.variables.iter().map(|it| u64::from(it.rows)).sum::<u64>() + function.insts.len() as u64
    };
    let threads = invocations.len() as u64 * u64::from(program.interface.state.output_vertices.clamp(1, 32));
    let private = program
        .functions
        .iter()
        .map(size)
        .max()
        .unwrap_or(0)
        .saturating_mul(threads * size_of::<LaneValues>() as u64);
    let shared: u64 = program.shared.iter().map(|memory| u64::from(memory.size)).sum();
    let records: u64 = program.interface.records.iter().map(|record| u64::from(record.size) * threads).sum();
    if private.saturating_add(shared).saturating_add(records) > MOST_BYTES
        || invocations.len() > MOST_THREADS as usize
    {
        return Err(Limit::Memory);
    }
    machine.shared = program.shared.iter().map(|memory| vec![0; memory.size.div_ceil(4) as usize]).collect();
    machine.records = invocations
        .iter()
        .map(|invocation| super::rays::first_records(&program.interface, invocation))
        .collect();
    machine.node_records.clear();
    let stage = program.interface.profile.stage;
    match program.entry_point {
        EntryPoint::Hull { .. } => {
            invocations.iter().map(|invocation| run_patch(machine, invocation)).collect()
        }
        EntryPoint::Main(main) => {
            let mut mesh = Patch::default();
            let threads = run_together(machine, &program.functions[main], invocations, &mut mesh)?;
            let results = |mut thread: Thread| {
                thread.give_records_back(machine);
                let vertices = match stage {
                    Stage::Mesh => return std::mem::take(&mut mesh),
                    Stage::Geometry => thread.emitted,
                    _ if thread.is_helper => Vec::new(),
                    _ => vec![Vertex { outputs: thread.outputs, ..Vertex::default() }],
                };
                Results { vertices, handovers: thread.handovers, ..Results::default() }
            };
            Ok(threads.into_iter().map(results).collect())
        }
    }
}

fn run_patch(machine: &mut Machine, invocation: &Invocation) -> Result<Results, Limit> {
    let crate::Program { interface, entry_point, functions, .. } = machine.program;
    let passed_through = |inputs: &Vec<super::Words>| {
        let outputs = interface.outputs.iter().map(|output| {
            let input = interface
                .inputs
                .iter()
                .position(|input| (input.register, input.mask) == (output.register, output.mask));
            std::array::from_fn(|lane| Some(inputs.get(input?)?[lane]).filter(|_| lane < output.width()))
        });
        Vertex { outputs: outputs.collect(), ..Vertex::default() }
    };
    let points = interface.state.output_vertices.min(32);
    let mut patch = Patch {
        vertices: invocation.inputs.iter().take(points as usize).map(passed_through).collect(),
        patch_constants: vec![[None; 4]; interface.patch_constants.len()],
        ..Patch::default()
    };
    for phase in entry_point.functions().map(|at| &functions[at]) {
        if phase.role != Role::ControlPoint {
            run_together(machine, phase, std::slice::from_ref(invocation), &mut patch)?;
            continue;
        }
        let mut invocations = vec![invocation.clone(); points as usize];
        (0..)
            .zip(&mut invocations)
            .for_each(|(id, it)| it.builtins[Builtin::OutputControlPointId as usize][0] = id);
        let threads = run_together(machine, phase, &invocations, &mut patch)?;
        patch.vertices = threads
            .into_iter()
            .map(|thread| Vertex { outputs: thread.outputs, ..Vertex::default() })
            .collect();
    }
    Ok(patch)
}

/// Of the threads that wait, those at the earliest instruction go on first, so that all meet again after a construct.
fn run_together<'a>(
    machine: &mut Machine,
    function: &'a Function,
    invocations: &'a [Invocation],
    patch: &mut Patch,
) -> Result<Vec<Thread<'a>>, Limit> {
    let outputs = machine.program.interface.outputs.len();
    let mut threads: Vec<_> =
        invocations.iter().map(|invocation| Thread::new(function, invocation, outputs)).collect();
    if machine.program.interface.profile.stage.has_groups()
        && crate::analysis::has_square_quads(machine.program)
    {
        threads.sort_by_key(|thread| {
            let [x, y, z, _] = thread.invocation.builtins[Builtin::GroupThreadId as usize];
            (z, y / 2, x / 2, y % 2, x % 2)
        });
    }
    let keeps_step = function.insts.iter().any(|inst| inst.op.is(Traits::READS_WAVE));
    let earlier = machine.program.functions.iter().take_while(|&other| !std::ptr::eq(other, function));
    let first_inst = earlier.map(|function| function.insts.len()).sum();
    for (index, thread) in threads.iter_mut().enumerate() {
        (thread.index, thread.keeps_step, thread.first_inst) = (index, keeps_step, first_inst);
        thread.advance(machine, patch)?;
    }
    // One that would repeat a loop waits at its end.
    let place = |thread: &Thread| match function.insts.get(thread.position) {
        Some(inst) if inst.op == Op::Continue => function.insts[inst.target as usize].target as usize,
        _ => thread.position,
    };
    while let Some(position) = threads.iter().map(place).min().filter(|&at| at < function.insts.len()) {
        match function.insts[position].op {
            Op::Barrier | Op::End => {}
            Op::DispatchMesh => {
                threads[0].dispatch_mesh(machine, function.operands(&function.insts[position]))
            }
            op if op.is(Traits::READS_WAVE) => {
                threads.chunks_mut(machine.wave_size()).for_each(|wave| waves::meet(machine, wave, position))
            }
            _ => threads.chunks_mut(4).for_each(|quad| meet(machine, quad, position)),
        }
        for thread in threads.iter_mut().filter(|thread| place(thread) == position) {
            let inst = &function.insts[thread.position];
            thread.position = if inst.op == Op::Continue {
                thread.branch(inst, function.operands(inst))
            } else {
                position + 1
            };
            machine.steps += 1;
            if machine.steps > machine.step_limit {
                return Err(Limit::Steps(machine.step_limit));
            }
            thread.advance(machine, patch)?;
        }
    }
    Ok(threads)
}

/// Executes an instruction that looks at the other pixels of a quad.
fn meet(machine: &mut Machine, quad: &mut [Thread], position: usize) {
    let function = quad[0].function;
    let (inst, operands) = (&function.insts[position], function.operands(&function.insts[position]));
    let is_evaluation = inst.op == Op::EvalSnapped;
    let source = if operands.len() > 2 { operands[2] } else { operands[0] };
    // An input has a value in every pixel, wherever that pixel is.
    let input = function.definition(source).filter(|it| it.op == Op::LoadInput).map(|it| it.target);
    let value = |thread: &Thread| match input {
        _ if is_evaluation => thread.input(0, inst.target),
        Some(input) => Thread::swizzled(source, &thread.input(0, input)),
        None => thread.read(source),
    };
    let values = [0, 1, 2, 3].map(|pixel| quad.get(pixel).map_or([0; 4], value));
    let is_whole = quad.len() == 4 && quad.iter().all(|thread| thread.position == position);
    for (pixel, thread) in quad.iter_mut().enumerate().filter(|(_, thread)| thread.position == position) {
        if !is_whole && !is_evaluation && input.is_none() && !source.is_constant() {
            machine.note_undefined("a derivative in divergent control flow");
        }
        // Model 4's derivatives may be of either kind.
        let is_free =
            matches!(inst.op, Op::DerivX | Op::DerivY) && machine.jitter.is_some_and(|it| it.seed % 2 == 1);
        let is_fine = is_free || matches!(inst.op, Op::DerivXFine | Op::DerivYFine);
        let gradients = [1, 2].map(|step| {
            let from = if is_fine { pixel & !step } else { 0 };
            [0, 1, 2, 3].map(|lane| float(values[from | step][lane]) - float(values[from][lane]))
        });
        thread.values[position] = match inst.op {
            Op::DerivX | Op::DerivXCoarse | Op::DerivXFine => gradients[0].map(bits),
            Op::DerivY | Op::DerivYCoarse | Op::DerivYFine => gradients[1].map(bits),
            Op::EvalSnapped => at_offset(thread, operands[0], values[pixel], gradients),
            _ => thread.sample(machine, inst, operands, gradients),
        };
    }
}

fn at_offset(
    thread: &Thread,
    offset: Operand,
    centre: LaneValues,
    [along_x, along_y]: [[f32; 4]; 2],
) -> LaneValues {
    let [x, y, ..] = thread.read(offset).map(|sixteenths| ((sixteenths as i32) << 28 >> 28) as f32 / 16.0);
    [0, 1, 2, 3].map(|lane| bits(float(centre[lane]) + x * along_x[lane] + y * along_y[lane]))
}

pub(super) fn float(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

pub(super) fn bits(value: f32) -> u64 {
    value.to_bits().into()
}
