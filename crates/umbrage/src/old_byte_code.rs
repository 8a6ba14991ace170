//! Byte code of models 1 to 3, alone or inside the container of a level 9 profile.

use umbrage_base::Diagnostic;
use umbrage_d3dbc::{Mappings, ReadGoal, token};
use umbrage_dxbc::{Container, ListOptions, Shader, Tag};
use umbrage_vsir::Program;

use crate::{Options, Target};

/// The chunks that hold such code, with their titles, in the order that Microsoft's disassembler lists them.
const CHUNKS: [(&Tag, &str); 3] = [(Mappings::TAG, "Level9"), (b"XNAP", "XNA Prepass"), (b"XNAS", "XNA")];

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    token::Program::recognises(bytes)
}

pub(crate) fn read(code: &[u8], options: &Options, with_reflection: bool) -> Result<Program, Diagnostic> {
    let finite_inputs = options.target == Target::Spirv && options.has_finite_floats();
    Ok(umbrage_d3dbc::read(code, &options.direct3d_9, ReadGoal { finite_inputs, with_reflection })?)
}

/// The Direct3D 9 code of a level 9 profile as VSIR, with the interface of the shader's model 4 code. Other byte code
/// gives `None`.
pub fn load_level_9(code: &[u8]) -> Result<Option<Program>, Diagnostic> {
    let container = (!recognises(code)).then(|| Container::parse(code)).transpose()?;
    let Some((chunk, container)) = container.and_then(|it| Some((it.chunk(Mappings::TAG)?, it))) else {
        return Ok(None);
    };
    let interface = Shader::from_container(container)?.into_program()?.interface;
    Ok(Some(umbrage_d3dbc::read_level_9(chunk, *interface)?))
}

pub(crate) fn list(code: &[u8], options: &ListOptions) -> Result<String, Diagnostic> {
    Ok(shown(umbrage_d3dbc::list(code)?, options))
}

/// What a container's listing has before its model 4 code.
pub(crate) fn list_chunks(container: &Container, options: &ListOptions) -> Result<String, Diagnostic> {
    let mut listing = String::new();
    for (tag, title) in CHUNKS {
        listing
            .extend(container.chunk(tag).map(|chunk| umbrage_d3dbc::list_level_9(chunk, title)).transpose()?);
    }
    Ok(shown(listing, options))
}

fn shown(listing: String, options: &ListOptions) -> String {
    if options.code_only {
        listing.split_inclusive('\n').filter(|line| line.starts_with(' ')).collect()
    } else {
        listing
    }
}

/// Assembles the text of either kind of byte code, whose first byte has the offset `base`.
#[cfg(feature = "hlsl")]
pub(crate) fn assemble(text: &str, base: u32) -> Result<Vec<u8>, Diagnostic> {
    let (mut rest, mut chunks) = (text.to_owned(), Vec::new());
    for (tag, title) in CHUNKS {
        if let Some((chunk, range)) = umbrage_d3dbc::assemble_level_9(&rest, base, title)? {
            // Blanks keep the offsets of what follows.
            rest.replace_range(range.clone(), &" ".repeat(range.len()));
            chunks.insert(0, (*tag, chunk));
        }
    }
    if chunks.is_empty() && umbrage_d3dbc::is_assembly(text) {
        return umbrage_d3dbc::assemble(text, base)?.to_bytes();
    }
    let bytes = umbrage_dxbc::assemble(&rest, base)?.to_bytes();
    if chunks.is_empty() {
        return Ok(bytes);
    }
    let mut container = Container::parse(&bytes)?;
    for (position, (tag, chunk)) in chunks.iter().enumerate() {
        container.chunks.insert(position, (*tag, chunk[..].into()));
    }
    Ok(container.to_bytes())
}
