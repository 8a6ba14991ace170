//! Turns the preprocessor's tokens into the grammar's terminals, settling what one token of lookahead cannot.

use std::cell::RefCell;

use umbrage_base::{Diagnostic, Handle, Name, Span, limits};
use umbrage_hlsl_ir::{BinaryOp, UnaryOp};

use super::Shared;
use super::words::{Class, classify};
use crate::ast::Modifiers;
use crate::lexer::{Kind, Token};
use crate::operators::{binary_op, update_op};
use crate::preprocess::Preprocessor;

/// Syntax errors after which parsing stops. Each recovery costs time in proportion to the nesting.
const MOST_SYNTAX_ERRORS: usize = 10;

/// An operator's place in its `ALL`. With every payload of this size, a terminal stays in two registers.
pub(crate) type Code = u32;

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
    True,
    False,
    Binary(Code),
    Sign(Code),
    Step(Code),
    Update(Code),
    Unary(Code),
    /// A dot and the word after it.
    Member(Name),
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
    Question,
    Assign,
    /// A whole `asm` block.
    Assembly,
    Break,
    Case,
    ConstantBuffer,
    TextureBuffer,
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
    Struct,
    Class,
    Interface,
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

    follows_assign: bool,
    brackets: isize,
    /// The value of `brackets` at each open template.
    templates: Vec<isize>,
}

impl<'s, 'a, 'r> Feed<'s, 'a, 'r> {
    pub(super) fn new(preprocessor: &'s mut Preprocessor<'a, 'r>, shared: &'s RefCell<Shared>) -> Self {
        Self { preprocessor, shared, follows_assign: false, brackets: 0, templates: Vec::new() }
    }

    #[inline(always)]
    fn take(&mut self) -> Token {
        loop {
            let token = self.preprocessor.next();
            if token.kind != Kind::Pragma {
                return token;
            }
            self.shared.borrow_mut().row_major = self.preprocessor.row_major;
        }
    }

    #[inline(never)]
    fn skip(&mut self) -> Token {
        self.take()
    }

    fn peek(&mut self) -> Token {
        let token = self.skip();
        self.preprocessor.unread(token);
        token
    }

    #[inline(always)]
    fn member(&mut self, span: &mut Span) -> Terminal {
        let token = self.skip();
        if token.kind != Kind::Word {
            self.preprocessor.unread(token);
            return Terminal::Stray;
        }
        span.end = token.span.end;
        Terminal::Member(token.name)
    }

    #[inline(always)]
    fn word(&mut self, name: Name, span: &mut Span) -> Terminal {
        let class = self.shared.borrow().classes.get(name.index()).copied();
        match class {
            Some(Class::Plain) => Terminal::Name(name),
            Some(Class::Known(_)) => Terminal::Known(name),
            Some(Class::Keyword(terminal)) => terminal,
            _ => {
                // A copy, so that the caller's span can stay in registers.
                let mut whole = *span;
                let terminal = self.rare_word(name, class, &mut whole);
                span.end = whole.end;
                terminal
            }
        }
    }

    #[inline(never)]
    fn rare_word(&mut self, name: Name, class: Option<Class>, span: &mut Span) -> Terminal {
        match class {
            None | Some(Class::Unseen) => self.new_word(name, span),
            Some(class) => self.ambiguous_word(name, class, span),
        }
    }

    fn new_word(&mut self, name: Name, span: &mut Span) -> Terminal {
        let (names, mut shared) = (&mut self.preprocessor.names, self.shared.borrow_mut());
        if shared.classes.len() <= name.index() {
            shared.classes.resize(name.index() + 256, Class::Unseen);
        }
        shared.classes[name.index()] =
            if names[name].bytes().fold(false, |found, byte| found | (byte == b':')) {
                shared.types.paths.add(name, names);
                Class::Scoped
            } else {
                classify(name, &names[name])
            };
        drop(shared);
        self.word(name, span)
    }

