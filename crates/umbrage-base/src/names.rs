//! Interned names: each spelling is stored once, so comparing names is comparing integers.

use std::hash::BuildHasher;
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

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

    #[inline]
    pub fn intern(&mut self, spelling: &str) -> Name {
        let hash = FxBuildHasher.hash_one(spelling.as_bytes());
        if let Some(name) = self.find(hash, spelling) {
            return name;
        }
        let Self { text, bounds, table } = self;
        let name = Name(bounds.len() as u32);
        bounds.push((text.len() as u32, (text.len() + spelling.len()) as u32));
        text.push_str(spelling);
        table.insert_unique(hash, name, |&other| FxBuildHasher.hash_one(bytes(text, bounds, other)));
        name
    }

    /// The name with this spelling, if it was ever interned.
    pub fn get(&self, spelling: &str) -> Option<Name> {
        self.find(FxBuildHasher.hash_one(spelling.as_bytes()), spelling)
    }

    #[inline]
    fn find(&self, hash: u64, spelling: &str) -> Option<Name> {
        self.table.find(hash, |&name| bytes(&self.text, &self.bounds, name) == spelling.as_bytes()).copied()
    }

    pub fn len(&self) -> usize {
        self.bounds.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty()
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
