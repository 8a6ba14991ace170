//! Turns the preprocessor's tokens into the grammar's terminals, settling what one token of lookahead cannot.

use umbrage_base::{Diagnostic, Handle, Span, limits};

use super::classes::Class;
use super::terminal::{Input, Terminal};
use super::words::Words;
use crate::lexer::{Kind, Token};
use crate::preprocess::Preprocessor;

pub(super) struct Feed<'s, 'a, 'r> {
    preprocessor: &'s mut Preprocessor<'a, 'r>,
    follows_assign: bool,
    /// For each open template, the brackets that are open in it.
    templates: Vec<isize>,
    /// How many of the preprocessor's definitions `Words` knows of.
    definitions: usize,
}

/// Tokens on loan from the preprocessor, last first. Most are read from here, with no call and no store.
#[derive(Default)]
pub(super) struct Loan<'t>(std::slice::Iter<'t, Token>);

/// How much of a [`Loan`] was not read.
#[derive(Clone, Copy)]
pub(super) struct Unread(usize);

impl Loan<'_> {
    /// The next input, if its terminal is the same wherever it stands.
    #[inline(always)]
    pub(super) fn next(&mut self, words: &Words) -> Option<Input> {
        let settled = |token: &Token| *words.settled.get(token.name.index())?;
        let mut rest = self.0.clone();
        let token = rest.next_back()?;
        if let Some(terminal) = settled(token) {
            self.0 = rest;
            return Some(Input { terminal, name: token.name, span: token.span });
        }
        let word = rest.next_back()?;
        (token.kind == Kind::Dot && settled(word) == Some(Terminal::Name)).then(|| {
            self.0 = rest;
            Input {
                terminal: Terminal::Member,
                name: word.name,
                span: Span { end: word.span.end, ..token.span },
            }
        })
    }

    #[inline(always)]
    pub(super) fn end(self) -> Unread {
        Unread(self.0.len())
    }
}

impl<'s, 'a, 'r> Feed<'s, 'a, 'r> {
    pub(super) fn new(preprocessor: &'s mut Preprocessor<'a, 'r>) -> Self {
        Self { preprocessor, follows_assign: false, templates: Vec::new(), definitions: 0 }
    }

