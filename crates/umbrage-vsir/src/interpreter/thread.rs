//! One thread: control flow, arithmetic, variables and signatures.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Invocation, Jitter, Limit, Machine, Results, Vertex, Written};
use crate::{
    Barrier, Flags, Function, Inst, Modifier, Op, Operand, Scalar, Traits, Variable, eval, lanes_of,
};

/// Bits, as in a constant. A handle has its index in an array of resources.
pub(super) type LaneValues = [u64; 4];
/// What a hull shader's phases, or a mesh shader's threads, have made so far.
pub(super) type Patch = Results;

pub(super) struct Thread<'a> {
    pub function: &'a Function,
    /// The instructions of the program's earlier functions.
    pub first_inst: usize,
    pub invocation: &'a Invocation,
    /// Past the end once it has returned.
    pub position: usize,
    pub values: Vec<LaneValues>,
    variables: Vec<Vec<LaneValues>>,
    pub outputs: Vec<Written>,
    pub emitted: Vec<Vertex>,
    /// For each stream, whether a strip is under way.
    in_strip: [bool; 4],
    /// It has been discarded, so its writes are dropped.
    pub is_helper: bool,
    /// Its place among the threads that run together.
    pub index: usize,
    /// Whether it waits for the others at the end of each trip of a loop, as wave operations need.
    pub keeps_step: bool,
    pub queries: rustc_hash::FxHashMap<u32, super::scene::Query>,
    /// The closest hit that an intersection shader has reported.
    pub reported: Option<f32>,
    pub handovers: Vec<super::Handover>,
}

fn rows(variable: &Variable) -> Vec<LaneValues> {
    let row = |lanes: &[u64]| std::array::from_fn(|lane| lanes.get(lane).copied().unwrap_or(0));
    match &variable.table {
        Some(table) => table.chunks(variable.row.lanes.into()).map(row).collect(),
        None => vec![[0; 4]; variable.rows as usize],
    }
}

pub(super) fn store<T: Copy>(target: &mut [T; 4], mask: u8, data: [T; 4]) {
    lanes_of(mask).zip(data).for_each(|(lane, value)| target[lane] = value);
}

impl<'a> Thread<'a> {
    pub(super) fn new(function: &'a Function, invocation: &'a Invocation, outputs: usize) -> Self {
        Self {
            function,
            first_inst: 0,
            invocation,
            position: 0,
            values: vec![[0; 4]; function.insts.len()],
            variables: function.variables.iter().map(rows).collect(),
            outputs: vec![[None; 4]; outputs],
            emitted: Vec::new(),
            in_strip: [false; 4],
            is_helper: false,
            index: 0,
            keeps_step: false,
            queries: Default::default(),
            reported: None,
            handovers: Vec::new(),
        }
    }

    /// An operand that is left out reads as zeros.
    pub(super) fn read(&self, operand: Operand) -> LaneValues {
        match operand.value.inst() {
            Some(position) => Self::swizzled(operand, &self.values[position]),
            None => self.function.constant(operand).map_or([0; 4], |constant| constant.bits),
        }
    }

    pub(super) fn swizzled(operand: Operand, value: &LaneValues) -> LaneValues {
        let lane = |lane| if lane < operand.width() { value[operand.swizzle.get(lane)] } else { 0 };
        let mut lanes = [lane(0), lane(1), lane(2), lane(3)];
        if operand.modifier != Modifier::None {
            lanes[..operand.width()]
                .iter_mut()
                .for_each(|lane| *lane = operand.modifier.apply(operand.scalar, *lane));
        }
        lanes
    }

    pub(super) fn word(&self, operand: Operand) -> u32 {
        self.read(operand)[0] as u32
    }

    pub(super) fn input(&self, vertex: u32, element: u32) -> LaneValues {
        let words =
            self.invocation.inputs.get(vertex as usize).and_then(|inputs| inputs.get(element as usize));
        words.map_or([0; 4], |words| words.map(u64::from))
    }

    /// Runs until it returns, or comes to an instruction that needs other threads.
    pub(super) fn advance(&mut self, machine: &mut Machine, patch: &mut Patch) -> Result<(), Limit> {
        let function = self.function;
        while let Some(inst) = function.insts.get(self.position) {
            machine.coverage.note(self.first_inst + self.position);
            let waits = inst.barrier().contains(Barrier::THREADS);
            if waits
                || matches!(inst.op, Op::EvalSnapped | Op::DispatchMesh)
                || inst.op.is(Traits::READS_QUAD.union(Traits::READS_WAVE))
                || self.keeps_step && inst.op == Op::Continue
            {
                break;
            }
            let is_free = matches!(
                inst.op,
                Op::Param
                    | Op::Nop
                    | Op::Resource
                    | Op::View
                    | Op::Shared
                    | Op::Record
                    | Op::RayQuery
                    | Op::Block
                    | Op::Loop
            );
            machine.steps += u64::from(!is_free);
            if machine.steps > machine.step_limit {
                return Err(Limit::Steps(machine.step_limit));
            }
            let operands = function.operands(inst);
            if inst.op.is(Traits::CONTROL) {
                self.position = self.branch(inst, operands);
            } else {
                self.values[self.position] = self.execute(machine, patch, inst, operands);
                let ends = matches!(inst.op, Op::IgnoreHit | Op::AcceptHit);
                self.position = if ends { usize::MAX } else { self.position + 1 };
            }
        }
        Ok(())
    }

