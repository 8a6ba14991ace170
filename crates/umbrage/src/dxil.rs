//! DXIL, whose reader takes the chunks of a container.

#![cfg_attr(not(feature = "dxil"), expect(unused_variables))]

use umbrage_base::Diagnostic;
use umbrage_dxbc::Container;
use umbrage_interface::Interface;
use umbrage_vsir::Program;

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

pub(crate) fn list(container: &Container) -> Result<String, Diagnostic> {
    with_feature!("dxil", Ok(umbrage_dxil::list(&chunks(container))?))
}

pub(crate) fn reflect(container: &Container) -> Result<Interface, Diagnostic> {
    with_feature!("dxil", Ok(umbrage_dxil::reflect(&chunks(container))?))
}
