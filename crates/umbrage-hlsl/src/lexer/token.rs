//! Tokens, and the automaton that defines their kinds.

use logos::{Filter, Lexer, Logos, Skip};
use umbrage_base::{Name, Names, Span};

use super::comments::{block_comment_end, line_comment_end};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub(crate) kind: TokenKind,
    pub(crate) follows_space: bool,
    pub(crate) starts_line: bool,
    /// No macro or parameter replaces it. That holds for a macro's name inside its own expansion, and as in FXC for a
    /// word that ends a number in a macro's body.
    pub(crate) is_inert: bool,
    /// The spelling. A marker or a punctuation mark has the first name, which is empty.
    pub(crate) name: Name,
    /// For a token from a macro's body, the place where the macro was used.
    pub(crate) span: Span,
}

impl Token {
    pub(crate) fn new(kind: TokenKind, name: Name, span: Span) -> Self {
        Self { kind, follows_space: false, starts_line: false, is_inert: false, name, span }
    }

    pub(crate) fn marker(kind: TokenKind, span: Span) -> Self {
        Self::new(kind, Name(0), span)
    }

    pub(crate) fn starts_directive(self) -> bool {
        self.kind == TokenKind::Hash && self.starts_line
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self.kind, TokenKind::Integer | TokenKind::Float)
    }

    pub(crate) fn text(self, names: &Names) -> &str {
        self.kind.fixed_text().unwrap_or_else(|| &names[self.name])
    }

    /// The token as a message names it.
    pub(crate) fn describe(self, names: &Names) -> String {
        match self.kind {
            TokenKind::End => "the end of the file".to_owned(),
            TokenKind::LineEnd | TokenKind::EndOfList => "the end of the line".to_owned(),
            _ => format!("`{}`", self.text(names)),
        }
    }
}

macro_rules! kinds {
    ($($punctuation:ident $text:literal)+) => {
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
        #[logos(extras = LineState)]
        // DOS editors end a file with 0x1a, so that is space too.
        #[logos(skip r"([ \t\x0b\x0c\r\x1a]|\\\r?\n)+")]
        #[logos(skip("//", line_comment))]
        pub(crate) enum TokenKind {
            #[regex(r"[A-Za-z_][A-Za-z0-9_]*", join_scopes)]
            Word,
            #[regex(r"([1-9][0-9]*|0[0-7]*|0[xX][0-9a-fA-F]+)([uU][lL]?|[lL][uU]?|[uU]?[iI]64)?")]
            #[regex(r"([1-9][0-9]*|0[0-7]*|0[xX][0-9a-fA-F]+)([uU]?(ll|LL)|(ll|LL)[uU])")]
            #[regex(r"0[bB][01]+([uU]?(l|L|ll|LL)?|(l|L|ll|LL)[uU])")]
            Integer,
            #[regex(r"(([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+)[fFhHlL]?")]
            #[regex(r"0[xX]([0-9a-fA-F]+\.?|[0-9a-fA-F]*\.[0-9a-fA-F]+)[pP][+-]?[0-9]+[fFhHlL]?")]
            #[regex(r"1\.#(INF|IND|QNAN|SNAN)[fFhHlL]?")]
            Float,
            #[regex(r#""([^"\\\n]|\\[^\r]|\\\r\n)*""#)]
            String,
            #[regex(r"'([^'\\\n]|\\[^\n][0-9a-fA-F]*)'")]
            Character,
            /// A character that starts no token.
            #[regex(".", priority = 0)]
            Stray,
            /// A `#pragma` line that later stages need. Its spelling is the line.
            Pragma,
            $(#[token($text)] $punctuation,)+
            #[token("::", rooted_word)]
            Scope,
            #[regex(r"\n[ \t\r\n]*", line_end)]
            LineEnd,
            /// A block comment that is never closed.
            #[token("/*", block_comment)]
            OpenComment,
            /// A zero byte. Callers in C often count it, and whatever lies after it in their buffer.
            #[token("\0")]
            Terminator,
            End,
            /// In a macro's body, the argument whose position is in `name`.
            Parameter,
            /// Ends the expansion of the macro whose position is the start of `span`.
            EndOfMacro,
            /// Ends a list of tokens that is being expanded by itself.
            EndOfList,
        }

        impl TokenKind {
            pub(crate) const fn fixed_text(self) -> Option<&'static str> {
                match self {
                    $(Self::$punctuation => Some($text),)+
                    Self::Scope => Some("::"),
                    _ if self as u8 > Self::Pragma as u8 => Some(""),
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Comma "," Semicolon ";" Colon ":" Dot "." Ellipsis "..." Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Increment "++" Decrement "--"
    Ampersand "&" Bar "|" Caret "^" Tilde "~" Bang "!" And "&&" Or "||" ShiftLeft "<<" ShiftRight ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Equal "==" NotEqual "!="
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
    AmpersandAssign "&=" BarAssign "|=" CaretAssign "^=" ShiftLeftAssign "<<=" ShiftRightAssign ">>="
    Hash "#" Paste "##" Charize "#@"
}

/// What the lexer knows of line ends, which matter only to directives, and of the language.
pub(crate) struct LineState {
    pub(super) line_ends: LineEnds,
    pub(super) at_line_start: bool,
    pub(super) joins_scopes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineEnds {
    Skip,
    Stop,
}

/// For FXC's preprocessor, `A::b` with no space is one word, which can name a macro. The feed splits it.
fn join_scopes(lexer: &mut Lexer<'_, TokenKind>) {
    while let [b':', b':', rest @ ..] = lexer.remainder().as_bytes()
        && let length @ 1.. = word_length(rest)
        && lexer.extras.joins_scopes
    {
        lexer.bump(2 + length);
    }
}

/// So is `::b`.
fn rooted_word(lexer: &mut Lexer<'_, TokenKind>) -> TokenKind {
    let length = word_length(lexer.remainder().as_bytes());
    if length == 0 || !lexer.extras.joins_scopes {
        return TokenKind::Scope;
    }
    lexer.bump(length);
    join_scopes(lexer);
    TokenKind::Word
}

fn word_length(text: &[u8]) -> usize {
    match text {
        [b'0'..=b'9', ..] => 0,
        _ => text.iter().take_while(|&&byte| byte == b'_' || byte.is_ascii_alphanumeric()).count(),
    }
}

fn line_end(lexer: &mut Lexer<'_, TokenKind>) -> Filter<()> {
    if lexer.extras.line_ends == LineEnds::Stop {
        return Filter::Emit(());
    }
    lexer.extras.at_line_start = true;
    Filter::Skip
}

fn line_comment(lexer: &mut Lexer<'_, TokenKind>) -> Skip {
    lexer.bump(line_comment_end(lexer.remainder().as_bytes(), 0));
    Skip
}

fn block_comment(lexer: &mut Lexer<'_, TokenKind>) -> Filter<()> {
    let Some(end) = block_comment_end(lexer.source().as_bytes(), lexer.span().start) else {
        return Filter::Emit(());
    };
    lexer.bump(end - lexer.span().end);
    Filter::Skip
}