    pub(super) fn branch(&mut self, inst: &Inst, operands: &[Operand]) -> usize {
        let marker = match inst.op {
            Op::Return => return usize::MAX,
            Op::If if self.word(operands[0]) == 0 => return inst.offset as usize + 1,
            Op::Switch => return self.chosen_case(inst, self.word(operands[0])) + 1,
            // No host fills the slots, so each has the first class that fits.
            Op::CallInterface => return self.chosen_case(inst, 0) + 1,
            Op::When => {
                let (first, labels) = (self.word(operands[0]), &operands[1..]);
                let holds = if labels.is_empty() {
                    first != 0
                } else {
                    labels.iter().any(|&it| self.word(it) == first)
                };
                return self.position + 2 - usize::from(holds);
            }
            Op::Break | Op::Continue | Op::Goto => self.function.destination(inst),
            Op::Loop => self.position,
            _ => return self.position + 1,
        };
        // An argument may be one of the `param`s that it goes to.
        let arguments: SmallVec<[LaneValues; 8]> =
            operands.iter().map(|&operand| self.read(operand)).collect();
        self.values[marker + 1..][..arguments.len()].copy_from_slice(&arguments);
        marker + 1 + arguments.len()
    }

    fn chosen_case(&self, switch: &Inst, selector: u32) -> usize {
        let insts = &self.function.insts;
        let markers =
            std::iter::successors(Some(switch.offset as usize), |&at| Some(insts[at].offset as usize));
        let cases = markers.take_while(|&at| insts[at].op == Op::Case);
        let labels = |case: usize| self.function.operands(&insts[case]);
        let labelled =
            cases.clone().find(|&case| labels(case).iter().any(|&label| self.word(label) == selector));
        labelled
            .or_else(|| cases.clone().find(|&case| labels(case).is_empty()))
            .unwrap_or(switch.target as usize)
    }

    fn execute(
        &mut self,
        machine: &mut Machine,
        patch: &mut Patch,
        inst: &Inst,
        operands: &[Operand],
    ) -> LaneValues {
        if inst.op == Op::Dot || inst.op.signature().evaluator.is_some() {
            return self.arithmetic(machine, inst, operands);
        }
        let (target, first) =
            (inst.target as usize, operands.first().map_or([0; 4], |&operand| self.read(operand)));
        let widen = |words: Option<&Written>| {
            words.map_or([0; 4], |words| words.map(|word| word.unwrap_or(0).into()))
        };
        let written = first.map(|lane| Some(lane as u32));
        match inst.op {
            Op::Compose => {
                return std::array::from_fn(|lane| operands.get(lane).map_or(0, |&it| self.read(it)[0]));
            }
            Op::Resource | Op::View => {
                Self::check_handle(machine, inst, first[0] as u32);
                return first;
            }
            Op::IsMapped => return [(first[0] != 0).into(); 4],
            Op::HostConstant => return [inst.offset.into(); 4],
            Op::ElementOffset => {
                let earlier = self.word(operands[1]).wrapping_add(inst.offset);
                return [(first[0] as u32).wrapping_mul(inst.target).wrapping_add(earlier).into(); 4];
            }
            Op::Status => return [u32::MAX.into(); 4],
            Op::Builtin => return self.invocation.builtins[target].map(u64::from),
            Op::LoadInput => {
                if first[0] as usize >= self.invocation.inputs.len().max(1) {
                    machine.note_undefined("an index outside the input vertices");
                }
                return self.input(first[0] as u32, inst.target);
            }
            Op::IsHelper => return [self.is_helper.into(); 4],
            Op::LaneIndex => return [(self.index % machine.wave_size()) as u64; 4],
            Op::LaneCount => return [machine.wave_size() as u64; 4],
            Op::EvalCentroid | Op::EvalSample | Op::LoadVertexInput => return self.input(0, inst.target),
            Op::LoadOutput => {
                return widen(patch.vertices.get(first[0] as usize).map(|vertex| &vertex.outputs[target]));
            }
            Op::LoadPatchConstant => {
                let given = self.invocation.patch_constants.get(target).map(|words| words.map(Some));
                return widen(patch.patch_constants.get(target).or(given.as_ref()));
            }
            Op::LoadVariable | Op::StoreVariable => return self.access_variable(machine, inst, operands),
            Op::StoreOutput => store(&mut self.outputs[target], inst.mask, written),
            Op::StorePatchConstant => {
                patch.patch_constants.get_mut(target).into_iter().for_each(|it| store(it, inst.mask, written))
            }
            Op::Discard => self.is_helper |= first[0] != 0,
            Op::Emit => self.emit(inst.target, machine.program.interface.state.output_vertices),
            Op::Cut => self.in_strip[target] = false,
            Op::Call | Op::Argument | Op::Result => machine.note_undefined("a call that was not inlined"),
            Op::Message | Op::Abort | Op::DebugScope | Op::DebugValue => {}
            Op::Address => machine.note_undefined("an access by address, where no memory is"),
            Op::Inline | Op::InlinePure | Op::InlinePart | Op::Pointer => {
                machine.note_undefined("inline SPIR-V")
            }
            // Its values are the runtime's own, and 0 is their mean.
            Op::Noise => {}
            Op::ViewId | Op::Nop | Op::Undefined | Op::Shared | Op::Barrier | Op::RayQuery => {}
            Op::Record => return self.read(operands[1]),
            Op::WriteFeedback => self.hand_over(machine, inst.op.name(), operands),
            op if (Op::NodeInput..=Op::RemainingRecursion).contains(&op) => {
                return [self.node_operation(machine, inst, operands).into(); 4];
            }
            op if (Op::TraceRay..=Op::CommittedValue).contains(&op) => {
                return self.ray_operation(machine, inst, operands);
            }
            op if (Op::SetMeshCounts..=Op::StoreIndices).contains(&op) => {
                self.build_mesh(machine, patch, inst, operands)
            }
            _ => return self.access_resource(machine, inst, operands),
        }
        [0; 4]
    }

