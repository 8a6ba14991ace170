//! The scanner that the assemblers share.
//!
//! It has no fixed tokens, since Direct3D's assembly runs names, numbers and suffixes together, as in `r0_abs` or
//! `dcl_resource_texture2dms(4)`. The parser says what it wants next.

use crate::binary::plain;
use crate::{Diagnostic, Span};

/// What sets one assembly language's text apart from another's.
#[derive(Debug)]
pub struct AssemblySyntax {
    /// What starts a comment that runs to the end of its line.
    pub line_comments: &'static [&'static str],
    /// Whether `/* */` is a comment.
    pub has_block_comments: bool,
    /// Whether only [`Scanner::next_line`] moves past comments and the end of a line.
    pub is_line_based: bool,
    /// The code of each [`Diagnostic`].
    pub error_code: u16,
}

/// The result of reading assembly.
pub type Scanned<T> = Result<T, Diagnostic>;

/// A position in assembly text. Methods skip the blanks before what they read, unless they say otherwise.
#[derive(Debug)]
pub struct Scanner<'t> {
    text: &'t str,
    position: usize,
    base: u32,
    syntax: &'static AssemblySyntax,
}

/// Whether a letter can be part of a name.
pub fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl<'t> Scanner<'t> {
    /// Starts at the first byte of `text`, whose offset in its [`Sources`](crate::Sources) is `base`.
    pub fn new(text: &'t str, base: u32, syntax: &'static AssemblySyntax) -> Self {
        Self { text, position: 0, base, syntax }
    }

    /// The text that has not been read, blanks included.
    pub fn rest(&self) -> &'t str {
        &self.text[self.position..]
    }

    /// Moves on by `length` bytes, skipping nothing else.
    pub fn advance(&mut self, length: usize) {
        self.position += length;
    }

    fn run(&self, mut belongs: impl FnMut(char) -> bool) -> &'t str {
        let rest = self.rest();
        &rest[..rest.find(|letter| !belongs(letter)).unwrap_or(rest.len())]
    }

    /// The length of the comment that starts here, if one does.
    fn comment(&self) -> Option<usize> {
        let rest = self.rest();
        if self.syntax.line_comments.iter().any(|start| rest.starts_with(start)) {
            return Some(self.run(|letter| !matches!(letter, '\r' | '\n')).len());
        }
        let inside = rest.strip_prefix("/*").filter(|_| self.syntax.has_block_comments)?;
        inside.find("*/").map(|length| length + "/**/".len())
    }

    /// Skips white space, line ends and comments, and says whether anything is left.
    pub fn next_line(&mut self) -> bool {
        loop {
            self.advance(self.run(|letter| letter.is_whitespace() || letter == '\0').len());
            let Some(length) = self.comment() else { return !self.rest().is_empty() };
            self.advance(length);
        }
    }

    /// Moves to the next thing to read, and gives the text from there.
    pub fn skip_blanks(&mut self) -> &'t str {
        if self.syntax.is_line_based {
            self.advance(self.run(|letter| matches!(letter, ' ' | '\t')).len());
        } else {
            self.next_line();
        }
        self.rest()
    }

    /// Whether the line has nothing more than a comment.
    pub fn is_at_line_end(&mut self) -> bool {
        let rest = self.skip_blanks();
        rest.is_empty() || rest.starts_with(['\r', '\n', '\0']) || self.comment().is_some()
    }

    /// Reads `text` if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.skip_blanks().starts_with(text);
        if is_next {
            self.advance(text.len());
        }
        is_next
    }

    /// Reads `text`, in which a space stands for any blanks.
    pub fn expect(&mut self, text: &str) -> Scanned<()> {
        match text.split_whitespace().find(|part| !self.eat(part)) {
            Some(missing) => Err(self.expected(&format!("`{missing}`"))),
            None => Ok(()),
        }
    }

    /// The run of letters that `belongs` accepts, which is left unread.
    pub fn peek(&mut self, belongs: impl FnMut(char) -> bool) -> &'t str {
        self.skip_blanks();
        self.run(belongs)
    }

    /// Reads that run if `parse` makes something of it. Otherwise the error says that `what` was expected.
    pub fn take<T>(
        &mut self,
        what: &str,
        belongs: impl FnMut(char) -> bool,
        parse: impl FnOnce(&'t str) -> Option<T>,
    ) -> Scanned<T> {
        let run = self.peek(belongs);
        let value = parse(run).ok_or_else(|| self.mismatch(what, run.len()))?;
        self.advance(run.len());
        Ok(value)
    }

    /// The word that comes next, or else one letter.
    fn next_token(&mut self) -> &'t str {
        let (word, rest) = (self.peek(is_word), self.rest());
        if word.is_empty() { &rest[..rest.chars().next().map_or(0, char::len_utf8)] } else { word }
    }

    /// The place of what comes next.
    pub fn span(&mut self) -> Span {
        let token = self.next_token();
        self.span_of(token)
    }

    /// The place of `part`, which must be a slice of the text.
    pub fn span_of(&self, part: &'t str) -> Span {
        let start = self.base + (part.as_ptr().addr() - self.text.as_ptr().addr()) as u32;
        Span { start, end: start + part.len() as u32 }
    }

    /// An error about the text at `span`.
    pub fn error_at(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.syntax.error_code, span, message)
    }

    /// An error at what comes next.
    pub fn error(&mut self, message: impl Into<String>) -> Diagnostic {
        let span = self.span();
        self.error_at(span, message)
    }

    /// The error that something other than `what` comes next.
    pub fn expected(&mut self, what: &str) -> Diagnostic {
        self.mismatch(what, 0)
    }

    /// The same, showing at least `length` bytes.
    fn mismatch(&mut self, what: &str, length: usize) -> Diagnostic {
        let length = self.next_token().len().max(length);
        let token = &self.rest()[..length];
        let found = match token {
            "" => "the end".to_owned(),
            _ if self.is_at_line_end() => "the end of the line".to_owned(),
            _ => format!("`{}`", plain(token)),
        };
        self.error_at(self.span_of(token), format!("expected {what}, found {found}"))
    }
}

/// The components that one to four letters name, such as `[2, 0]` for `zx`. `names` may have several runs of four.
pub fn components(letters: &str, names: &str) -> Option<Vec<u8>> {
    let components = letters.chars().map(|letter| Some(names.find(letter)? as u8 % 4));
    components.collect::<Option<Vec<_>>>().filter(|all| (1..=4).contains(&all.len()))
}

/// The write mask that has these components.
pub fn write_mask(components: &[u8]) -> u8 {
    components.iter().fold(0, |mask, component| mask | 1 << component)
}

/// The swizzle that reads these components, and then repeats the last.
pub fn swizzle(components: &[u8]) -> [u8; 4] {
    std::array::from_fn(|lane| components[lane.min(components.len() - 1)])
}
