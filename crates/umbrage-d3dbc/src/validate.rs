//! Checks code against a profile's limits, as Direct3D 9 does when it creates a shader.

use umbrage_base::{Diagnostic, Model, Profile, Span, Stage, codes};
use umbrage_vsir::lanes_of;

use crate::limits::{
    DEPENDENT_READS, Dependence, Limits, PLAIN_SWIZZLES, PORTS, needs_whole_quad, port, samples,
    sources_apart,
};
use crate::token::{
    D3dbcInstruction, D3dbcOpcode, D3dbcRegister, DeclarationUsage, Detail, OpcodeFamily, OpcodeTraits,
    Program, RegisterType, SourceModifier, SourceParameter,
};

/// Whether an error says that a shader needs more arithmetic slots or registers than its profile has.
pub(crate) fn is_for_size(error: &Diagnostic) -> bool {
    [codes::TOO_MANY_TEMPORARIES, codes::TOO_MANY_REGISTERS, codes::TOO_MANY_INSTRUCTIONS]
        .contains(&error.code)
}

/// For any profile that HLSL is compiled to. An error names the first fault, with the count and the limit if it has them.
pub fn validate(program: &Program<'_>, profile: Profile) -> Result<(), Diagnostic> {
    let limits = Limits::of(profile).filter(|limits| limits.version == program.version);
    let limits = limits.ok_or_else(|| {
        Diagnostic::unsupported(Span::NONE, format_args!("validating {} as {profile}", program.version))
    })?;
    within(program, &limits)
}

pub(crate) fn within(program: &Program<'_>, limits: &Limits) -> Result<(), Diagnostic> {
    let profile = limits.profile;
    let (mut slots, mut texture_slots, mut order, mut depths) = (0, 0, 0, [0u8; 2]);
    let (mut dependence, mut has_flow) = (Dependence::default(), false);
    for instruction in &program.instructions {
        let opcode = instruction.opcode;
        if let Err(fault) = check(instruction, limits) {
            return Err(refusal(profile, opcode, fault));
        }
        instruction.destination.map_or(Ok(()), |destination| exists(destination.register, limits))?;
        instruction.sources.iter().try_for_each(|source| exists(source.register, limits))?;
        if opcode.form() == OpcodeFamily::Control {
            nest(opcode, &mut depths, limits)?;
            has_flow |= depths != [0; 2];
        }
        let is_apart = limits.texture_slots.is_some() && opcode.form() == OpcodeFamily::Texture;
        *(if is_apart { &mut texture_slots } else { &mut slots }) += limits.slots_of(instruction);
        if limits.counts_dependent_reads {
            order = dependence.step(instruction).max(order);
        }
    }
    if has_flow && limits.version.is_pixel() {
        check_gradients(program, profile)?;
    }
    if limits.profile == (Profile { stage: Stage::Vertex, model: Model::V3_0 }) {
        check_outputs(program, limits)?;
    }
    let kind =
        if limits.texture_slots.is_some() { "arithmetic instruction slots" } else { "instruction slots" };
    let counts = [
        (codes::TOO_MANY_INSTRUCTIONS, slots, kind, limits.slots),
        (
            codes::TOO_MANY_TEXTURE_INSTRUCTIONS,
            texture_slots,
            "texture instruction slots",
            limits.texture_slots.unwrap_or(0),
        ),
        (
            codes::TOO_MANY_DEPENDENT_READS,
            u32::from(order) + 1,
            "levels of dependent texture reads",
            u32::from(DEPENDENT_READS) + 1,
        ),
    ];
    counts
        .into_iter()
        .find(|(_, count, _, most)| count > most)
        .map_or(Ok(()), |(code, count, what, most)| Err(too_many(limits, code, count, what, most)))
}

fn refusal(profile: Profile, opcode: D3dbcOpcode, fault: &str) -> Diagnostic {
    Diagnostic::error(codes::NOT_IN_PROFILE, Span::NONE, format!("in {profile}, `{}` {fault}", opcode.name()))
}

