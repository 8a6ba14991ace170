//! Checks code against a profile's limits, as Direct3D 9 does when it creates a shader.

use umbrage_base::{Diagnostic, Profile, Span};

use crate::limits::{DEPENDENT_READS, Dependence, Limits, PLAIN_SWIZZLES, PORTS, samples, sources_apart};
use crate::token::{
    Detail, File, Form, Instruction, Modifier, Opcode, Program, Register, Source, TextureKind,
};

/// FXC's code for what a profile has no instruction for.
pub(crate) const NOT_IN_PROFILE: u16 = 4532;
/// The code of the error for a shader that needs more temporary registers than its profile has.
pub const TOO_MANY_TEMPORARIES: u16 = 4505;
pub(crate) const TOO_MANY_REGISTERS: u16 = 4507;
pub(crate) const TOO_DEPENDENT: u16 = 5426;
const TOO_MANY_SLOTS: u16 = 5608;

/// Whether an error says that a shader needs more arithmetic slots or registers than its profile has.
pub fn is_for_size(error: &Diagnostic) -> bool {
    [TOO_MANY_TEMPORARIES, TOO_MANY_REGISTERS, TOO_MANY_SLOTS].contains(&error.code)
}

/// For any profile that HLSL is compiled to. An error names the first fault, with the count and the limit if it has them.
pub fn validate(program: &Program<'_>, profile: Profile) -> Result<(), Diagnostic> {
    let limits = Limits::of(profile).filter(|limits| limits.version == program.version);
    let limits = limits.ok_or_else(|| {
        Diagnostic::unsupported(Span::NONE, format_args!("validating {} as {profile}", program.version))
    })?;
    let (mut slots, mut texture_slots, mut order, mut depths) = (0, 0, 0, [0u8; 2]);
    let (mut dependence, mut flat_samplers) = (Dependence::default(), 0u16);
    for instruction in &program.instructions {
        let opcode = instruction.opcode;
        if let Err(fault) = check(instruction, &limits) {
            return Err(Diagnostic::error(
                NOT_IN_PROFILE,
                Span::NONE,
                format!("in {profile}, `{}` {fault}", opcode.name()),
            ));
        }
        instruction.destination.map_or(Ok(()), |destination| exists(destination.register, &limits))?;
        instruction.sources.iter().try_for_each(|source| exists(source.register, &limits))?;
        match (opcode, instruction.destination) {
            (Opcode::Rep | Opcode::Loop, _) => depths[0] += 1,
            (Opcode::If | Opcode::IfCompare, _) => depths[1] += 1,
            (Opcode::EndRep | Opcode::EndLoop, _) => depths[0] = depths[0].saturating_sub(1),
            (Opcode::EndIf, _) => depths[1] = depths[1].saturating_sub(1),
            (Opcode::Dcl, Some(sampler)) if instruction.detail == Detail::Texture(TextureKind::D2) => {
                flat_samplers |= 1 << sampler.register.index
            }
            _ => {}
        }
        if let Some(kind) = (0..2).find(|&kind| depths[kind] > limits.nesting[kind]) {
            return Err(too_many(
                &limits,
                4527,
                depths[kind].into(),
                ["levels of loops", "levels of branches"][kind],
                limits.nesting[kind].into(),
            ));
        }
        let is_apart = limits.texture_slots.is_some() && opcode.form() == Form::Texture;
        *(if is_apart { &mut texture_slots } else { &mut slots }) += limits.slots_of(instruction);
        if limits.counts_dependent_reads {
            let is_flat =
                opcode == Opcode::TexLoad && flat_samplers >> instruction.sources[1].register.index & 1 != 0;
            order = dependence.step(instruction, if is_flat { 0b11 } else { 0b111 }).max(order);
        }
    }
    let kind =
        if limits.texture_slots.is_some() { "arithmetic instruction slots" } else { "instruction slots" };
    let counts = [
        (TOO_MANY_SLOTS, slots, kind, limits.slots),
        (5607, texture_slots, "texture instruction slots", limits.texture_slots.unwrap_or(0)),
        (
            TOO_DEPENDENT,
            u32::from(order) + 1,
            "levels of dependent texture reads",
            u32::from(DEPENDENT_READS) + 1,
        ),
    ];
    counts
        .into_iter()
        .find(|(_, count, _, most)| count > most)
        .map_or(Ok(()), |(code, count, what, most)| Err(too_many(&limits, code, count, what, most)))
}

