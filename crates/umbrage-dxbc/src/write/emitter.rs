//! Emits one function's instructions.

use umbrage_base::{Diagnostic, Model, Span, codes};
use umbrage_interface::{Interface, Precision};
use umbrage_vsir::allocate::{Constraints, RegisterAssignment, allocate};
use umbrage_vsir::{self as ir, Builtin, Flags, Function, Inst, Op, Role, Traits};

use super::WriteResult;
use super::control::Control;
use super::indexed_inputs::{IndexRange, index_inputs};
use super::instances::Instanced;
use super::moves::Moves;
use super::places::ReadFrom;
use super::prepare::prepare;
use super::schedule::is_foldable;
use super::usage::{DeclarationNeeds, when};
use crate::Features;
use crate::token::{self, Components, Extensions, Field, File, Opcode, Operand, Relative};

/// Direct3D's limit on temporary registers, indexable ones included, and on the rows of constant tables.
pub(super) const REGISTERS: usize = 4096;

const CONSTRAINTS: Constraints = Constraints {
    registers: REGISTERS,
    // Wine's driver converts one component at a time.
    early_clobber: ir::ops![HalfToF, FToHalf],
    paired: ir::ops![Sin, Cos, UDiv, URem],
};

/// A function's code, and what must be declared for it.
#[derive(Default)]
pub(super) struct EmittedPhase {
    pub(super) role: Role,
    pub(super) tokens: Vec<u32>,
    /// The bodies that it calls, until they join `tokens`.
    pub(super) subroutines: Vec<u32>,
    pub(super) temps: u32,
    /// For a fork phase with several instances, how many, and the register that holds the number of each.
    pub(super) instances: Option<(u32, Relative)>,
    /// The rows of each indexable temporary.
    pub(super) arrays: Vec<u32>,
    pub(super) array_moves: u32,
    pub(super) index_ranges: Vec<IndexRange>,
    /// The components of each element that are read or written.
    pub(super) inputs: Vec<u8>,
    pub(super) outputs: Vec<u8>,
    pub(super) patch_constants: Vec<u8>,
    pub(super) builtins: [u8; Builtin::ALL.len()],
}

pub(super) struct DxbcEmitter<'a> {
    pub(super) function: &'a Function,
    pub(super) interface: &'a Interface,
    pub(super) usage: &'a mut DeclarationNeeds,
    pub(super) live: &'a [u8],
    pub(super) assignments: &'a [RegisterAssignment],
    /// The registers that the allocator gave out. Those after them are free between instructions.
    pub(super) registers: u32,
    /// For each variable in use, its register, or its first row in the immediate constant buffer.
    pub(super) variables: Vec<Option<u32>>,
    pub(super) phase: EmittedPhase,
    pub(super) control: Control,
    pub(super) moves: Moves,
    origin: u32,
    /// The first thing found that the profile lacks.
    refusal: Option<Diagnostic>,
}

pub(super) fn emit(
    Instanced { function, others }: &mut Instanced,
    interface: &Interface,
    usage: &mut DeclarationNeeds,
) -> WriteResult<EmittedPhase> {
    let index_ranges = index_inputs(function, interface);
    prepare(function, interface)?;
    let function = &*function;
    let mut live = ir::analysis::live_lanes(function);
    for (position, inst) in function.having(ir::ops![Atomic, Increment, Decrement]) {
        // These have no form without a result. As in FXC, an atomic keeps the form that the source chose.
        let is_silent = inst.atomic_op().is_some_and(|op| op != ir::AtomicOp::Exchange)
            && !inst.flags.contains(Flags::WANTS_OLD_VALUE);
        live[position] |= u8::from(!is_silent);
    }
    let folded = folded(function);
    let too_many = || {
        Diagnostic::error(
            codes::TOO_MANY_TEMPORARIES,
            Span::NONE,
            format!("the shader needs more than {REGISTERS} temporary registers"),
        )
    };
    let allocation = allocate(function, &live, &folded, CONSTRAINTS).ok_or_else(too_many)?;
    let phase = EmittedPhase {
        role: function.role,
        tokens: Vec::with_capacity(8 * live.len()),
        temps: allocation.registers,
        inputs: vec![0; interface.inputs.len()],
        outputs: vec![0; interface.outputs.len()],
        patch_constants: vec![0; interface.patch_constants.len()],
        ..EmittedPhase::default()
    };
    let mut emitter = DxbcEmitter {
        function,
        interface,
        usage,
        live: &live,
        assignments: &allocation.assignments,
        registers: allocation.registers,
        variables: vec![None; function.variables.len()],
        phase,
        control: Control::default(),
        moves: Moves::default(),
        origin: 0,
        refusal: None,
    };
    for range in &index_ranges {
        range.elements.iter().for_each(|&element| emitter.note_read(&range.first.on(element), range.mask));
    }
    emitter.phase.index_ranges = index_ranges;
    if !others.is_empty() {
        emitter.start_instances(others);
    }
    let is_needed = |position: usize| {
        let inst = &function.insts()[position];
        !folded[position] & ((live[position] != 0) | inst.gives_effect())
    };
    let mut covered = 0;
    for position in 0..live.len() {
        if position >= covered && is_needed(position) {
            covered = position + emitter.inst(position, &function.insts()[position]);
        }
    }
    emitter.end_function();
    emitter.phase.tokens.append(&mut emitter.phase.subroutines);
    let rows: usize = emitter.phase.arrays.iter().map(|&rows| rows as usize).sum();
    match emitter.refusal {
        Some(refusal) => Err(refusal),
        None if emitter.phase.temps as usize + rows > REGISTERS => Err(too_many()),
        None => Ok(emitter.phase),
    }
}

