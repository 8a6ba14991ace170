//! Finds the tokens in 64 bytes at once. A branch on each token's kind or length is mispredicted more often than
//! not, so bit masks cut the text into pieces that no token reaches out of. A piece that is spelled like an earlier
//! token is that token. The others are left to the automaton.

use umbrage_base::{Handle, Name, Names, Span};
use wide::u8x16;

use super::token::{Kind, Token, scan};
use super::{Cursor, MAY_START_SPACE};

const BLOCK: usize = 64;
/// A block, and what looking up a name at its end may read.
const WINDOW: usize = BLOCK + 16;

/// By name, the kind of token that the spelling is, or [`Kind::Stray`] if it must be scanned each time.
#[derive(Clone, Default)]
pub(crate) struct Kinds(Vec<Kind>);

impl Kinds {
    #[inline(always)]
    pub(crate) fn get(&self, name: Name) -> Kind {
        self.0.get(name.index()).copied().unwrap_or(Kind::Stray)
    }

    #[inline]
    pub(crate) fn record(&mut self, name: Name, kind: Kind) {
        if self.0.len() <= name.index() {
            self.0.resize(name.index() + 512, Kind::Stray);
        }
        // A `#` may start a directive.
        let is_hash = matches!(kind, Kind::Hash | Kind::Paste | Kind::Charize);
        self.0[name.index()] = if is_hash { Kind::Stray } else { kind };
    }
}

/// Tokens that are read in one go. They are written from the top down, since the preprocessor wants them last first.
pub(crate) struct Run {
    tokens: Box<[Token; 256]>,
    /// The place of the next. A byte needs no check as an index.
    next: u8,
}

impl Default for Run {
    fn default() -> Self {
        Self { tokens: Box::new([Token::marker(Kind::End, Span::NONE); _]), next: u8::MAX }
    }
}

impl Run {
    pub(super) fn clear(&mut self) {
        self.next = u8::MAX;
    }

    pub(super) fn has_room_for_block(&self) -> bool {
        usize::from(self.next) > BLOCK
    }

    #[inline(always)]
    pub(super) fn push(&mut self, token: Token) {
        self.tokens[usize::from(self.next)] = token;
        self.next = self.next.wrapping_sub(1);
    }

    /// Last first.
    pub(crate) fn tokens(&self) -> &[Token] {
        &self.tokens[usize::from(self.next) + 1..]
    }
}

struct Block<'t> {
    window: &'t [u8; WINDOW],
    offset: u32,
    /// The rest are masks, with a bit for each byte.
    after_space: u64,
    after_newline: u64,
    /// The last byte of each piece.
    ends: u64,
}

impl Cursor {
    /// Starts at a token, and stops after the last that comes before a comment, a `#` or the block's end.
    #[inline(always)]
    pub(super) fn read_block(
        &mut self,
        text: &str,
        follows_space: bool,
        (names, kinds): (&mut Names, &mut Kinds),
        run: &mut Run,
    ) {
        let origin = self.position;
        let Some(window) = text.as_bytes()[origin..].first_chunk::<WINDOW>() else { return };
        let masks = Masks::of(&window[..BLOCK]);
        let joined = masks.joined();
        let block = Block {
            window,
            offset: self.offset(),
            after_space: masks.spaces << 1 | u64::from(follows_space),
            // The carry of a newline's bit runs through the space after it.
            after_newline: masks.spaces.wrapping_add(masks.newlines) | u64::from(self.at_line_start),
            // A piece that reaches the end may go on, so it waits for the next block.
            ends: !masks.spaces & !joined & u64::MAX >> 1,
        };
        let mut starts = !masks.spaces & !(joined << 1) & u64::MAX.unbounded_shr(block.ends.leading_zeros());
        let next = run.next;
        loop {
            starts = block.read_familiar(starts, names, kinds, run);
            let Some((start, piece)) = block.piece(starts) else { break };
            // Unless it has a colon, a piece that starts like a word is one.
            let is_word = (masks.words & !masks.digits) >> start & 1 != 0
                && masks.colons >> start << (BLOCK - piece) == 0;
            let (kind, length) = match window[start..] {
                _ if is_word => (Kind::Word, piece),
                [b'/', b'/' | b'*', ..] | [b'#', ..] => break,
                [first, ..] if first != b'/' && MAY_START_SPACE[usize::from(first)] => break,
                _ => scan(&text[origin + start..]),
            };
            let name = names.intern_part(text, origin + start..origin + start + length);
            // The parser takes a word that is recorded for one with no `::`.
            if is_word || kind != Kind::Word {
                kinds.record(name, kind);
            }
            run.push(block.token(kind, name, start, length));
            starts &= starts - 1;
            if length != piece || starts == 0 {
                break;
            }
        }
        if let Some(last) = run.tokens().first().filter(|_| run.next != next) {
            (self.position, self.at_line_start) = ((last.span.end - self.base) as usize, false);
        }
    }
}

