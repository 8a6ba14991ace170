//! Keeps freed blocks for the thread's next requests. A compile makes a few hundred short-lived allocations, and
//! with cold caches the C library's bookkeeping for them is a twentieth of its time.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::ptr;

/// Blocks have 32 bytes, or up to `CLASSES - 1` doublings of that.
const SMALLEST: usize = 32;
const CLASSES: usize = 11;
const ALIGNMENT: usize = 16;
/// The most blocks of one size that a thread keeps, and the most bytes. All sizes together stay under 1 MiB.
const MOST_BLOCKS: usize = 63;
const MOST_BYTES: usize = 128 << 10;

/// Every block is the system allocator's own, so any thread may free it.
pub struct Recycling;

struct Shelf {
    count: usize,
    blocks: [*mut u8; MOST_BLOCKS],
}

struct Shelves(UnsafeCell<[Shelf; CLASSES]>);

thread_local! {
    static SHELVES: Shelves = const {
        Shelves(UnsafeCell::new([const { Shelf { count: 0, blocks: [ptr::null_mut(); MOST_BLOCKS] } }; CLASSES]))
    };
}

impl Drop for Shelves {
    fn drop(&mut self) {
        for (class, shelf) in self.0.get_mut().iter().enumerate() {
            // SAFETY: a shelf holds only free blocks of its class.
            shelf.blocks[..shelf.count]
                .iter()
                .for_each(|&block| unsafe { System.dealloc(block, block_layout(class)) });
        }
    }
}

#[inline(always)]
fn class_of(layout: Layout) -> Option<usize> {
    let class = (layout.size().saturating_sub(1) / SMALLEST * 2 + 1).ilog2() as usize;
    (class < CLASSES && layout.align() <= ALIGNMENT).then_some(class)
}

#[inline(always)]
fn block_layout(class: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and the size is small.
    unsafe { Layout::from_size_align_unchecked(SMALLEST << class, ALIGNMENT) }
}

/// Gives nothing once the thread is ending.
#[inline(always)]
fn with_shelf<T>(class: usize, step: impl FnOnce(&mut Shelf) -> Option<T>) -> Option<T> {
    // SAFETY: the shelves are this thread's, and no step allocates, so this is the only reference.
    SHELVES.try_with(|shelves| step(unsafe { &mut (*shelves.0.get())[class] })).ok()?
}

// SAFETY: a layout always has the same class, and a class's blocks fit every layout that has it.
unsafe impl GlobalAlloc for Recycling {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = class_of(layout) else { return unsafe { System.alloc(layout) } };
        let kept = with_shelf(class, |shelf| {
            shelf.count = shelf.count.checked_sub(1)?;
            shelf.blocks.get(shelf.count).copied()
        });
        kept.unwrap_or_else(|| unsafe { System.alloc(block_layout(class)) })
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
        let Some(class) = class_of(layout) else { return unsafe { System.dealloc(block, layout) } };
        let kept = with_shelf(class, |shelf| {
            let has_room = shelf.count < (MOST_BYTES / SMALLEST) >> class;
            *shelf.blocks.get_mut(shelf.count).filter(|_| has_room)? = block;
            shelf.count += 1;
            Some(())
        });
        kept.unwrap_or_else(|| unsafe { System.dealloc(block, block_layout(class)) });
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
