//! The jobs that start from byte code or end in it without HLSL: translating, listing and assembling.

use umbrage_base::{Diagnostic, Sources, Span};
pub use umbrage_dxbc::ListOptions;
use umbrage_dxbc::{Container, Shader};

use crate::trace::Trace;
use crate::{Compilation, Options, Output, Source, Target, back_end};

/// Whether a file is byte code, for [`translate`], and not source.
pub fn is_byte_code(bytes: &[u8]) -> bool {
    // No text has the zeros of a container's version.
    Container::recognises(bytes) && bytes.iter().take(24).any(|&byte| byte == 0)
}

/// Translates DXBC to the options' target. The profile is the byte code's own, whatever the options say.
pub fn translate(code: &[u8], options: &Options) -> Compilation<'static> {
    let (mut trace, sources) = (Trace::new(options), Sources::default());
    let output = generate(code, options, &sources, &mut trace);
    finish(output, sources, trace.dump)
}

fn generate(
    code: &[u8],
    options: &Options,
    sources: &Sources,
    trace: &mut Trace,
) -> Result<Output, Diagnostic> {
    let (mut program, root_signature) = if options.target == Target::Dxbc || options.debug {
        let shader = Shader::parse(code)?;
        let root_signature = shader.root_signature()?;
        (shader.into_program()?, root_signature)
    } else {
        (umbrage_dxbc::read(code)?, None)
    };
    trace.verify("read", &program);
    trace.fault.take().map_or(Ok(()), Err)?;
    // The code was optimised when it was compiled, so only a way back to byte code needs the passes.
    if options.target == Target::Dxbc || options.dump_after.is_some() {
        for function in &mut program.functions {
            umbrage_vsir::passes::remove_dead(function);
        }
        let options = Options { profile: program.interface.profile, ..options.clone() };
        back_end::optimise(&mut program, &options, trace)?;
    }
    back_end::write(program, root_signature.as_ref(), options, sources)
}

/// Byte code as FXC lists it.
pub fn list(code: &[u8], options: &ListOptions) -> Result<String, Diagnostic> {
    Ok(umbrage_dxbc::list(code, options)?)
}

/// Assembles a listing to a container with no reflection.
pub fn assemble(source: Source<'_>) -> Compilation<'_> {
    let mut sources = Sources::default();
    let file = sources.add(source.name, crate::decode_text(source.bytes), Span::NONE);
    let file = file.ok_or_else(|| Diagnostic::limit(Span::NONE, "bytes of text", Sources::CAPACITY));
    let output = file.and_then(|file| umbrage_dxbc::assemble(&sources[file].text, sources[file].base));
    finish(
        output.map(|assembled| Output { bytes: assembled.to_bytes(), interface: None }),
        sources,
        String::new(),
    )
}

fn finish(output: Result<Output, Diagnostic>, sources: Sources<'_>, dump: String) -> Compilation<'_> {
    let mut diagnostics = Vec::new();
    Compilation { output: output.map_err(|error| diagnostics.push(error)).ok(), diagnostics, sources, dump }
}
