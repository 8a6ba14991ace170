//! The front end: byte code to VSIR.
//!
//! [`script`] decodes the code and its declarations, and [`merges`] finds what each branch and loop carries and
//! which type suits it. One walk then builds SSA, with each component of a register holding a typed lane.

mod arithmetic;
mod bindings;
mod cell;
mod control;
mod linkage;
mod liveness;
mod merges;
mod operand;
mod registers;
mod resources;
mod script;
mod varyings;

use std::ops::Range;

use smallvec::SmallVec;
use umbrage_base::binary::{Error, Result};
use umbrage_interface::Interface;
use umbrage_vsir::{Builder, Program, Role, passes};

use self::cell::Cells;
use self::control::Open;
use self::merges::Merges;
use self::script::{Phase, Script, Step};
use crate::token::Opcode;
use crate::{Container, Shader};

/// What inlining, the instances of phases and the arguments of jumps may add to a shader.
const EXPANSION: usize = 1 << 20;

/// Translates a shader of models 4.0 to 5.1, with or without reflection. The interface has no `buffers`, which
/// code does not need; [`Shader::into_program`] keeps them.
pub fn read(bytes: &[u8]) -> std::result::Result<Program, Error> {
    read_container(Container::parse(bytes)?)
}

/// The same for a container that has been parsed.
pub fn read_container(container: Container) -> std::result::Result<Program, Error> {
    Shader::parse_chunks(container, false)?.into_program()
}

impl Shader<'_> {
    /// Translates the code to VSIR, in the form that back ends take. It may keep some dead values.
    pub fn into_program(self) -> std::result::Result<Program, Error> {
        let mut interface = self.interface;
        let mut script = Script::decode(self.code, &mut interface)?;
        let merges = merges::find(&mut script, &interface)?;
        let (mut functions, mut budget) = (Vec::new(), script.steps.len() + EXPANSION);
        for phase in
            script.phases.iter().filter(|phase| phase.role != Role::ControlPoint || phase.has_outputs)
        {
            for instance in 0..phase.instances {
                let mut reader = Reader::new(&script, &merges, &interface, phase, instance, budget);
                reader.run(phase.steps.clone())?;
                budget = reader.budget;
                let mut function = reader.builder.finish();
                if script.has_calls {
                    passes::to_ssa(&mut function)
                } else if script.has_constructs && script.temps > liveness::FOLLOWED {
                    // The other registers have `param`s that nothing reads.
                    passes::remove_dead(&mut function);
                }
                functions.push(function);
            }
        }
        Ok(Program::new(Box::new(interface), functions, script.shared))
    }
}

/// Builds one function.
struct Reader<'a> {
    script: &'a Script,
    merges: &'a Merges,
    interface: &'a Interface,
    phase: &'a Phase,
    instance: u32,
    builder: Builder,
    /// What each temporary register holds. With calls, they live in variable 0 instead, since a callee's
    /// `ret` may leave any number of constructs.
    temps: SmallVec<[Cells; 8]>,
    /// The variable of the first indexable temporary.
    first_array: u32,
    /// The immediate constant buffer as integers, and as floats.
    tables: [Option<u32>; 2],
    open: Vec<Open>,
    /// The block of each subroutine being inlined, and how many constructs were open when it began.
    calls: Vec<(u32, usize)>,
    /// The register and the handle of the constant buffer read last, since the last marker.
    buffer: Option<(u32, umbrage_vsir::Operand)>,
    /// Of the instruction being read.
    offset: usize,
    budget: usize,
}

impl<'a> Reader<'a> {
    fn new(
        script: &'a Script,
        merges: &'a Merges,
        interface: &'a Interface,
        phase: &'a Phase,
        instance: u32,
        budget: usize,
    ) -> Self {
        let mut builder = Builder::new(phase.role, 3 * phase.steps.len() + 16);
        builder.function.strict = interface.flags.contains(umbrage_interface::ShaderFlags::IEEE_STRICT);
        let (temps, first_array) = registers::declare(&mut builder, script, phase);
        let (open, calls) = (Vec::new(), Vec::new());
        Self {
            script,
            merges,
            interface,
            phase,
            instance,
            builder,
            temps,
            first_array,
            tables: [None; 2],
            open,
            calls,
            buffer: None,
            offset: 0,
            budget,
        }
    }

    #[cold]
    fn error(&self, cause: impl Into<String>) -> Error {
        Error::new(self.offset, cause)
    }

    fn run(&mut self, steps: Range<usize>) -> Result<()> {
        let mut index = steps.start;
        while index < steps.end {
            let step = &self.script.steps[index];
            self.offset = step.offset as usize;
            if self.builder.is_reachable() || control::ends_arm(step.opcode) {
                index = self.step(index, step)?;
            } else {
                index = self.merges.end_of(step).unwrap_or(index);
            }
            index += 1;
        }
        Ok(())
    }

    fn spend(&mut self) -> Result<()> {
        let left = self.budget.checked_sub(1);
        self.budget = left.ok_or_else(|| {
            self.error(format!(
                "past the limit of {EXPANSION} instructions and jump arguments added in translating"
            ))
        })?;
        Ok(())
    }

    /// Reads an instruction, and gives the index of the last one that it covered.
    fn step(&mut self, index: usize, step: &'a Step) -> Result<usize> {
        use Opcode::*;
        self.spend()?;
        let operands = self.script.operands(step);
        // Most instructions are float arithmetic, which is spared two jumps on the opcode.
        if let Some(op) = crate::write::arithmetic::operation(step.opcode)
            && (step.opcode.tally() == crate::token::Tally::Float)
                & (operands[0].mask != 0)
                & !self.script.has_calls
        {
            return self.lanewise(step, op, operands).map(|()| index);
        }
        if control::ends_arm(step.opcode) {
            self.buffer = None;
        }
        match step.opcode {
            Case | Default => return self.case(index),
            If | Else | Endif | Loop | Endloop | Switch | Endswitch => self.construct(step, operands)?,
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
