//! The text of a compilation: files in one space of offsets, what included them, and `#line` remapping.

use std::borrow::Cow;
use std::ops::{Index, Range};
use std::sync::OnceLock;

use crate::{Arena, Span};

crate::handle! {
    /// One reading of a file. A file included twice has two.
    pub struct FileId;
}

/// One file of a compilation, and where it lies among the offsets of spans.
#[derive(Clone, Debug)]
pub struct SourceFile<'a> {
    /// As messages show it, before any `#line`.
    pub name: String,
    /// All of its contents.
    pub text: Cow<'a, str>,
    /// The offset of the first byte of `text`.
    pub base: u32,
    /// The directive that included this file, or [`Span::NONE`].
    pub included_at: Span,
    line_directives: Vec<LineDirective>,
    /// Found on first use, since a compile with nothing to report never needs them.
    line_starts: OnceLock<Vec<u32>>,
}

/// The effect of one `#line`.
#[derive(Clone, Debug)]
struct LineDirective {
    line_index: usize,
    number: usize,
    name: String,
}

/// A place as users count it: from 1, in characters, and after `#line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The first line is 1.
    pub line: usize,
    /// The first character of a line is 1.
    pub column: usize,
}

/// The files of one compilation, which give its spans their meaning.
#[derive(Clone, Debug, Default)]
pub struct Sources<'a> {
    files: Arena<FileId, SourceFile<'a>>,
    end: u32,
    /// The lines that `#if` and its kin have left out.
    pub inactive: Vec<Span>,
}

impl<'a> Sources<'a> {
    /// The most bytes of text in all files together.
    pub const CAPACITY: usize = 1 << 30;

    /// Adds a file, unless that would pass [`Self::CAPACITY`].
    pub fn add(&mut self, name: String, text: Cow<'a, str>, included_at: Span) -> Option<FileId> {
        let base = self.end + 1;
        self.end = Some(base as usize + text.len()).filter(|&end| end <= Self::CAPACITY)? as u32;
        let (line_directives, line_starts) = Default::default();
        Some(self.files.push(SourceFile { name, text, base, included_at, line_directives, line_starts }))
    }

    /// The main file and all that follow it. What the options define comes before it, as a file that nothing includes.
    pub fn main_and_includes(&self) -> &[SourceFile<'a>] {
        &self.files()[self.files().iter().rposition(|file| file.included_at == Span::NONE).unwrap_or(0)..]
    }

    /// In the order in which they were added.
    pub fn files(&self) -> &[SourceFile<'a>] {
        self.files.as_slice()
    }

    /// The file that holds an offset.
    pub fn file_at(&self, offset: u32) -> Option<FileId> {
        let following = self.files().partition_point(|file| file.base <= offset);
        Some(FileId(following.checked_sub(1).filter(|_| offset <= self.end)? as u32))
    }

    /// The text of a span, cut at the end of the file in which it starts.
    pub fn text(&self, span: Span) -> &str {
        self.file_at(span.start).map_or("", |file| &self[file].text[self[file].range(span)])
    }

    /// The file name and line number of an offset, after `#line`.
    pub fn line(&self, offset: u32) -> Option<(&str, usize)> {
        let file = &self[self.file_at(offset)?];
        Some(file.presumed_line(file.line_index((offset - file.base) as usize)))
    }

    /// The file that holds an offset, and its line there, from 1 and whatever `#line` says.
    pub fn physical_line(&self, offset: u32) -> Option<(&SourceFile<'a>, usize)> {
        let file = &self[self.file_at(offset)?];
        Some((file, file.line_index((offset - file.base) as usize) + 1))
    }

    /// The file, line and column of an offset. `None` if it is in no file.
    pub fn location(&self, offset: u32) -> Option<Location<'_>> {
        let file = &self[self.file_at(offset)?];
        let byte = file.range(Span::at(offset)).start;
        let line_index = file.line_index(byte);
        let (name, line) = file.presumed_line(line_index);
        let column = file.text[file.line_range(line_index).start..byte].chars().count() + 1;
        Some(Location { file: name, line, column })
    }

    /// Gives the line after the one at `offset` a number and, optionally, a file name. Call in text order.
    pub fn renumber(&mut self, offset: u32, number: usize, name: Option<String>) {
        let Some(file) = self.file_at(offset).map(|file| &mut self.files[file]) else { return };
        let line_index = file.line_index((offset - file.base) as usize);
        let name = name.unwrap_or_else(|| file.presumed_line(line_index).0.to_owned());
        file.line_directives.push(LineDirective { line_index: line_index + 1, number, name });
    }

    /// The directives through which the text at `offset` was included, innermost first.
    pub fn include_chain(&self, offset: u32) -> impl Iterator<Item = Span> {
        let includer = |offset| Some(self[self.file_at(offset)?].included_at).filter(|&at| at != Span::NONE);
        std::iter::successors(includer(offset), move |at| includer(at.start))
    }

    /// A key that sorts offsets in the order in which their text is read.
    pub fn reading_order(&self, offset: u32) -> Vec<u32> {
        let mut key = vec![offset];
        key.extend(self.include_chain(offset).map(|at| at.start));
        key.reverse();
        key
    }
}

impl<'a> Index<FileId> for Sources<'a> {
    type Output = SourceFile<'a>;

    fn index(&self, file: FileId) -> &SourceFile<'a> {
        &self.files[file]
    }
}

impl SourceFile<'_> {
    /// The bytes of `text` that a span covers. A span made of macros may end elsewhere, or before it starts.
    pub fn range(&self, span: Span) -> Range<usize> {
        let byte = |offset: u32| self.text.floor_char_boundary(offset.saturating_sub(self.base) as usize);
        byte(span.start)..byte(span.end.max(span.start))
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect()
        })
    }

    pub(crate) fn line_index(&self, byte: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= byte) - 1
    }

    pub(crate) fn line_range(&self, index: usize) -> Range<usize> {
        let start = |index| self.line_starts().get(index).map_or(self.text.len(), |&at: &u32| at as usize);
        start(index)..start(index + 1)
    }

    /// The file name and number that a line has after `#line`.
    pub(crate) fn presumed_line(&self, index: usize) -> (&str, usize) {
        let before = self.line_directives.partition_point(|directive| directive.line_index <= index);
        match self.line_directives[..before].last() {
            Some(directive) => (&directive.name, directive.number + index - directive.line_index),
            None => (&self.name, index + 1),
        }
    }
}
