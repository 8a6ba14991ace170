//! Effects: one source is checked once, and each of its shaders is compiled from the same module.

use umbrage_base::{Diagnostic, Model, Profile, Sources, Span, Stage};
use umbrage_fx::expression::{add_preshader, lower_state};
use umbrage_fx::{Compiled, CompiledShader, Effect, PassCode, Profile as EffectProfile};
use umbrage_hlsl::{IncludeResolver, Program, Source};
use umbrage_hlsl_ir::effect::{Extractor, Shader};

use crate::trace::Trace;
use crate::{Compilation, Options, Output, Target, back_end, hlsl};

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
    let options = &effect_options(profile, options);
    let front_end = effect_front_end(profile, options);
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

pub(crate) fn effect_options<'a>(profile: EffectProfile, options: &Options<'a>) -> Options<'a> {
    // An option that is only for Direct3D 9 goes by the model.
    let model = if profile == EffectProfile::V2_0 { Model::V3_0 } else { Model::V4_0 };
    Options { profile: Profile { stage: Stage::Vertex, model }, ..options.clone() }
}

pub(crate) fn effect_front_end<'a>(
    profile: EffectProfile,
    options: &'a Options,
) -> umbrage_hlsl::Options<'a> {
    umbrage_hlsl::Options { profile: None, entry_point: None, effect: Some(profile), ..options.front_end() }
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
                let code = umbrage_d3dbc::assemble_effect_block(&module.names[text], start)?;
                CompiledShader { code, ..CompiledShader::default() }
            }
            Shader::Compiled { profile, function, ref arguments, span } => {
                // No effect holds model 5.1, so the flag would change only what the shader records of it.
                let mut options = Options { profile, unbounded_tables: false, ..options.clone() };
                if let Some((profile, verdict)) = umbrage_d3dbc::hlsl::upgraded(profile, options.dialect) {
                    options.profile = profile;
                    diagnostics.push(Diagnostic { span, ..verdict });
                }
                let lowered = effect.choose_registers(&mut module, profile, |module| {
                    extractor.with_shader(
                        module,
                        profile,
                        (function, arguments),
                        |module, (function, arguments)| {
                            hlsl::lower(module, function, arguments, &options, trace, diagnostics)
                        },
                    )
                });
                let shader = lowered.and_then(|lowered| write_shader(lowered, &options, sources, trace));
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
        compiled.expressions.push(lower_state(&mut module, &effect, &extractor, value, diagnostics)?);
    }
    let bytes = umbrage_fx::build(&module, &effect, &compiled, options.effect)?.to_bytes()?;
    Ok(Output::new(bytes, None))
}

fn write_shader(
    lowered: hlsl::Lowered,
    options: &Options,
    sources: &Sources,
    trace: &mut Trace,
) -> Result<CompiledShader, Option<Diagnostic>> {
    if options.profile.model < Model::Level9_0 {
        let code = back_end::for_direct3d_9(options, trace, |compiler| {
            if options.no_preshaders {
                compiler.compile_for_effect(lowered.program, |_, _| {
                    Err(Diagnostic::unsupported(Span::NONE, "a preshader"))
                })
            } else {
                compiler.compile_for_effect(lowered.program, add_preshader)
            }
        })??;
        return Ok(CompiledShader { code, ..CompiledShader::default() });
    }
    let interface = &lowered.program.interface;
    let (inputs, outputs) = (interface.inputs.clone(), interface.outputs.clone());
    Ok(CompiledShader { code: hlsl::write(lowered, options, sources, trace)?.bytes, inputs, outputs })
}

/// The shaders of each pass of an effect's binary.
pub fn pass_shaders(code: &[u8]) -> Result<Vec<PassCode<'_>>, Diagnostic> {
    Effect::read(code)?.pass_code()
}
