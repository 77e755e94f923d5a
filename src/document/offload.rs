//! Keeps long computations off the threads that serve connections.

use std::sync::LazyLock;

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Semaphore;

/// Reading this many bytes takes about a millisecond.
pub const LARGE: usize = 64 * 1024;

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

/// Of one kind of long work: enough that a few runaways do not hold up the rest, and few enough to bound
/// their memory.
pub(super) fn most_at_once() -> usize {
    4 + std::thread::available_parallelism().map_or(1, usize::from)
}

/// Does bounded work on another thread, once it is its turn. If the future is dropped, work that has begun
/// runs out unheeded, and keeps its place until then.
pub async fn detach<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    static PLACES: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(most_at_once()));
    let place = PLACES.acquire().await;
    let running = tokio::task::spawn_blocking(move || {
        let _place = place;
        work()
    });
    match running.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_shutting_down)) => std::future::pending().await,
    }
}
