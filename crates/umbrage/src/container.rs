//! Changes to a container's chunks that leave its code alone.

use umbrage_base::{Diagnostic, Span};
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_dxbc::{Container, Shader, Tag};

umbrage_base::named_enum! {
    /// A part of a container that a shader can run without.
    pub enum Part {
        Reflection = "reflection data",
        Debug = "debug data",
        Private = "private data",
        RootSignature = "root signature",
    }
}

impl Part {
    fn tags(self) -> &'static [&'static Tag] {
        match self {
            Self::Reflection => &[b"RDEF", b"STAT"],
            Self::Debug => &[b"SPDB", b"SDBG", b"ILDB", b"ILDN"],
            Self::Private => &[b"PRIV"],
            Self::RootSignature => &[b"RTS0"],
        }
    }
}

/// The container without these parts.
pub fn strip(code: &[u8], parts: &[Part]) -> Result<Vec<u8>, Diagnostic> {
    let mut container = Container::parse(code)?;
    container.chunks.retain(|(tag, _)| !parts.iter().any(|part| part.tags().contains(&tag)));
    Ok(container.to_bytes())
}

/// The bytes of a part. A root signature comes in a container of its own, as Direct3D takes it.
pub fn extract(code: &[u8], part: Part) -> Result<Vec<u8>, Diagnostic> {
    let found = Container::parse(code)?.find(part.tags());
    let missing =
        || Diagnostic::error(umbrage_dxbc::Error::CODE, Span::NONE, format!("the byte code has no {part}"));
    let chunk @ (_, bytes) = found.ok_or_else(missing)?;
    Ok(if part == Part::RootSignature {
        Container { chunks: vec![chunk] }.to_bytes()
    } else {
        bytes.data.to_vec()
    })
}

/// The container with `data` in place of any private data that it had.
pub fn set_private_data(code: &[u8], data: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    replace(code, Part::Private, data)
}

/// The container with the root signature of another, which must bind all that the shader uses.
pub fn set_root_signature(code: &[u8], other: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    verify_root_signature(code, other)?;
    let chunk = Container::parse(other)?.find(Part::RootSignature.tags());
    replace(code, Part::RootSignature, chunk.map_or(&[], |(_, bytes)| bytes.data))
}

/// Checks that the root signature in another container binds all that a shader uses.
pub fn verify_root_signature(code: &[u8], other: &[u8]) -> Result<(), Diagnostic> {
    let interface = Shader::parse(code)?.into_program()?.interface;
    RootSignature::from_container(other)?.validate_shader(&interface, Span::NONE)
}

fn replace(code: &[u8], part: Part, data: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let (mut container, &tag) = (Container::parse(code)?, part.tags()[0]);
    container.chunks.retain(|chunk| chunk.0 != tag);
    container.chunks.push((tag, data.into()));
    Ok(container.to_bytes())
}
