//! The front end: bitcode to VSIR.
//!
//! Each function is copied block by block into a graph, which the structurizer then makes a tree. Every operand's type
//! is checked as it is read, so the result is valid whatever the bitcode holds.

mod arithmetic;
mod buffers;
mod calls;
mod control;
mod functions;
mod handles;
mod integers;
mod memory;
mod textures;
mod values;
mod varyings;
mod waves;

use rustc_hash::FxHashMap;
use umbrage_base::Stage;
use umbrage_interface::{RegisterClass, ShaderFlags};
use umbrage_vsir::{
    Builder, Capabilities, Flags, Function, Operand, Program, Role, SharedMemory, graph, passes,
};

use self::values::Held;
use crate::bitcode::{LlvmBody, LlvmInstruction, LlvmModule, LlvmOpcode};
use crate::describe::{self, ShaderMetadata};
use crate::error::{Error, Result, corrupt};
use crate::{Chunk, model_5};

/// How to [`read`] a shader.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Also reads the names of resources and the variables of buffers, which code does not need.
    pub with_reflection: bool,
    /// Gives a program of model 5.0 or 5.1, or refuses one that needs more.
    pub for_model_5: bool,
}

/// What jumps, indexed signatures and initial values may add to a function.
const EXPANSION: usize = 1 << 20;

/// Translates a shader of one of the six classic stages to VSIR, in the form that back ends take.
pub fn read(chunks: &[Chunk], options: &Options) -> std::result::Result<Program, Error> {
    let (profile, bitcode) = describe::program(chunks)?;
    let mut module = LlvmModule::read(bitcode)?;
    let description = describe::describe(&module, profile)?;
    let roles = if profile.stage == Stage::Hull { [Role::ControlPoint, Role::Fork] } else { [Role::Main; 2] };
    let mut shader =
        TranslatedShader { description, shared: Vec::new(), ranges: FxHashMap::default(), options: *options };
    let mut functions = Vec::with_capacity(1);
    for (role, body) in roles.into_iter().zip(shader.description.bodies) {
        if let Some(body) = body {
            let body = module.body(body)?;
            functions.push(DxilReader::new(&module, &body, &mut shader, role).function()?);
        }
    }
    let mut program = Program::new(Box::new(shader.description.interface), functions, shader.shared);
    if options.with_reflection {
        describe::add_reflection(chunks, &mut program.interface)?;
    }
    if options.for_model_5 {
        model_5::lower(&mut program)?;
    }
    Ok(program)
}

/// A shader's interface, with the names and the buffers' variables if its reflection has not been stripped. A
/// descriptor heap is among the resources once for each type that the code sees it as.
pub fn reflect(chunks: &[Chunk]) -> std::result::Result<umbrage_interface::Interface, Error> {
    read(chunks, &Options { with_reflection: true, ..Default::default() }).map(|program| *program.interface)
}

/// What a shader's functions share.
struct TranslatedShader {
    description: ShaderMetadata,
    shared: Vec<SharedMemory>,
    /// The resource whose range starts at a register of a space. It is filled when a handle first needs it.
    ranges: FxHashMap<(RegisterClass, u32, u32), u32>,
    options: Options,
}

/// Builds one function.
struct DxilReader<'a> {
    module: &'a LlvmModule<'a>,
    body: &'a LlvmBody,
    shader: &'a mut TranslatedShader,
    builder: Builder,
    held: Vec<Held>,
    /// For each value, a bit for each of its members that is read.
    extracted: Vec<u8>,
    /// The members of aggregates.
    members: Vec<Operand>,
    is_graph: bool,
    budget: usize,
    /// Of the instruction being read.
    offset: usize,
    flags: Flags,
}

impl<'a> DxilReader<'a> {
    fn new(module: &'a LlvmModule, body: &'a LlvmBody, shader: &'a mut TranslatedShader, role: Role) -> Self {
        let mut builder = Builder::new(role, body.instructions.len() * 3 / 2 + 8);
        let flags = shader.description.interface.flags;
        builder.function.strict = flags.contains(ShaderFlags::IEEE_STRICT);
        builder.keeps_denormals = flags.contains(ShaderFlags::PRESERVE_DENORMALS);
        let mut extracted = vec![0; module.values.len()];
        for instruction in
            body.instructions.iter().filter(|instruction| instruction.kind == LlvmOpcode::Extract)
        {
            if let Some(members) = extracted.get_mut(instruction.operands.of(&body.operands)[0] as usize) {
                *members |= 1 << instruction.code;
            }
        }
        Self {
            module,
            body,
            shader,
            builder,
            held: vec![Held::Nothing; module.values.len()],
            extracted,
            members: Vec::with_capacity(64),
            is_graph: false,
            budget: EXPANSION + 16 * body.operands.len(),
            offset: module.metadata.offset,
            flags: Flags::empty(),
        }
    }

    fn function(mut self) -> Result<Function> {
        self.initialise_globals()?;
        self.blocks()?;
        let mut function = self.builder.finish();
        if self.is_graph {
            graph::structurize(&mut function)
                .map_err(|fault| corrupt(self.body.instructions[0].offset as usize, fault))?;
        }
        let capabilities =
            Capabilities { trigonometry: !self.shader.options.for_model_5, ..Capabilities::ALL };
        passes::legalise(&mut function, &capabilities, passes::Accuracy::Full);
        Ok(function)
    }

    fn error(&self, cause: &str) -> Error {
        corrupt(self.offset, cause)
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::unsupported(self.offset, what)
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        let left = self.budget.checked_sub(work);
        self.budget =
            left.ok_or_else(|| self.error("past the limit on what translating may add to a function"))?;
        Ok(())
    }

    /// Reads any instruction but a phi or one that ends a block.
    fn instruction(&mut self, instruction: &LlvmInstruction) -> Result<()> {
        let operands = instruction.operands.of(&self.body.operands);
        self.offset = instruction.offset as usize;
        self.flags = if instruction.is_precise { Flags::PRECISE } else { Flags::empty() };
        let held = match instruction.kind {
            LlvmOpcode::Call => self.call(instruction, operands)?,
            LlvmOpcode::Binary => Held::Number(self.binary(instruction, operands)?),
            LlvmOpcode::Compare => Held::Number(self.compare(instruction.code, operands)?),
            LlvmOpcode::Cast => self.cast(instruction, operands[0])?,
            LlvmOpcode::Select => self.select(instruction, operands)?,
            LlvmOpcode::Extract => self.member(instruction, operands[0])?,
            LlvmOpcode::Phi => return Err(self.error("a phi is not at the start of its block")),
            _ => self.access_memory(instruction, operands)?,
        };
        self.hold(instruction, held)
    }
}