impl Block<'_> {
    /// Reads the pieces that are short, known tokens, and gives the starts that are left. It calls nothing, so its
    /// values stay in registers.
    #[inline(never)]
    fn read_familiar(&self, mut starts: u64, names: &Names, kinds: &Kinds, run: &mut Run) -> u64 {
        let (tokens, mut next) = (&mut *run.tokens, run.next);
        while let Some((start, length)) = self.piece(starts)
            && let Some(name) = self.window[start..].first_chunk().and_then(|it| names.get_recent(it, length))
            && let kind = kinds.get(name)
            && kind != Kind::Stray
        {
            tokens[usize::from(next)] = self.token(kind, name, start, length);
            (starts, next) = (starts & (starts - 1), next.wrapping_sub(1));
        }
        run.next = next;
        starts
    }

    /// The start and length of the first of some pieces.
    #[inline(always)]
    fn piece(&self, starts: u64) -> Option<(usize, usize)> {
        let start = std::num::NonZero::new(starts)?.trailing_zeros() as usize;
        Some((start, (self.ends >> start).trailing_zeros() as usize + 1))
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
    let Masks { words, digits, colons, .. } = Masks::of(text.first_chunk::<32>()?);
    let length = (words & !colons).trailing_ones() as usize;
    (words & !digits & 1 != 0 && length < 32 && colons >> length & 1 == 0).then_some((Kind::Word, length))
}

/// How many of a text's first 16 bytes are space before anything else, and whether a newline is among those.
#[inline(always)]
pub(super) fn leading_space(text: &[u8]) -> (usize, bool) {
    let Masks { spaces, newlines, .. } =
        text.first_chunk::<16>().map_or(Masks::default(), |it| Masks::of(it));
    (spaces.trailing_ones() as usize, newlines & !(spaces + 1) != 0)
}

/// A bit for each byte.
#[derive(Default)]
struct Masks {
    /// Letters, digits, underscores and colons.
    words: u64,
    /// With the colons, which follow them in ASCII.
    digits: u64,
    colons: u64,
    dots: u64,
    /// Brackets, commas and semicolons, which are no part of any longer mark.
    loners: u64,
    spaces: u64,
    newlines: u64,
}

impl Masks {
    #[inline(always)]
    fn of(block: &[u8]) -> Self {
        let mut masks = Self::default();
        for (index, &chunk) in block.as_chunks::<16>().0.iter().enumerate() {
            let bytes = u8x16::from_array(chunk);
            let is = |bytes: u8x16, byte| bytes.simd_eq(u8x16::splat(byte));
            let within = |bytes: u8x16, low: u8, high: u8| {
                let distance = bytes - u8x16::splat(low);
                distance.min(u8x16::splat(high - low)).simd_eq(distance)
            };
            let bits = |flags: u8x16| u64::from(flags.to_bitmask()) << (16 * index);
            let (lower, digits) = (bytes | u8x16::splat(0x20), within(bytes, b'0', b':'));
            let brackets = is(bytes | u8x16::splat(1), b')') | is(lower, b'{') | is(lower, b'}');
            masks.words |= bits(within(lower, b'a', b'z') | digits | is(bytes, b'_'));
            masks.digits |= bits(digits);
            masks.colons |= bits(is(bytes, b':'));
            masks.dots |= bits(is(bytes, b'.'));
            masks.loners |= bits(brackets | is(bytes, b',') | is(bytes, b';'));
            masks.spaces |= bits(within(bytes, b'\t', b'\r') | is(bytes, b' '));
            masks.newlines |= bits(is(bytes, b'\n'));
        }
        masks
    }

    /// The bytes that may be in one token with the next, where the piece so far is a token too.
    #[inline(always)]
    fn joined(&self) -> u64 {
        let Self { words, digits, dots, loners, spaces, .. } = *self;
        let number_starts = digits & !(words << 1) | dots & digits >> 1;
        // The carry of a start's bit runs through the letters, digits and dots after it.
        let numbers = !(words | dots).wrapping_add(number_starts) & (words | dots) | number_starts;
        let marks = !(words | numbers | loners | spaces);
        // A dot is joined to a mark for the sake of `1.#INF`.
        words & words >> 1 | numbers & numbers >> 1 | (marks | dots) & marks >> 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Blocks must give just what reading one token at a time gives.
    #[test]
    fn blocks_agree_with_the_automaton() {
        let pieces = "a|b1|_|a_name_of_more_than_sixteen_bytes|0|7|12|0x1f|1e|1.|.5|INF|@|5|u|f|.|.|:|::|+|-|<|>|=|&|!|*|/|/|(|]|,|;|#|\"|'|\\|é|$|\0| | |    |\t|\n|\r\n";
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
            let (mut kinds, mut run) = (Kinds::default(), Run::default());
            loop {
                cursor.read_run(&text, &mut names, &mut kinds, &mut run);
                tokens.extend(run.tokens().iter().rev().copied());
                if run.tokens().is_empty() {
                    break;
                }
            }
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
