//! The front end: byte code to VSIR.
//!
//! [`script`] decodes the code and its declarations, [`nesting`] checks its constructs, and [`types`] guesses the types
//! of its registers. One walk then builds a function that keeps the [`temps`] in variables, and `to_ssa` finishes it.

mod arithmetic;
mod bindings;
mod control;
mod linkage;
mod nesting;
mod operand;
mod registers;
mod resources;
mod script;
mod temps;
mod types;
mod varyings;
mod word;

use std::ops::Range;

use umbrage_base::binary::{Error, Result};
use umbrage_interface::Interface;
use umbrage_vsir::{Builder, Function, Program, Role, Variable, passes};

use self::control::JumpTarget;
use self::script::{DecodedInstruction, DecodedPhase, DecodedShader, ends_arm};
use self::temps::Temps;
use self::types::RegisterReads;
use crate::chunk::definitions::ReflectionDepth;
use crate::token::Opcode;
use crate::{Container, Shader};

/// The instructions that inlining and the instances of phases may add to a shader.
const EXPANSION: usize = 1 << 20;

/// Translates a shader of models 4.0 to 5.1, with or without reflection. The interface has no `buffers`, which
/// code does not need; [`Shader::into_program`] keeps them.
pub fn read(bytes: &[u8]) -> std::result::Result<Program, Error> {
    read_container(Container::parse(bytes)?)
}

/// The same for a container that has been parsed.
pub fn read_container(container: Container) -> std::result::Result<Program, Error> {
    Shader::parse_chunks(container, ReflectionDepth::Bindings)?.into_program()
}

impl Shader<'_> {
    /// Translates the code to VSIR, in the form that back ends take. It may keep some dead values.
    pub fn into_program(self) -> std::result::Result<Program, Error> {
        let mut interface = self.interface;
        let mut script = DecodedShader::decode(self.code, &mut interface)?;
        if script.has_constructs {
            nesting::match_constructs(&mut script)?;
        }
        let has_flow = script.has_constructs || script.has_calls;
        let temps = if has_flow || script.has_integers {
            types::infer(&mut script, &interface)
        } else {
            vec![RegisterReads::default(); script.temps as usize]
        };
        let (mut functions, mut budget) = (Vec::new(), script.steps.len() + EXPANSION);
        for phase in
            script.phases.iter().filter(|phase| phase.role != Role::ControlPoint || phase.has_outputs)
        {
            for instance in 0..phase.instances {
                let mut reader = DxbcReader::new(&script, &temps, &interface, phase, instance, budget);
                reader.run(phase.steps.clone())?;
                budget = reader.budget;
                let mut function = reader.builder.finish();
                if has_flow {
                    to_ssa(&mut function);
                }
                functions.push(function);
            }
        }
        Ok(Program::new(Box::new(interface), functions, script.shared))
    }
}

/// The compiler has simplified the arithmetic already, so the rules that may lose a NaN are kept off.
fn to_ssa(function: &mut Function) {
    let strict = std::mem::replace(&mut function.strict, true);
    passes::to_ssa(function);
    function.strict = strict;
}

/// Builds one function. Its first variables are the phase's indexable temporaries.
struct DxbcReader<'a> {
    script: &'a DecodedShader,
    interface: &'a Interface,
    phase: &'a DecodedPhase,
    instance: u32,
    builder: Builder,
    temps: Temps,
    /// The immediate constant buffer as integers, and as floats.
    tables: [Option<u32>; 2],
    open: Vec<JumpTarget>,
    /// The block of each subroutine being inlined, and how many constructs were open when it began.
    calls: Vec<(u32, usize)>,
    /// The register and the handle of the constant buffer read last, since the last marker.
    buffer: Option<(u32, umbrage_vsir::Operand)>,
    /// Of the instruction being read.
    offset: usize,
    budget: usize,
}

impl<'a> DxbcReader<'a> {
    fn new(
        script: &'a DecodedShader,
        temps: &[RegisterReads],
        interface: &'a Interface,
        phase: &'a DecodedPhase,
        instance: u32,
        budget: usize,
    ) -> Self {
        let mut builder = Builder::new(phase.role, 3 * phase.steps.len() + 16);
        builder.function.strict = interface.flags.contains(umbrage_interface::ShaderFlags::IEEE_STRICT);
        for &(rows, scalar) in &phase.arrays {
            builder.function.add_variable(Variable::new(scalar.vector(4), rows.max(1)));
        }
        let temps = Temps::new(&mut builder, temps);
        let (open, calls) = (Vec::new(), Vec::new());
        Self {
            script,
            interface,
            phase,
            instance,
            builder,
            temps,
            tables: [None; 2],
            open,
            calls,
            buffer: None,
            offset: 0,
            budget,
        }
    }

    fn error(&self, cause: impl Into<String>) -> Error {
        Error::new(self.offset, cause)
    }

    fn run(&mut self, steps: Range<usize>) -> Result<()> {
        let mut index = steps.start;
        while index < steps.end {
            let step = &self.script.steps[index];
            self.offset = step.offset as usize;
            if self.builder.is_reachable() || ends_arm(step.opcode) {
                index = self.step(index, step)?;
            } else if nesting::closer(step.opcode).is_some() {
                index = step.number as usize;
            }
            index += 1;
        }
        Ok(())
    }

    fn spend(&mut self) -> Result<()> {
        let left = self.budget.checked_sub(1);
        self.budget = left.ok_or_else(|| {
            self.error(format!("past the limit of {EXPANSION} instructions added in translating"))
        })?;
        Ok(())
    }

    /// Reads an instruction, and gives the index of the last one that it covered.
    fn step(&mut self, index: usize, step: &'a DecodedInstruction) -> Result<usize> {
        use Opcode::*;
        self.spend()?;
        let operands = self.script.operands(step);
        if ends_arm(step.opcode) {
            self.buffer = None;
        }
        match step.opcode {
            Case | Default => return self.case(index),
            If | Loop | Switch => self.open_construct(step, operands)?,
            Else => self.next_arm(umbrage_vsir::Op::Else, &[]),
            Endif | Endloop | Endswitch => self.close_construct(),
            Break | Breakc | Continue | Continuec | Ret | Retc | Call | Callc | Discard => {
                self.jump(step, operands)?
            }
            Fcall => self.virtual_call(step, &operands[0])?,
            Nop | Abort | DebugBreak => {}
            _ if self.script.has_calls => self.with_fixed_resources(step, operands)?,
            _ => self.compute(step, operands)?,
        }
        Ok(index)
    }
}