#[inline]
fn exists(Register { file, index, .. }: Register, limits: &Limits) -> Result<(), Diagnostic> {
    let most = limits.registers(file);
    if index < most {
        return Ok(());
    }
    let code = if file == File::Temporary { TOO_MANY_TEMPORARIES } else { TOO_MANY_REGISTERS };
    Err(too_many(limits, code, u32::from(index) + 1, &format!("`{}` registers", file.name()), most.into()))
}

#[cold]
pub(crate) fn too_many(limits: &Limits, code: u16, count: u32, what: &str, most: u32) -> Diagnostic {
    Diagnostic::error(
        code,
        Span::NONE,
        format!("the shader needs {count} {what}, but {} has {most}", limits.profile),
    )
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}

fn check(instruction: &Instruction, limits: &Limits) -> Result<(), &'static str> {
    use Opcode::*;
    let Instruction { opcode, ref sources, .. } = *instruction;
    require(limits.has(opcode) && sources.len() == opcode.sources(), "does not exist")?;
    if opcode.form() == Form::Declaration {
        return Ok(());
    }
    let is_scalar = |source: &Source| source.swizzle == [source.swizzle[0]; 4];
    let is_plain = |source: &Source| source.swizzle == Source::IDENTITY && source.modifier == Modifier::None;
    let has_scalars = matches!(opcode, Rcp | Rsq | Exp | Log | Pow | SinCos | IfCompare | BreakCompare);
    let scalars = (0xf * u8::from(has_scalars))
        | u8::from(opcode == SinCosWithSeries)
        | u8::from(opcode == Dp2Add) << 2;
    for (at, source) in sources.iter().enumerate() {
        let is_listed = || PLAIN_SWIZZLES.iter().fold(false, |any, &plain| any | (plain == source.swizzle));
        require(limits.has_any_swizzle || is_listed(), "cannot have this swizzle")?;
        let is_absolute = matches!(source.modifier, Modifier::Absolute | Modifier::NegatedAbsolute);
        require(limits.version.major == 3 || !is_absolute, "cannot take an absolute value")?;
        require((scalars >> at & 1 == 0) | is_scalar(source), "must read one component")?;
    }
    let others = sources.iter().filter(|source| source.register.file != File::Temporary).count();
    for &file in if others > 1 && opcode != SinCosWithSeries { &PORTS[..] } else { &[] } {
        let mut named = sources.iter().map(|source| source.register).filter(|register| register.file == file);
        let first = named.next();
        require(
            named.clone().all(|other| Some(other) == first) && named.count() < limits.reads(file),
            "reads too many registers of one kind",
        )?;
    }
    let Some(destination) = instruction.destination else { return Ok(()) };
    require(!destination.saturate || limits.can_saturate(opcode), "cannot saturate")?;
    let overlaps = |(at, source): (usize, &Source)| {
        sources_apart(opcode) >> at & 1 != 0 && source.register == destination.register
    };
    require(
        sources_apart(opcode) == 0 || !sources.iter().enumerate().any(overlaps),
        "cannot write a register that it reads",
    )?;
    require(
        opcode != Frc || limits.version.major > 1 || matches!(destination.mask, 0b10 | 0b11),
        "must write y, or x and y",
    )?;
    if samples(opcode) && limits.is_pixel_model_2() {
        let is_coordinate = matches!(sources[0].register.file, File::Temporary | File::Texture);
        require(
            is_coordinate && is_plain(&sources[0]) && destination.mask == 0xf,
            "must have whole `r` or `t` registers",
        )?;
    }
    if !matches!(destination.register.file, File::Temporary | File::Address) && opcode != TexKill {
        require(limits.can_write_output(opcode), "cannot write an output")?;
        let is_whole = destination.mask == 0xf && !destination.saturate && sources.iter().all(is_plain);
        require(
            destination.register.file != File::Target || is_whole || !limits.is_pixel_model_2(),
            "must copy a whole register to a colour",
        )?;
    }
    Ok(())
}
