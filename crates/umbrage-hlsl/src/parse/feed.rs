//! Turns the preprocessor's tokens into the grammar's terminals, settling what one token of lookahead cannot.

use std::cell::RefCell;

use umbrage_base::{Diagnostic, Handle, Name, Span, limits};
use umbrage_hlsl_ir::{BinaryOp, StructKind, UnaryOp};

use super::Shared;
use super::words::{Class, classify};
use crate::ast::Modifiers;
use crate::lexer::{Kind, Token};
use crate::operators::{binary_op, update_op};
use crate::preprocess::Preprocessor;

/// Syntax errors after which parsing stops. Each recovery costs time in proportion to the nesting.
const MOST_SYNTAX_ERRORS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Terminal {
    Name(Name),
    Type(Name),
    Known(Name),
    /// A template's name and its `<`.
    Template(Name),
    TemplateEnd,
    Modifier(Modifiers),
    Integer(Name),
    Float(Name),
    Character(Name),
    String(Name),
    Bool(bool),
    Binary(BinaryOp),
    Sign(BinaryOp),
    Step(BinaryOp),
    Update(BinaryOp),
    Unary(UnaryOp),
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Less,
    Greater,
    Comma,
    Semicolon,
    Colon,
    Dot,
    Question,
    Assign,
    /// A whole `asm` block.
    Assembly,
    Break,
    Case,
    /// Whether it is a `tbuffer`.
    Buffer(bool),
    Compile,
    Continue,
    Default,
    Discard,
    Do,
    Else,
    For,
    Group(Name),
    If,
    Namespace,
    Null,
    PackOffset,
    Pass(Name),
    Register,
    Return,
    States(Name),
    Struct(StructKind),
    Switch,
    Technique(Name),
    Typedef,
    Unsigned,
    While,
    /// A word of C++ that HLSL keeps but does not use.
    Reserved,
    /// What no rule takes.
    Stray,
}

pub(super) struct Feed<'s, 'a, 'r> {
    preprocessor: &'s mut Preprocessor<'a, 'r>,
    shared: &'s RefCell<Shared>,
    peeked: Option<Token>,
    follows_assign: bool,
    brackets: usize,
    /// The value of `brackets` at each open template.
    templates: Vec<usize>,
}

impl<'s, 'a, 'r> Feed<'s, 'a, 'r> {
    pub(super) fn new(preprocessor: &'s mut Preprocessor<'a, 'r>, shared: &'s RefCell<Shared>) -> Self {
        Self { preprocessor, shared, peeked: None, follows_assign: false, brackets: 0, templates: Vec::new() }
    }

    #[inline(always)]
    fn take(&mut self) -> Token {
        if let Some(token) = self.peeked.take() {
            return token;
        }
        loop {
            let token = self.preprocessor.next();
            if token.kind != Kind::Pragma {
                return token;
            }
            self.shared.borrow_mut().row_major = self.preprocessor.row_major;
        }
    }

    #[inline(never)]
    fn peek(&mut self) -> Token {
        let token = self.take();
        *self.peeked.insert(token)
    }

    #[inline]
    fn word(&mut self, name: Name, span: &mut Span) -> Terminal {
        let (class, declared_as_type) = {
            let shared = &mut *self.shared.borrow_mut();
            let class = match shared.classes.get(name.index()) {
                None | Some(Class::Unseen) => Self::learn(self.preprocessor, shared, name),
                Some(&class) => class,
            };
            (class, shared.types.lookup(name))
        };
        match (class, declared_as_type) {
            (Class::Keyword(terminal), _) => terminal,
            (Class::Plain | Class::SoftModifier(_), Some(true)) => Terminal::Type(name),
            (Class::Plain, _) => Terminal::Name(name),
            (Class::Known(_), None) => Terminal::Known(name),
            _ => self.ambiguous_word(name, class, declared_as_type, span),
        }
    }

    #[inline(never)]
    fn learn(preprocessor: &mut Preprocessor<'_, '_>, shared: &mut Shared, name: Name) -> Class {
        let names = &mut preprocessor.names;
        if names[name].as_bytes().contains(&b':') {
            shared.types.paths.add(name, names);
        }
        if shared.classes.len() <= name.index() {
            shared.classes.resize(name.index() + 128, Class::Unseen);
        }
        shared.classes[name.index()] = classify(name, &names[name]);
        shared.classes[name.index()]
    }

