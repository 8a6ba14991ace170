//! DXIL, whose reader and writer deal in the chunks of a container.

#![cfg_attr(not(feature = "dxil"), expect(unused_variables, dead_code))]

use umbrage_base::{Diagnostic, Sources};
use umbrage_dxbc::Container;
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_interface::Interface;
use umbrage_vsir::Program;

use crate::Options;

/// The choices that only DXIL has.
#[derive(Clone, Copy, Debug, Default)]
pub struct DxilOptions {
    /// `-validator-version`: the 7 of 1.7, for a runtime that knows no later container. With `None`, the latest.
    pub validator_version: Option<u32>,
    /// `-Qstrip_reflect`: the names of resources and the variables of buffers are not written.
    pub strips_reflection: bool,
    /// `-auto-binding-space`: the register space of a resource that has no `register`. With `None`, it is 0 in a shader,
    /// and a library leaves such a resource to the linker.
    pub default_space: Option<u32>,
    /// `-denorm`: whether arithmetic on 32-bit floats keeps denormals. With `None`, the driver chooses.
    pub keeps_denormals: Option<bool>,
}

pub(crate) fn recognises(container: &Container) -> bool {
    container.chunk(b"DXIL").is_some()
}

#[cfg(feature = "dxil")]
fn chunks<'a>(container: &Container<'a>) -> Vec<umbrage_dxil::Chunk<'a>> {
    let chunks = container.chunks.iter();
    chunks.map(|&(tag, bytes)| umbrage_dxil::Chunk { tag, data: bytes.data, offset: bytes.start }).collect()
}

pub(crate) fn read(
    container: &Container,
    with_reflection: bool,
    for_model_5: bool,
) -> Result<Program, Diagnostic> {
    with_feature!(
        "dxil",
        Ok(umbrage_dxil::read(&chunks(container), &umbrage_dxil::Options { with_reflection, for_model_5 })?)
    )
}

pub(crate) fn is_library(container: &Container) -> bool {
    cfg_select! { feature = "dxil" => umbrage_dxil::is_library(&chunks(container)), _ => false, }
}

pub(crate) fn read_library(
    container: &Container,
    with_reflection: bool,
) -> Result<umbrage_vsir::Library, Diagnostic> {
    with_feature!(
        "dxil",
        Ok(umbrage_dxil::read_library(
            &chunks(container),
            &umbrage_dxil::Options { with_reflection, for_model_5: false }
        )?)
    )
}

pub(crate) fn list(container: &Container) -> Result<String, Diagnostic> {
    with_feature!("dxil", Ok(umbrage_dxil::list(&chunks(container))?))
}

pub(crate) fn reflect(container: &Container) -> Result<Interface, Diagnostic> {
    with_feature!("dxil", Ok(umbrage_dxil::reflect(&chunks(container))?))
}

/// What a container of DXIL says of itself, with no code read. It may have only the reflection that `-Fre` writes.
#[cfg(feature = "dxil")]
pub fn summarise_dxil(code: &[u8]) -> Result<umbrage_dxil::Summary, Diagnostic> {
    Ok(umbrage_dxil::summarise(&chunks(&Container::parse(code)?))?)
}

/// What one container is made from.
pub(crate) enum Contents<'a> {
    Shader(&'a mut Program, Option<&'a RootSignature>),
    Library(&'a mut umbrage_vsir::Library),
}

pub(crate) fn write(contents: Contents, options: &Options, sources: &Sources) -> Result<Vec<u8>, Diagnostic> {
    with_feature!("dxil", {
        use umbrage_dxil::{DebugSource, ValidatorVersion, WriteOptions};
        let arguments = (options.debug && !sources.files().is_empty()).then(|| arguments(options));
        let options = WriteOptions {
            debug: arguments.as_deref().map(|arguments| DebugSource {
                sources,
                defines: options.defines,
                arguments,
            }),
            entry_point: options.entry_point,
            validator: options.dxil.validator_version.map_or(ValidatorVersion::LATEST, ValidatorVersion),
            strips_reflection: options.dxil.strips_reflection,
            resources_may_alias: options.resources_may_alias,
            root_signature: None,
        };
        let chunks = match contents {
            Contents::Shader(program, root_signature) => {
                let root_signature = root_signature.map(RootSignature::to_chunk);
                umbrage_dxil::write(
                    program,
                    &WriteOptions { root_signature: root_signature.as_deref(), ..options },
                )?
            }
            Contents::Library(library) => umbrage_dxil::write_library(library, &options)?,
        };
        Ok(Container { chunks: chunks.iter().map(|(tag, bytes)| (*tag, bytes[..].into())).collect() }
            .to_bytes())
    })
}

/// The flags of DXC that change what the source means, for a debugger that compiles it again.
#[cfg(feature = "dxil")]
fn arguments(options: &Options) -> Vec<String> {
    let switches = [
        ("-Zi", true),
        ("-Qembed_debug", true),
        ("-Od", options.optimisation == crate::Optimisation::Skip),
        ("-Zpr", options.row_major == Some(true)),
        ("-Gis", options.ieee_strict),
        ("-enable-16bit-types", options.native_16_bit_types),
    ];
    let mut all = vec!["-E".into(), options.entry_point.into(), "-T".into(), options.profile.to_string()];
    #[cfg(feature = "hlsl")]
    all.extend(["-HV".into(), options.hlsl_version.to_string()]);
    all.extend(switches.into_iter().filter(|it| it.1).map(|it| it.0.into()));
    all
}
