//! The program's allocator: mimalloc, with a stack of small blocks in front of it on each thread.
//!
//! mimalloc hands out all of a page before it uses a block again, by when that has left the processor's caches.
//! A transform takes and frees hundreds of blocks, and the one that it freed last is still there.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ffi::c_long;
use std::ptr::null_mut;

use libmimalloc_sys::{mi_option_arena_purge_immediate_size, mi_option_set_default};
use mimalloc::MiMalloc;

/// Small sizes are rounded up to a multiple of this, which is also their alignment.
const STEP: usize = 16;
const CLASSES: usize = 16;
/// Of one size on one thread.
const MOST_KEPT: usize = 128;

/// Freed blocks of this size go back to the system at once. Other memory waits some seconds to be used again,
/// which large bodies of ever different sizes seldom do. The allocator's own pages, of 4 MiB, are below it.
const RETURNED_AT_ONCE_KIB: c_long = 5 << 10;

pub struct Allocator;

impl Allocator {
    /// # Safety
    /// No other thread exists yet.
    pub unsafe fn configure() {
        // SAFETY: promised by the caller.
        unsafe { mi_option_set_default(mi_option_arena_purge_immediate_size, RETURNED_AT_ONCE_KIB) };
    }
}

struct Stack {
    /// Each block starts with the address of the next.
    top: Cell<*mut u8>,
    length: Cell<usize>,
}

struct Stacks([Stack; CLASSES]);

thread_local! {
    static STACKS: Stacks =
        const { Stacks([const { Stack { top: Cell::new(null_mut()), length: Cell::new(0) } }; CLASSES]) };
}

fn class_of(layout: Layout) -> Option<usize> {
    let class = layout.size().wrapping_sub(1) / STEP;
    (class < CLASSES && layout.align() <= STEP).then_some(class)
}

fn layout_of(class: usize) -> Layout {
    Layout::from_size_align((class + 1) * STEP, STEP).expect("a small layout")
}

fn rounded(layout: Layout) -> Layout {
    class_of(layout).map_or(layout, layout_of)
}

impl Stack {
    fn pop(&self) -> Option<*mut u8> {
        self.length.set(self.length.get().checked_sub(1)?);
        // SAFETY: `push` has written the address there, and nothing else has the block.
        Some(self.top.replace(unsafe { self.top.get().cast::<*mut u8>().read() }))
    }

    /// False if it is full.
    ///
    /// # Safety
    /// `block` is of this stack's class, and is given up.
    unsafe fn push(&self, block: *mut u8) -> bool {
        let has_room = self.length.get() < MOST_KEPT;
        if has_room {
            // SAFETY: promised by the caller.
            unsafe { block.cast::<*mut u8>().write(self.top.replace(block)) };
            self.length.set(self.length.get() + 1);
        }
        has_room
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        for (class, stack) in self.0.iter().enumerate() {
            while let Some(block) = stack.pop() {
                // SAFETY: it came from mimalloc with this layout.
                unsafe { MiMalloc.dealloc(block, layout_of(class)) };
            }
        }
    }
}

// SAFETY: mimalloc is always told the rounded layout, so any block of a class serves any request of that class.
// All else that the calls below need is promised by their own callers.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let kept = class_of(layout).and_then(|class| STACKS.try_with(|stacks| stacks.0[class].pop()).ok()?);
        kept.unwrap_or_else(|| unsafe { MiMalloc.alloc(rounded(layout)) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { MiMalloc.alloc_zeroed(rounded(layout)) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let keep =
            |class: usize| STACKS.try_with(|stacks| unsafe { stacks.0[class].push(block) }) == Ok(true);
        if !class_of(layout).is_some_and(keep) {
            unsafe { MiMalloc.dealloc(block, rounded(layout)) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            if class_of(layout).is_none() && class_of(wanted).is_none() {
                return MiMalloc.realloc(block, layout, size);
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