/// Keeps count of the open loops and branches.
fn nest(opcode: D3dbcOpcode, depths: &mut [u8; 2], limits: &Limits) -> Result<(), Diagnostic> {
    match opcode {
        D3dbcOpcode::Rep | D3dbcOpcode::Loop => depths[0] += 1,
        D3dbcOpcode::If | D3dbcOpcode::IfCompare => depths[1] += 1,
        D3dbcOpcode::EndRep | D3dbcOpcode::EndLoop => depths[0] = depths[0].saturating_sub(1),
        D3dbcOpcode::EndIf => depths[1] = depths[1].saturating_sub(1),
        _ => {}
    }
    (0..2).find(|&kind| depths[kind] > limits.nesting[kind]).map_or(Ok(()), |kind| {
        let what = ["levels of loops", "levels of branches"][kind];
        Err(too_many(
            limits,
            codes::NESTED_TOO_DEEPLY,
            depths[kind].into(),
            what,
            limits.nesting[kind].into(),
        ))
    })
}

/// One of the twelve registers is only for the size of points.
fn check_outputs(program: &Program<'_>, limits: &Limits) -> Result<(), Diagnostic> {
    let declarations =
        program.instructions.iter().take_while(|it| it.opcode.form() == OpcodeFamily::Declaration);
    let outputs = declarations
        .filter(|it| it.detail != Detail::Usage(DeclarationUsage::PointSize, 0))
        .filter_map(|it| it.destination);
    let registers = outputs
        .filter(|it| it.register.file == RegisterType::Output)
        .fold(0u32, |all, it| all | 1 << it.register.index);
    match registers.count_ones() {
        count @ 12.. => Err(too_many(
            limits,
            codes::TOO_MANY_OUTPUT_REGISTERS,
            count,
            "output registers beside `PSIZE`",
            11,
        )),
        _ => Ok(()),
    }
}

/// No gradient of a temporary may be taken in a branch on a computed value, or in a loop with a `break`.
fn check_gradients(program: &Program<'_>, profile: Profile) -> Result<(), Diagnostic> {
    struct UnclosedConstruct {
        is_loop: bool,
        is_dynamic: bool,
        has_gradient: bool,
    }
    let mut open = Vec::new();
    for instruction in &program.instructions {
        match instruction.opcode {
            opcode @ (D3dbcOpcode::Rep | D3dbcOpcode::Loop | D3dbcOpcode::If | D3dbcOpcode::IfCompare) => {
                open.push(UnclosedConstruct {
                    is_loop: matches!(opcode, D3dbcOpcode::Rep | D3dbcOpcode::Loop),
                    is_dynamic: opcode == D3dbcOpcode::IfCompare,
                    has_gradient: false,
                })
            }
            D3dbcOpcode::Break | D3dbcOpcode::BreakCompare => {
                open.iter_mut().rfind(|it| it.is_loop).into_iter().for_each(|it| it.is_dynamic = true)
            }
            D3dbcOpcode::EndRep | D3dbcOpcode::EndLoop | D3dbcOpcode::EndIf
                if open.pop().is_some_and(|it| it.is_dynamic && it.has_gradient) =>
            {
                let message = format!(
                    "{profile} cannot take a gradient in a branch or a loop that only some pixels may run; use `tex2Dlod`, or a constant count"
                );
                return Err(Diagnostic::error(codes::GRADIENT_IN_DIVERGENT_FLOW, Span::NONE, message));
            }
            _ if needs_whole_quad(instruction) => open.iter_mut().for_each(|it| it.has_gradient = true),
            _ => {}
        }
    }
    Ok(())
}

fn exists(D3dbcRegister { file, index, .. }: D3dbcRegister, limits: &Limits) -> Result<(), Diagnostic> {
    if index < limits.registers[file as usize] { Ok(()) } else { Err(no_such_register(file, index, limits)) }
}

fn no_such_register(file: RegisterType, index: u16, limits: &Limits) -> Diagnostic {
    let code =
        if file == RegisterType::Temporary { codes::TOO_MANY_TEMPORARIES } else { codes::TOO_MANY_REGISTERS };
    let (what, most) = (format!("`{}` registers", file.name()), limits.registers[file as usize]);
    too_many(limits, code, u32::from(index) + 1, &what, most.into())
}

pub(crate) fn too_many(limits: &Limits, code: u16, count: u32, what: &str, most: u32) -> Diagnostic {
    Diagnostic::error(
        code,
        Span::NONE,
        format!("the shader needs {count} {what}, but {} has {most}", limits.profile),
    )
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds {
        return Ok(());
    }
    Err(fault)
}

