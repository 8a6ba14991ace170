//! The back end: VSIR to byte code.
//!
//! Instructions are [`select`]ed on any number of temporaries. Dead ones and moves go, the rest are [`legalise`]d and
//! given registers, and the validator has the last word.

mod allocate;
mod arithmetic;
mod bindings;
mod coalesce;
mod code;
mod conditions;
mod constants;
mod control;
mod dependent_reads;
mod legalise;
mod mapping;
mod place;
mod schedule;
mod select;
mod table;
mod varyings;

use umbrage_base::binary::Bytes;
use umbrage_base::{Diagnostic, Profile, Span, codes};
use umbrage_interface::Interface;
use umbrage_vsir::{Function, analysis};

use self::allocate::AllocationGoal;
use self::bindings::HostRegisters;
use self::schedule::OperandOrder;
use crate::limits::Limits;
use crate::token::{Comment, D3dbcInstruction, D3dbcOpcode, Program};
use crate::validate::{self, too_many};
use crate::{ConstantTable, Mappings};

/// How far a copy of a constant register is kept for others to use, unless registers run out.
const COPY_REACH: usize = 128;

/// `D3DCOMPILE_SKIP_VALIDATION`.
pub(crate) const SKIP_VALIDATION: u32 = 1 << 1;
/// `D3DCOMPILE_PARTIAL_PRECISION`.
const PARTIAL_PRECISION: u32 = 1 << 5;

/// What the constant table says of where the code came from.
#[derive(Clone, Copy, Debug)]
pub struct TableOrigin<'a> {
    /// The compiler's name and version.
    pub creator: &'a str,
    /// Those of `D3DCompile`. The ones for partial precision and for skipping validation also take effect.
    pub flags: u32,
}

/// Compiles a program that has been through [`on_floats`](crate::passes::on_floats) for this profile. For a level 9 profile, its interface is
/// that of model 4, and the result is the contents of the `Aon9` chunk.
pub fn write(
    program: &umbrage_vsir::Program,
    profile: Profile,
    origin: TableOrigin<'_>,
) -> Result<Vec<u8>, Diagnostic> {
    let (Some(limits), [function]) = (Limits::of(profile), &program.functions[..]) else {
        return Err(Diagnostic::unsupported(
            Span::NONE,
            format_args!("Direct3D 9's byte code for {profile}"),
        ));
    };
    let (interface, live) = (&program.interface, analysis::live_lanes(function));
    // Code that can fit the profile does so even without validation, and is then the same bytes.
    let mut flags = origin.flags & !SKIP_VALIDATION;
    let (mut out, mappings) = fit(function, &live, interface, limits).or_else(|fault| {
        if origin.flags & SKIP_VALIDATION == 0 {
            return Err(fault);
        }
        flags = origin.flags;
        fit(function, &live, interface, limits.unvalidated())
    })?;
    if let Some(mappings) = mappings {
        return Ok(mappings.to_chunk(limits.version, &out.to_bytes()?));
    }
    if origin.flags & PARTIAL_PRECISION != 0 && limits.has_partial_precision() {
        out.instructions.iter_mut().for_each(|instruction| allow_partial_precision(instruction, &limits));
    }
    let table = ConstantTable {
        creator: origin.creator.into(),
        target: profile.to_string(),
        flags,
        constants: table::constants(interface),
    };
    let comment = table.to_comment(limits.version.token());
    out.comments = vec![Comment { bytes: Bytes::from(&comment[..]) }];
    out.to_bytes()
}

