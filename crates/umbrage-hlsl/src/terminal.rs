//! What the grammar reads.

use umbrage_base::Name;
use umbrage_hlsl_ir::{BinaryOp, UnaryOp};

/// A terminal and its spelling, which is empty for punctuation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme(pub(crate) Terminal, pub(crate) Name);

/// The feed has ended the parse, after an error or at a limit.
#[derive(Debug)]
pub(crate) struct Stopped;

pub(crate) type ParseError = lalrpop_util::ParseError<u32, Lexeme, Stopped>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Terminal {
    Name,
    Type,
    Known,
    /// A template's name and its `<`.
    Template,
    /// The `>` that ends a type.
    TemplateEnd,
    /// The `>` that ends the name of a function or a variable.
    ValueTemplateEnd,
    /// `>::`.
    TemplateScope,
    /// `template<`.
    TemplateHead,
    TemplateHeadEnd,
    /// `template` with no parameters, which asks for an instance.
    Instantiate,
    /// `typename` or `class` in a template's head.
    Typename,
    Modifier,
    /// One that follows its type, as in `int const`.
    LateModifier,
    Integer,
    Float,
    Character,
    String,
    True,
    False,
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
    ConstantBuffer,
    TextureBuffer,
    Compile,
    Continue,
    Default,
    Discard,
    Do,
    Else,
    Enum,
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
    Using,
    /// Before a parenthesis.
    SizeOf,
    BareSizeOf,
    Decltype,
    Assert,
    While,
    /// A word of C++ that HLSL keeps but does not use.
    Reserved,
    /// What no rule takes.
    Stray,
    /// Stands for the text that is skipped after a syntax error.
    Skipped,
    End,
}

impl Terminal {
    /// Whether a name after this may be one that is being declared.
    pub(crate) fn may_precede_declarator(self) -> bool {
        use Terminal::*;
        matches!(
            self,
            Name | Type
                | Known
                | TemplateEnd
                | Modifier
                | Comma
                | Struct
                | Class
                | Interface
                | Namespace
                | Enum
                | Using
        )
    }
}
