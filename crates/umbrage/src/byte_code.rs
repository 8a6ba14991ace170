//! The jobs that start from byte code or end in it without HLSL: translating, listing and assembling.

use umbrage_base::{Diagnostic, Sources, Span};
pub use umbrage_dxbc::ListOptions;
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_dxbc::{Container, Shader};
use umbrage_dxil::Chunk;
use umbrage_vsir::Program;

use crate::trace::Trace;
use crate::{Compilation, Options, Output, Source, Target, back_end};

/// Whether a file is byte code, for [`translate`], and not source.
pub fn is_byte_code(bytes: &[u8]) -> bool {
    // No text has the zeros of a container's version.
    Container::recognises(bytes) && bytes.iter().take(24).any(|&byte| byte == 0)
}

/// Translates DXBC or DXIL to the options' target. The profile is the byte code's own, whatever the options say.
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
    let (container, is_to_dxbc) = (open(code, options)?, options.target == Target::Dxbc);
    let root_signature =
        container.chunk(b"RTS0").filter(|_| is_to_dxbc).map(RootSignature::read).transpose()?;
    let is_dxil = container.chunk(b"DXIL").is_some();
    let reading =
        umbrage_dxil::Options { with_reflection: is_to_dxbc || options.debug, for_model_5: is_to_dxbc };
    let mut program = read(container, &reading)?;
    trace.verify("read", &program);
    trace.fault.take().map_or(Ok(()), Err)?;
    // The code was optimised when it was compiled, so only a way back to byte code needs the passes.
    if is_to_dxbc || options.dump_after.is_some() && !is_dxil {
        for function in &mut program.functions {
            umbrage_vsir::passes::remove_dead(function);
        }
        let options = Options { profile: program.interface.profile, ..options.clone() };
        back_end::optimise(&mut program, &options, trace)?;
    }
    back_end::write(
        program,
        back_end::Extras { root_signature: root_signature.as_ref(), level_9: None },
        options,
        sources,
    )
}

/// A container, less what the options say to ignore.
pub(crate) fn open<'a>(code: &'a [u8], options: &Options) -> Result<Container<'a>, Diagnostic> {
    let mut container = Container::parse(code)?;
    if options.ignore_reflection {
        container.chunks.retain(|(tag, _)| tag != b"RDEF");
    }
    Ok(container)
}

/// The chunks of a container, if it holds DXIL.
pub(crate) fn dxil<'a>(container: &Container<'a>) -> Option<Vec<Chunk<'a>>> {
    let chunks =
        container.chunks.iter().map(|&(tag, bytes)| Chunk { tag, data: bytes.data, offset: bytes.start });
    container.chunk(b"DXIL").map(|_| chunks.collect())
}

pub(crate) fn read(container: Container, options: &umbrage_dxil::Options) -> Result<Program, Diagnostic> {
    Ok(match dxil(&container) {
        Some(chunks) => umbrage_dxil::read(&chunks, options)?,
        None if options.with_reflection => Shader::from_container(container)?.into_program()?,
        None => umbrage_dxbc::read_container(container)?,
    })
}

/// DXBC or DXIL as VSIR, with all its reflection, as the interpreter takes it.
pub fn load(code: &[u8]) -> Result<Program, Diagnostic> {
    read(Container::parse(code)?, &umbrage_dxil::Options { with_reflection: true, ..Default::default() })
}

/// DXBC as FXC lists it, or DXIL in the manner of LLVM's assembly.
pub fn list(code: &[u8], options: &ListOptions) -> Result<String, Diagnostic> {
    let container = Container::parse(code)?;
    Ok(match dxil(&container) {
        Some(chunks) => umbrage_dxil::list(&chunks)?,
        None => umbrage_dxbc::list_container(container, options)?,
    })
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
