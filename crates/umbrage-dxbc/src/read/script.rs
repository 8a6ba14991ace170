//! A shader's code, decoded: its instructions in one list, and what its declarations say.

use std::ops::Range;

use rustc_hash::FxHashMap;
use umbrage_base::Stage;
use umbrage_base::binary::{Error, Result};
use umbrage_interface::Interface;
use umbrage_vsir::{Role, Scalar, SharedMemory};

use super::bindings::DeclaredRegisters;
use super::operand::DecodedOperand;
use crate::shader::apply_state;
use crate::token::{Code, Field, File, IMMEDIATE_BUFFER, Instruction, Opcode, Shape, Tally};

/// Direct3D's limits on temporary registers, on the instances of a phase, and on shared memory.
const REGISTERS: u32 = 4096;
const INSTANCES: u32 = 128;
const SHARED_BYTES: u32 = 32768;

/// Twice the patch constants that a hull shader can write.
const PHASES: usize = 256;

/// Whether an opcode ends an arm of a construct.
pub(super) fn ends_arm(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Else | Endif | Endloop | Case | Default | Endswitch)
}

/// An instruction that is no declaration.
pub(super) struct DecodedInstruction {
    pub(super) opcode: Opcode,
    pub(super) controls: u32,
    pub(super) offsets: Option<[i8; 3]>,
    pub(super) shape: Option<Shape>,
    pub(super) offset: u32,
    first_operand: u32,
    /// The call site of an `fcall`, or the index of the end of the construct that it opens.
    pub(super) number: u32,
    /// The type that its result is next read as, where the opcode leaves that open.
    pub(super) demand: Scalar,
}

pub(super) struct DecodedPhase {
    pub(super) role: Role,
    pub(super) steps: Range<usize>,
    pub(super) instances: u32,
    pub(super) has_outputs: bool,
    /// The rows of each indexable temporary, and the type that suits it.
    pub(super) arrays: Vec<(u32, Scalar)>,
    array_rows: u32,
    /// Runs of input or output registers that may be indexed, with the components that they cover.
    pub(super) index_ranges: Vec<(File, Range<u32>, u8)>,
}

#[derive(Default)]
pub(super) struct DecodedShader {
    pub(super) steps: Vec<DecodedInstruction>,
    pub(super) operands: Vec<DecodedOperand>,
    pub(super) phases: Vec<DecodedPhase>,
    pub(super) temps: u32,
    pub(super) immediates: Vec<u32>,
    pub(super) bindings: DeclaredRegisters,
    pub(super) shared: Vec<SharedMemory>,
    pub(super) has_calls: bool,
    /// Whether it has more than straight code, and whether any register may hold more than floats.
    pub(super) has_constructs: bool,
    pub(super) has_integers: bool,
    /// The instructions of each label and function body.
    pub(super) bodies: FxHashMap<(u8, u32), Range<usize>>,
    /// The body for each call site, in each function table.
    pub(super) function_tables: FxHashMap<u32, Vec<u32>>,
}

impl DecodedShader {
    pub(super) fn operands(&self, step: &DecodedInstruction) -> &[DecodedOperand] {
        &self.operands[step.operand_range()]
    }

    pub(super) fn decode(code: Code, interface: &mut Interface) -> Result<Self> {
        let mut script = Self {
            steps: Vec::with_capacity(code.size() / 6),
            operands: Vec::with_capacity(code.size() / 2),
            ..Self::default()
        };
        if code.profile.stage != Stage::Hull {
            script.begin(Role::Main);
        }
        let (mut decoder, mut instruction) = (code.decode(), Instruction::new(Opcode::Nop));
        let (mut stream, mut body, mut at) = (0, None, decoder.offset());
        while let Some(mut rest) = decoder.begin(&mut instruction)? {
            let Instruction { opcode, controls, extensions, .. } = instruction;
            if opcode.is_declaration() {
                rest.finish(&mut instruction)?;
                let phases = script.phases.len();
                apply_state(interface, &instruction, &mut stream, at)?;
                script.declare(&instruction, interface, at)?;
                body = body.filter(|_| phases == script.phases.len());
            } else if opcode == Opcode::Label {
                rest.finish(&mut instruction)?;
                let key =
                    *body.insert((instruction.operands[0].file as u8, instruction.operands[0].words[0]));
                script.bodies.insert(key, script.steps.len()..script.steps.len());
            } else {
                script.steps.push(DecodedInstruction {
                    opcode,
                    controls,
                    offsets: extensions.offsets,
                    shape: extensions.shape.map(|shape| shape.0),
                    offset: at as u32,
                    first_operand: script.operands.len() as u32,
                    number: instruction.data.first().copied().unwrap_or(0),
                    demand: Scalar::Void,
                });
                for _ in opcode.shape() {
                    let operand = script.operands.push_mut(DecodedOperand::NULL);
                    rest.operand(&mut operand.token)?;
                    operand.settle();
                }
                if !matches!(opcode.tally(), Tally::Float | Tally::Move | Tally::Sample) {
                    script.note(opcode, interface);
                }
                let steps = body
                    .and_then(|key| script.bodies.get_mut(&key))
                    .or(script.phases.last_mut().map(|phase| &mut phase.steps));
                steps.ok_or_else(|| Error::new(at, "an instruction comes before the first phase"))?.end += 1;
            }
            at = decoder.offset();
        }
        if script.phases.iter().map(|phase| phase.instances as usize).sum::<usize>() > PHASES {
            return Err(Error::new(at, format!("past the limit of {PHASES} instances of phases")));
        }
        script.bindings.add_class_buffer(interface);
        Ok(script)
    }

