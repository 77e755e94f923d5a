//! Runs the calls that have large bodies on a few threads of low priority.
//!
//! The whole call moves, so whatever it copies, parses or frees gives way to small calls. The number of threads
//! also bounds how many bodies are taken apart at once.

use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread::available_parallelism;

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinError;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

/// Copying a body of this size takes a noticeable part of a millisecond.
pub const LARGE_BODY: usize = 1 << 20;
const MOST_CORES: usize = 4;
/// Large calls still get a tenth of a core that is otherwise full.
const NICENESS: libc::c_int = 10;
/// As for any other call.
const STACK_BYTES: usize = 8 << 20;

static THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(available_parallelism().map_or(1, usize::from).min(MOST_CORES))
        .thread_name("background")
        .thread_stack_size(STACK_BYTES)
        .on_thread_start(lower_priority)
        .enable_all()
        .build()
        .expect("the system has a thread to spare")
});

/// Dropping the future drops `call` too.
pub async fn run<T: Send + 'static>(call: impl Future<Output = T> + Send + 'static) -> T {
    let running = AbortOnDropHandle::new(THREADS.spawn(call.in_current_span()));
    running.await.map_err(JoinError::into_panic).unwrap_or_else(|panic| resume_unwind(panic))
}

fn lower_priority() {
    // SAFETY: these are plain system calls. On Linux, each thread has a priority of its own.
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, libc::getpriority(libc::PRIO_PROCESS, 0).max(NICENESS));
    }
}
