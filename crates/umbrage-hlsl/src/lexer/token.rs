//! Tokens, and the automaton that defines their kinds.

use logos::Logos;
use umbrage_base::{Name, Names, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) follows_space: bool,
    pub(crate) starts_line: bool,
    /// A macro's name met inside its own expansion, or a word that ends a number in a body. It stays as it is.
    pub(crate) is_inert: bool,
    /// The spelling. A marker has the first name, which is empty.
    pub(crate) name: Name,
    /// For a token from a macro's body, the place where the macro was used.
    pub(crate) span: Span,
}

impl Token {
    pub(crate) fn new(kind: Kind, name: Name, span: Span) -> Self {
        Self { kind, follows_space: false, starts_line: false, is_inert: false, name, span }
    }

    pub(crate) fn marker(kind: Kind, span: Span) -> Self {
        Self::new(kind, Name(0), span)
    }

    pub(crate) fn text(self, names: &Names) -> &str {
        self.kind.fixed_text().unwrap_or_else(|| &names[self.name])
    }

    /// The token as a message names it.
    pub(crate) fn describe(self, names: &Names) -> String {
        match self.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::LineEnd | Kind::EndOfList => "the end of the line".to_owned(),
            _ => format!("`{}`", self.text(names)),
        }
    }
}

macro_rules! kinds {
    ($($punctuation:ident $text:literal)+) => {
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Kind {
            /// As in FXC, a qualified name is one token.
            #[regex(r"(::)?[A-Za-z_][A-Za-z0-9_]*(::[A-Za-z_][A-Za-z0-9_]*)*")]
            Word,
            #[regex(r"([1-9][0-9]*|0[0-7]*|0[xX][0-9a-fA-F]+)([uU][lL]?|[lL][uU]?|[uU]?[iI]64)?")]
            Integer,
            #[regex(r"(([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+)[fFhHlL]?")]
            #[regex(r"1\.#(INF|IND|QNAN|SNAN)[fFhHlL]?")]
            Float,
            #[regex(r#""([^"\\\n]|\\[^\r]|\\\r\n)*""#)]
            String,
            #[regex(r"'([^'\\\n]|\\[^\n][0-9a-fA-F]*)'")]
            Character,
            /// A character that starts no token.
            Stray,
            /// A `#pragma` line that later stages need. Its spelling is the line.
            Pragma,
            $(#[token($text)] $punctuation,)+
            LineEnd,
            /// A block comment that is never closed.
            OpenComment,
            End,
            /// In a macro's body, the argument whose position is in `name`.
            Parameter,
            /// Ends the expansion of the macro whose position is the start of `span`.
            EndOfMacro,
            /// Ends a list of tokens that is being expanded by itself.
            EndOfList,
        }

        impl Kind {
            pub(crate) const PUNCTUATION: &[Self] = &[$(Self::$punctuation),+];

            pub(crate) const fn fixed_text(self) -> Option<&'static str> {
                match self {
                    $(Self::$punctuation => Some($text),)+
                    _ if self as u8 > Self::Pragma as u8 => Some(""),
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Comma "," Semicolon ";" Colon ":" Scope "::" Dot "." Ellipsis "..." Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Increment "++" Decrement "--"
    Ampersand "&" Bar "|" Caret "^" Tilde "~" Bang "!" And "&&" Or "||" ShiftLeft "<<" ShiftRight ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Equal "==" NotEqual "!="
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
    AmpersandAssign "&=" BarAssign "|=" CaretAssign "^=" ShiftLeftAssign "<<=" ShiftRightAssign ">>="
    Hash "#" Paste "##" Charize "#@"
}

/// The kind and length of the token that starts a text.
#[inline(never)]
pub(crate) fn scan(text: &str) -> (Kind, usize) {
    let mut lexer = Kind::lexer(text);
    match lexer.next() {
        Some(Ok(kind)) => (kind, lexer.span().end),
        _ => (Kind::Stray, text.ceil_char_boundary(1)),
    }
}
