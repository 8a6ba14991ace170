//! Finds the tokens in 64 bytes at once. A branch on each token's kind or length is mispredicted more often than
//! not, so both come from bit masks and tables. What those cannot settle is left to the automaton.

use umbrage_base::{Names, Span};
use wide::u8x16;

use super::Cursor;
use super::token::{Kind, Token, scan};

const BLOCK: usize = 64;

impl Cursor {
    /// Starts at a token, and stops after the last that comes before a comment, a `#` or the block's end.
    #[inline(never)]
    pub(super) fn read_block(
        &mut self,
        text: &str,
        follows_space: bool,
        names: &mut Names,
        tokens: &mut Vec<Token>,
    ) {
        let origin = self.position;
        let Some(block) = text.as_bytes()[origin..].first_chunk::<BLOCK>() else { return };
        let Masks { words, spaces, newlines } = Masks::of(block);
        let after_space = spaces << 1 | u64::from(follows_space);
        // The carry of a newline's bit runs through the space after it.
        let after_newline = spaces.wrapping_add(newlines) | u64::from(self.at_line_start);
        let mut starts = !spaces & !(words & words << 1);
        let inside_words = words & words >> 1;
        let mut done = 0;
        while starts != 0 {
            let start = starts.trailing_zeros() as usize;
            let mut end = start + 1 + (inside_words >> start).trailing_ones() as usize;
            let (Some(&first), Some(&next)) = (block.get(start), block.get(end)) else { break };
            let Opener { mut kind, longest, joins } = OPENERS[usize::from(first)];
            starts &= starts - 1;
            if joins & FOLLOWERS[usize::from(next)] != 0 || end - start > usize::from(longest) {
                if joins == NO_TOKEN || first == b'/' && next != b'=' {
                    break;
                }
                let length;
                (kind, length) = scan(&text[origin + start..]);
                end = start + length;
                let rest = u64::MAX.unbounded_shl(length as u32).unbounded_shl(start as u32);
                starts = (starts | rest & !(rest << 1) & !spaces) & rest;
            }
            let name = names.intern_part(text, origin + start..origin + end);
            let offset = self.base + origin as u32;
            tokens.push(Token {
                follows_space: after_space >> start & 1 != 0,
                starts_line: after_newline >> start & 1 != 0,
                ..Token::new(kind, name, Span { start: offset + start as u32, end: offset + end as u32 })
            });
            done = end;
        }
        self.position += done;
        self.at_line_start &= done == 0;
    }
}

/// The commonest token outside blocks: a short word with no `::`.
#[inline(always)]
pub(super) fn plain_word(text: &[u8]) -> Option<(Kind, usize)> {
    let chunk: &[u8; 32] =
        text.first_chunk().filter(|chunk| OPENERS[usize::from(chunk[0])].kind == Kind::Word)?;
    let length = Masks::of(chunk).words.trailing_ones() as usize;
    (*chunk.get(length)? != b':').then_some((Kind::Word, length))
}

/// A bit for each byte.
#[derive(Default)]
struct Masks {
    /// Letters, digits and underscores.
    words: u64,
    spaces: u64,
    newlines: u64,
}

impl Masks {
    #[inline(always)]
    fn of(block: &[u8]) -> Self {
        let mut masks = Self::default();
        for (index, &chunk) in block.as_chunks::<16>().0.iter().enumerate() {
            let bytes = u8x16::from_array(chunk);
            let is = |byte| bytes.simd_eq(u8x16::splat(byte));
            let within = |bytes: u8x16, low: u8, high: u8| {
                let distance = bytes - u8x16::splat(low);
                distance.min(u8x16::splat(high - low)).simd_eq(distance)
            };
            let bits = |flags: u8x16| u64::from(flags.to_bitmask()) << (16 * index);
            masks.words |=
                bits(within(bytes | u8x16::splat(0x20), b'a', b'z') | within(bytes, b'0', b'9') | is(b'_'));
            masks.spaces |= bits(within(bytes, b'\t', b'\r') | is(b' '));
            masks.newlines |= bits(is(b'\n'));
        }
        masks
    }
}

