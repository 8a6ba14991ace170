//! Turns the preprocessor's tokens into the grammar's terminals, settling what one token of lookahead cannot.

mod recovery;

use std::cell::RefCell;

use umbrage_base::{Diagnostic, Name, Span, limits};

use super::classes::terminal_of;
use super::words::{NameRole, ParserContext};
use crate::ast::Identifier;
use crate::keywords::WordClass;
use crate::lexer::{Token, TokenKind};
use crate::preprocess::Preprocessor;
use crate::terminal::{Lexeme, Stopped, Terminal};

/// The checker's limit on nesting is met first, except by parentheses, which leave no trace in the tree.
const MOST_OPEN_BRACKETS: usize = 16 * limits::NESTING;

pub(super) struct Feed<'s, 'a, 'r> {
    preprocessor: &'s mut Preprocessor<'a, 'r>,
    words: &'s RefCell<ParserContext>,
    /// The last terminal given, with its spelling and its place.
    previous: (Terminal, Identifier),
    /// Each name that stood where a declaration may have one.
    candidates: Vec<recovery::CandidateName>,
    /// Each bracket that is open, and where. The parenthesis of a `for` is noted as that keyword.
    brackets: Vec<(Terminal, u32)>,
    /// Where the `{` is that the last `}` closed.
    closed_brace: Option<u32>,
    /// For each open template, how many brackets were open before it.
    templates: Vec<usize>,
}

impl Iterator for Feed<'_, '_, '_> {
    type Item = Result<(u32, Lexeme, u32), Stopped>;

    fn next(&mut self) -> Option<Self::Item> {
        let words = &mut *self.words.borrow_mut();
        let (terminal, name, span) = match (words.faulty_since.take(), self.previous) {
            (Some(_), (Terminal::End, _)) => return Some(Err(Stopped)),
            _ if words.has_given_up() => return Some(Err(Stopped)),
            (None, (Terminal::End, _)) => return None,
            (Some(start), (_, previous)) => {
                self.skip_faulty(start, words);
                (Terminal::Skipped, Name(0), previous.span)
            }
            (None, (_, previous)) => {
                let mut token = self.read();
                let terminal = self.terminal(&mut token, words);
                (
                    terminal,
                    token.name,
                    if terminal == Terminal::End { Span::at(previous.span.end) } else { token.span },
                )
            }
        };
        let word = Identifier { name, span };
        if matches!(terminal, Terminal::Name | Terminal::Type) {
            self.note_name(terminal, word);
        }
        self.previous = (terminal, word);
        words.orientation = self.preprocessor.orientation;
        Some(Ok((span.start, Lexeme(terminal, name), span.end)))
    }
}

impl<'s, 'a, 'r> Feed<'s, 'a, 'r> {
    pub(super) fn new(preprocessor: &'s mut Preprocessor<'a, 'r>, words: &'s RefCell<ParserContext>) -> Self {
        let previous = (Terminal::Semicolon, Identifier { name: Name(0), span: Span::NONE });
        Self {
            preprocessor,
            words,
            previous,
            candidates: Vec::with_capacity(1 << 10),
            brackets: Vec::new(),
            closed_brace: None,
            templates: Vec::new(),
        }
    }

    fn read(&mut self) -> Token {
        loop {
            let token = self.preprocessor.next();
            match token.kind {
                TokenKind::Pragma => {}
                TokenKind::Word if self.preprocessor.names.bytes(token.name).contains(&b':') => {
                    self.split_word(token)
                }
                _ => return token,
            }
        }
    }

    /// Puts back a word such as `A::b` as its names and its `::`, each with the span of the whole.
    fn split_word(&mut self, whole: Token) {
        let text = self.preprocessor.names[whole.name].to_owned();
        let mut parts = Vec::new();
        for (position, part) in text.split("::").enumerate() {
            if position > 0 {
                parts.push(Token::marker(TokenKind::Scope, whole.span));
            }
            if !part.is_empty() {
                parts.push(Token::new(TokenKind::Word, self.preprocessor.names.intern(part), whole.span));
            }
        }
        parts[0].follows_space = whole.follows_space;
        parts.into_iter().rev().for_each(|part| self.preprocessor.unread(part));
    }

    fn peek(&mut self) -> Token {
        let token = self.read();
        self.preprocessor.unread(token);
        token
    }

    /// A token that stands for several gets the name and the span of them all.
    fn terminal(&mut self, token: &mut Token, words: &mut ParserContext) -> Terminal {
        match token.kind {
            TokenKind::Word => self.word(token, words),
            TokenKind::Scope if self.peek().kind == TokenKind::Word => self.qualified_name(token, words),
            _ if !self.templates.is_empty() && self.closes_template(*token) => Terminal::TemplateEnd,
            kind => {
                let terminal = terminal_of(kind);
                self.count_brackets(terminal, token.span);
                terminal
            }
        }
    }

    fn count_brackets(&mut self, terminal: Terminal, span: Span) {
        match terminal {
            Terminal::OpenParen | Terminal::OpenBracket | Terminal::OpenBrace => {
                let is_of_for = (self.previous.0, terminal) == (Terminal::For, Terminal::OpenParen);
                self.brackets.push((if is_of_for { Terminal::For } else { terminal }, span.start));
                if self.brackets.len() > MOST_OPEN_BRACKETS {
                    self.too_deep(span, "brackets that are open at once", MOST_OPEN_BRACKETS);
                }
            }
            Terminal::CloseParen | Terminal::CloseBracket => {
                self.brackets.pop_if(|open| open.0 != Terminal::OpenBrace);
            }
            Terminal::CloseBrace => {
                let brace = self.brackets.iter().rposition(|open| open.0 == Terminal::OpenBrace);
                self.closed_brace = brace.map(|at| self.brackets[at].1);
                self.brackets.truncate(brace.unwrap_or(0));
            }
            _ => {}
        }
    }

