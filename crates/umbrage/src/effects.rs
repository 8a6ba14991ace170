//! Effects: one source is checked once, and each of its shaders is compiled from the same module.

use umbrage_base::{Diagnostic, Model, Profile, Sources, Span, Stage, codes};
use umbrage_fx::expression::TextureShader;
use umbrage_fx::{Compiled, CompiledShader, Effect, Profile as EffectProfile};
use umbrage_hlsl::{IncludeResolver, Program, Source};
use umbrage_hlsl_ir::effect::{self as ir, Extractor, Shader};
use umbrage_hlsl_ir::{ExprId, Module};
use umbrage_vsir::{FlowControl, Goal};

use crate::trace::Trace;
use crate::{Compilation, ListOptions, Options, Output, Target, back_end, hlsl};

/// Compiles an effect to its binary. The options' profile and entry point play no part.
pub fn compile_effect<'a>(
    profile: EffectProfile,
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    if options.target != Target::Dxbc {
        let what = format_args!(
            "{profile} as {}; compile the effect, and translate the shaders of its passes",
            options.target
        );
        return Compilation::refused(Diagnostic::unsupported(Span::NONE, what));
    }
    // An option that is only for Direct3D 9 goes by the model.
    let model = if profile == EffectProfile::V2_0 { Model::V3_0 } else { Model::V4_0 };
    let options = &Options { profile: Profile { stage: Stage::Vertex, model }, ..options.clone() };
    let front_end = umbrage_hlsl::Options {
        profile: None,
        entry_point: None,
        effect: Some(profile),
        ..options.front_end()
    };
    hlsl::conclude(
        umbrage_hlsl::analyse(source, &front_end, includes),
        options,
        |program, sources, trace, diagnostics| {
            let output = generate(program, options, sources, trace, diagnostics);
            // A function that several shaders call gives its warnings in each.
            let mut seen = std::collections::HashSet::new();
            diagnostics.retain(|it| seen.insert((it.code, it.span.start, it.message.clone())));
            output
        },
    )
}

