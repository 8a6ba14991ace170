//! Texture shaders. One is compiled as a vertex shader with no flow control, and written as an effect's expression is.

use umbrage_base::Diagnostic;
use umbrage_fx::expression::{TextureShader, flatten};
use umbrage_hlsl::{IncludeResolver, Program, Source};

use crate::trace::Trace;
use crate::{Compilation, Options, Output, Span, Target, hlsl};

pub(crate) fn compile<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    if options.target != Target::Dxbc {
        let what = format_args!("a texture shader as {}; only D3DX runs one", options.target);
        return Compilation::refused(Diagnostic::unsupported(Span::NONE, what));
    }
    let options = &Options { profile: TextureShader::LOWERED_AS, ..options.clone() };
    let analysis = umbrage_hlsl::analyse(source, &options.front_end(), includes);
    let mut compilation = hlsl::conclude(analysis, options, |program, _, trace, diagnostics| {
        generate(program, options, trace, diagnostics)
    });
    compilation.diagnostics.iter_mut().for_each(TextureShader::name_profile_in);
    compilation
}

fn generate(
    Program { mut module, entry_point, .. }: Program,
    options: &Options,
    trace: &mut Trace,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Output, Option<Diagnostic>> {
    let lowering = umbrage_hlsl_ir::Options {
        ieee_strict: options.ieee_strict,
        ..TextureShader::lowering(options.language())
    };
    let observe = &mut |pass: umbrage_hlsl_ir::Pass, text: &dyn Fn() -> String| trace.text(pass.name(), text);
    let mut program =
        umbrage_hlsl_ir::lower(&mut module, entry_point.ok_or(None)?, &lowering, diagnostics, observe)
            .ok_or_else(|| diagnostics.pop())?;
    flatten(&mut program, &mut |pass, program| trace.verify(pass.name(), program))?;
    trace.fault.take().map_or(Ok(()), Err)?;
    Ok(Output::new(TextureShader::compile(program)?.to_bytes(), None))
}
