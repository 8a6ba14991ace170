//! Changes to a container's chunks that leave its code alone.

use umbrage_base::{Diagnostic, Span, codes};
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
    let container = Container::parse(code)?;
    let interface = match crate::dxil::recognises(&container) {
        true => Box::new(crate::dxil::reflect(&container)?),
        false => Shader::from_container(container)?.into_program()?.interface,
    };
    RootSignature::from_container(other)?.validate_shader(&interface, Span::NONE)
}

/// The container with a chunk of these bytes in place of a part.
pub fn set_data(code: &[u8], part: Part, data: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let (mut container, &tag) = (Container::parse(code)?, part.tags()[0][0]);
    container.chunks.retain(|chunk| !part.has(&chunk.0));
    container.chunks.push((tag, data.into()));
    Ok(container.to_bytes())
}

umbrage_base::named_enum! {
    /// What DXC gives beside DXIL, each as a file of its own.
    pub enum SideOutput {
        /// `-Fre`: a container with only the reflection.
        Reflection = "reflection apart from its code",
        /// `-Frs`.
        RootSignature = "root signature",
        /// `-Fsh`: four bytes of flags, and a digest.
        Hash = "hash",
        /// `-Fd`: a container with the debug module.
        DebugFile = "debug data; compile it with -Zi",
    }
}

impl SideOutput {
    /// Takes it from DXIL that has not been stripped.
    pub fn of(self, code: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        let tags: &[&Tag] = match self {
            Self::Reflection => &[b"STAT", b"RDAT"],
            Self::RootSignature => &[b"RTS0"],
            Self::Hash => &[b"HASH"],
            Self::DebugFile => &[b"ILDB", b"ILDN", b"HASH", b"STAT", b"RDAT"],
        };
        let container = Container::parse(code)
            .ok()
            .filter(|it| it.chunk(b"DXIL").is_some() && it.chunk(tags[0]).is_some());
        let missing = || {
            Diagnostic::error(
                codes::OPTIONS_MISMATCH,
                Span::NONE,
                format!("the output is not DXIL, or has no {self}"),
            )
        };
        let mut container = container.ok_or_else(missing)?;
        container.chunks.retain(|chunk| tags.contains(&&chunk.0));
        Ok(if self == Self::Hash { container.chunks[0].1.data.to_vec() } else { container.to_bytes() })
    }

    /// Where it goes. The debug file has the name that the code gives it, unless `given` is more than a folder.
    pub fn file_name(self, code: &[u8], given: Option<&str>) -> Option<String> {
        if self != Self::DebugFile || given.is_some_and(|given| !given.ends_with(std::path::is_separator)) {
            return given.map(Into::into);
        }
        let name = Container::parse(code).ok()?.chunk(b"ILDN")?.data.get(4..)?;
        let name = std::path::Path::new(std::ffi::CStr::from_bytes_until_nul(name).ok()?.to_str().ok()?)
            .file_name()?;
        Some(format!("{}{}", given.unwrap_or_default(), name.display()))
    }
}
