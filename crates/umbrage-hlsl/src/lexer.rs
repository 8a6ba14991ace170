//! Cuts text into tokens. Space and comments are skipped outside the generated automaton, with `memchr`.

use logos::Logos;
use memchr::{memchr, memchr3};
use umbrage_base::{Name, Names, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) follows_space: bool,
    pub(crate) starts_line: bool,
    /// A macro's name met inside its own expansion, which stays as it is.
    pub(crate) is_inert: bool,
    /// The spelling, for the kinds that have no fixed one.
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
            /// Ends the expansion of the macro whose position is in `name`.
            EndOfMacro,
            /// Ends a list of tokens that is being expanded by itself.
            EndOfList,
        }

        /// The characters that are a token whatever follows them. They are half of all tokens, and need no automaton.
        static LONE_CHARACTERS: [Option<Kind>; 256] = {
            let mut table = [None; 256];
            $(if let &[byte @ (b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';')] = $text.as_bytes() {
                table[byte as usize] = Some(Kind::$punctuation);
            })+
            table
        };

        impl Kind {
            pub(crate) const PUNCTUATION: &[Self] = &[$(Self::$punctuation),+];

            pub(crate) fn fixed_text(self) -> Option<&'static str> {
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

/// A place in a text whose first byte has the offset `base`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor {
    pub(crate) position: usize,
    pub(crate) base: u32,
    /// No token has been read from this line.
    pub(crate) at_line_start: bool,
}

impl Cursor {
    pub(crate) fn new(base: u32) -> Self {
        Self { position: 0, base, at_line_start: true }
    }

    pub(crate) fn offset(self) -> u32 {
        self.base + self.position as u32
    }

    /// Reads a token. `IN_LINE` stops before the line's end.
    #[inline(always)]
    pub(crate) fn next<const IN_LINE: bool>(&mut self, text: &str, names: &mut Names) -> Token {
        let before = self.position;
        match self.skip_space::<IN_LINE>(text.as_bytes()) {
            Ok(first) => self.token(text, first, self.position != before, names),
            Err(kind) => {
                let token = Token::marker(kind, Span::at(self.offset()));
                if kind == Kind::OpenComment {
                    self.position = text.len();
                }
                token
            }
        }
    }

    /// Reads up to `most` tokens in one tight loop. It stops before a directive, and where there is no token.
    #[inline(never)]
    pub(crate) fn read_run(&mut self, text: &str, names: &mut Names, most: usize, tokens: &mut Vec<Token>) {
        let mut cursor = *self;
        for _ in 0..most {
            let before = cursor.position;
            match cursor.skip_space::<false>(text.as_bytes()) {
                Ok(first) if first != b'#' || !cursor.at_line_start => {
                    tokens.push(cursor.token(text, first, cursor.position != before, names))
                }
                _ => break,
            }
        }
        *self = cursor;
    }

    #[inline(always)]
    fn token(&mut self, text: &str, first: u8, follows_space: bool, names: &mut Names) -> Token {
        let start = self.offset();
        let (kind, name, length) = match LONE_CHARACTERS[usize::from(first)] {
            Some(kind) => (kind, Name(0), 1),
            None => {
                let rest = &text[self.position..];
                let (kind, length) =
                    plain_word(rest.as_bytes()).map_or_else(|| scan(rest), |length| (Kind::Word, length));
                (
                    kind,
                    if kind as u8 <= Kind::Stray as u8 { names.intern(&rest[..length]) } else { Name(0) },
                    length,
                )
            }
        };
        self.position += length;
        let starts_line = std::mem::take(&mut self.at_line_start);
        Token {
            kind,
            follows_space,
            starts_line,
            is_inert: false,
            name,
            span: Span { start, end: self.offset() },
        }
    }

