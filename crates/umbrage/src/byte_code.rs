//! Tells the kinds of byte code apart, reads each to VSIR, and translates it.

use umbrage_base::{Diagnostic, Sources, Span};
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_dxbc::{Container, Shader};
use umbrage_vsir::Program;

use crate::trace::Trace;
use crate::{Compilation, Options, Output, Target, back_end, d3dbc, dxil};

/// Whether a file is byte code, for [`translate`], or the binary of an effect or a texture shader, and not source.
pub fn is_byte_code(bytes: &[u8]) -> bool {
    // No text has the zeros of a container's version.
    Container::recognises(bytes) && bytes.iter().take(24).any(|&byte| byte == 0)
        || d3dbc::recognises(bytes)
        || is_effect(bytes)
        || is_texture_shader(bytes)
}

#[cfg(feature = "hlsl")]
pub(crate) fn is_effect(bytes: &[u8]) -> bool {
    umbrage_fx::Effect::recognises(bytes)
}

#[cfg(not(feature = "hlsl"))]
pub(crate) fn is_effect(_: &[u8]) -> bool {
    false
}

#[cfg_attr(not(feature = "hlsl"), expect(unused_variables))]
pub(crate) fn is_texture_shader(bytes: &[u8]) -> bool {
    cfg_select! {
        feature = "hlsl" => umbrage_fx::expression::TextureShader::recognises(bytes),
        _ => false,
    }
}

/// Translates D3DBC, DXBC or DXIL to the options' target. The profile is the byte code's own, whatever the options say.
pub fn translate(code: &[u8], options: &Options) -> Compilation<'static> {
    let (mut trace, sources) = (Trace::new(options), Sources::default());
    let output = generate(code, options, &sources, &mut trace);
    Compilation::of(output, sources, trace.dump)
}

fn generate(
    code: &[u8],
    options: &Options,
    sources: &Sources,
    trace: &mut Trace,
) -> Result<Output, Diagnostic> {
    refuse_effect(code)?;
    if d3dbc::recognises(code) {
        if options.target == Target::Dxbc {
            return Err(Diagnostic::unsupported(
                Span::NONE,
                "translating byte code of models 1 to 3 to DXBC",
            ));
        }
        let program = d3dbc::read(code, options)?;
        return back_end::write(program, back_end::Extras::default(), options, sources);
    }
    let (container, is_to_byte_code) = (open(code, options)?, options.target.is_direct3d());
    let root_signature =
        container.chunk(b"RTS0").filter(|_| is_to_byte_code).map(RootSignature::read).transpose()?;
    let is_dxil = dxil::recognises(&container);
    if dxil::is_library(&container) {
        let library = dxil::read_library(&container, options.debug)?;
        library.programs.iter().for_each(|program| trace.verify("read", program));
        trace.fault.take().map_or(Ok(()), Err)?;
        return back_end::write_library(library, options, sources);
    }
    let purpose = match options.target {
        Target::Dxbc => ReadFor::ByteCode,
        Target::Dxil => ReadFor::Reflection,
        _ if options.debug => ReadFor::Reflection,
        _ => ReadFor::Code,
    };
    let mut program = read(container, purpose)?;
    trace.verify("read", &program);
    trace.fault.take().map_or(Ok(()), Err)?;
    // The code was optimised when it was compiled, so only a way back to byte code needs the passes.
    if is_to_byte_code || options.dump_after.is_some() && !is_dxil {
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

/// What a container is read for, which says how much of it is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReadFor {
    Code,
    /// The code, with the names and layouts of its resources.
    Reflection,
    /// All that, to be written as DXBC.
    ByteCode,
}

pub(crate) fn read(container: Container, purpose: ReadFor) -> Result<Program, Diagnostic> {
    let (with_reflection, for_model_5) = (purpose != ReadFor::Code, purpose == ReadFor::ByteCode);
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
    if d3dbc::recognises(code) {
        let direct3d_9 = crate::Direct3d9Options { bounds_tables: true, ..Default::default() };
        return d3dbc::read(code, &Options { direct3d_9, ..Options::default() });
    }
    read(Container::parse(code)?, ReadFor::Reflection)
}

/// The same for one shader or a library, which gives each of its shaders.
pub fn load_shaders(code: &[u8]) -> Result<Vec<Program>, Diagnostic> {
    match Container::parse(code) {
        Ok(container) if dxil::is_library(&container) => Ok(dxil::read_library(&container, true)?.programs),
        _ => load(code).map(|program| vec![program]),
    }
}