    fn ambiguous_word(&mut self, name: Name, class: Class, span: &mut Span) -> Terminal {
        // A state's value may be spelled like a modifier or a type, as in `MinFilter = linear;`.
        if self.follows_assign && matches!(self.peek().kind, Kind::Semicolon | Kind::Bar) {
            return Terminal::Name(name);
        }
        if let Class::Modifier(modifier) = class {
            return Terminal::Modifier(modifier);
        }
        let is_type = self.shared.borrow().types.lookup(name);
        match class {
            _ if is_type == Some(true) => Terminal::Type(name),
            Class::SoftModifier(modifier) if self.peek().kind == Kind::Word => Terminal::Modifier(modifier),
            Class::Assembly => self.assembly(name, span),
            _ if is_type == Some(false) => Terminal::Name(name),
            Class::SoftModifier(_) | Class::Scoped => Terminal::Name(name),
            Class::Template { .. } if self.peek().kind == Kind::Less => {
                self.skip();
                self.templates.push(self.brackets);
                if self.templates.len() > limits::NESTING {
                    self.too_deep(*span);
                }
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

    /// A token that is neither a word nor in [`FIXED`]. `None` ends the input.
    #[inline(always)]
    fn varying(&mut self, token: Token, span: &mut Span) -> Option<Terminal> {
        Some(match token.kind {
            Kind::End => return None,
            Kind::Integer => Terminal::Integer(token.name),
            Kind::Float => Terminal::Float(token.name),
            Kind::Character => Terminal::Character(token.name),
            Kind::String => Terminal::String(token.name),
            Kind::Dot => self.member(span),
            Kind::Greater | Kind::ShiftRight if self.templates.last() == Some(&self.brackets) => {
                self.close_template(token)
            }
            Kind::Greater => Terminal::Greater,
            Kind::ShiftRight => Terminal::Binary(BinaryOp::ShiftRight as Code),
            Kind::Semicolon if self.shared.borrow().errors.len() >= MOST_SYNTAX_ERRORS => return None,
            Kind::Semicolon => {
                self.templates.pop_if(|&mut brackets| brackets >= self.brackets);
                Terminal::Semicolon
            }
            _ => Terminal::Stray,
        })
    }

    /// Takes one `>` from the front of a token.
    fn close_template(&mut self, token: Token) -> Terminal {
        self.templates.pop();
        if token.kind == Kind::ShiftRight {
            self.preprocessor.unread(Token { kind: Kind::Greater, ..token });
        }
        Terminal::TemplateEnd
    }
}

/// For each kind of token that is always the same terminal, that terminal and the brackets that it opens.
static FIXED: [(Terminal, i8); 256] = {
    let (mut table, mut index) = ([(Terminal::Stray, 0); 256], 0);
    while index < Kind::PUNCTUATION.len() {
        table[Kind::PUNCTUATION[index] as usize] = fixed(Kind::PUNCTUATION[index]);
        index += 1;
    }
    table
};

const fn fixed(kind: Kind) -> (Terminal, i8) {
    let terminal = match kind {
        Kind::OpenParen => return (Terminal::OpenParen, 1),
        Kind::OpenBracket => return (Terminal::OpenBracket, 1),
        Kind::OpenBrace => return (Terminal::OpenBrace, 1),
        Kind::CloseParen => return (Terminal::CloseParen, -1),
        Kind::CloseBracket => return (Terminal::CloseBracket, -1),
        Kind::CloseBrace => return (Terminal::CloseBrace, -1),
        Kind::Greater | Kind::ShiftRight => Terminal::Stray,
        Kind::Less => Terminal::Less,
        Kind::Comma => Terminal::Comma,
        Kind::Colon => Terminal::Colon,
        Kind::Question => Terminal::Question,
        Kind::Assign => Terminal::Assign,
        Kind::Plus => Terminal::Sign(BinaryOp::Add as Code),
        Kind::Minus => Terminal::Sign(BinaryOp::Subtract as Code),
        Kind::Increment => Terminal::Step(BinaryOp::Add as Code),
        Kind::Decrement => Terminal::Step(BinaryOp::Subtract as Code),
        Kind::Bang => Terminal::Unary(UnaryOp::Not as Code),
        Kind::Tilde => Terminal::Unary(UnaryOp::Complement as Code),
        _ => match (binary_op(kind), update_op(kind)) {
            (Some(op), _) => Terminal::Binary(op as Code),
            (_, Some(op)) => Terminal::Update(op as Code),
            _ => Terminal::Stray,
        },
    };
    (terminal, 0)
}

impl Iterator for Feed<'_, '_, '_> {
    type Item = (u32, Terminal, u32);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let token @ Token { kind, name, mut span, .. } = self.take();
        let terminal = if kind == Kind::Word {
            self.word(name, &mut span)
        } else {
            match FIXED[kind as usize] {
                (Terminal::Stray, _) => self.varying(token, &mut span)?,
                (terminal, opened) => {
                    self.brackets += isize::from(opened);
                    if self.brackets > limits::NESTING as isize {
                        self.too_deep(span);
                    }
                    terminal
                }
            }
        };
        self.follows_assign = kind == Kind::Assign;
        Some((span.start, terminal, span.end))
    }
}
