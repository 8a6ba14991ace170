//! The jobs that compile no shader: preprocessing, root signatures and assembly with directives.

use umbrage_base::{Diagnostic, Span};
use umbrage_d3dbc::Validation;
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_hlsl::{IncludeResolver, Preprocessed, Source};

use crate::{Compilation, Options, Output};

/// Gives the preprocessed text as the output's bytes.
pub fn preprocess<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    finish(umbrage_hlsl::preprocess(source, &options.front_end(), includes), |text| Ok(text.into_bytes()))
}

/// Compiles the string in the macro that [`Options::entry_point`] names, as the `rootsig` profiles do.
pub fn compile_root_signature<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    let (string, span) =
        umbrage_hlsl::macro_string(source, options.entry_point, &options.front_end(), includes);
    finish(string, |text| {
        Ok(RootSignature::parse(&text, options.root_signature_version, span)?.to_container())
    })
}

/// Assembles a shader of models 1 to 3 as `D3DAssemble` does: after the preprocessor, and refusing code that no device
/// would take unless [`Options::skip_validation`] is set.
pub fn assemble_direct3d_9<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    let (assembly, origins) = umbrage_hlsl::preprocess_assembly(source, &options.front_end(), includes);
    let origin = |offset: u32| {
        let before = &origins[..origins.partition_point(|origin| origin.0 <= offset)];
        before.last().map_or(Span::NONE, |origin| origin.1)
    };
    finish(assembly, |text| {
        let validation = if options.skip_validation { Validation::Skip } else { Validation::Check };
        let code = umbrage_d3dbc::assemble_shader(&text, validation);
        code.map_err(|error| Diagnostic { span: origin(error.span.start), ..error })
    })
}

fn finish(
    preprocessed: Preprocessed<'_>,
    bytes: impl FnOnce(String) -> Result<Vec<u8>, Diagnostic>,
) -> Compilation<'_> {
    let Preprocessed { text, mut diagnostics, sources } = preprocessed;
    let text = text.filter(|_| !diagnostics.iter().any(Diagnostic::is_error));
    let bytes = text.and_then(|text| bytes(text).map_err(|error| diagnostics.push(error)).ok());
    Compilation {
        output: bytes.map(|bytes| Output::new(bytes, None)),
        diagnostics,
        sources,
        dump: String::new(),
    }
}
