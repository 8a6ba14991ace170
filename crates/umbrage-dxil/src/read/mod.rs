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
mod nodes;
mod rays;
mod records;
mod textures;
mod values;
mod varyings;
mod vectors;
mod waves;

use rustc_hash::FxHashMap;
use umbrage_base::Stage;
use umbrage_interface::{Interface, RegisterClass, ShaderFlags};
use umbrage_vsir::{
    Builder, Capabilities, Flags, Function, Library, Operand, Program, Role, SharedMemory, graph, passes,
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

/// Translates one shader to VSIR, in the form that back ends take.
pub fn read(chunks: &[Chunk], options: &Options) -> std::result::Result<Program, Error> {
    let (profile, bitcode) = describe::program(chunks)?;
    if profile.stage == Stage::Library {
        return Err(Error::unsupported(bitcode.offset, "a library in the place of one shader"));
    }
    let mut module = LlvmModule::read(bitcode)?;
    let mut shader = TranslatedShader::new(describe::describe(&module, profile)?, &[], options);
    let functions = shader.functions(&mut module)?;
    let mut program = Program::new(Box::new(shader.description.interface), functions, shader.shared);
    if options.with_reflection {
        describe::add_reflection(chunks, &mut program.interface)?;
    }
    if options.for_model_5 {
        model_5::lower(&mut program)?;
    }
    Ok(program)
}

/// Whether it is for [`read_library`], and not for [`read`].
pub fn is_library(chunks: &[Chunk]) -> bool {
    describe::program(chunks).is_ok_and(|(profile, _)| profile.stage == Stage::Library)
}

/// Translates each shader of a library. No shader needs an exported function, so one that VSIR cannot hold is left out.
pub fn read_library(chunks: &[Chunk], options: &Options) -> std::result::Result<Library, Error> {
    let (profile, bitcode) = describe::program(chunks)?;
    let mut module = LlvmModule::read_with_names(bitcode)?;
    let describe::LibraryMetadata { mut resources, globals, exports } =
        describe::describe_library(&module, profile)?;
    let mut programs = Vec::new();
    for mut description in exports {
        description.interface.resources = resources;
        let mut shader = TranslatedShader::new(description, &globals, options);
        let (functions, mut interface) = (shader.functions(&mut module), shader.description.interface);
        resources = std::mem::take(&mut interface.resources);
        if functions.is_ok() || interface.profile.stage != Stage::Library {
            programs.push(Program::new(Box::new(interface), functions?, shader.shared));
        }
    }
    let mut whole = Interface { resources, ..Interface::new(profile) };
    if options.with_reflection {
        describe::add_reflection(chunks, &mut whole)?;
    }
    for Program { interface, .. } in &mut programs {
        (interface.resources, interface.buffers) = (whole.resources.clone(), whole.buffers.clone());
    }
    Ok(Library { profile, programs, subobjects: crate::runtime_data::subobjects(chunks)? })
}

/// A shader's or a library's interface, with the names and the buffers' variables if its reflection has not been stripped. A
/// descriptor heap is among the resources once for each type that the code sees it as.
pub fn reflect(chunks: &[Chunk]) -> std::result::Result<Interface, Error> {
    let options = &Options { with_reflection: true, ..Default::default() };
    if is_library(chunks) {
        read_library(chunks, options).map(Library::into_interface)
    } else {
        read(chunks, options).map(|program| *program.interface)
    }
}

/// What a shader's functions share.
struct TranslatedShader {
    description: ShaderMetadata,
    shared: Vec<SharedMemory>,
    /// The resource whose range starts at a register of a space. It is filled when a handle first needs it.
    ranges: FxHashMap<(RegisterClass, u32, u32), u32>,
    /// In a library, the resource that each global stands for.
    resource_globals: FxHashMap<u32, u32>,
    options: Options,
}

impl TranslatedShader {
    fn new(description: ShaderMetadata, globals: &[u32], options: &Options) -> Self {
        Self {
            description,
            shared: Vec::new(),
            ranges: FxHashMap::default(),
            resource_globals: globals.iter().copied().zip(0..).collect(),
            options: *options,
        }
    }

    fn functions(&mut self, module: &mut LlvmModule) -> Result<Vec<Function>> {
        let is_hull = self.description.interface.profile.stage == Stage::Hull;
        let (roles, mut functions) =
            (if is_hull { [Role::ControlPoint, Role::Fork] } else { [Role::Main; 2] }, Vec::with_capacity(1));
        for (role, function) in roles.into_iter().zip(self.description.functions) {
            if let Some(function) = function {
                let body = module.body(function)?;
                functions.push(DxilReader::new(module, &body, self, role).function(function)?);
            }
        }
        Ok(functions)
    }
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
    records: records::RecordTable,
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
            records: Default::default(),
            is_graph: false,
            budget: EXPANSION + 16 * body.operands.len(),
            offset: module.metadata.offset,
            flags: Flags::empty(),
        }
    }

    fn function(mut self, function: u32) -> Result<Function> {
        if !Stage::CLASSIC.contains(&self.stage()) {
            self.declare_records(function)?;
        }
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
            LlvmOpcode::ExtractLane | LlvmOpcode::InsertLane | LlvmOpcode::Shuffle => {
                self.move_lanes(instruction, operands)?
            }
            LlvmOpcode::Phi => return Err(self.error("a phi is not at the start of its block")),
            _ => self.access_memory(instruction, operands)?,
        };
        self.hold(instruction, held)
    }
}