/// Tries other orders and choices of instructions until the code is within the limits.
fn fit(
    function: &Function,
    live: &[u8],
    interface: &Interface,
    limits: Limits,
) -> Result<(Program<'static>, Option<Mappings>), Diagnostic> {
    let attempt = |order: &[usize], copy_reach| {
        let with = |limits: &Limits, strategy| compile(function, live, interface, limits, strategy);
        let strategy = WriteStrategy { order, copy_reach, constants_are_scarce: false };
        with(&limits, strategy).or_else(|fault| match fault.code {
            codes::TOO_MANY_REGISTERS => {
                with(&limits, WriteStrategy { constants_are_scarce: true, ..strategy }).map_err(|_| fault)
            }
            codes::TOO_MANY_INSTRUCTIONS if limits.version.major == 1 => {
                with(&Limits { powers_by_lit: true, ..limits }, strategy)
            }
            _ => Err(fault),
        })
    };
    attempt(&[], COPY_REACH).or_else(|fault| {
        if !matches!(fault.code, codes::TOO_MANY_TEMPORARIES | codes::TOO_MANY_DEPENDENT_READS) {
            return Err(fault);
        }
        let order = schedule::for_low_pressure(function, live, OperandOrder::AsWritten);
        attempt(&order, COPY_REACH)
            .or_else(|_| attempt(&order, 0))
            .or_else(|_| attempt(&[], 0))
            .or_else(|_| attempt(&schedule::for_low_pressure(function, live, OperandOrder::DeepestFirst), 0))
            .map_err(|_| fault)
    })
}

fn allow_partial_precision(instruction: &mut D3dbcInstruction, limits: &Limits) {
    if let Some(destination) = &mut instruction.destination {
        destination.partial_precision = match instruction.opcode {
            D3dbcOpcode::Dcl => limits.has_input_modifiers(destination.register.file),
            opcode => !matches!(opcode, D3dbcOpcode::Def | D3dbcOpcode::DefI | D3dbcOpcode::TexKill),
        };
    }
}

/// The choices of one attempt to fit a profile.
#[derive(Clone, Copy)]
struct WriteStrategy<'a> {
    /// Of the instructions. An empty one is the function's own.
    order: &'a [usize],
    /// How far a copy of a constant register is kept for others to use.
    copy_reach: usize,
    constants_are_scarce: bool,
}

fn compile(
    function: &Function,
    live: &[u8],
    interface: &Interface,
    limits: &Limits,
    WriteStrategy { order, copy_reach, constants_are_scarce }: WriteStrategy,
) -> Result<(Program<'static>, Option<Mappings>), Diagnostic> {
    let mut bindings = HostRegisters::new(function, live, interface, limits)?;
    bindings.constants.are_scarce = constants_are_scarce;
    let mut code = select::select(function, live, order, interface, limits, &mut bindings)?;
    coalesce::remove_dead(&mut code, limits);
    coalesce::coalesce(&mut code, limits);
    control::tidy(&mut code.lines);
    legalise::legalise(&mut code, &mut bindings.constants, limits, copy_reach);
    code.check_size()?;
    if !function.strict && !bindings.constants.are_finite() {
        return Err(Diagnostic::error(
            codes::NOT_FINITE,
            Span::NONE,
            format!("{} has no constants that are infinite or NaN, unless -Gis is given", limits.profile),
        ));
    }
    let mut program =
        Program { instructions: bindings.declarations(&code, limits), ..Program::new(limits.version) };
    let declarations = program.instructions.len();
    allocate_registers(&code, limits, AllocationGoal::FewRegisters, &mut program).or_else(|fault| {
        if fault.code != codes::TOO_MANY_DEPENDENT_READS {
            return Err(fault);
        }
        program.instructions.truncate(declarations);
        allocate_registers(&code, limits, AllocationGoal::ShallowReads, &mut program).map_err(|_| fault)
    })?;
    Ok((program, bindings.mappings))
}

fn allocate_registers(
    code: &code::VirtualCode,
    limits: &Limits,
    goal: AllocationGoal,
    program: &mut Program<'_>,
) -> Result<(), Diagnostic> {
    let registers = allocate::allocate(code, limits, goal, &mut program.instructions);
    if registers > limits.temporaries.into() {
        return Err(too_many(
            limits,
            codes::TOO_MANY_TEMPORARIES,
            registers as u32,
            "temporary registers",
            limits.temporaries.into(),
        ));
    }
    validate::within(program, limits)
}
