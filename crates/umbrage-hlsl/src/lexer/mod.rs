//! Cuts text into tokens with logos, whose rules are in `token`. `skip` passes over text that needs none.

mod cache;
mod comments;
mod skip;
mod token;

use logos::{Lexer, Logos};
use umbrage_base::{Name, Names, Span};

pub use cache::TokenCache;
use token::{LineEnds, LineState};
pub(crate) use token::{Token, TokenKind};

/// A place in a text whose first byte has the offset `base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextCursor {
    pub(crate) position: usize,
    pub(crate) base: u32,
    /// No token has been read from this line.
    pub(crate) at_line_start: bool,
    /// `A::b` is one word.
    pub(crate) joins_scopes: bool,
}

impl TextCursor {
    pub(crate) fn new(base: u32, joins_scopes: bool) -> Self {
        Self { position: 0, base, at_line_start: true, joins_scopes }
    }

    pub(crate) fn offset(self) -> u32 {
        self.base + self.position as u32
    }

    /// Reads a token, from this line or a later one.
    pub(crate) fn next(&mut self, text: &str, names: &mut Names) -> Token {
        self.read(&mut self.lexer(text, LineEnds::Skip), names)
    }

    /// Reads a token, or stops before the line's end and gives [`TokenKind::LineEnd`].
    pub(crate) fn next_in_line(&mut self, text: &str, names: &mut Names) -> Token {
        self.read(&mut self.lexer(text, LineEnds::Stop), names)
    }

    /// Adds tokens until there are `most`. It stops before a directive, a comment that is not closed, or the end.
    pub(crate) fn read_run(&mut self, text: &str, names: &mut Names, tokens: &mut Vec<Token>, most: usize) {
        let mut lexer = self.lexer(text, LineEnds::Skip);
        while tokens.len() < most {
            let token = self.read(&mut lexer, names);
            if token.starts_directive()
                || matches!(token.kind, TokenKind::End | TokenKind::OpenComment | TokenKind::Terminator)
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
        let mut lexer = self.lexer(text, LineEnds::Stop);
        if !matches!(lexer.next(), Some(Ok(TokenKind::Word | TokenKind::Integer))) {
            return "";
        }
        self.position = lexer.span().end;
        lexer.slice()
    }

    fn lexer(self, text: &str, line_ends: LineEnds) -> Lexer<'_, TokenKind> {
        let state =
            LineState { line_ends, at_line_start: self.at_line_start, joins_scopes: self.joins_scopes };
        let mut lexer = TokenKind::lexer_with_extras(text, state);
        lexer.bump(self.position);
        lexer
    }

    fn read(&mut self, lexer: &mut Lexer<'_, TokenKind>, names: &mut Names) -> Token {
        let (kind, text) = (lexer.next(), lexer.source());
        let (kind, std::ops::Range { start, end }) = match kind {
            Some(Ok(TokenKind::LineEnd | TokenKind::Terminator))
                if lexer.extras.line_ends == LineEnds::Stop =>
            {
                (TokenKind::LineEnd, lexer.span().start..lexer.span().start)
            }
            Some(kind) => (kind.unwrap_or(TokenKind::Stray), lexer.span()),
            None if lexer.extras.line_ends == LineEnds::Stop => (TokenKind::LineEnd, text.len()..text.len()),
            None => (TokenKind::End, text.len()..text.len()),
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
            (if kind == TokenKind::OpenComment { text.len() } else { end }, false);
        token
    }
}
