//! The jobs that compile no shader: preprocessing and root signatures.

use umbrage_base::Diagnostic;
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

fn finish(
    preprocessed: Preprocessed<'_>,
    bytes: impl FnOnce(String) -> Result<Vec<u8>, Diagnostic>,
) -> Compilation<'_> {
    let Preprocessed { text, mut diagnostics, sources } = preprocessed;
    let text = text.filter(|_| !diagnostics.iter().any(Diagnostic::is_error));
    let bytes = text.and_then(|text| bytes(text).map_err(|error| diagnostics.push(error)).ok());
    Compilation {
        output: bytes.map(|bytes| Output { bytes, interface: None }),
        diagnostics,
        sources,
        dump: String::new(),
    }
}