    /// Records what the instruction just added means for the whole shader.
    fn note(&mut self, opcode: Opcode, interface: &mut Interface) {
        use Opcode::*;
        self.has_calls |= matches!(opcode, Call | Callc | Fcall);
        self.has_constructs |= matches!(opcode, If | Loop | Switch) || ends_arm(opcode);
        let tally = opcode.tally();
        self.has_integers |= matches!(
            tally,
            Tally::Int | Tally::Uint | Tally::Load | Tally::Store | Tally::Atomic | Tally::Convert
        );
        if tally == Tally::Atomic {
            for operand in &self.operands[self.operands.len() - opcode.shape().len()..] {
                self.bindings.refine(opcode, operand, interface);
            }
        }
    }

    fn begin(&mut self, role: Role) {
        let steps = self.steps.len()..self.steps.len();
        self.phases.push(DecodedPhase {
            role,
            steps,
            instances: 1,
            has_outputs: false,
            arrays: Vec::new(),
            array_rows: 0,
            index_ranges: Vec::new(),
        });
    }

    fn declare(&mut self, declaration: &Instruction, interface: &mut Interface, at: usize) -> Result<()> {
        use Opcode::*;
        let (opcode, data) = (declaration.opcode, &declaration.data);
        let word = |index: usize, limit: u32| match data.get(index) {
            Some(&word) if word <= limit => Ok(word),
            _ => Err(Error::new(
                at,
                format!("`{}` lacks a number, or has one past the limit of {limit}", opcode.name()),
            )),
        };
        let is_hull = interface.profile.stage == Stage::Hull;
        match (opcode, self.phases.last_mut()) {
            (HsControlPointPhase, None) => self.begin(Role::ControlPoint),
            (HsForkPhase, _) if is_hull => self.begin(Role::Fork),
            (HsJoinPhase, _) if is_hull => self.begin(Role::Join),
            (HsControlPointPhase | HsForkPhase | HsJoinPhase, _) => {
                return Err(Error::new(at, "a phase is out of place"));
            }
            (CustomData, _) if declaration.get(Field::FLAGS) == IMMEDIATE_BUFFER => {
                self.immediates.clone_from(data)
            }
            (DclTemps, _) => self.temps = self.temps.max(word(0, REGISTERS)?),
            (DclIndexableTemp, Some(phase)) => {
                // Compilers number them in order, so a large gap would only take memory.
                let index = word(0, phase.arrays.len() as u32 + 64)? as usize;
                phase.arrays.resize(phase.arrays.len().max(index + 1), (0, Scalar::Float));
                phase.arrays[index].0 = word(1, REGISTERS - phase.array_rows)?;
                phase.array_rows += phase.arrays[index].0;
            }
            (DclIndexRange, Some(phase)) => {
                let register = &declaration.operands[0];
                let first = register.words[usize::from(register.dimensions.max(1) - 1)];
                phase.index_ranges.push((
                    register.file,
                    first..first.saturating_add(word(0, 32)?),
                    register.components.mask(),
                ));
            }
            (DclHsForkPhaseInstanceCount | DclHsJoinPhaseInstanceCount, Some(phase))
                if matches!(phase.role, Role::Fork | Role::Join) =>
            {
                phase.instances = word(0, INSTANCES)?.max(1);
            }
            (DclOutput | DclOutputSgv | DclOutputSiv, Some(phase)) => phase.has_outputs = true,
            (DclTgsmRaw | DclTgsmStructured, _) => {
                let first = word(0, SHARED_BYTES)?;
                let (size, stride) = if opcode == DclTgsmRaw {
                    (first, 0)
                } else {
                    (first * word(1, SHARED_BYTES / first.max(1))?, first)
                };
                if size == 0 || first % 4 != 0 {
                    return Err(Error::new(at, "shared memory is empty, or not whole words"));
                }
                self.bindings.add_shared(declaration.operands[0].words[0], self.shared.len());
                self.shared.push(SharedMemory { size, stride });
            }
            (DclFunctionTable, _) => {
                _ = self.function_tables.insert(word(0, u32::MAX)?, data.iter().skip(2).copied().collect())
            }
            (
                DclConstantBuffer
                | DclSampler
                | DclResource
                | DclResourceRaw
                | DclResourceStructured
                | DclUavTyped
                | DclUavRaw
                | DclUavStructured,
                _,
            ) => {
                self.bindings.declare(declaration, interface, at)?;
            }
            _ => {}
        }
        Ok(())
    }
}

impl DecodedInstruction {
    pub(super) fn operand_range(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.opcode.shape().len()
    }

    pub(super) fn get(&self, field: Field) -> u32 {
        field.get(self.controls)
    }
}
