//! Cuts text into tokens. `token` defines them, `block` finds the commonest in bulk, and space and comments are
//! skipped here, with `memchr`.

mod block;
mod token;

use memchr::{memchr, memchr3};
use umbrage_base::{Names, Span};

pub(crate) use block::{Kinds, Run};
pub(crate) use token::{Kind, Token, scan};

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
            Ok(_) => self.token(text, self.position != before, names),
            Err(kind) => {
                let token = Token::marker(kind, Span::at(self.offset()));
                if kind == Kind::OpenComment {
                    self.position = text.len();
                }
                token
            }
        }
    }

    /// Fills a run anew. It stops before a directive, and where there is no token.
    #[inline(never)]
    pub(crate) fn read_run(&mut self, text: &str, names: &mut Names, kinds: &mut Kinds, run: &mut Run) {
        let mut cursor = *self;
        run.clear();
        while run.has_room_for_block() {
            let before = cursor.position;
            let Ok(first) = cursor.skip_space::<false>(text.as_bytes()) else { break };
            if first == b'#' && cursor.at_line_start {
                break;
            }
            let (start, follows_space) = (cursor.position, cursor.position != before);
            cursor.read_block(text, follows_space, (names, kinds), run);
            if cursor.position == start {
                run.push(cursor.token(text, follows_space, names));
            }
        }
        *self = cursor;
    }

    #[inline(always)]
    fn token(&mut self, text: &str, follows_space: bool, names: &mut Names) -> Token {
        let (start, position) = (self.offset(), self.position);
        let (kind, length) =
            block::plain_word(&text.as_bytes()[position..]).unwrap_or_else(|| scan(&text[position..]));
        self.position += length;
        let name = names.intern_part(text, position..self.position);
        let starts_line = std::mem::take(&mut self.at_line_start);
        Token { follows_space, starts_line, ..Token::new(kind, name, Span { start, end: self.offset() }) }
    }

    /// Reads a `#` that is right here, unless it starts a longer mark.
    #[inline]
    pub(crate) fn next_hash(&mut self, text: &str) -> Option<Span> {
        let rest = text.as_bytes()[self.position..].strip_prefix(b"#")?;
        (!matches!(rest, [b'#' | b'@', ..])).then(|| {
            (self.position, self.at_line_start) = (self.position + 1, false);
            Span { start: self.offset() - 1, end: self.offset() }
        })
    }

    /// Reads the letters and digits that come next in the line, if any.
    pub(crate) fn next_word<'t>(&mut self, text: &'t str) -> &'t str {
        _ = self.skip_space::<true>(text.as_bytes());
        let rest = &text[self.position..];
        let counted =
            || rest.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte)).count();
        let length = block::plain_word(rest.as_bytes()).map_or_else(counted, |word| word.1);
        self.position += length;
        &rest[..length]
    }

    /// Moves to the next token and gives its first byte, or says why there is none.
    #[inline(always)]
    fn skip_space<const IN_LINE: bool>(&mut self, text: &[u8]) -> Result<u8, Kind> {
        let mut at = self.position;
        let outcome = loop {
            if !IN_LINE {
                let (length, has_newline) = block::leading_space(&text[at..]);
                at += length;
                self.at_line_start |= has_newline;
            }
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
                    1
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
