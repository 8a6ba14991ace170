//! Interned names: each spelling is stored once, so comparing names is comparing integers.

use std::hash::Hasher;
use std::ops::{Index, Range};

use rustc_hash::FxHasher;

crate::handle! {
    /// A spelling in [`Names`]. Handles are dense, so they can index side tables.
    pub struct Name;
}

#[derive(Debug)]
pub struct Names {
    text: String,
    entries: Vec<Entry>,
    /// Open addressing, at most a third full. A general table's probe would be a third of the cost of lexing.
    slots: Vec<Name>,
}

const VACANT: Name = Name(u32::MAX);

impl Default for Names {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl Clone for Names {
    /// The copy has as much room, since it is made to be added to.
    fn clone(&self) -> Self {
        let mut text = String::with_capacity(self.text.capacity());
        let mut entries = Vec::with_capacity(self.entries.capacity());
        text.push_str(&self.text);
        entries.extend_from_slice(&self.entries);
        Self { text, entries, slots: self.slots.clone() }
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: Key,
    start: u32,
    end: u32,
}

/// A short spelling, filled up with a byte that UTF-8 lacks, or a long one's hash. Short ones then compare with no branch on the length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Key(u64, u64);

impl Key {
    const SHORT: usize = 16;

    /// The key of the first `length` bytes, which is quickest when more follow.
    #[inline(always)]
    fn new(text: &[u8], length: usize) -> Self {
        match text.first_chunk() {
            Some(&chunk) if length <= Self::SHORT => Self::short(chunk, length),
            _ => Self::exact(&text[..length]),
        }
    }

    #[inline(always)]
    fn short(chunk: [u8; 16], length: usize) -> Self {
        static FILLS: [u128; Key::SHORT + 1] = {
            let (mut fills, mut length) = ([0; _], 0);
            while length < Key::SHORT {
                fills[length] = u128::MAX << (8 * length);
                length += 1;
            }
            fills
        };
        let bytes = u128::from_le_bytes(chunk) | FILLS[length];
        Self(bytes as u64, (bytes >> 64) as u64)
    }

    #[inline(never)]
    fn exact(spelling: &[u8]) -> Self {
        if spelling.len() > Self::SHORT {
            let mut hasher = FxHasher::default();
            hasher.write(spelling);
            // UTF-8 lacks this byte too, so no short spelling has this key.
            return Self(hasher.finish(), 0xfe);
        }
        let mut chunk = [0; 16];
        chunk[..spelling.len()].copy_from_slice(spelling);
        Self::short(chunk, spelling.len())
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        let product =
            u128::from(self.0.wrapping_add(self.1.wrapping_mul(0x243f_6a89))) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    }
}

impl Names {
    pub fn with_capacity(names: usize) -> Self {
        Self {
            text: String::with_capacity(names * 12),
            entries: Vec::with_capacity(names),
            slots: vec![VACANT; (3 * names).next_power_of_two()],
        }
    }

    pub fn intern(&mut self, spelling: &str) -> Name {
        self.intern_part(spelling, 0..spelling.len())
    }

    /// Interns a part of a text. This is quicker than cutting the part out first.
    #[inline(always)]
    pub fn intern_part(&mut self, text: &str, part: Range<usize>) -> Name {
        let (rest, length) = (&text.as_bytes()[part.start..], part.end - part.start);
        let key = Key::new(rest, length);
        match self.find(key, rest, length) {
            Ok(slot) => self.bring_home(key, slot),
            Err(slot) => self.add(key, slot, text, part),
        }
    }

    /// The latest name is the likeliest to be asked for, so it takes the slot where the search starts.
    #[inline(always)]
    fn bring_home(&mut self, key: Key, slot: usize) -> Name {
        let home = key.hash() as usize & (self.slots.len() - 1);
        self.slots.swap(slot, home);
        self.slots[home]
    }

    #[inline(never)]
    fn add(&mut self, key: Key, slot: usize, source: &str, part: Range<usize>) -> Name {
        let (name, start, spelling) =
            (Name(self.entries.len() as u32), self.text.len(), &source[part.clone()]);
        // A copy of a fixed size takes no branch on the length.
        match source.get(part.start..part.start + 24).filter(|_| spelling.len() <= 24) {
            Some(padded) => self.text.push_str(padded),
            None => self.text.push_str(spelling),
        }
        self.text.truncate(start + spelling.len());
        self.entries.push(Entry { key, start: start as u32, end: self.text.len() as u32 });
        self.slots[slot] = name;
        self.bring_home(key, slot);
        if 3 * self.entries.len() > self.slots.len() {
            self.grow();
        }
        name
    }

    #[cold]
    fn grow(&mut self) {
        self.slots = vec![VACANT; 4 * self.slots.len()];
        let mask = self.slots.len() - 1;
        for (index, entry) in self.entries.iter().enumerate() {
            let mut slot = entry.key.hash() as usize & mask;
            while self.slots[slot] != VACANT {
                slot = (slot + 1) & mask;
            }
            self.slots[slot] = Name(index as u32);
        }
    }

    /// The name with this spelling, if it was ever interned.
    pub fn get(&self, spelling: &str) -> Option<Name> {
        self.find(Key::exact(spelling.as_bytes()), spelling.as_bytes(), spelling.len())
            .ok()
            .map(|slot| self.slots[slot])
    }

    /// The name of a chunk's first bytes, if one look finds it. That may miss a name, but seldom one that was interned lately.
    #[inline(always)]
    pub fn get_recent(&self, chunk: &[u8; 16], length: usize) -> Option<Name> {
        let key = (length <= Key::SHORT).then(|| Key::short(*chunk, length))?;
        let name = self.slots[key.hash() as usize & (self.slots.len() - 1)];
        (self.entries.get(name.0 as usize)?.key == key).then_some(name)
    }

    /// The slot that has the name of the first `length` bytes, or else the one for it.
    #[inline(always)]
    fn find(&self, key: Key, text: &[u8], length: usize) -> Result<usize, usize> {
        let mut slot = key.hash() as usize;
        loop {
            slot &= self.slots.len() - 1;
            let name = self.slots[slot];
            let Some(entry) = self.entries.get(name.0 as usize) else { return Err(slot) };
            if entry.key == key && (length <= Key::SHORT || self.is_spelled(name, &text[..length])) {
                return Ok(slot);
            }
            slot += 1;
        }
    }

    #[inline(never)]
    fn is_spelled(&self, name: Name, spelling: &[u8]) -> bool {
        self.bytes(name) == spelling
    }

    /// Quicker than indexing, which checks that characters are whole.
    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        let Entry { start, end, .. } = self.entries[name.0 as usize];
        &self.text.as_bytes()[start as usize..end as usize]
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl Index<Name> for Names {
    type Output = str;

    #[inline]
    fn index(&self, name: Name) -> &str {
        let Entry { start, end, .. } = self.entries[name.0 as usize];
        &self.text[start as usize..end as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn a_spelling_has_one_name_however_it_is_given() {
        let text = "a\0\0_long_spelling_that_passes_a_key and more text to read ahead in";
        let mut names = Names::default();
        let parts: Vec<_> = (0..40).map(|length| names.intern_part(text, 0..length)).collect();
        assert_eq!(names.len(), 40);
        for (length, &name) in parts.iter().enumerate() {
            assert_eq!(&names[name], &text[..length]);
            assert_eq!(names.get(&text[..length]), Some(name));
            assert_eq!(names.intern(&text[..length]), name);
        }
    }
}
