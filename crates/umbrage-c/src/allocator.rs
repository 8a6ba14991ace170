//! Keeps freed blocks for the thread's next requests. A compile makes a few hundred short-lived allocations, and
//! with cold caches the C library's bookkeeping for them is a twentieth of its time.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

/// Blocks have 32 bytes, or up to `CLASSES - 1` doublings of that.
const SMALLEST: usize = 32;
const CLASSES: usize = 14;
const ALIGNMENT: usize = 16;
/// The most blocks of one size that a thread keeps, and the most bytes, unless that is less than two blocks. All sizes
/// together stay under 2 MiB.
const MOST_BLOCKS: usize = 255;
const MOST_BYTES: usize = 128 << 10;

/// Every block is the system allocator's own, so any thread may free it.
pub struct Recycling;

/// Free blocks of one class, each of which starts with the address of the next.
struct Shelf {
    first: Cell<*mut u8>,
    /// How many more it takes. That is none before the thread has a [`Keeper`], and after.
    room: Cell<usize>,
}

/// Opens a thread's shelves, and empties them as it ends. They have no `Drop`, so that using them takes no test.
struct Keeper;

thread_local! {
    static SHELVES: [Shelf; CLASSES] =
        const { [const { Shelf { first: Cell::new(ptr::null_mut()), room: Cell::new(0) } }; CLASSES] };
    static KEEPER: Keeper = {
        let room = |class| (MOST_BYTES / block_layout(class).size()).clamp(2, MOST_BLOCKS);
        (0..CLASSES).for_each(|class| with_shelf(class, |shelf| shelf.room.set(room(class))));
        Keeper
    };
}

impl Drop for Keeper {
    fn drop(&mut self) {
        for class in 0..CLASSES {
            while let Some(block) = with_shelf(class, Shelf::take) {
                // SAFETY: a shelf holds only free blocks of its class.
                unsafe { System.dealloc(block, block_layout(class)) };
            }
            with_shelf(class, |shelf| shelf.room.set(0));
        }
    }
}

impl Shelf {
    #[inline(always)]
    fn take(&self) -> Option<*mut u8> {
        let block = Some(self.first.get()).filter(|block| !block.is_null())?;
        // SAFETY: `keep` wrote the address there.
        self.first.set(unsafe { block.cast::<*mut u8>().read() });
        self.room.update(|room| room + 1);
        Some(block)
    }

    /// Gives false if it has no room.
    ///
    /// # Safety
    /// The block must be free, and of the shelf's class.
    #[inline(always)]
    unsafe fn keep(&self, block: *mut u8) -> bool {
        let Some(room) = self.room.get().checked_sub(1) else { return false };
        unsafe { block.cast::<*mut u8>().write(self.first.replace(block)) };
        self.room.set(room);
        true
    }
}

#[inline(always)]
fn class_of(layout: Layout) -> Option<usize> {
    let last = layout.size().wrapping_sub(1);
    let class = (last | (SMALLEST - 1)).ilog2() + 1 - SMALLEST.ilog2();
    (last < SMALLEST << (CLASSES - 1) && layout.align() <= ALIGNMENT).then_some(class as usize)
}

/// What the system allocator is asked for.
fn system_layout(layout: Layout) -> Layout {
    class_of(layout).map_or(layout, block_layout)
}

#[cold]
#[inline(never)]
unsafe fn new_block(layout: Layout) -> *mut u8 {
    unsafe { System.alloc(system_layout(layout)) }
}

#[cold]
#[inline(never)]
unsafe fn release(block: *mut u8, layout: Layout) {
    // It fails only once the thread is ending.
    _ = KEEPER.try_with(|_| ());
    unsafe { System.dealloc(block, system_layout(layout)) }
}

#[inline(always)]
fn block_layout(class: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and the size is small.
    unsafe { Layout::from_size_align_unchecked(SMALLEST << class, ALIGNMENT) }
}

#[inline(always)]
fn with_shelf<T>(class: usize, step: impl FnOnce(&Shelf) -> T) -> T {
    SHELVES.with(|shelves| step(&shelves[class]))
}

// SAFETY: a layout always has the same class, and a class's blocks fit every layout that has it.
unsafe impl GlobalAlloc for Recycling {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let kept = class_of(layout).and_then(|class| with_shelf(class, Shelf::take));
        kept.unwrap_or_else(|| unsafe { new_block(layout) })
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if class_of(layout).is_none() {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !class_of(layout).is_some_and(|class| with_shelf(class, |shelf| unsafe { shelf.keep(block) })) {
            unsafe { release(block, layout) }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new size makes a layout.
        let wanted = unsafe { Layout::from_size_align_unchecked(size, layout.align()) };
        match (class_of(layout), class_of(wanted)) {
            (None, None) => unsafe { System.realloc(block, layout, size) },
            (old, new) if old == new => block,
            _ => unsafe {
                let moved = self.alloc(wanted);
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_the_smallest_that_fits() {
        for size in 1..=SMALLEST << CLASSES {
            let class = class_of(Layout::from_size_align(size, 1).unwrap());
            assert_eq!(class, (0..CLASSES).find(|&class| size <= block_layout(class).size()));
        }
    }

    #[test]
    fn contents_survive_growing_shrinking_and_other_threads() {
        let grown = || (0..100_000_u32).fold(Vec::new(), |mut all, item| (all.push(item), all).1);
        let mut items = std::thread::spawn(grown).join().unwrap();
        while !items.is_empty() {
            items.truncate(items.len() * 2 / 3);
            items.shrink_to_fit();
            assert!(items.iter().copied().eq(0..items.len() as u32));
            assert!(vec![0_u32; items.len()].iter().all(|&item| item == 0));
        }
    }
}