    /// Reads the letters and digits that come next in the line, if any.
    pub(crate) fn next_word<'t>(&mut self, text: &'t str) -> &'t str {
        _ = self.skip_space::<true>(text.as_bytes());
        let rest = &text[self.position..];
        let length =
            rest.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte)).count();
        self.position += length;
        &rest[..length]
    }

    /// Moves to the next token and gives its first byte, or says why there is none.
    #[inline(always)]
    fn skip_space<const IN_LINE: bool>(&mut self, text: &[u8]) -> Result<u8, Kind> {
        let mut at = self.position;
        let outcome = loop {
            let Some(&byte) = text.get(at) else {
                break Err(if IN_LINE { Kind::LineEnd } else { Kind::End });
            };
            if byte == b' ' {
                at += 1;
                continue;
            }
            if !MAY_START_SPACE[usize::from(byte)] {
                break Ok(byte);
            }
            at += match text[at..] {
                [b'\n', ..] if IN_LINE => break Err(Kind::LineEnd),
                [b'\n', ..] => {
                    self.at_line_start = true;
                    1 + indentation(&text[at + 1..])
                }
                [b'/', b'/', ..] => line_comment_end(text, at) - at,
                [b'/', b'*', ..] => match block_comment_end(text, at) {
                    Some(end) => end - at,
                    None => break Err(Kind::OpenComment),
                },
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'/' | b'\\', ..] => break Ok(byte),
                _ => 1,
            };
        };
        self.position = at;
        outcome
    }

    /// Moves to the end of the line, through continuations and comments, without making tokens.
    pub(crate) fn skip_line(&mut self, text: &[u8]) {
        while let Some(at) = memchr3(b'\n', b'/', b'"', &text[self.position..]).map(|at| self.position + at) {
            self.position = match text[at] {
                b'\n' if is_continued(text, at) => at + 1,
                b'\n' => return self.position = at,
                _ => match opaque_end(text, at) {
                    Some(end) => end,
                    None => return self.position = at,
                },
            };
        }
        self.position = text.len();
    }

    /// Moves past the next `#` that opens a line, without making tokens. Returns false at the text's end.
    pub(crate) fn skip_to_directive(&mut self, text: &[u8]) -> bool {
        // The end of the last comment that had nothing before it on its line.
        let mut blank_until = usize::MAX;
        while let Some(at) = memchr3(b'#', b'/', b'"', &text[self.position..]).map(|at| self.position + at) {
            let opens_line = || {
                let blank = text[..at].iter().rposition(|byte| !matches!(byte, b' ' | b'\t' | 0xb..=0xd));
                blank.is_none_or(|last| match text[last] {
                    b'\n' => !is_continued(text, last),
                    _ => last + 1 == blank_until,
                })
            };
            if text[at] == b'#' {
                self.position = at + 1;
                if opens_line() {
                    return true;
                }
            } else {
                self.position = opaque_end(text, at).unwrap_or(text.len());
                if text[at..].starts_with(b"/*") && opens_line() {
                    blank_until = self.position;
                }
            }
        }
        self.position = text.len();
        false
    }
}

/// Callers in C often count the terminator, and DOS editors end a file with 0x1a, so those are space too.
static MAY_START_SPACE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'\t'..=b'\r' | 0 | 0x1a | b'/' | b'\\');
        byte += 1;
    }
    table
};

/// The spaces at the start of a text, counting up to 16 with no branch.
#[inline(always)]
fn indentation(text: &[u8]) -> usize {
    let others =
        text.first_chunk().map(|&chunk| u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16]));
    others.map_or(0, |others| others.trailing_zeros() as usize / 8)
}

/// The kind and length of the token that starts a text.
#[inline(never)]
fn scan(text: &str) -> (Kind, usize) {
    let mut lexer = Kind::lexer(text);
    match lexer.next() {
        Some(Ok(kind)) => (kind, lexer.span().end),
        _ => (Kind::Stray, text.ceil_char_boundary(1)),
    }
}

static IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
        byte += 1;
    }
    table
};

/// The length of the commonest token, a short word with no `::`, in a loop that unrolls.
#[inline(always)]
fn plain_word(text: &[u8]) -> Option<usize> {
    let chunk: &[u8; 24] = text.first_chunk().filter(|chunk| chunk[0] >= b'A')?;
    let length = chunk.iter().position(|&byte| !IS_IN_WORD[usize::from(byte)])?;
    (length > 0 && chunk[length] != b':').then_some(length)
}

/// Whether a backslash comes before the newline at `at`.
fn is_continued(text: &[u8], at: usize) -> bool {
    matches!(text[..at], [.., b'\\'] | [.., b'\\', b'\r'])
}

/// The end of the comment, string or lone character at `at`, or `None` for a comment that has none.
fn opaque_end(text: &[u8], at: usize) -> Option<usize> {
    match text[at..] {
        [b'/', b'/', ..] => Some(line_comment_end(text, at)),
        [b'/', b'*', ..] => block_comment_end(text, at),
        [b'"', ..] => Some(string_end(text, at)),
        _ => Some(at + 1),
    }
}

fn line_comment_end(text: &[u8], mut at: usize) -> usize {
    while let Some(newline) = memchr(b'\n', &text[at..]).map(|length| at + length) {
        if !is_continued(text, newline) {
            return newline;
        }
        at = newline + 1;
    }
    text.len()
}

fn block_comment_end(text: &[u8], start: usize) -> Option<usize> {
    let body = text.get(start + 3..)?;
    let close = memchr::memchr_iter(b'/', body).find(|&slash| text[start + 2 + slash] == b'*')?;
    Some(start + 4 + close)
}

/// A string that is not closed ends with its line.
fn string_end(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = text.get(at..).and_then(|rest| memchr3(b'"', b'\\', b'\n', rest)) {
        at += found;
        match text[at..] {
            [b'"', ..] => return at + 1,
            [b'\n', ..] => return at,
            [_, b'\r', b'\n', ..] => at += 3,
            _ => at += 2,
        }
    }
    text.len()
}