fn is_absolute(source: &SourceParameter) -> bool {
    matches!(source.modifier, SourceModifier::Absolute | SourceModifier::NegatedAbsolute)
}

/// For an instruction that reads through some port twice.
fn check_ports(
    opcode: D3dbcOpcode,
    sources: &[SourceParameter],
    limits: &Limits,
) -> Result<(), &'static str> {
    for &file in if opcode != D3dbcOpcode::SinCosWithSeries { &PORTS[..] } else { &[] } {
        let mut named =
            sources.iter().map(|source| source.register).filter(|register| port(register.file) == file);
        let first = named.next();
        require(
            named.clone().all(|other| Some(other) == first) && named.count() < limits.reads(file),
            "reads too many registers of one kind",
        )?;
    }
    let constants = sources.iter().filter(|source| source.register.file == RegisterType::Constant);
    let forms = constants.fold(0, |forms, source| forms | 1 << u8::from(is_absolute(source)));
    require(forms != 0b11, "must take the absolute value of all constants or none")
}

fn check(instruction: &D3dbcInstruction, limits: &Limits) -> Result<(), &'static str> {
    use D3dbcOpcode::*;
    let (opcode, sources) = (instruction.opcode, &instruction.sources[..]);
    require(limits.has(opcode) && sources.len() == opcode.sources(), "does not exist")?;
    if opcode.form() == OpcodeFamily::Declaration {
        return Ok(());
    }
    let is_scalar = |source: &SourceParameter| source.swizzle == [source.swizzle[0]; 4];
    let is_plain = |source: &SourceParameter| {
        source.swizzle == SourceParameter::IDENTITY && source.modifier == SourceModifier::None
    };

    let scalars = (0xf * u8::from(opcode.is(OpcodeTraits::SCALARS)))
        | u8::from(opcode == SinCosWithSeries)
        | u8::from(opcode == Dp2Add) << 2;
    // A bit for each port that is read through, and for each that is twice.
    let (mut ports, mut shared) = (0u32, 0);
    for (at, source) in sources.iter().enumerate() {
        let is_listed = || PLAIN_SWIZZLES.contains(&source.swizzle);
        require(limits.has_any_swizzle || is_listed(), "cannot have this swizzle")?;
        require(!is_absolute(source) || limits.version.major == 3, "cannot take an absolute value")?;
        require(limits.can_read(opcode, at, source.register.file), "cannot read a register of this kind")?;
        require((scalars >> at & 1 == 0) | is_scalar(source), "must read one component")?;
        let own = 1 << port(source.register.file) as u32;
        (ports, shared) = (ports | own, shared | ports & own);
    }
    if PORTS.iter().any(|&port| shared >> port as u32 & 1 != 0) {
        check_ports(opcode, sources, limits)?;
    }
    let Some(destination) = instruction.destination else { return Ok(()) };
    require(!destination.saturate || limits.can_saturate(opcode), "cannot saturate")?;
    let overlaps = |at: usize| sources[at].register == destination.register;
    require(!lanes_of(sources_apart(opcode)).any(overlaps), "cannot write a register that it reads")?;
    require(
        opcode != Frc || limits.version.major > 1 || matches!(destination.mask, 0b10 | 0b11),
        "must write y, or x and y",
    )?;
    if samples(opcode) && limits.is_pixel_model_2() {
        require(
            sources.iter().all(is_plain) && destination.mask == 0xf,
            "must have whole `r` or `t` registers",
        )?;
    }
    if !matches!(destination.register.file, RegisterType::Temporary | RegisterType::Address)
        && opcode != TexKill
    {
        require(limits.can_write_output(opcode, destination.register.file), "cannot write an output")?;
        let is_whole = destination.mask == 0xf && !destination.saturate && sources.iter().all(is_plain);
        require(
            destination.register.file != RegisterType::Target || is_whole || !limits.is_pixel_model_2(),
            "must copy a whole register to a colour",
        )?;
        let is_one = || is_scalar(&sources[0]) && sources[0].modifier == SourceModifier::None;
        require(
            destination.register.file != RegisterType::Depth || !limits.is_pixel_model_2() || is_one(),
            "must copy one component to the depth",
        )?;
    }
    Ok(())
}
