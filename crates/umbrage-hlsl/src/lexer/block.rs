//! Finds the tokens in 64 bytes at once. A branch on each token's kind or length is mispredicted more often than
//! not, so both come from bit masks and tables. What those cannot settle is left to the automaton.

use umbrage_base::{Name, Names, Span};
use wide::u8x16;

use super::Cursor;
use super::token::{Kind, Token, scan};

const BLOCK: usize = 64;
/// A block, and what looking up a name at its end may read.
const WINDOW: usize = BLOCK + 16;

struct Block<'t> {
    window: &'t [u8; WINDOW],
    offset: u32,
    /// The rest are masks, with a bit for each byte.
    after_space: u64,
    after_newline: u64,
    /// The bytes of a word but its last.
    inside_words: u64,
}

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
        let Some(window) = text.as_bytes()[origin..].first_chunk::<WINDOW>() else { return };
        let Masks { words, spaces, newlines } = Masks::of(&window[..BLOCK]);
        let block = Block {
            window,
            offset: self.offset(),
            after_space: spaces << 1 | u64::from(follows_space),
            // The carry of a newline's bit runs through the space after it.
            after_newline: spaces.wrapping_add(newlines) | u64::from(self.at_line_start),
            inside_words: words & words >> 1,
        };
        // A word that reaches the end may go on, so it waits for the next block.
        let mut starts = !spaces & !(words & words << 1) & u64::MAX.unbounded_shr(words.leading_ones());
        let count = tokens.len();
        loop {
            starts = block.read_familiar(starts, names, tokens);
            if starts == 0 {
                break;
            }
            let start = starts.trailing_zeros() as usize;
            let (kind, length) = match block.plain(start) {
                Some(plain) => plain,
                None if OPENERS[usize::from(window[start])].joins == NO_TOKEN => break,
                None if matches!(window[start..], [b'/', b'/' | b'*', ..]) => break,
                None => scan(&text[origin + start..]),
            };
            let name = names.intern_part(text, origin + start..origin + start + length);
            tokens.push(block.token(kind, name, start, length));
            // The automaton may stop inside a run of letters and digits, as in `1x`.
            let rest = u64::MAX.unbounded_shl(length as u32).unbounded_shl(start as u32);
            starts &= rest;
            if rest & !(rest << 1) & !spaces & !starts != 0 {
                break;
            }
        }
        if let Some(last) = tokens[count..].last() {
            (self.position, self.at_line_start) = ((last.span.end - self.base) as usize, false);
        }
    }
}

impl Block<'_> {
    /// Reads plain tokens with short, known spellings, and gives the starts that are left. It calls nothing, so
    /// its values stay in registers.
    #[inline(always)]
    fn read_familiar(&self, mut starts: u64, names: &Names, tokens: &mut Vec<Token>) -> u64 {
        while starts != 0 && tokens.len() < tokens.capacity() {
            let start = starts.trailing_zeros() as usize % BLOCK;
            let Some((kind, length)) = self.plain(start) else { break };
            let chunk = self.window[start..].first_chunk();
            let Some(name) = chunk.and_then(|chunk| names.get_quickly(chunk, length)) else { break };
            tokens.push(self.token(kind, name, start, length));
            starts &= starts - 1;
        }
        starts
    }

    /// The kind and length of the token at `start`, if the tables settle them.
    #[inline(always)]
    fn plain(&self, start: usize) -> Option<(Kind, usize)> {
        let length = 1 + (self.inside_words >> start).trailing_ones() as usize;
        let Opener { kind, longest, joins } = OPENERS[usize::from(self.window[start])];
        let next = *self.window.get(start + length)?;
        (joins & FOLLOWERS[usize::from(next)] == 0 && length <= longest.into()).then_some((kind, length))
    }

    #[inline(always)]
    fn token(&self, kind: Kind, name: Name, start: usize, length: usize) -> Token {
        let offset = self.offset + start as u32;
        Token {
            follows_space: self.after_space >> start & 1 != 0,
            starts_line: self.after_newline >> start & 1 != 0,
            ..Token::new(kind, name, Span { start: offset, end: offset + length as u32 })
        }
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
