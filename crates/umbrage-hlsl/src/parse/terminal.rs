//! What the grammar reads.

use umbrage_base::{Name, Span};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Input {
    pub(crate) terminal: Terminal,
    pub(crate) name: Name,
    pub(crate) span: Span,
}

/// How the grammar spells a terminal. All have their name as their value, so shifting one takes no branch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme(pub(crate) Terminal, pub(crate) Name);

/// The columns of the automaton's table, so in the grammar's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Terminal {
    Name,
    Type,
    Known,
    /// A template's name and its `<`.
    Template,
    TemplateEnd,
    Modifier,
    Integer,
    Float,
    Character,
    String,
    True,
    False,
    Binary,
    Sign,
    Step,
    Update,
    Unary,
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
    /// A dot and the word after it.
    Member,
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
    Group,
    If,
    Namespace,
    Null,
    PackOffset,
    Pass,
    Register,
    Return,
    States,
    Struct,
    Class,
    Interface,
    Switch,
    Technique,
    Typedef,
    Unsigned,
    While,
    /// The grammar's `!`.
    Error,
    /// A word of C++ that HLSL keeps but does not use.
    Reserved,
    /// What no rule takes.
    Stray,
    End,
}

impl Terminal {
    pub(crate) const COUNT: usize = Self::End as usize + 1;
    /// Those that most shaders have.
    pub(crate) const COMMON: &[Self] = {
        use Terminal::*;
        &[
            Name,
            Type,
            Known,
            Integer,
            Float,
            Binary,
            Sign,
            OpenParen,
            CloseParen,
            OpenBrace,
            CloseBrace,
            Comma,
            Semicolon,
            Colon,
            Member,
            Assign,
            Modifier,
            Update,
            OpenBracket,
            CloseBracket,
            Less,
            Greater,
            Struct,
            Return,
        ]
    };

    /// How many more brackets are open after it.
    #[inline(always)]
    pub(super) fn opens(self) -> isize {
        static OPENED: [i8; Terminal::COUNT] = {
            let mut table = [0; _];
            table[Terminal::OpenParen as usize] = 1;
            table[Terminal::OpenBracket as usize] = 1;
            table[Terminal::OpenBrace as usize] = 1;
            table[Terminal::CloseParen as usize] = -1;
            table[Terminal::CloseBracket as usize] = -1;
            table[Terminal::CloseBrace as usize] = -1;
            table
        };
        OPENED[self as usize].into()
    }
}
