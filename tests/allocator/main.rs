//! The program's allocator. Every other suite runs on it too, through the binary.

#[path = "../../src/allocator.rs"]
pub mod allocator;

use std::alloc::{GlobalAlloc, Layout};
use std::{slice, thread};

use allocator::Allocator;
use fastrand::Rng;

/// Filled with one byte, so that it shows if another block overlaps it.
struct Block {
    address: usize,
    layout: Layout,
    byte: u8,
}

impl Block {
    /// `memory` is new, and its first `known` bytes must be `byte`.
    fn fill(memory: *mut u8, layout: Layout, (known, byte): (usize, u8), rng: &mut Rng) -> Self {
        assert!(!memory.is_null() && memory.addr().is_multiple_of(layout.align()), "{layout:?}");
        let mut block = Self { address: memory.expose_provenance(), layout, byte };
        block.check(known);
        block.byte = rng.u8(1..);
        unsafe { memory.write_bytes(block.byte, layout.size()) };
        block
    }

    fn check(&self, length: usize) -> *mut u8 {
        let memory = std::ptr::with_exposed_provenance_mut(self.address);
        assert!(unsafe { slice::from_raw_parts(memory, length) }.iter().all(|byte| *byte == self.byte));
        memory
    }
}

fn churn(blocks: &mut Vec<Block>, rng: &mut Rng) {
    // In waves, so that the stacks run both full and empty.
    for wanted in [4000, 0, 2000] {
        while blocks.len() != wanted {
            let size = if rng.u8(..10) == 0 { rng.usize(1..2000) } else { rng.usize(1..300) };
            let layout = Layout::from_size_align(size, 1 << rng.usize(..7)).unwrap();
            let old =
                (!blocks.is_empty() && rng.bool()).then(|| blocks.swap_remove(rng.usize(..blocks.len())));
            match old.map(|old| (old.check(old.layout.size()), old)) {
                Some((memory, old)) if blocks.len() >= wanted => unsafe {
                    Allocator.dealloc(memory, old.layout)
                },
                Some((memory, old)) => {
                    let moved = unsafe { Allocator.realloc(memory, old.layout, size) };
                    let layout = Layout::from_size_align(size, old.layout.align()).unwrap();
                    blocks.push(Block::fill(moved, layout, (size.min(old.layout.size()), old.byte), rng));
                }
                None if blocks.len() > wanted => {}
                None if rng.bool() => {
                    blocks.push(Block::fill(unsafe { Allocator.alloc(layout) }, layout, (0, 0), rng))
                }
                None => blocks.push(Block::fill(
                    unsafe { Allocator.alloc_zeroed(layout) },
                    layout,
                    (size, 0),
                    rng,
                )),
            }
        }
    }
}

#[test]
fn blocks_keep_their_bytes_from_thread_to_thread() {
    let (mut blocks, mut rng) = (Vec::new(), Rng::with_seed(1));
    for _ in 0..8 {
        thread::scope(|scope| scope.spawn(|| churn(&mut blocks, &mut rng)).join().unwrap());
    }
}
