//! Keeps long computations off the threads that serve connections.

use tokio::runtime::{Handle, RuntimeFlavor};

/// Reading this many bytes takes about a millisecond.
pub(super) const LARGE: usize = 64 * 1024;

/// Does work on an input of `size` bytes. If that is large, the thread first hands its other tasks over.
pub fn offload<T>(size: usize, work: impl FnOnce() -> T) -> T {
    if size < LARGE { work() } else { leave_reactor(work) }
}

/// Does work that waits, or may take long whatever its input.
pub fn leave_reactor<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}
