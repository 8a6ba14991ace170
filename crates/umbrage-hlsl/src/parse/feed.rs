//! Turns the preprocessor's tokens into the grammar's terminals, settling what one token of lookahead cannot.

use umbrage_base::{Diagnostic, Handle, Name, Span, limits};

use super::classes::{Class, classify_mark, classify_word};
use super::terminal::{Input, Terminal};
use super::words::Words;
use crate::lexer::{Kind, Token};
use crate::preprocess::Preprocessor;

pub(super) struct Feed<'s, 'a, 'r> {
    preprocessor: &'s mut Preprocessor<'a, 'r>,
    previous: Terminal,
    brackets: isize,
    /// The value of `brackets` at each open template.
    templates: Vec<isize>,
}

impl<'s, 'a, 'r> Feed<'s, 'a, 'r> {
    pub(super) fn new(preprocessor: &'s mut Preprocessor<'a, 'r>) -> Self {
        Self { preprocessor, previous: Terminal::Semicolon, brackets: 0, templates: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn next(&mut self, words: &mut Words) -> Input {
        let settled = |token: &Token| {
            let terminal = (*words.settled.get(token.name.index())?).filter(|_| self.templates.is_empty())?;
            Some(Input { terminal, name: token.name, span: token.span })
        };
        let input = match self.preprocessor.next_if_ready(settled) {
            Some(input) => input,
            None => self.settle_next(words),
        };
        self.brackets += input.terminal.opens();
        if self.brackets > limits::NESTING as isize {
            self.too_deep(input.span);
        }
        self.previous = input.terminal;
        input
    }

    #[inline(never)]
    fn settle_next(&mut self, words: &mut Words) -> Input {
        let mut token = self.preprocessor.next();
        if token.kind == Kind::Pragma {
            token = self.skip();
        }
        let terminal = self.settle(&mut token, words);
        words.row_major = self.preprocessor.row_major;
        Input { terminal, name: token.name, span: token.span }
    }

    #[inline(never)]
    fn skip(&mut self) -> Token {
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
        let class = self.class(*token, words);
        class.terminal().unwrap_or_else(|| self.ambiguous_word(token.name, class, &mut token.span, words))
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

    fn class(&mut self, Token { kind, name, .. }: Token, words: &mut Words) -> Class {
        let names = &mut self.preprocessor.names;
        if let Some(&class) = words.classes.get(name.index()).filter(|&&class| class != Class::Unseen) {
            return class;
        }
        let class = if kind == Kind::Word { classify_word(name, names) } else { classify_mark(kind) };
        if class == Class::Scoped {
            words.types.paths.add(name, names);
        }
        words.classify(name, class);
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

    fn ambiguous_word(&mut self, name: Name, class: Class, span: &mut Span, words: &Words) -> Terminal {
        // A state's value may be spelled like a modifier or a type, as in `MinFilter = linear;`.
        if self.previous == Terminal::Assign && matches!(self.peek().kind, Kind::Semicolon | Kind::Bar) {
            return Terminal::Name;
        }
        if let Class::Modifier(_) = class {
            return Terminal::Modifier;
        }
        let is_type = words.types.lookup(name);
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