/// Which values need no register. A variable's row is read in place unless it may change before a use.
fn folded(function: &Function) -> Vec<bool> {
    let mut folded: Vec<bool> = function.insts().iter().map(|inst| is_foldable(inst.op)).collect();
    if !function.may_have(ir::ops![LoadVariable]) {
        return folded;
    }
    let (mut last_store, mut last_loop) = (vec![0; function.variables.len()], 0);
    for (position, inst) in function.insts().iter().enumerate() {
        for value in function.operands(inst).iter().filter_map(|operand| operand.value.inst()) {
            let load = &function.insts()[value];
            if load.op == Op::LoadVariable && function.variables[load.target as usize].table.is_none() {
                folded[value] &= last_store[load.target as usize].max(last_loop) <= value;
            }
        }
        match inst.op {
            Op::StoreVariable => last_store[inst.target as usize] = position,
            Op::Loop => last_loop = position,
            _ => {}
        }
    }
    folded
}

impl DxbcEmitter<'_> {
    fn start_instances(&mut self, others: &[u32]) {
        let number = Relative::temp(self.registers as u16, 0);
        self.registers += 1;
        (self.phase.temps, self.phase.instances) = (self.registers, Some((others.len() as u32 + 1, number)));
        self.mov(
            number.operand().masked(1),
            Operand::new(File::ForkInstance, &[]).with(Components::Select(0)),
        );
        let mask = self
            .function
            .insts()
            .iter()
            .find(|inst| inst.op == Op::StorePatchConstant)
            .map_or(0, |store| store.mask);
        for &element in others {
            self.phase.patch_constants[element as usize] =
                mask << self.interface.patch_constants[element as usize].first_component();
        }
    }
    /// Emits an instruction, and says how many of VSIR's that covered.
    fn inst(&mut self, position: usize, inst: &Inst) -> usize {
        if self.has_moves() && !self.only_moves_to_outputs(position) {
            self.flush();
        }
        self.origin = inst.origin;
        let operands = self.function.operands(inst);
        if inst.op.is(Traits::LANEWISE)
            & !ir::ops![PackDouble, DoubleLow, DoubleHigh, Sin, Cos, UDiv, URem].has(inst.op)
        {
            self.lanewise(position, inst, operands);
            return 1;
        }
        match inst.op {
            op if op.is(Traits::CONTROL) => self.control(position, inst),
            Op::Param | Op::Nop | Op::Status => {}
            Op::Compose | Op::PackDouble | Op::DoubleLow | Op::DoubleHigh => self.rearrange(position, inst),
            Op::StoreOutput | Op::StorePatchConstant | Op::StoreVariable => self.store(position, inst),
            Op::LoadVariable => {
                let (destination, words) = self.destination(position);
                let (mut source, value) =
                    (Operand::NULL, ir::Operand::whole(ir::Value::of_inst(position), inst.ty));
                self.read(&mut source, value, words, ReadFrom::LoadedPlace);
                self.mov(destination, source);
            }
            Op::Sin | Op::Cos | Op::UDiv | Op::URem => return self.paired(position, inst),
            Op::Discard => self.conditional(Opcode::Discard, inst),
            Op::Barrier => self.put(Opcode::Sync, Field::FLAGS.put(inst.barrier().bits()), &[]),
            Op::Emit | Op::Cut => self.stream(inst),
            Op::Message | Op::Abort => self.debug(inst, operands),
            Op::Dot => self.dot(position, inst, operands),

            _ => self.access(position, inst, operands),
        }
        1
    }

    pub(super) fn refuse(&mut self, what: impl std::fmt::Display) {
        let message = format!("{} does not have {what}", self.interface.profile);
        self.refusal
            .get_or_insert_with(|| Diagnostic::error(codes::NOT_IN_PROFILE, Span::at(self.origin), message));
    }

    pub(super) fn is_model_5(&self) -> bool {
        self.interface.profile.model >= Model::V5_0
    }

    pub(super) fn put(&mut self, opcode: Opcode, controls: u32, operands: &[Operand]) {
        self.put_extended(opcode, controls, Extensions::default(), operands);
    }

    pub(super) fn put_extended(
        &mut self,
        opcode: Opcode,
        controls: u32,
        extensions: Extensions,
        operands: &[Operand],
    ) {
        self.begin(opcode, controls, extensions);
        operands.iter().for_each(|operand| self.add(operand));
        self.finish();
    }

    /// Starts an instruction, whose operands are then [`add`](Self::add)ed.
    pub(super) fn begin(&mut self, opcode: Opcode, controls: u32, extensions: Extensions) {
        let profile = self.interface.profile;
        if opcode.since() > profile.model || opcode.only_stage().is_some_and(|stage| stage != profile.stage) {
            self.refuse(format_args!("the instruction `{}`, which this needs", opcode.name()));
        }
        self.usage.features |= Features::of(opcode);
        self.control.last = token::begin(&mut self.phase.tokens, opcode, controls, extensions);
    }

    pub(super) fn add(&mut self, operand: &Operand) {
        self.usage.features |= when(operand.precision != Precision::Full, Features::MINIMUM_PRECISION);
        operand.encode(&mut self.phase.tokens);
    }

    pub(super) fn finish(&mut self) {
        token::finish(&mut self.phase.tokens, self.control.last);
    }

    pub(super) fn mov(&mut self, destination: Operand, source: Operand) {
        self.phase.array_moves +=
            u32::from(destination.file == File::IndexableTemp || source.file == File::IndexableTemp);
        self.put(Opcode::Mov, 0, &[destination, source]);
    }

    /// The saturate and precise bits of an instruction.
    pub(super) fn controls(&self, inst: &Inst, destination: &Operand) -> u32 {
        let is_precise = inst.flags.contains(Flags::PRECISE) && self.is_model_5();
        Field::SATURATE.put(inst.flags.contains(Flags::SATURATE).into())
            | Field::PRECISE.put(if is_precise { destination.components.mask().into() } else { 0 })
    }

    fn debug(&mut self, inst: &Inst, operands: &[ir::Operand]) {
        const MESSAGE_ID: u32 = 0x0020_0102;
        const PRINTF_FORMAT: u32 = 1;
        self.usage.needs_debug_layer = true;
        if inst.op == Op::Abort {
            return self.put(Opcode::Abort, 0, &[]);
        }
        let text = self.function.variables[inst.target as usize].table.as_deref().unwrap_or_default();
        let mut values = Vec::new();
        operands.iter().for_each(|&operand| self.scalar(operand).encode(&mut values));
        let mut data = vec![
            MESSAGE_ID + u32::from(inst.flags.contains(Flags::ERROR)),
            PRINTF_FORMAT,
            text.len() as u32 - 1,
            operands.len() as u32,
            values.len() as u32,
        ];
        data.append(&mut values);
        data.extend(
            text.chunks(4).map(|bytes| bytes.iter().rev().fold(0, |word, &byte| word << 8 | byte as u32)),
        );
        self.control.last = self.phase.tokens.len();
        token::encode(
            &mut self.phase.tokens,
            Opcode::CustomData,
            Field::FLAGS.put(token::MESSAGE),
            Extensions::default(),
            &[],
            &data,
        );
    }

    fn stream(&mut self, inst: &Inst) {
        let [plain, streamed] = if inst.op == Op::Emit {
            [Opcode::Emit, Opcode::EmitStream]
        } else {
            [Opcode::Cut, Opcode::CutStream]
        };
        if self.is_model_5() || inst.target != 0 {
            self.put(streamed, 0, &[Operand::new(File::Stream, &[inst.target])]);
        } else {
            self.put(plain, 0, &[]);
        }
    }
}