    /// In a template, the brackets must be counted, so nothing is lent.
    #[inline(always)]
    pub(super) fn lend(&self) -> Loan<'_> {
        if self.templates.is_empty() { Loan(self.preprocessor.ready().iter()) } else { Loan::default() }
    }

    #[inline(always)]
    pub(super) fn take_back(&mut self, Unread(count): Unread) {
        if let Some(last) = self.preprocessor.ready().get(count).filter(|_| self.templates.is_empty()) {
            self.follows_assign = last.kind == Kind::Assign;
            self.preprocessor.keep_ready(count);
        }
    }

    #[inline(never)]
    pub(super) fn next(&mut self, words: &mut Words) -> Input {
        let mut token = self.read();
        self.catch_up(words);
        let terminal = self.settle(&mut token, words);
        // Looking ahead may have read directives.
        self.catch_up(words);
        if let Some(brackets) = self.templates.last_mut() {
            *brackets += terminal.opens();
        }
        self.follows_assign = terminal == Terminal::Assign;
        Input { terminal, name: token.name, span: token.span }
    }

    #[inline(always)]
    fn catch_up(&mut self, words: &mut Words) {
        let Preprocessor { names, kinds, macros, row_major, .. } = self.preprocessor;
        words.row_major = *row_major;
        if words.settled.len() < names.len() {
            words.learn(names, kinds);
        }
        for name in macros.defined_since(&mut self.definitions) {
            words.settled[name.index()] = None;
        }
    }

    #[inline(never)]
    fn skip(&mut self) -> Token {
        self.read()
    }

    #[inline(always)]
    fn read(&mut self) -> Token {
        loop {
            let token = self.preprocessor.next();
            if token.kind != Kind::Pragma {
                return token;
            }
        }
    }

    fn peek(&mut self) -> Token {
        let token = self.skip();
        self.preprocessor.unread(token);
        token
    }

    /// The terminal of a token that may be new or depend on its neighbours.
    #[inline(always)]
    fn settle(&mut self, token: &mut Token, words: &mut Words) -> Terminal {
        if token.kind == Kind::Dot {
            return self.member(token);
        }
        if !self.templates.is_empty() && self.closes_template(*token) {
            return Terminal::TemplateEnd;
        }
        if token.kind == Kind::End || words.has_given_up() && token.kind == Kind::Semicolon {
            return Terminal::End;
        }
        if let Some(terminal) = words.settled[token.name.index()] {
            return terminal;
        }
        let class = words.class(token.name, self.preprocessor);
        class.terminal().unwrap_or_else(|| self.ambiguous_word(token, class, words))
    }

    fn member(&mut self, dot: &mut Token) -> Terminal {
        let token = self.skip();
        if token.kind != Kind::Word {
            self.preprocessor.unread(token);
            return Terminal::Stray;
        }
        (dot.name, dot.span.end) = (token.name, token.span.end);
        Terminal::Member
    }

    /// Takes one `>` from the front of a token, if a template is waiting for it.
    fn closes_template(&mut self, token: Token) -> bool {
        if token.kind == Kind::Semicolon {
            self.templates.pop_if(|&mut brackets| brackets <= 0);
        }
        let is_closer = matches!(token.kind, Kind::Greater | Kind::ShiftRight);
        let closes = self.templates.pop_if(|&mut brackets| is_closer && brackets == 0).is_some();
        if closes && token.kind == Kind::ShiftRight {
            let name = self.preprocessor.names.intern(">");
            self.preprocessor.unread(Token { kind: Kind::Greater, name, ..token });
        }
        closes
    }

    fn ambiguous_word(&mut self, token: &mut Token, class: Class, words: &Words) -> Terminal {
        // A state's value may be spelled like a modifier or a type, as in `MinFilter = linear;`.
        if self.follows_assign && matches!(self.peek().kind, Kind::Semicolon | Kind::Bar) {
            return Terminal::Name;
        }
        match class {
            Class::Modifier(_) => return Terminal::Modifier,
            Class::Joining => return Terminal::Stray,
            _ => {}
        }
        let is_type = words.types.lookup(token.name);
        match class {
            _ if is_type == Some(true) => Terminal::Type,
            Class::SoftModifier(_) if self.peek().kind == Kind::Word => Terminal::Modifier,
            Class::Assembly => self.assembly(token),
            _ if is_type == Some(false) => Terminal::Name,
            Class::SoftModifier(_) | Class::Scoped => Terminal::Name,
            Class::Template { .. } if self.peek().kind == Kind::Less => {
                self.skip();
                self.templates.push(0);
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
        if self.peek().kind != Kind::OpenBrace {
            return Terminal::Reserved;
        }
        let mut text = String::new();
        for _ in 0..=u8::from(is_declaration) {
            keyword.span.end = loop {
                let token = self.skip();
                match token.kind {
                    Kind::CloseBrace | Kind::End => break token.span.end,
                    Kind::OpenBrace => text.clear(),
                    _ => {
                        let offset = token.span.start.saturating_sub(keyword.span.start) as usize;
                        let gap = Some(offset.saturating_sub(text.len())).filter(|&gap| gap < WIDEST_GAP);
                        let is_apart = token.follows_space || token.starts_line;
                        let filler = if token.starts_line { "\n" } else { " " };
                        if is_apart || text.is_empty() {
                            text += &filler.repeat(gap.unwrap_or(0).max(1));
                        }
                        text += &self.preprocessor.names[token.name];
                    }
                }
            };
            if self.peek().kind != Kind::Word {
                break;
            }
        }
        keyword.name = self.preprocessor.names.intern(&text);
        Terminal::Assembly
    }

    #[cold]
    pub(super) fn too_deep(&mut self, span: Span, what: &str, limit: usize) {
        self.preprocessor.abort(Diagnostic::limit(span, what, limit));
    }
}
