//! Memory for the nodes that we make ourselves, which is taken in large pieces and freed all at once.

use std::mem::MaybeUninit;
use std::ptr::null_mut;

use super::ffi::Text;
use super::memory::HEADER;

const WORD: usize = size_of::<u64>();
const SMALLEST_PIECE: usize = 4 << 10;
const LARGEST_PIECE: usize = 1 << 20;

/// Each block follows a header of zero, which tells `memory` that the libraries must not really free it.
pub struct Arena {
    pieces: Vec<Vec<MaybeUninit<u64>>>,
    next: *mut u8,
    left: usize,
    /// Of the next piece.
    piece_size: usize,
}

impl Arena {
    /// It takes nothing until it is first used.
    pub fn expecting(bytes: usize) -> Self {
        Self {
            pieces: Vec::new(),
            next: null_mut(),
            left: 0,
            piece_size: bytes.clamp(SMALLEST_PIECE, LARGEST_PIECE),
        }
    }

    /// Not initialised, aligned for pointers, and valid until the arena is dropped.
    #[inline]
    fn take(&mut self, size: usize) -> *mut u8 {
        let size = (HEADER + size).next_multiple_of(WORD);
        if size > self.left {
            self.grow(size);
        }
        // SAFETY: the piece has room, and `next` is aligned for a header.
        unsafe { self.next.cast::<u64>().write(0) };
        let block = self.next.wrapping_add(HEADER);
        (self.next, self.left) = (self.next.wrapping_add(size), self.left - size);
        block
    }

    #[cold]
    fn grow(&mut self, at_least: usize) {
        let mut piece = Box::new_uninit_slice(self.piece_size.max(at_least).div_ceil(WORD)).into_vec();
        (self.next, self.left) = (piece.as_mut_ptr().cast(), piece.len() * WORD);
        self.pieces.push(piece);
        self.piece_size = (self.piece_size * 2).min(LARGEST_PIECE);
    }

    /// `T` is one of libxml2's structures, for which all zeros mean "not set".
    #[inline]
    pub fn zeroed<T>(&mut self) -> *mut T {
        let block = self.take(size_of::<T>()).cast::<T>();
        // SAFETY: the block is new, and has that size.
        unsafe { block.write_bytes(0, 1) };
        block
    }

    /// The text must hold no NUL.
    #[inline]
    pub fn text(&mut self, text: &str) -> Text {
        let copy = self.take(text.len() + 1);
        // SAFETY: the block is new, and has room for the text and the zero after it.
        unsafe {
            copy.copy_from_nonoverlapping(text.as_ptr(), text.len());
            copy.add(text.len()).write(0);
        }
        copy.cast()
    }
}
