//! The chunks of a model 4 container that hold Direct3D 9's code, as parts of that container's listing.

use umbrage_base::Diagnostic;
use umbrage_base::binary::{Bytes, Error};

use crate::{Mappings, assemble_level_9, list_level_9};

/// Their tags and titles, in the order that Microsoft's disassembler lists them.
const CHUNKS: [(&[u8; 4], &str); 3] = [(Mappings::TAG, "Level9"), (b"XNAP", "XNA Prepass"), (b"XNAS", "XNA")];

/// What a container's listing has before its model 4 code. `chunk` finds the container's chunk with a tag.
pub fn list_chunks<'a>(chunk: impl Fn(&[u8; 4]) -> Option<Bytes<'a>>) -> Result<String, Error> {
    CHUNKS.into_iter().filter_map(|(tag, title)| Some(list_level_9(chunk(tag)?, title))).collect()
}

/// A listing without its comments and blank lines.
pub fn code_lines(listing: &str) -> String {
    listing.split_inclusive('\n').filter(|line| line.starts_with(' ')).collect()
}

/// A container's listing, with Direct3D 9's code taken out of it.
#[derive(Clone, Debug)]
pub struct AssembledChunks {
    /// The tag and the contents of each chunk, in the order that they lead the container.
    pub chunks: Vec<([u8; 4], Vec<u8>)>,
    /// The listing with blanks in their place, so that the model 4 code keeps its offsets.
    pub rest: String,
}

/// Assembles what [`list_chunks`] wrote in a listing, whose first byte has the offset `base`.
pub fn assemble_chunks(listing: &str, base: u32) -> Result<AssembledChunks, Diagnostic> {
    let (mut rest, mut chunks) = (listing.to_owned(), Vec::new());
    for (tag, title) in CHUNKS {
        if let Some((chunk, range)) = assemble_level_9(&rest, base, title)? {
            rest.replace_range(range.clone(), &" ".repeat(range.len()));
            chunks.insert(0, (*tag, chunk));
        }
    }
    Ok(AssembledChunks { chunks, rest })
}
