//! SPIR-V, with the fixed-function state that it has to emulate.

use std::borrow::Cow;

use umbrage_base::{Diagnostic, Sources, Span, Stage};
use umbrage_interface::Conventions;
use umbrage_vsir::{Library, Program};

use crate::Options;
use crate::trace::Trace;

pub(crate) fn write(
    program: &mut Program,
    options: &Options,
    sources: &Sources,
) -> Result<Vec<u8>, Diagnostic> {
    prepare(program, options)?;
    let mut spirv = Cow::Borrowed(&options.spirv);
    if program.interface.conventions == Conventions::Dxc && spirv.entry_point.is_none() {
        spirv.to_mut().entry_point = Some(options.entry_point.into());
    }
    let words = umbrage_spirv::write(program, &spirv, options.debug.then_some(sources))?;
    note_bindings(std::slice::from_mut(program), options)?;
    Ok(bytes_of(words))
}

pub(crate) fn write_library(
    library: &mut Library,
    options: &Options,
    sources: &Sources,
) -> Result<Vec<u8>, Diagnostic> {
    library.programs.iter_mut().try_for_each(|program| prepare(program, options))?;
    let words = umbrage_spirv::write_library(library, &options.spirv, options.debug.then_some(sources))?;
    note_bindings(&mut library.programs, options)?;
    Ok(bytes_of(words))
}

pub(crate) fn prepare(program: &mut Program, options: &Options) -> Result<(), Diagnostic> {
    if program.interface.profile.stage == Stage::Pixel
        && program.interface.conventions == Conventions::Direct3d
    {
        let Program { functions, interface, .. } = program;
        functions
            .iter_mut()
            .for_each(|function| umbrage_vsir::passes::hoist_derivatives(function, interface));
    }
    emulate(program, options)
}

/// Has the interfaces say where each resource is, with no need of the code. All have the first one's resources.
fn note_bindings(programs: &mut [Program], options: &Options) -> Result<(), Diagnostic> {
    let Some(first) = programs.first().filter(|first| first.interface.layout.is_some()) else {
        return Ok(());
    };
    let bindings = umbrage_spirv::program_bindings(first, &options.spirv)?;
    for (resource, place) in
        programs.iter_mut().flat_map(|it| it.interface.resources.iter_mut().zip(&bindings))
    {
        (resource.vulkan.binding, resource.vulkan.counter_binding) =
            (Some((place.set, place.binding)), place.counter);
    }
    Ok(())
}

fn bytes_of(words: Vec<u32>) -> Vec<u8> {
    words.into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened()
}

/// `__spirv__` and the version of SPIR-V, if that is the target.
#[cfg(feature = "hlsl")]
pub(crate) fn target_macros(options: &Options) -> &'static [(&'static str, &'static str)] {
    const fn macros(minor: &str) -> [(&str, &str); 3] {
        [("__spirv__", "1"), ("__SPIRV_MAJOR_VERSION__", "1"), ("__SPIRV_MINOR_VERSION__", minor)]
    }
    static BY_VERSION: [[(&str, &str); 3]; 7] =
        [macros("0"), macros("1"), macros("2"), macros("3"), macros("4"), macros("5"), macros("6")];

    let environment = options.spirv.environment.under(options.vulkan.conventions_at(options.profile.model));
    let is_spirv = options.target == crate::Target::Spirv;
    if is_spirv { &BY_VERSION[usize::from(environment.spirv_minor_version())] } else { &[] }
}

fn emulate(program: &mut Program, options: &Options) -> Result<(), Diagnostic> {
    let emulated =
        umbrage_d3dbc::fixed_function::emulate(program, &options.direct3d_9.state, &options.linking);
    emulated.map_err(|why| Diagnostic::error(umbrage_spirv::MISMATCH, Span::NONE, why))?;
    let mut trace = Trace::new(options);
    trace.verify("emulate", program);
    trace.fault.map_or(Ok(()), Err)
}

/// Whether a file starts as a module of SPIR-V does.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&0x0723_0203_u32.to_le_bytes())
}

/// SPIR-V as text.
pub fn list_spirv(code: &[u8]) -> Result<String, Diagnostic> {
    let words: Vec<_> = code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let text = umbrage_spirv::disassemble(&words).map(|text| text + "\n");
    text.map_err(|error| umbrage_dxbc::Error::new(0, error.to_string()).into())
}
