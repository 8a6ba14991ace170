//! The jobs that start from byte code or end in it without HLSL: translating, listing and assembling.

use umbrage_base::{Diagnostic, Sources, Span};
pub use umbrage_dxbc::ListOptions;
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_dxbc::{Container, Shader};
use umbrage_vsir::Program;

use crate::trace::Trace;
use crate::{Compilation, Options, Output, Target, back_end, dxil, old_byte_code};

/// Whether a file is byte code, for [`translate`], or the binary of an effect or a texture shader, and not source.
pub fn is_byte_code(bytes: &[u8]) -> bool {
    // No text has the zeros of a container's version.
    Container::recognises(bytes) && bytes.iter().take(24).any(|&byte| byte == 0)
        || old_byte_code::recognises(bytes)
        || is_effect(bytes)
        || is_texture_shader(bytes)
}

#[cfg(feature = "hlsl")]
fn is_effect(bytes: &[u8]) -> bool {
    umbrage_fx::Effect::recognises(bytes)
}

#[cfg(not(feature = "hlsl"))]
fn is_effect(_: &[u8]) -> bool {
    false
}

#[cfg_attr(not(feature = "hlsl"), expect(unused_variables))]
fn is_texture_shader(bytes: &[u8]) -> bool {
    cfg_select! {
        feature = "hlsl" => umbrage_fx::expression::TextureShader::recognises(bytes),
        _ => false,
    }
}

/// Translates D3DBC, DXBC or DXIL to the options' target. The profile is the byte code's own, whatever the options say.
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
    refuse_effect(code)?;
    if old_byte_code::recognises(code) {
        if options.target == Target::Dxbc {
            return Err(Diagnostic::unsupported(
                Span::NONE,
                "translating byte code of models 1 to 3 to byte code",
            ));
        }
        let program = old_byte_code::read(code, options, !options.ignore_reflection)?;
        return back_end::write(program, back_end::Extras::default(), options, sources);
    }
    let (container, is_to_dxbc) = (open(code, options)?, options.target == Target::Dxbc);
    let root_signature =
        container.chunk(b"RTS0").filter(|_| is_to_dxbc).map(RootSignature::read).transpose()?;
    let is_dxil = dxil::recognises(&container);
    let mut program = read(container, is_to_dxbc || options.debug, is_to_dxbc)?;
    trace.verify("read", &program);
    trace.fault.take().map_or(Ok(()), Err)?;
    // The code was optimised when it was compiled, so only a way back to byte code needs the passes.
    if is_to_dxbc || options.dump_after.is_some() && !is_dxil {
        for function in &mut program.functions {
            umbrage_vsir::passes::remove_dead(function);
        }
        let profile = program.interface.profile;
        back_end::optimise(&mut program, profile, options, trace)?;
    }
    back_end::write(
        program,
        back_end::Extras { root_signature: root_signature.as_ref(), level_9: None },
        options,
        sources,
    )
}

pub(crate) fn refuse_effect(code: &[u8]) -> Result<(), Diagnostic> {
    if is_effect(code) {
        return Err(Diagnostic::unsupported(
            Span::NONE,
            "an effect where one shader belongs; `umbrage extract` takes its shaders out",
        ));
    } else if is_texture_shader(code) {
        return Err(Diagnostic::unsupported(
            Span::NONE,
            "this for a texture shader, which can only be listed",
        ));
    }
    Ok(())
}

/// A container, less what the options say to ignore.
pub(crate) fn open<'a>(code: &'a [u8], options: &Options) -> Result<Container<'a>, Diagnostic> {
    let mut container = Container::parse(code)?;
    if options.ignore_reflection {
        container.chunks.retain(|(tag, _)| tag != b"RDEF");
    }
    Ok(container)
}

pub(crate) fn read(
    container: Container,
    with_reflection: bool,
    for_model_5: bool,
) -> Result<Program, Diagnostic> {
    if dxil::recognises(&container) {
        dxil::read(&container, with_reflection, for_model_5)
    } else if with_reflection {
        Ok(Shader::from_container(container)?.into_program()?)
    } else {
        Ok(umbrage_dxbc::read_container(container)?)
    }
}

/// Byte code as VSIR, with all its reflection, as the interpreter takes it.
pub fn load(code: &[u8]) -> Result<Program, Diagnostic> {
    refuse_effect(code)?;
    if old_byte_code::recognises(code) {
        let direct3d_9 = crate::Direct3d9Options { bounds_tables: true, ..Default::default() };
        return old_byte_code::read(code, &Options { direct3d_9, ..Options::default() }, true);
    }
    read(Container::parse(code)?, true, false)
}

/// D3DBC or DXBC as FXC lists it, DXIL in the manner of LLVM's assembly, or an effect much as its source.
pub fn list(code: &[u8], options: &ListOptions) -> Result<String, Diagnostic> {
    if is_effect(code) || is_texture_shader(code) {
        with_feature!("hlsl", crate::effects::list(code, options))
    } else {
        list_shader(code, options)
    }
}

pub(crate) fn list_shader(code: &[u8], options: &ListOptions) -> Result<String, Diagnostic> {
    if old_byte_code::recognises(code) {
        return old_byte_code::list(code, options);
    }
    let container = Container::parse(code)?;
    if dxil::recognises(&container) {
        return dxil::list(&container);
    }
    let older = old_byte_code::list_chunks(&container, options)?;
    let mut listing = umbrage_dxbc::list_container(container, options)?;
    if !older.is_empty() {
        let header = listing.split_inclusive('\n').take_while(|line| line.starts_with("//"));
        listing.insert_str(header.map(str::len).sum(), &older);
    }
    Ok(listing)
}

/// Assembles a listing to byte code with no reflection.
#[cfg(feature = "hlsl")]
pub fn assemble(source: crate::Source<'_>) -> Compilation<'_> {
    let mut sources = Sources::default();
    let file = sources.add(source.name, crate::decode_text(source.bytes), Span::NONE);
    let file = file.ok_or_else(|| Diagnostic::limit(Span::NONE, "bytes of text", Sources::CAPACITY));
    let output = file.and_then(|file| old_byte_code::assemble(&sources[file].text, sources[file].base));
    finish(output.map(|bytes| Output { bytes, interface: None }), sources, String::new())
}

fn finish(output: Result<Output, Diagnostic>, sources: Sources<'_>, dump: String) -> Compilation<'_> {
    let mut diagnostics = Vec::new();
    Compilation { output: output.map_err(|error| diagnostics.push(error)).ok(), diagnostics, sources, dump }
}
