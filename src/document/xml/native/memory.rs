//! Lends the libraries the program's allocator, which is faster than C's, and lets the budget see each use.

use std::alloc::{self, Layout};
use std::ffi::CStr;
use std::ptr::null_mut;

use super::budget;
use super::ffi::{Handle, Text};

/// Each block starts with its whole size, which Rust's allocator wants back, or with zero if it is an arena's.
/// The libraries store nothing that needs a stricter alignment.
pub const HEADER: usize = size_of::<u64>();

fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(HEADER)?, HEADER).ok()
}

/// # Safety
/// `block` is null, or a block of `layout(size)`.
unsafe fn hand_out(block: *mut u8, size: usize) -> Handle {
    if block.is_null() {
        return null_mut();
    }
    // SAFETY: the block is aligned for its header, and at least as large.
    unsafe {
        block.cast::<usize>().write(size + HEADER);
        block.add(HEADER).cast()
    }
}

/// `None` if it is an arena's.
///
/// # Safety
/// `memory` came from `hand_out` or an arena, and has not been freed.
unsafe fn take_back(memory: Handle) -> Option<(*mut u8, Layout)> {
    // SAFETY: the header precedes the memory, and its layout was valid when it was written.
    unsafe {
        let block = memory.cast::<u8>().sub(HEADER);
        let size = block.cast::<usize>().read();
        budget::refund(size.checked_sub(HEADER)?);
        Some((block, Layout::from_size_align_unchecked(size, HEADER)))
    }
}

pub unsafe extern "C" fn malloc(size: usize) -> Handle {
    let Some(layout) = layout(size) else { return null_mut() };
    budget::charge(size);
    // SAFETY: with the header, the size is not zero.
    unsafe { hand_out(alloc::alloc(layout), size) }
}

pub unsafe extern "C" fn realloc(memory: Handle, size: usize) -> Handle {
    let Some(wanted) = layout(size) else { return null_mut() };
    // SAFETY: the libraries pass null or what they got from us.
    unsafe {
        if memory.is_null() {
            return malloc(size);
        }
        let Some((block, layout)) = take_back(memory) else {
            // Of what an arena holds, only text is ever made longer or shorter.
            let copy = malloc(size);
            if !copy.is_null() {
                copy.copy_from_nonoverlapping(
                    memory,
                    size.min(CStr::from_ptr(memory.cast()).count_bytes() + 1),
                );
            }
            return copy;
        };
        budget::charge(size);
        hand_out(alloc::realloc(block, layout, wanted.size()), size)
    }
}

pub unsafe extern "C" fn free(memory: Handle) {
    if !memory.is_null() {
        // SAFETY: the libraries pass what they got from us.
        unsafe {
            if let Some((block, layout)) = take_back(memory) {
                alloc::dealloc(block, layout);
            }
        }
    }
}

pub unsafe extern "C" fn strdup(text: Text) -> Handle {
    // SAFETY: the libraries pass a C string, and the copy has room for it with its NUL.
    unsafe {
        let size = CStr::from_ptr(text).count_bytes() + 1;
        let copy = malloc(size);
        if !copy.is_null() {
            copy.copy_from_nonoverlapping(text.cast(), size);
        }
        copy
    }
}
