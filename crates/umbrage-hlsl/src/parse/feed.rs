//! Turns the preprocessor's tokens into the grammar's terminals, settling what one token of lookahead cannot.

use std::cell::RefCell;

use umbrage_base::{Diagnostic, Handle, Name, Span, limits};

use super::Shared;
use super::terminal::{Lexeme, Terminal};
use super::words::{Class, classify_mark, classify_word};
use crate::lexer::{Kind, Token};
use crate::preprocess::Preprocessor;

pub(super) struct Feed<'s, 'a, 'r> {
    preprocessor: &'s mut Preprocessor<'a, 'r>,
    shared: &'s RefCell<Shared>,
    previous: Terminal,
    brackets: isize,
    /// The value of `brackets` at each open template.
    templates: Vec<isize>,
}

impl Iterator for Feed<'_, '_, '_> {
    type Item = (u32, Lexeme, u32);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let mut token = self.preprocessor.next();
        let settled = self.shared.borrow().settled.get(token.name.index()).copied().flatten();
        let terminal = match settled {
            Some(terminal) if self.templates.is_empty() => terminal,
            _ => {
                // Only this copy needs an address.
                let mut whole = token;
                let terminal = self.settle(&mut whole)?;
                token = whole;
                terminal
            }
        };
        self.brackets += terminal.opens();
        if self.brackets > limits::NESTING as isize {
            self.too_deep(token.span);
        }
        self.previous = terminal;
        Some((token.span.start, Lexeme(terminal, token.name), token.span.end))
    }
}

impl<'s, 'a, 'r> Feed<'s, 'a, 'r> {
    pub(super) fn new(preprocessor: &'s mut Preprocessor<'a, 'r>, shared: &'s RefCell<Shared>) -> Self {
        Self { preprocessor, shared, previous: Terminal::Semicolon, brackets: 0, templates: Vec::new() }
    }

    #[inline(never)]
    fn skip(&mut self) -> Token {
        loop {
            let token = self.preprocessor.next();
            if token.kind != Kind::Pragma {
                return token;
            }
            self.shared.borrow_mut().row_major = self.preprocessor.row_major;
        }
    }

    fn peek(&mut self) -> Token {
        let token = self.skip();
        self.preprocessor.unread(token);
        token
    }

    /// The terminal of a token that is new or depends on its neighbours. `None` ends the input.
    #[inline(never)]
    fn settle(&mut self, token: &mut Token) -> Option<Terminal> {
        if token.kind == Kind::Dot {
            return Some(self.member(token));
        }
        if token.kind == Kind::Pragma {
            self.preprocessor.unread(*token);
            *token = self.skip();
            return self.settle(token);
        }
        if !self.templates.is_empty() && self.closes_template(*token) {
            return Some(Terminal::TemplateEnd);
        }
        if token.kind == Kind::End || token.kind == Kind::Semicolon && self.shared.borrow().has_given_up() {
            return None;
        }
        let class = self.class(*token);
        Some(class.terminal().unwrap_or_else(|| self.ambiguous_word(token.name, class, &mut token.span)))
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

    fn class(&mut self, Token { kind, name, .. }: Token) -> Class {
        let (names, mut shared) = (&mut self.preprocessor.names, self.shared.borrow_mut());
        if let Some(&class) = shared.classes.get(name.index()).filter(|&&class| class != Class::Unseen) {
            return class;
        }
        let class = if kind == Kind::Word { classify_word(name, names) } else { classify_mark(kind) };
        if class == Class::Scoped {
            shared.types.paths.add(name, names);
        }
        shared.classify(name, class);
        class
    }

    /// Takes one `>` from the front of a token, if a template is waiting for it.
    fn closes_template(&mut self, token: Token) -> bool {
        if token.kind == Kind::Semicolon {
            self.templates.pop_if(|&mut brackets| brackets >= self.brackets);
        }
        let is_closer = matches!(token.kind, Kind::Greater | Kind::ShiftRight);
        let closes = self.templates.pop_if(|&mut brackets| is_closer && brackets == self.brackets).is_some();
        if closes && token.kind == Kind::ShiftRight {
            let name = self.preprocessor.names.intern(">");
            self.preprocessor.unread(Token { kind: Kind::Greater, name, ..token });
        }
        closes
    }

    fn ambiguous_word(&mut self, name: Name, class: Class, span: &mut Span) -> Terminal {
        // A state's value may be spelled like a modifier or a type, as in `MinFilter = linear;`.
        if self.previous == Terminal::Assign && matches!(self.peek().kind, Kind::Semicolon | Kind::Bar) {
            return Terminal::Name;
        }
        if let Class::Modifier(_) = class {
            return Terminal::Modifier;
        }
        let is_type = self.shared.borrow().types.lookup(name);
        match class {
            _ if is_type == Some(true) => Terminal::Type,
            Class::SoftModifier(_) if self.peek().kind == Kind::Word => Terminal::Modifier,
            Class::Assembly => self.assembly(name, span),
            _ if is_type == Some(false) => Terminal::Name,
            Class::SoftModifier(_) | Class::Scoped => Terminal::Name,
            Class::Template { .. } if self.peek().kind == Kind::Less => {
                self.skip();
                self.templates.push(self.brackets);
                if self.templates.len() > limits::NESTING {
                    self.too_deep(*span);
                }
                Terminal::Template
            }
            _ => Terminal::Type,
        }
    }

    /// Skips `asm { ... }`, and a `decl { ... }` before it.
    fn assembly(&mut self, keyword: Name, span: &mut Span) -> Terminal {
        let is_declaration = self.preprocessor.names[keyword].eq_ignore_ascii_case("decl");
        if self.peek().kind != Kind::OpenBrace {
            return Terminal::Reserved;
        }
        for _ in 0..=u8::from(is_declaration) {
            let mut tokens = std::iter::repeat_with(|| self.skip());
            let last = tokens.find(|token| matches!(token.kind, Kind::CloseBrace | Kind::End));
            span.end = last.map_or(span.end, |token| token.span.end);
            if self.peek().kind != Kind::Word {
                break;
            }
        }
        Terminal::Assembly
    }

    #[cold]
    fn too_deep(&mut self, span: Span) {
        self.preprocessor.abort(Diagnostic::limit(span, "brackets inside each other", limits::NESTING));
    }
}
