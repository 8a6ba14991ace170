//! Cuts text into tokens with logos, whose rules are in `token`. `skip` passes over text that needs none.

mod skip;
mod token;

use logos::{Lexer, Logos};
use umbrage_base::{Name, Names, Span};

use token::LineState;
pub(crate) use token::{Kind, Token};

/// A place in a text whose first byte has the offset `base`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor {
    pub(crate) position: usize,
    pub(crate) base: u32,
    /// No token has been read from this line.
    pub(crate) at_line_start: bool,
}

impl Cursor {
    pub(crate) fn new(base: u32) -> Self {
        Self { position: 0, base, at_line_start: true }
    }

    pub(crate) fn offset(self) -> u32 {
        self.base + self.position as u32
    }

    /// Reads a token, from this line or a later one.
    pub(crate) fn next(&mut self, text: &str, names: &mut Names) -> Token {
        self.read(&mut self.lexer(text, false), names)
    }

    /// Reads a token, or stops before the line's end and gives [`Kind::LineEnd`].
    pub(crate) fn next_in_line(&mut self, text: &str, names: &mut Names) -> Token {
        self.read(&mut self.lexer(text, true), names)
    }

    /// Adds tokens until there are `most`. It stops before a directive, a comment that is not closed, or the end.
    pub(crate) fn read_run(&mut self, text: &str, names: &mut Names, tokens: &mut Vec<Token>, most: usize) {
        let mut lexer = self.lexer(text, false);
        while tokens.len() < most {
            let token = self.read(&mut lexer, names);
            if token.starts_directive()
                || matches!(token.kind, Kind::End | Kind::OpenComment | Kind::Terminator)
            {
                (self.position, self.at_line_start) =
                    ((token.span.start - self.base) as usize, token.starts_line);
                return;
            }
            tokens.push(token);
        }
    }

    /// Reads the word or the integer that comes next in the line, if one does, without interning it.
    pub(crate) fn next_word<'t>(&mut self, text: &'t str) -> &'t str {
        let mut lexer = self.lexer(text, true);
        if !matches!(lexer.next(), Some(Ok(Kind::Word | Kind::Integer))) {
            return "";
        }
        self.position = lexer.span().end;
        lexer.slice()
    }

    fn lexer(self, text: &str, stops_at_line_end: bool) -> Lexer<'_, Kind> {
        let mut lexer =
            Kind::lexer_with_extras(text, LineState { stops_at_line_end, at_line_start: self.at_line_start });
        lexer.bump(self.position);
        lexer
    }

    fn read(&mut self, lexer: &mut Lexer<'_, Kind>, names: &mut Names) -> Token {
        let (kind, text) = (lexer.next(), lexer.source());
        let (kind, std::ops::Range { start, end }) = match kind {
            Some(Ok(Kind::LineEnd | Kind::Terminator)) if lexer.extras.stops_at_line_end => {
                (Kind::LineEnd, lexer.span().start..lexer.span().start)
            }
            Some(kind) => (kind.unwrap_or(Kind::Stray), lexer.span()),
            None if lexer.extras.stops_at_line_end => (Kind::LineEnd, text.len()..text.len()),
            None => (Kind::End, text.len()..text.len()),
        };
        let token = Token {
            kind,
            follows_space: start != self.position,
            starts_line: std::mem::take(&mut lexer.extras.at_line_start),
            is_inert: false,
            name: if kind.fixed_text().is_some() { Name(0) } else { names.intern(lexer.slice()) },
            span: Span { start: self.base + start as u32, end: self.base + end as u32 },
        };
        // The rest of the text is inside a comment that is not closed.
        (self.position, self.at_line_start) =
            (if kind == Kind::OpenComment { text.len() } else { end }, false);
        token
    }
}