    fn ambiguous_word(
        &mut self,
        name: Name,
        class: Class,
        is_type: Option<bool>,
        span: &mut Span,
    ) -> Terminal {
        // A state's value may be spelled like a modifier or a type, as in `MinFilter = linear;`.
        if self.follows_assign && matches!(self.peek().kind, Kind::Semicolon | Kind::Bar) {
            return Terminal::Name(name);
        }
        match class {
            Class::Modifier(modifier) => Terminal::Modifier(modifier),
            Class::SoftModifier(modifier) if self.peek().kind == Kind::Word => Terminal::Modifier(modifier),
            Class::Assembly => self.assembly(name, span),
            _ if is_type == Some(false) => Terminal::Name(name),
            Class::SoftModifier(_) => Terminal::Name(name),
            Class::Template { .. } if is_type.is_none() && self.peek().kind == Kind::Less => {
                self.peeked = None;
                self.templates.push(self.brackets);
                self.check_nesting(*span);
                Terminal::Template(name)
            }
            _ => Terminal::Type(name),
        }
    }

    /// Skips `asm { ... }`, and a `decl { ... }` before it.
    fn assembly(&mut self, keyword: Name, span: &mut Span) -> Terminal {
        let is_declaration = self.preprocessor.names[keyword].eq_ignore_ascii_case("decl");
        if self.peek().kind != Kind::OpenBrace {
            return Terminal::Reserved;
        }
        for _ in 0..=u8::from(is_declaration) {
            while !matches!(self.peek().kind, Kind::CloseBrace | Kind::End) {
                self.peeked = None;
            }
            span.end = self.peeked.take().map_or(span.end, |token| token.span.end);
            if self.peek().kind != Kind::Word {
                break;
            }
        }
        Terminal::Assembly
    }

    #[inline]
    fn open(&mut self, terminal: Terminal, span: Span) -> Terminal {
        self.brackets += 1;
        self.check_nesting(span);
        terminal
    }

    #[inline]
    fn close(&mut self, terminal: Terminal) -> Terminal {
        self.brackets = self.brackets.saturating_sub(1);
        terminal
    }

    #[inline]
    fn check_nesting(&mut self, span: Span) {
        if self.brackets + self.templates.len() > limits::NESTING {
            self.preprocessor.abort(Diagnostic::limit(span, "brackets inside each other", limits::NESTING));
        }
    }

    /// Takes one `>` from the front of a token.
    fn close_template(&mut self, token: Token) -> Terminal {
        self.templates.pop();
        if token.kind == Kind::ShiftRight {
            self.peeked = Some(Token { kind: Kind::Greater, ..token });
        }
        Terminal::TemplateEnd
    }
}

impl Iterator for Feed<'_, '_, '_> {
    type Item = (u32, Terminal, u32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let token @ Token { kind, name, mut span, .. } = self.take();
        let terminal = match kind {
            Kind::End => return None,
            Kind::Word => self.word(name, &mut span),
            Kind::Integer => Terminal::Integer(name),
            Kind::Float => Terminal::Float(name),
            Kind::Character => Terminal::Character(name),
            Kind::String => Terminal::String(name),
            Kind::OpenParen => self.open(Terminal::OpenParen, span),
            Kind::OpenBracket => self.open(Terminal::OpenBracket, span),
            Kind::OpenBrace => self.open(Terminal::OpenBrace, span),
            Kind::CloseParen => self.close(Terminal::CloseParen),
            Kind::CloseBracket => self.close(Terminal::CloseBracket),
            Kind::CloseBrace => self.close(Terminal::CloseBrace),
            Kind::Greater | Kind::ShiftRight if self.templates.last() == Some(&self.brackets) => {
                self.close_template(token)
            }
            Kind::Semicolon if self.shared.borrow().errors.len() >= MOST_SYNTAX_ERRORS => return None,
            Kind::Semicolon => {
                self.templates.pop_if(|&mut brackets| brackets >= self.brackets);
                Terminal::Semicolon
            }
            Kind::Less => Terminal::Less,
            Kind::Greater => Terminal::Greater,
            Kind::Comma => Terminal::Comma,
            Kind::Colon => Terminal::Colon,
            Kind::Dot => Terminal::Dot,
            Kind::Question => Terminal::Question,
            Kind::Assign => Terminal::Assign,
            Kind::Plus => Terminal::Sign(BinaryOp::Add),
            Kind::Minus => Terminal::Sign(BinaryOp::Subtract),
            Kind::Increment => Terminal::Step(BinaryOp::Add),
            Kind::Decrement => Terminal::Step(BinaryOp::Subtract),
            Kind::Bang => Terminal::Unary(UnaryOp::Not),
            Kind::Tilde => Terminal::Unary(UnaryOp::Complement),
            _ => (binary_op(kind).map(Terminal::Binary).or(update_op(kind).map(Terminal::Update)))
                .unwrap_or(Terminal::Stray),
        };
        self.follows_assign = kind == Kind::Assign;
        Some((span.start, terminal, span.end))
    }
}
