//! Writes the stream of tokens as text that compiles to the same program, with the same line numbers.

use std::fmt::Write;

use umbrage_base::{Severity, Span, codes};

use super::Preprocessor;
use crate::lexer::{Token, TokenKind};
use crate::literal::{self, quote};

/// A longer gap takes a `#line` in place of empty lines.
const MOST_EMPTY_LINES: usize = 8;

impl Preprocessor<'_, '_> {
    pub(crate) fn print(&mut self) -> String {
        let mut text = String::new();
        let (mut file, mut line) = (None, 0);
        loop {
            let token = self.next();
            if token.kind == TokenKind::End {
                // The text is whole all the same, and FXC gives it.
                let open_comments =
                    self.diagnostics.iter_mut().filter(|it| it.code == codes::UNCLOSED_COMMENT);
                open_comments.for_each(|it| it.severity = Severity::Warning);
                return text + "\n";
            }
            if let Some((next_file, next_line)) = self.sources.line(token.span.start) {
                // The tokens of a macro's call go back and forth between its lines.
                let is_near = next_line.abs_diff(line) <= MOST_EMPTY_LINES;
                if file.as_deref() != Some(next_file) || !is_near {
                    let separator = if text.is_empty() { "" } else { "\n" };
                    _ = writeln!(text, "{separator}#line {next_line} {}", quote(next_file));
                    (file, line) = (Some(next_file.to_owned()), next_line);
                }
                text.extend((line..next_line).map(|_| '\n'));
                line = line.max(next_line);
            }
            let is_pragma = token.kind == TokenKind::Pragma;
            if !text.ends_with('\n') {
                text.push(if is_pragma { '\n' } else { ' ' });
            }
            if is_pragma {
                _ = writeln!(text, "#pragma {}", token.text(&self.names));
                line += 1;
            } else {
                text.push_str(token.text(&self.names));
            }
        }
    }

    /// The text for an assembler, in which tokens that touch must go on touching, as those of `vs.1.1` do, and `;`
    /// starts a comment. Each token's offset in it is given with its place in the sources.
    pub(crate) fn print_assembly(&mut self) -> (String, Vec<(u32, Span)>) {
        let (mut text, mut origins) = (String::new(), Vec::new());
        let mut comment_line = None;
        loop {
            let token = self.next();
            if token.kind == TokenKind::End {
                return (text, origins);
            }
            let line = self.sources.line(token.span.start);
            comment_line.take_if(|(file, number): &mut (String, _)| {
                token.starts_line || line != Some((file, *number))
            });
            if token.kind == TokenKind::Semicolon {
                comment_line = line.map(|(file, number)| (file.to_owned(), number));
            } else if token.kind != TokenKind::Pragma && comment_line.is_none() {
                // A macro's tokens do not know what came before its name.
                let is_apart = origins
                    .last()
                    .is_some_and(|&(_, last): &(_, Span)| last != token.span && last.end != token.span.start);
                if token.follows_space || is_apart {
                    text.push(' ');
                }
                origins.push((text.len() as u32, token.span));
                text.push_str(token.text(&self.names));
            }
        }
    }

    /// Reads all the text, then gives the string that a macro stands for, and where that is defined.
    pub(crate) fn macro_string(&mut self, name: &str) -> (String, Span) {
        while self.next().kind != TokenKind::End {}
        let word = self.names.intern(name);
        let span = self.macros.get(word).map_or(Span::NONE, |id| self.macros.all[id].span);
        self.pending.push(Token::new(TokenKind::Word, word, span));
        let mut text = String::new();
        loop {
            match self.next() {
                Token { kind: TokenKind::End, .. } => break,
                Token { kind: TokenKind::String, name, .. } => text += &literal::string(&self.names[name]),
                _ => {
                    self.error(
                        codes::MISSING_ENTRY_POINT,
                        span,
                        format!("`{name}` is not a macro that stands for a string"),
                    );
                    break;
                }
            }
        }
        (text, span)
    }
}