/// What a byte starts: a word, a digit or a punctuation mark of this kind, unless a byte in `joins` follows that.
#[derive(Clone, Copy)]
struct Opener {
    kind: Kind,
    /// The most letters and digits that are sure to be one token.
    longest: u8,
    joins: u16,
}

/// The bytes that can continue a token, each with its bit. Digits count as `0`.
const JOINING: &[u8] = b"=:.+-&|<>/*0";
const ANY: u16 = 1 << JOINING.len();
/// The `joins` of what may be space or a directive.
const NO_TOKEN: u16 = u16::MAX;

static FOLLOWERS: [u16; 256] = {
    let (mut table, mut index) = ([ANY; 256], 0);
    while index < table.len() {
        table[index] |= follower(index as u8);
        index += 1;
    }
    table
};

const fn follower(byte: u8) -> u16 {
    let (byte, mut index) = (if byte.is_ascii_digit() { b'0' } else { byte }, 0);
    while index < JOINING.len() && JOINING[index] != byte {
        index += 1;
    }
    1 << index
}

static OPENERS: [Opener; 256] = {
    let (mut table, mut index) = ([Opener { kind: Kind::Stray, longest: 1, joins: NO_TOKEN }; 256], 0);
    while index < table.len() {
        match index as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                table[index] = Opener { kind: Kind::Word, longest: u8::MAX, joins: follower(b':') }
            }
            b'0'..=b'9' => table[index] = Opener { kind: Kind::Integer, longest: 1, joins: follower(b'.') },
            _ => {}
        }
        index += 1;
    }
    index = 0;
    while index < 2 * Kind::PUNCTUATION.len() {
        // All lone marks first, then the longer ones that they start.
        let (kind, is_first_round) =
            (Kind::PUNCTUATION[index % Kind::PUNCTUATION.len()], index < Kind::PUNCTUATION.len());
        match kind.fixed_text().unwrap().as_bytes() {
            [b'#', ..] => {}
            &[first] if is_first_round => table[first as usize] = Opener { kind, longest: 1, joins: 0 },
            &[first, second, ..] if !is_first_round => table[first as usize].joins |= follower(second),
            _ => {}
        }
        index += 1;
    }
    table[b'.' as usize].joins |= follower(b'0');
    table[b'/' as usize].joins |= follower(b'/') | follower(b'*');
    table
};

#[cfg(test)]
mod tests {
    use super::*;

    /// Blocks must give just what reading one token at a time gives.
    #[test]
    fn blocks_agree_with_the_automaton() {
        let pieces = "a|b1|_|a_name_of_more_than_sixteen_bytes|0|7|12|0x1f|1e|5|u|f|.|.|:|::|+|-|<|>|=|&|!|*|/|/|(|;|#|\"|'|\\|é|$|\0| | |    |\t|\n|\r\n";
        let pieces: Vec<_> = pieces.split('|').chain(["|"]).collect();
        let mut seed = 1_u64;
        for _ in 0..2000 {
            let text: String = std::iter::repeat_with(|| {
                seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                pieces[(seed >> 33) as usize % pieces.len()]
            })
            .take(150)
            .collect();
            let (mut names, mut cursor, mut tokens) = (Names::default(), Cursor::new(1), Vec::new());
            cursor.read_run(&text, &mut names, usize::MAX, &mut tokens);
            let mut single = Cursor::new(1);
            for token in tokens {
                assert_eq!(token, single.next::<false>(&text, &mut names), "in {text:?}");
                assert_eq!(
                    (token.kind, token.text(&names).len()),
                    scan(&text[token.span.start as usize - 1..])
                );
            }
            let next = single.next::<false>(&text, &mut names);
            assert!(matches!(next.kind, Kind::End | Kind::OpenComment) || next.starts_line, "in {text:?}");
        }
    }
}