fn generate(
    program: Program,
    options: &Options,
    sources: &Sources,
    trace: &mut Trace,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Output, Option<Diagnostic>> {
    let (mut module, effect) = (program.module, program.effect.ok_or(None)?);
    let (mut compiled, mut size) = (Compiled::default(), 0);
    let extractor = Extractor::new(&module, &effect);
    for shader in effect.shaders.as_slice() {
        compiled.shaders.push(match *shader {
            Shader::Assembly { text, start } => {
                CompiledShader { code: assemble(&module.names[text], start)?, ..CompiledShader::default() }
            }
            Shader::Compiled { profile, function, ref arguments, span } => {
                // No effect holds model 5.1, so the flag would change only what the shader records of it.
                let mut options = Options { profile, unbounded_tables: false, ..options.clone() };
                if let Some((profile, verdict)) = umbrage_d3dbc::hlsl::upgraded(profile, options.dialect) {
                    options.profile = profile;
                    diagnostics.push(Diagnostic { span, ..verdict });
                }
                let mut lower = |trace: &mut Trace| {
                    effect.choose_registers(&mut module, profile, |module| {
                        extractor.with_shader(
                            module,
                            profile,
                            (function, arguments),
                            |module, (function, arguments)| {
                                hlsl::lower(module, function, arguments, &options, trace, diagnostics)
                            },
                        )
                    })
                };
                // A preshader may make the code fit its profile, which is better than skipping validation.
                let is_old = profile.model < Model::Level9_0;
                let first =
                    Options { skip_validation: options.skip_validation && !is_old, ..options.clone() };
                let shader = lower(trace).and_then(|lowered| {
                    write_shader(lowered, &first, sources, trace).or_else(|fault| {
                        let may_help = is_old && fault.as_ref().is_some_and(umbrage_d3dbc::is_for_size);
                        match may_help.then(|| with_preshader(lower(trace).ok()?, &options, trace)).flatten()
                        {
                            Some(shader) => Ok(shader),
                            None if options.skip_validation => {
                                write_shader(lower(trace)?, &options, sources, trace)
                            }
                            None => Err(fault),
                        }
                    })
                });
                let name = |error: Diagnostic| match error.span {
                    Span::NONE => Diagnostic { span, ..error },
                    _ => error.with_label(span, format!("while this is compiled for {profile}")),
                };
                shader.map_err(|error| error.map(name))?
            }
        });
        size += compiled.shaders.last().map_or(0, |shader| shader.code.len());
        if size > umbrage_fx::LARGEST {
            return Err(Some(Diagnostic::limit(Span::NONE, "bytes in an effect", umbrage_fx::LARGEST)));
        }
    }
    for &value in effect.expressions.as_slice() {
        compiled.expressions.push(lower_expression(&mut module, &effect, &extractor, value, diagnostics)?);
    }
    let bytes = umbrage_fx::build(&module, &effect, &compiled, options.effect)?.to_bytes()?;
    Ok(Output { bytes, interface: None })
}

/// Refuses code that no device would take.
fn assemble(text: &str, start: u32) -> Result<Vec<u8>, Diagnostic> {
    let code = umbrage_d3dbc::assemble(text, start)?.to_bytes()?;
    match umbrage_d3dbc::read(&code, &Default::default(), Default::default()) {
        Ok(_) => Ok(code),
        Err(error) => Err(Diagnostic::error(
            codes::INVALID_EFFECT,
            Span::at(start),
            format!("in this `asm` block, {}", error.cause),
        )),
    }
}

fn write_shader(
    mut lowered: hlsl::Lowered,
    options: &Options,
    sources: &Sources,
    trace: &mut Trace,
) -> Result<CompiledShader, Option<Diagnostic>> {
    let interface = &mut *lowered.program.interface;
    let (inputs, outputs) = if options.profile.model < Model::Level9_0 {
        umbrage_d3dbc::hlsl::fit_into_effect(interface)?;
        Default::default()
    } else {
        (interface.inputs.clone(), interface.outputs.clone())
    };
    Ok(CompiledShader { code: hlsl::write(lowered, options, sources, trace)?.bytes, inputs, outputs })
}

/// FXC gives every shader a preshader, so sources rely on the room that it makes.
fn with_preshader(
    hlsl::Lowered { mut program, .. }: hlsl::Lowered,
    options: &Options,
    trace: &mut Trace,
) -> Option<CompiledShader> {
    umbrage_d3dbc::hlsl::fit_into_effect(&mut program.interface).ok()?;
    let (code, preshader) =
        back_end::for_direct3d_9(options, trace, |it| it.compile_with_preshader(program)).ok()??;
    let code = umbrage_fx::expression::add_preshader(&code, &preshader).ok()?;
    Some(CompiledShader { code, ..CompiledShader::default() })
}

/// The value of a state, as code with no branches.
fn lower_expression(
    module: &mut Module,
    effect: &ir::Effect,
    extractor: &Extractor,
    value: ExprId,
    warnings: &mut Vec<Diagnostic>,
) -> Result<umbrage_vsir::Program, Diagnostic> {
    let is_old = effect.profile == EffectProfile::V2_0;
    let profile = Profile { stage: Stage::Vertex, model: if is_old { Model::V1_1 } else { Model::V5_0 } };
    let options = umbrage_hlsl_ir::Options {
        language: umbrage_base::Language::default().at(profile.model).extended(),
        capabilities: umbrage_vsir::Capabilities::spirv(profile),
        register_model: Some(&umbrage_d3dbc::hlsl::Direct3d9),
        ..umbrage_hlsl_ir::Options::new(profile)
    };
    let mut program = extractor.with_expression(module, profile, value, |module, value| {
        umbrage_hlsl_ir::lower_expression(module, value, &options, warnings)
    })?;
    if is_old {
        umbrage_d3dbc::passes::on_floats(&mut program, None)?;
    }
    umbrage_vsir::optimise(
        &mut program,
        &Goal { flow_control: FlowControl::Avoid, ..Goal::default() },
        &mut |_, _| {},
    );
    Ok(program)
}

/// The effect, and then the listing of each of its shaders. A texture shader is one expression.
pub(crate) fn list(code: &[u8], options: &ListOptions) -> Result<String, Diagnostic> {
    if TextureShader::recognises(code) {
        return Ok(TextureShader::read(code)?.to_string());
    }
    let effect = Effect::read(code)?;
    let mut listing = effect.to_string();
    for (number, shader) in effect.shaders.iter().enumerate() {
        listing +=
            &format!("\nshader{number} = asm {{\n{}}};\n", crate::byte_code::list_shader(shader, options)?);
    }
    Ok(listing)
}

/// A shader that one pass of an effect may set.
#[derive(Clone, Debug)]
pub struct PassCode<'a> {
    /// Such as `Group.Technique.Pass.ps`. What has no name has its position. A shader that the runtime chooses from an
    /// array ends in its index, as in `vs.3`.
    pub name: String,
    /// Byte code, for [`translate`](crate::translate) and its like.
    pub code: &'a [u8],
}

/// The shaders of each pass of an effect's binary.
pub fn pass_shaders(code: &[u8]) -> Result<Vec<PassCode<'_>>, Diagnostic> {
    const MOST: usize = 1 << 16;
    let (effect, mut all) = (Effect::read(code)?, Vec::new());
    // Names become those of files, and a binary may hold any bytes as a name.
    let label = |name: &Option<String>, position: usize| match name {
        Some(name)
            if name.len() <= 64
                && name.starts_with(|it: char| !it.is_ascii_digit())
                && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') =>
        {
            name.clone()
        }
        _ => position.to_string(),
    };
    let (shaders_of, mut names) = (effect.pass_shaders(), std::collections::HashSet::new());
    for (position, group) in effect.groups.iter().enumerate() {
        let group_name = group.name.as_ref().map_or(String::new(), |_| label(&group.name, position) + ".");
        for (technique_at, technique) in group.parts.iter().enumerate() {
            for (pass_at, pass) in technique.parts.iter().enumerate() {
                let mut stem = format!(
                    "{group_name}{}.{}",
                    label(&technique.name, technique_at),
                    label(&pass.name, pass_at)
                );
                if !names.insert(stem.to_ascii_lowercase()) {
                    stem += &format!("-{position}-{technique_at}-{pass_at}");
                }
                all.extend(shaders_of(pass).into_iter().map(|it| PassCode {
                    name: format!(
                        "{stem}.{}{}",
                        it.stage,
                        it.element.map_or(String::new(), |at| format!(".{at}"))
                    ),
                    code: effect.shaders[it.shader.code],
                }));
                if all.len() > MOST {
                    return Err(Diagnostic::limit(Span::NONE, "shaders in the passes of an effect", MOST));
                }
            }
        }
    }
    Ok(all)
}
