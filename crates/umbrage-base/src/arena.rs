//! Typed 32-bit handles, and the tables that they index.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

/// A typed index into an [`Arena`]. Declare one with [`handle!`](crate::handle).
pub trait Handle: Copy {
    /// The handle of the item at a position.
    fn from_index(index: usize) -> Self;
    /// The position of its item, from 0.
    fn index(self) -> usize;
}

/// Declares a [`Handle`] type.
#[macro_export]
macro_rules! handle {
    ($($(#[$doc:meta])* $visibility:vis struct $name:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name($visibility u32);

        impl $crate::Handle for $name {
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

/// A growing table of `T`, indexed by handles of one type.
#[derive(Clone, Debug, PartialEq)]
pub struct Arena<H, T> {
    items: Vec<T>,
    handle: PhantomData<H>,
}

impl<H, T> Default for Arena<H, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<H, T> From<Vec<T>> for Arena<H, T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, handle: PhantomData }
    }
}

impl<H: Handle, T> Arena<H, T> {
    /// An empty arena with room for `capacity` items.
    pub fn with_capacity(capacity: usize) -> Self {
        Vec::with_capacity(capacity).into()
    }

    /// Adds an item, and returns its handle.
    pub fn push(&mut self, item: T) -> H {
        let handle = self.next_handle();
        self.items.push(item);
        handle
    }

    /// The handle that the next `push` will return.
    pub fn next_handle(&self) -> H {
        H::from_index(self.items.len())
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Keeps the first `len` items. The handles of the others must not be used again.
    pub fn truncate(&mut self, len: usize) {
        self.items.truncate(len);
    }

    /// The items, in the order of their handles.
    pub fn as_slice(&self) -> &[T] {
        &self.items
    }

    /// Each item with its handle.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (H, &T)> + ExactSizeIterator {
        self.items.iter().enumerate().map(|(index, item)| (H::from_index(index), item))
    }
}

impl<H: Handle, T> Index<H> for Arena<H, T> {
    type Output = T;

    fn index(&self, handle: H) -> &T {
        &self.items[handle.index()]
    }
}

impl<H: Handle, T> IndexMut<H> for Arena<H, T> {
    fn index_mut(&mut self, handle: H) -> &mut T {
        &mut self.items[handle.index()]
    }
}

/// A run of items in a [`Pool`].
pub struct List<T> {
    start: u32,
    len: u32,
    item: PhantomData<T>,
}

impl<T> List<T> {
    /// Valid in every pool.
    pub const EMPTY: Self = Self { start: 0, len: 0, item: PhantomData };

    /// The number of items.
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether it has no items.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Where it lies among its pool's [`items`](Pool::items).
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.range().fmt(f)
    }
}

/// Many short lists in one allocation.
#[derive(Clone, Debug)]
pub struct Pool<T> {
    items: Vec<T>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T> Pool<T> {
    /// An empty pool with room for `capacity` items in all.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity) }
    }

    /// Adds a list.
    pub fn add(&mut self, items: impl IntoIterator<Item = T>) -> List<T> {
        let start = self.items.len();
        self.items.extend(items);
        List { start: start as u32, len: (self.items.len() - start) as u32, item: PhantomData }
    }

    /// Adds a list of one item.
    pub fn add_one(&mut self, item: T) -> List<T> {
        let start = self.items.len() as u32;
        self.items.push(item);
        List { start, len: 1, item: PhantomData }
    }

    /// Adds a copy of `items`.
    pub fn add_slice(&mut self, items: &[T]) -> List<T>
    where
        T: Copy,
    {
        self.add(items.iter().copied())
    }

    /// The items of all lists.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// The number of items in all lists.
    pub fn size(&self) -> usize {
        self.items.len()
    }

    /// Drops the lists added since the pool had this [`size`](Self::size).
    pub fn truncate(&mut self, size: usize) {
        self.items.truncate(size);
    }
}

impl<T> Index<List<T>> for Pool<T> {
    type Output = [T];

    fn index(&self, list: List<T>) -> &[T] {
        &self.items[list.range()]
    }
}

impl<T> IndexMut<List<T>> for Pool<T> {
    fn index_mut(&mut self, list: List<T>) -> &mut [T] {
        &mut self.items[list.range()]
    }
}
