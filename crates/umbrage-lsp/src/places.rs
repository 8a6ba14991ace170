//! Converts between the compiler's spans, which count bytes, and the protocol's positions, which count UTF-16.

use std::cell::OnceCell;
use std::path::Path;

use line_index::{LineIndex, WideEncoding, WideLineCol};
use lsp_types::{Location, Position, Range};
use umbrage_base::{Sources, Span};

use crate::Documents;

pub(crate) fn is_of_word(letter: char) -> bool {
    letter == '_' || letter.is_ascii_alphanumeric()
}

/// As the protocol asks, a position past the end of its line is at that end.
pub(crate) fn offset_in(text: &str, Position { line, character }: Position) -> usize {
    let lines = LineIndex::new(text);
    let Some(own) = lines.line(line) else { return text.len() };
    let length = text[own].trim_end_matches(['\r', '\n']).len();
    let column = lines.to_utf8(WideEncoding::Utf16, WideLineCol { line, col: character.min(length as u32) });
    text.floor_char_boundary(
        usize::from(own.start()) + column.map_or(length, |it| length.min(it.col as usize)),
    )
}

/// The word that touches an offset, which may be empty.
pub(crate) fn word_at(text: &str, offset: usize) -> std::ops::Range<usize> {
    text[..offset].trim_end_matches(is_of_word).len()
        ..text.len() - text[offset..].trim_start_matches(is_of_word).len()
}

pub(crate) struct Places<'a> {
    pub(crate) sources: &'a Sources<'static>,
    documents: &'a Documents,
    /// For each file.
    lines: Vec<OnceCell<LineIndex>>,
}

impl<'a> Places<'a> {
    pub(crate) fn new(sources: &'a Sources<'static>, documents: &'a Documents) -> Self {
        Self { sources, documents, lines: vec![OnceCell::new(); sources.files().len()] }
    }

    pub(crate) fn location(&self, span: Span) -> Option<Location> {
        let id = self.sources.file_at(span.start)?;
        let file = &self.sources[id];
        let lines = self.lines[id.0 as usize].get_or_init(|| LineIndex::new(&file.text));
        let position = |byte: usize| {
            let wide = lines.to_wide(WideEncoding::Utf16, lines.try_line_col((byte as u32).into())?)?;
            Some(Position::new(wide.line, wide.col))
        };
        let bytes = file.range(span);
        let range = Range::new(position(bytes.start)?, position(bytes.end)?);
        Some(Location::new(self.documents.uri(Path::new(&file.name))?, range))
    }

    /// The offset of a position in each reading of a file.
    pub(crate) fn offsets(&self, path: &Path, position: Position) -> impl Iterator<Item = u32> {
        let readings = self.sources.files().iter().filter(move |file| Path::new(&file.name) == path);
        readings.map(move |file| file.base + offset_in(&file.text, position) as u32)
    }
}
