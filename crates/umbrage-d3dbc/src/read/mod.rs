//! Byte code to VSIR. A [`Survey`] checks every operand and notes what is used, [`RegisterBindings`] say what those registers
//! are in the interface, and one walk then builds the code, with subroutines inlined.

mod arithmetic;
mod bindings;
mod constants;
mod control;
mod level9;
mod reflect;
mod registers;
mod survey;
mod textures;

use umbrage_base::binary::{Bytes, Error, Result};
use umbrage_interface::{Dimension, Interface};
use umbrage_vsir::{self as vsir, Builder, Op, Operand, Role, passes};

use self::bindings::RegisterBindings;
use self::constants::Tables;
use self::control::FlowConstruct;
use self::registers::RegisterValues;
use self::survey::Survey;
use crate::fixed_function::FixedFunction;
use crate::passes::Arithmetic;
use crate::token::{D3dbcInstruction, OpcodeFamily, Program, VersionToken};
use crate::{ConstantTable, Mappings};

/// What Direct3D 9 knows and byte code does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// Of this, only what the instructions of pixel model 1 read is used here.
    pub state: FixedFunction,
    /// What each stage of pixel model 1 samples. By default it is what the constant table says, or else a cube after
    /// `texm3x3pad`, or else 2D.
    pub textures: [Option<Dimension>; 6],
    /// A bit for each sampler of a depth texture, which gives its comparison with the z of the coordinates.
    pub shadow_samplers: u32,
    /// Each `b` register is the first word of a row of 16 bytes, and not one of its four words.
    pub boolean_rows: bool,
    /// For comparing compilers: in code with a constant table, an index that leaves the `def`s that it starts in is
    /// undefined, as it is in the source.
    pub bounds_tables: bool,
}

/// What a translation is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadGoal {
    /// The code may take its constants, inputs and texels to be finite.
    pub finite_inputs: bool,
    /// The interface is to have the names and buffers of the constant table.
    pub with_reflection: bool,
}

/// Translates a shader.
pub fn read(bytes: &[u8], options: &ReadOptions, goal: ReadGoal) -> Result<vsir::Program> {
    let with_reflection = goal.with_reflection;
    let code = Program::parse(bytes)?;
    let survey = Survey::of(&code)?;
    let is_table_needed =
        with_reflection || survey.indexes_floats || code.version.level() < 20 && code.version.is_pixel();
    let table = if is_table_needed { ConstantTable::of(&code)? } else { None }.unwrap_or_default();
    let (bindings, mut interface) = RegisterBindings::of(&code, &survey, &table, options);
    if with_reflection {
        reflect::describe(&mut interface, &table, options);
    }
    D3dbcReader::new(&code, &survey, &bindings, interface, options, goal).run()
}

/// Translates the model 2 code of a level 9 profile to a program with the interface of its container, as the runtime
/// would feed it.
pub fn read_level_9(chunk: Bytes<'_>, interface: Interface) -> Result<vsir::Program> {
    let (mappings, bytes) = Mappings::read(chunk)?;
    let code = Program::parse(bytes)?;
    let survey = Survey::of(&code)?;
    let bindings =
        level9::bind(&code, &survey, &mappings, &interface).map_err(|cause| bytes.error(0, cause))?;
    D3dbcReader::new(&code, &survey, &bindings, interface, &ReadOptions::default(), ReadGoal::default()).run()
}

struct D3dbcReader<'a> {
    code: &'a Program<'a>,
    version: VersionToken,
    survey: &'a Survey,
    bindings: &'a RegisterBindings,
    options: &'a ReadOptions,
    interface: Interface,
    builder: Builder,
    arithmetic: Arithmetic,
    registers: RegisterValues,
    tables: Option<Tables>,
    /// The last constant buffer that was read in this region, and its handle.
    last_handle: Option<(u32, Operand)>,
    constructs: Vec<FlowConstruct>,
    /// The rows of a `texm3x2` or `texm3x3` so far.
    padded: smallvec::SmallVec<[Operand; 3]>,
    /// The instruction being read.
    position: usize,
    /// How many have been read, in all calls.
    steps: usize,
}

impl<'a> D3dbcReader<'a> {
    fn new(
        code: &'a Program<'a>,
        survey: &'a Survey,
        bindings: &'a RegisterBindings,
        interface: Interface,
        options: &'a ReadOptions,
        ReadGoal { finite_inputs, .. }: ReadGoal,
    ) -> Self {
        Self {
            code,
            version: code.version,
            survey,
            bindings,
            options,
            interface,
            builder: Builder::new(
                Role::Main,
                (if finite_inputs { 3 } else { 5 }) * code.instructions.len() + 8,
            ),
            arithmetic: Arithmetic::new(finite_inputs),
            registers: RegisterValues::new(),
            tables: None,
            last_handle: None,
            constructs: Vec::new(),
            padded: smallvec::SmallVec::new(),
            position: 0,
            steps: 0,
        }
    }

    fn run(mut self) -> Result<vsir::Program> {
        self.start_registers();
        self.routine(0, 0)?;
        self.store_outputs();
        let mut function = self.builder.finish();
        if self.registers.has_branched {
            passes::to_ssa(&mut function);
        }
        Ok(vsir::Program::new(Box::new(self.interface), vec![function], Vec::new()))
    }

    /// Any instruction but those of flow control.
    fn compute(&mut self, instruction: &D3dbcInstruction) -> Result<()> {
        let result = match (instruction.opcode.form(), instruction.destination) {
            (OpcodeFamily::Arithmetic, Some(destination)) => self.arithmetic(instruction, destination),
            (OpcodeFamily::Texture, Some(destination)) => self.texture(instruction, destination)?,
            _ => None,
        };
        let next = self.code.instructions.get(self.position + 1);
        self.write(instruction, result, next.is_some_and(|next| next.is_co_issued));
        Ok(())
    }

    /// An operation by Direct3D 9's rules.
    fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        self.arithmetic.op(&mut self.builder, op, operands)
    }

    fn error(&self, cause: impl Into<String>) -> Error {
        survey::error(self.code, self.position, cause)
    }
}
