//! Listings of every kind of byte code, and the way back from them.

use umbrage_base::Diagnostic;
use umbrage_dxbc::{Container, ListOptions};

use crate::byte_code::{is_effect, is_texture_shader};
use crate::{d3dbc, dxil};

/// D3DBC or DXBC as FXC lists it, DXIL in the manner of LLVM's assembly, or an effect much as its source.
pub fn list(code: &[u8], options: &ListOptions) -> Result<String, Diagnostic> {
    if is_effect(code) || is_texture_shader(code) {
        with_feature!("hlsl", list_effect(code, options))
    } else {
        list_shader(code, options)
    }
}

/// The effect, and then the listing of each of its shaders. A texture shader is one expression.
#[cfg(feature = "hlsl")]
fn list_effect(code: &[u8], options: &ListOptions) -> Result<String, Diagnostic> {
    if is_texture_shader(code) {
        return Ok(umbrage_fx::expression::TextureShader::read(code)?.to_string());
    }
    let effect = umbrage_fx::Effect::read(code)?;
    let mut listing = effect.to_string();
    for (number, shader) in effect.shaders.iter().enumerate() {
        listing += &format!("\nshader{number} = asm {{\n{}}};\n", list_shader(shader, options)?);
    }
    Ok(listing)
}

fn list_shader(code: &[u8], options: &ListOptions) -> Result<String, Diagnostic> {
    let trimmed =
        |listing: String| if options.code_only { umbrage_d3dbc::code_lines(&listing) } else { listing };
    if d3dbc::recognises(code) {
        return Ok(trimmed(umbrage_d3dbc::list(code)?));
    }
    let container = Container::parse(code)?;
    if dxil::recognises(&container) {
        return dxil::list(&container);
    }
    let level_9 = trimmed(umbrage_d3dbc::list_chunks(|tag| container.chunk(tag))?);
    let mut listing = umbrage_dxbc::list_container(container, options)?;
    if !level_9.is_empty() {
        let header = listing.split_inclusive('\n').take_while(|line| line.starts_with("//"));
        listing.insert_str(header.map(str::len).sum(), &level_9);
    }
    Ok(listing)
}

/// Assembles a listing to byte code with no reflection.
#[cfg(feature = "hlsl")]
pub fn assemble(source: crate::Source<'_>) -> crate::Compilation<'_> {
    use crate::{Compilation, Output, Sources, Span};

    let mut sources = Sources::default();
    let file = sources.add(source.name, crate::decode_text(source.bytes), Span::NONE);
    let file = file.ok_or_else(|| Diagnostic::limit(Span::NONE, "bytes of text", Sources::CAPACITY));
    let bytes = file.and_then(|file| assemble_text(&sources[file].text, sources[file].base));
    Compilation::of(bytes.map(|bytes| Output::new(bytes, None)), sources, String::new())
}

/// `base` is the offset of the text's first byte.
#[cfg(feature = "hlsl")]
fn assemble_text(text: &str, base: u32) -> Result<Vec<u8>, Diagnostic> {
    let umbrage_d3dbc::AssembledChunks { chunks, rest } = umbrage_d3dbc::assemble_chunks(text, base)?;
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
