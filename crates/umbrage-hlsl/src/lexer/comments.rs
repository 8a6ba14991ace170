//! Finds where comments end.

use memchr::memchr;

pub(super) fn line_comment_end(text: &[u8], mut at: usize) -> usize {
    while let Some(newline) = memchr(b'\n', &text[at..]).map(|length| at + length) {
        if !is_continued(text, newline) {
            return newline;
        }
        at = newline + 1;
    }
    text.len()
}

pub(super) fn block_comment_end(text: &[u8], start: usize) -> Option<usize> {
    let body = text.get(start + 3..)?;
    let close = memchr::memchr_iter(b'/', body).find(|&slash| text[start + 2 + slash] == b'*')?;
    Some(start + 4 + close)
}

/// Whether a backslash comes before the newline at `at`.
pub(super) fn is_continued(text: &[u8], at: usize) -> bool {
    matches!(text[..at], [.., b'\\'] | [.., b'\\', b'\r'])
}
