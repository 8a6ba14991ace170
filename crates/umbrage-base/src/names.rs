//! Interned names: each spelling is stored once, so comparing names is comparing integers.

use std::hash::Hasher;
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

crate::handle! {
    /// A spelling in [`Names`]. Handles are dense, so they can index side tables.
    pub struct Name;
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    text: String,
    /// Where each name starts and ends in `text`.
    bounds: Vec<(u32, u32)>,
    table: HashTable<Name>,
}

impl Names {
    pub fn with_capacity(names: usize) -> Self {
        Self {
            text: String::with_capacity(names * 12),
            bounds: Vec::with_capacity(names),
            table: HashTable::with_capacity(names),
        }
    }

    #[inline(always)]
    pub fn intern(&mut self, spelling: &str) -> Name {
        let hash = hash(spelling.as_bytes());
        self.find(hash, spelling).unwrap_or_else(|| self.add(hash, spelling))
    }

    #[inline(never)]
    fn add(&mut self, spelling_hash: u64, spelling: &str) -> Name {
        let Self { text, bounds, table } = self;
        let name = Name(bounds.len() as u32);
        bounds.push((text.len() as u32, (text.len() + spelling.len()) as u32));
        text.push_str(spelling);
        table.insert_unique(spelling_hash, name, |&other| hash(bytes(text, bounds, other)));
        name
    }

    /// The name with this spelling, if it was ever interned.
    pub fn get(&self, spelling: &str) -> Option<Name> {
        self.find(hash(spelling.as_bytes()), spelling)
    }

    #[inline(always)]
    #[expect(
        clippy::manual_find,
        reason = "a closure here is not inlined, and every word of the source comes this way"
    )]
    fn find(&self, hash: u64, spelling: &str) -> Option<Name> {
        for &name in self.table.iter_hash(hash) {
            if same(bytes(&self.text, &self.bounds, name), spelling.as_bytes()) {
                return Some(name);
            }
        }
        None
    }

    pub fn len(&self) -> usize {
        self.bounds.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty()
    }
}

#[inline(always)]
fn hash(spelling: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(spelling);
    hasher.finish()
}

/// Compares short names by their overlapping ends, which is quicker than a call.
#[inline(always)]
fn same(first: &[u8], second: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
        Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
    }
    first.len() == second.len()
        && match first.len() {
            1 => first[0] == second[0],
            2..4 => ends::<2>(first) == ends(second),
            4..8 => ends::<4>(first) == ends(second),
            8..=16 => ends::<8>(first) == ends(second),
            _ => first == second,
        }
}

#[inline]
fn bytes<'a>(text: &'a str, bounds: &[(u32, u32)], name: Name) -> &'a [u8] {
    let (start, end) = bounds[name.0 as usize];
    &text.as_bytes()[start as usize..end as usize]
}

impl Index<Name> for Names {
    type Output = str;

    #[inline]
    fn index(&self, name: Name) -> &str {
        let (start, end) = self.bounds[name.0 as usize];
        &self.text[start as usize..end as usize]
    }
}
