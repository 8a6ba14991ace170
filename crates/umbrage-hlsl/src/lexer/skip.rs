//! Passes over text that needs no tokens: comments, inactive regions, and the bodies of macros that are never used.

use memchr::memchr3;

use super::TextCursor;
use super::comments::{block_comment_end, is_continued, line_comment_end};

impl TextCursor {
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

/// The end of the comment, string or lone character at `at`, or `None` for a comment that has none.
fn opaque_end(text: &[u8], at: usize) -> Option<usize> {
    match text[at..] {
        [b'/', b'/', ..] => Some(line_comment_end(text, at)),
        [b'/', b'*', ..] => block_comment_end(text, at),
        [b'"', ..] => Some(string_end(text, at)),
        _ => Some(at + 1),
    }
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