    fn arithmetic(&self, machine: &Machine, inst: &Inst, operands: &[Operand]) -> LaneValues {
        let keeps_denormals = machine.keeps_denormals();
        let (mut inputs, mut result) = ([[0; 4]; 4], [0; 4]);
        for index in 0..operands.len() {
            inputs[index] = self.read(operands[index]);
        }
        for lane in 0..usize::from(inst.ty.lanes) {
            result[lane] = match inst.op.evaluator(keeps_denormals) {
                Some(evaluate) => evaluate(
                    operands[0].scalar,
                    [inputs[0][lane], inputs[1][lane], inputs[2][lane], inputs[3][lane]],
                ),
                None => eval::dot(&inputs[0][..operands[0].width()], &inputs[1], keeps_denormals),
            };
        }
        if let Some(jitter) = machine.jitter.filter(|_| inst.ty.scalar == Scalar::Float && rounds(inst.op)) {
            result = result.map(|bits| jitter.apply(bits));
        }
        match Op::Saturate.evaluator(keeps_denormals).filter(|_| inst.flags.contains(Flags::SATURATE)) {
            Some(saturate) => result.map(|bits| saturate(inst.ty.scalar, [bits; 4])),
            None => result,
        }
    }

    fn access_variable(&mut self, machine: &mut Machine, inst: &Inst, operands: &[Operand]) -> LaneValues {
        let (index, data) =
            (self.word(operands[0]).wrapping_add(inst.offset), self.read(operands[operands.len() - 1]));
        let Some(row) = self.variables[inst.target as usize].get_mut(index as usize) else {
            machine.note_undefined("an index outside a private array");
            return [0; 4];
        };
        store(row, inst.mask, data);
        *row
    }

    fn emit(&mut self, stream: u32, most: u32) {
        let unwritten = vec![[None; 4]; self.outputs.len()];
        let outputs = std::mem::replace(&mut self.outputs, unwritten);
        let starts_strip = !std::mem::replace(&mut self.in_strip[stream as usize], true);
        if self.emitted.len() < most.min(1024) as usize {
            self.emitted.push(Vertex { outputs, stream, starts_strip });
        }
    }
}

fn rounds(op: Op) -> bool {
    use Op::*;
    matches!(op, FAdd | FMul | FMad | FDiv | Rcp | Sqrt | Rsq | Exp2 | Log2 | Sin | Cos | Dot)
}

impl Jitter {
    /// Equal results move alike. One that ends in many zeros is likely exact, and stays.
    pub(super) fn apply(self, bits: u64) -> u64 {
        if bits.trailing_zeros() >= 12 || !f32::from_bits(bits as u32).is_normal() {
            return bits;
        }
        let noise = FxBuildHasher.hash_one(FxBuildHasher.hash_one((self.seed, bits)))
            % (u64::from(self.ulps) * 2 + 1);
        (bits + noise).saturating_sub(self.ulps.into())
    }
}
