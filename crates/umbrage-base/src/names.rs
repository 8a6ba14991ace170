//! Interned names: each spelling is stored once, so comparing names is comparing integers.

use std::hash::Hasher;
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

crate::handle! {
    /// A spelling in [`Names`]. Handles are dense, so they can index side tables.
    pub struct Name;
}

/// A table of spellings. Index it with a [`Name`] to get the text.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// All spellings, one after the other.
    text: String,
    /// By name, where its spelling starts and ends.
    bounds: Vec<[u32; 2]>,
    table: HashTable<Name>,
}

fn hash(spelling: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(spelling);
    hasher.finish()
}

impl Names {
    /// An empty table with room for this many names.
    pub fn with_capacity(names: usize) -> Self {
        Self {
            text: String::new(),
            bounds: Vec::with_capacity(names),
            table: HashTable::with_capacity(names),
        }
    }

    /// The name with this spelling, which is added if it is new.
    pub fn intern(&mut self, spelling: &str) -> Name {
        self.get(spelling).unwrap_or_else(|| self.add(spelling))
    }

    fn add(&mut self, spelling: &str) -> Name {
        let Self { text, bounds, table } = self;
        let (name, start) = (Name(bounds.len() as u32), text.len() as u32);
        text.push_str(spelling);
        bounds.push([start, text.len() as u32]);
        let rehash = |name: &Name| hash(part(text, bounds[name.0 as usize]));
        table.insert_unique(hash(spelling.as_bytes()), name, rehash);
        name
    }

    /// The name with this spelling, if it was ever interned.
    pub fn get(&self, spelling: &str) -> Option<Name> {
        self.table.find(hash(spelling.as_bytes()), |&name| self.bytes(name) == spelling.as_bytes()).copied()
    }

    /// A name's spelling, as UTF-8.
    pub fn bytes(&self, name: Name) -> &[u8] {
        part(&self.text, self.bounds[name.0 as usize])
    }

    /// The number of names, which is also the index of the next one.
    pub fn len(&self) -> usize {
        self.bounds.len()
    }

    /// Whether nothing was interned.
    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty()
    }
}

fn part(text: &str, [start, end]: [u32; 2]) -> &[u8] {
    &text.as_bytes()[start as usize..end as usize]
}

impl Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        let [start, end] = self.bounds[name.0 as usize];
        &self.text[start as usize..end as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn a_spelling_keeps_its_name_as_the_table_grows() {
        let text = "a\0\0_long_spelling, each start of which is interned";
        let mut names = Names::default();
        let parts: Vec<_> = (0..40).map(|length| names.intern(&text[..length])).collect();
        for (length, &name) in parts.iter().enumerate() {
            assert_eq!(&names[name], &text[..length]);
            assert_eq!(names.get(&text[..length]), Some(name));
            assert_eq!(names.intern(&text[..length]), name);
        }
        assert_eq!((names.len(), names.get(text)), (40, None));
    }
}