    fn word(&mut self, token: &mut Token, words: &mut ParserContext) -> Terminal {
        let class = words.class(token.name, &self.preprocessor.names);
        if matches!(self.preprocessor.sure_next(), None | Some(TokenKind::Scope)) {
            // In `return ::x` and `float ::f()`, the first word is no qualifier.
            let next = self.peek();
            let is_name = matches!(class, WordClass::Plain | WordClass::Scoped);
            if next.kind == TokenKind::Scope
                && (is_name || !next.follows_space && !matches!(class, WordClass::Keyword(_)))
            {
                return self.qualified_name(token, words);
            }
        }
        match class {
            _ if self.previous.0 == Terminal::Dot => Terminal::Name,
            WordClass::Plain => Terminal::Name,
            WordClass::Known(_) => Terminal::Known,
            WordClass::Keyword(terminal) => terminal,
            _ => self.ambiguous_word(token, class, words),
        }
    }

    /// Reads the rest of a name such as `A::b` or `::b`, since only the whole says whether it is a type.
    fn qualified_name(&mut self, first: &mut Token, words: &mut ParserContext) -> Terminal {
        let (mut spelling, mut last) = (first.text(&self.preprocessor.names).to_owned(), first.kind);
        while matches!(
            (last, self.peek().kind),
            (TokenKind::Word, TokenKind::Scope) | (TokenKind::Scope, TokenKind::Word)
        ) {
            let token = self.read();
            spelling += token.text(&self.preprocessor.names);
            (last, first.span.end) = (token.kind, token.span.end.max(first.span.end));
        }
        if last == TokenKind::Scope {
            return Terminal::Stray;
        }
        first.name = words.qualified_name(&spelling, &mut self.preprocessor.names);
        let is_type =
            self.previous.0 != Terminal::Dot && words.types.lookup(first.name) == Some(NameRole::Type);
        if is_type { Terminal::Type } else { Terminal::Name }
    }

    /// Takes one `>` from the front of a token, if a template is waiting for it.
    fn closes_template(&mut self, token: Token) -> bool {
        let open = self.brackets.len();
        if token.kind == TokenKind::Semicolon {
            self.templates.pop_if(|&mut before| open <= before);
        }
        let is_closer = matches!(token.kind, TokenKind::Greater | TokenKind::ShiftRight);
        let closes = self.templates.pop_if(|&mut before| is_closer && open == before).is_some();
        if closes && token.kind == TokenKind::ShiftRight {
            self.preprocessor.unread(Token { kind: TokenKind::Greater, ..token });
        }
        closes
    }

    fn ambiguous_word(&mut self, token: &mut Token, class: WordClass, words: &ParserContext) -> Terminal {
        // A state's value may be spelled like a modifier or a type, as in `MinFilter = linear;`.
        if self.previous.0 == Terminal::Assign
            && matches!(self.peek().kind, TokenKind::Semicolon | TokenKind::Bar)
        {
            return Terminal::Name;
        }
        if let WordClass::Modifier(_) = class {
            return Terminal::Modifier;
        }
        let role = words.types.lookup(token.name);
        match class {
            _ if role == Some(NameRole::Type) => Terminal::Type,
            WordClass::SoftModifier(_) if self.peek().kind == TokenKind::Word => Terminal::Modifier,
            WordClass::Assembly => self.assembly(token),
            _ if role == Some(NameRole::Value) => Terminal::Name,
            WordClass::SoftModifier(_) | WordClass::Scoped => Terminal::Name,
            WordClass::Template { .. } if self.peek().kind == TokenKind::Less => {
                self.read();
                self.templates.push(self.brackets.len());
                if self.templates.len() > limits::NESTING {
                    self.too_deep(token.span, "templates inside each other", limits::NESTING);
                }
                Terminal::Template
            }
            _ => Terminal::Type,
        }
    }

    /// Reads `asm { ... }`, and skips a `decl { ... }` before it. The keyword's name becomes the text in the braces,
    /// spaced so that each token's offset from the keyword is as in the source, where macros allow.
    fn assembly(&mut self, keyword: &mut Token) -> Terminal {
        /// A wider gap means that the block goes on in another file.
        const WIDEST_GAP: usize = 1 << 12;
        let is_declaration = self.preprocessor.names[keyword.name].eq_ignore_ascii_case("decl");
        if self.peek().kind != TokenKind::OpenBrace {
            return Terminal::Reserved;
        }
        let mut text = String::new();
        for _ in 0..=u8::from(is_declaration) {
            keyword.span.end = loop {
                let token = self.read();
                match token.kind {
                    TokenKind::CloseBrace | TokenKind::End => break token.span.end,
                    TokenKind::OpenBrace => text.clear(),
                    _ => {
                        let offset = token.span.start.saturating_sub(keyword.span.start) as usize;
                        let gap = Some(offset.saturating_sub(text.len())).filter(|&gap| gap < WIDEST_GAP);
                        let is_apart = token.follows_space || token.starts_line;
                        let filler = if token.starts_line { "\n" } else { " " };
                        if is_apart || text.is_empty() {
                            text += &filler.repeat(gap.unwrap_or(0).max(1));
                        }
                        text += token.text(&self.preprocessor.names);
                    }
                }
            };
            if self.peek().kind != TokenKind::Word {
                break;
            }
        }
        keyword.name = self.preprocessor.names.intern(&text);
        Terminal::Assembly
    }

    fn too_deep(&mut self, span: Span, what: &str, limit: usize) {
        self.preprocessor.abort(Diagnostic::limit(span, what, limit));
    }
}
