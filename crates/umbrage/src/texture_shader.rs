//! Texture shaders. One is compiled as a vertex shader with no flow control, and written as an effect's expression is.

use umbrage_base::{Diagnostic, Model, Profile, Stage};
use umbrage_fx::expression::TextureShader;
use umbrage_hlsl::{IncludeResolver, Program, Source};
use umbrage_vsir::{Capabilities, FlowControl, Goal};

use crate::trace::Trace;
use crate::{Compilation, Options, Output, Span, Target, hlsl};

const LOWERED_AS: Profile = Profile { stage: Stage::Vertex, model: Model::V1_1 };

pub(crate) fn compile<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    if options.target != Target::Dxbc {
        let what = format_args!("a texture shader as {}; only D3DX runs one", options.target);
        return Compilation::refused(Diagnostic::unsupported(Span::NONE, what));
    }
    let options = &Options { profile: LOWERED_AS, ..options.clone() };
    let analysis = umbrage_hlsl::analyse(source, &options.front_end(), includes);
    let mut compilation = hlsl::conclude(analysis, options, |program, _, trace, diagnostics| {
        generate(program, options, trace, diagnostics)
    });
    for diagnostic in &mut compilation.diagnostics {
        diagnostic.message = diagnostic.message.replace(&LOWERED_AS.to_string(), TextureShader::PROFILE);
    }
    compilation
}

fn generate(
    Program { mut module, entry_point, .. }: Program,
    options: &Options,
    trace: &mut Trace,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Output, Option<Diagnostic>> {
    let lowering = umbrage_hlsl_ir::Options {
        language: options.language().at(LOWERED_AS.model),
        capabilities: Capabilities { noise: true, ..Capabilities::byte_code(LOWERED_AS) },
        register_model: Some(&umbrage_d3dbc::hlsl::Direct3d9),
        ieee_strict: options.ieee_strict,
        ..umbrage_hlsl_ir::Options::new(LOWERED_AS)
    };
    let observe = &mut |pass: umbrage_hlsl_ir::Pass, text: &dyn Fn() -> String| trace.text(pass.name(), text);
    let mut program =
        umbrage_hlsl_ir::lower(&mut module, entry_point.ok_or(None)?, &lowering, diagnostics, observe)
            .ok_or_else(|| diagnostics.pop())?;
    umbrage_d3dbc::passes::on_floats(&mut program, None)?;
    let goal = Goal { flow_control: FlowControl::Avoid, ..Goal::default() };
    umbrage_vsir::optimise(&mut program, &goal, &mut |pass, program| trace.verify(pass.name(), program));
    trace.fault.take().map_or(Ok(()), Err)?;
    Ok(Output { bytes: TextureShader::compile(program)?.to_bytes(), interface: None })
}
