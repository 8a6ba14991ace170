//! Changes to a container's chunks that leave its code alone.

use umbrage_base::{Diagnostic, Span};
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_dxbc::{Container, Shader, Tag};

umbrage_base::named_enum! {
    /// One or more chunks of a container, as `D3DGetBlobPart` and `D3DStripShader` group them.
    pub enum Part {
        Reflection = "reflection data",
        Debug = "debug data",
        DebugName = "name of its debug data",
        Private = "private data",
        RootSignature = "root signature",
        InputSignature = "input signature",
        OutputSignature = "output signature",
        InputAndOutputSignatures = "input and output signatures",
        PatchConstantSignature = "patch constant signature",
        AllSignatures = "three signatures",
        Level9 = "code for feature level 9",
        Xna = "code for XNA",
        XnaPrepass = "prepass for XNA",
    }
}

const INPUT: &[&Tag] = &[b"ISGN", b"ISG1"];
const OUTPUT: &[&Tag] = &[b"OSGN", b"OSG5", b"OSG1"];
const PATCH_CONSTANT: &[&Tag] = &[b"PCSG", b"PSG1"];

impl Part {
    /// For each of its chunks, the tags that it may have.
    fn tags(self) -> &'static [&'static [&'static Tag]] {
        match self {
            Self::Reflection => &[&[b"RDEF"], &[b"STAT"]],
            Self::Debug => &[&[b"SPDB", b"SDBG", b"ILDB"]],
            Self::DebugName => &[&[b"ILDN"]],
            Self::Private => &[&[b"PRIV"]],
            Self::RootSignature => &[&[b"RTS0"]],
            Self::InputSignature => &[INPUT],
            Self::OutputSignature => &[OUTPUT],
            Self::InputAndOutputSignatures => &[INPUT, OUTPUT],
            Self::PatchConstantSignature => &[PATCH_CONSTANT],
            Self::AllSignatures => &[INPUT, OUTPUT, PATCH_CONSTANT],
            Self::Level9 => &[&[b"Aon9"]],
            Self::Xna => &[&[b"XNAS"]],
            Self::XnaPrepass => &[&[b"XNAP"]],
        }
    }

    fn has(self, tag: &Tag) -> bool {
        self.tags().iter().any(|tags| tags.contains(&tag))
    }
}

/// The container without these parts.
pub fn strip(code: &[u8], parts: &[Part]) -> Result<Vec<u8>, Diagnostic> {
    let mut container = Container::parse(code)?;
    container.chunks.retain(|(tag, _)| !parts.iter().any(|part| part.has(tag)));
    Ok(container.to_bytes())
}

/// The bytes of a part. Signatures and reflection come in a container of their own, as Direct3D takes them.
pub fn extract(code: &[u8], part: Part) -> Result<Vec<u8>, Diagnostic> {
    let mut container = Container::parse(code)?;
    let chunks = part.tags().iter().map(|tags| container.find(tags)).collect::<Option<_>>();
    let missing =
        || Diagnostic::error(umbrage_dxbc::Error::CODE, Span::NONE, format!("the byte code has no {part}"));
    container.chunks = chunks.ok_or_else(missing)?;
    let is_wrapped = part == Part::Reflection || (Part::RootSignature..=Part::AllSignatures).contains(&part);
    Ok(if is_wrapped { container.to_bytes() } else { container.chunks[0].1.data.to_vec() })
}

/// The container with the root signature of another, which must bind all that the shader uses.
pub fn set_root_signature(code: &[u8], other: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    verify_root_signature(code, other)?;
    let chunk = Container::parse(other)?.find(Part::RootSignature.tags()[0]);
    set_data(code, Part::RootSignature, chunk.map_or(&[], |(_, bytes)| bytes.data))
}

/// Checks that the root signature in another container binds all that a shader uses.
pub fn verify_root_signature(code: &[u8], other: &[u8]) -> Result<(), Diagnostic> {
    let interface = Shader::parse(code)?.into_program()?.interface;
    RootSignature::from_container(other)?.validate_shader(&interface, Span::NONE)
}

/// The container with a chunk of these bytes in place of a part.
pub fn set_data(code: &[u8], part: Part, data: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let (mut container, &tag) = (Container::parse(code)?, part.tags()[0][0]);
    container.chunks.retain(|chunk| !part.has(&chunk.0));
    container.chunks.push((tag, data.into()));
    Ok(container.to_bytes())
}

/// A container that has only the reflection of some DXIL, as DXC's `-Fre` writes it.
pub fn reflection_alone(bytes: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let mut container = Container::parse(bytes)
        .ok()
        .filter(|it| it.chunk(b"DXIL").is_some() && it.chunk(b"STAT").is_some())
        .ok_or_else(|| {
            Diagnostic::error(
                umbrage_base::codes::OPTIONS_MISMATCH,
                umbrage_base::Span::NONE,
                "only DXIL of validator version 1.5 or later has reflection apart from its code",
            )
        })?;
    container.chunks.retain(|chunk| &chunk.0 == b"STAT");
    Ok(container.to_bytes())
}
