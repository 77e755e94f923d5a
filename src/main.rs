use std::ffi::c_long;
use std::process::ExitCode;

use libmimalloc_sys::{mi_option_arena_purge_immediate_size, mi_option_set_default};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Freed blocks of this size go back to the system at once. Other memory waits some seconds to be used again,
/// which large bodies of ever different sizes seldom do. The allocator's own pages, of 4 MiB, are below it.
const RETURNED_AT_ONCE_KIB: c_long = 5 << 10;

fn main() -> ExitCode {
    // SAFETY: no other thread exists yet.
    unsafe { mi_option_set_default(mi_option_arena_purge_immediate_size, RETURNED_AT_ONCE_KIB) };
    jobgate::cli::run()
}
