//! What the grammar reads.

use umbrage_base::Name;

/// A terminal and its spelling. As all have the same value, shifting one takes no branch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme(pub(crate) Terminal, pub(crate) Name);

/// In the grammar's order, which makes finding a terminal's column free.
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
    /// A word of C++ that HLSL keeps but does not use.
    Reserved,
    /// What no rule takes.
    Stray,
}

impl Terminal {
    /// How many more brackets are open after it.
    #[inline(always)]
    pub(super) fn opens(self) -> isize {
        const OPENING: u64 = 1 << Terminal::OpenParen as u8
            | 1 << Terminal::OpenBracket as u8
            | 1 << Terminal::OpenBrace as u8;
        const CLOSING: u64 = 1 << Terminal::CloseParen as u8
            | 1 << Terminal::CloseBracket as u8
            | 1 << Terminal::CloseBrace as u8;
        (OPENING >> self as u8 & 1) as isize - (CLOSING >> self as u8 & 1) as isize
    }
}
