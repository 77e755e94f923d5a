//! Runs the calls that have large bodies on a few threads, which have a low priority and leave one core free.
//!
//! The whole call moves, so whatever it copies, parses or frees gives way to small calls. The number of threads
//! also bounds how many bodies are taken apart at once.

use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread::available_parallelism;

use libc::cpu_set_t;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinError;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::STACK_BYTES;
use crate::model::service::Service;

/// Copying a body of this size takes a noticeable part of a millisecond.
const LARGE_BODY: usize = 1 << 20;
const MOST_CORES: usize = 4;
/// Large calls still get a tenth of a core that is otherwise full.
const NICENESS: libc::c_int = 10;

static THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    let cores = all_cores_but_one();
    Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(available_parallelism().map_or(1, usize::from).min(MOST_CORES))
        .thread_name("background")
        .thread_stack_size(STACK_BYTES)
        .on_thread_start(move || give_way(cores.as_ref()))
        .enable_all()
        .build()
        .expect("the system has a thread to spare")
});

/// A call that may start Saxon stays, since that process would inherit its place and serve small calls too.
pub fn takes(body: &[u8], service: Option<&Service>) -> bool {
    let is_in_process =
        |service: &Service| service.request.is_in_process() && service.response.is_in_process();
    body.len() >= LARGE_BODY && service.is_none_or(is_in_process)
}

/// Dropping the future drops `call` too.
pub async fn run<T: Send + 'static>(call: impl Future<Output = T> + Send + 'static) -> T {
    let running = AbortOnDropHandle::new(THREADS.spawn(call.in_current_span()));
    running.await.map_err(JoinError::into_panic).unwrap_or_else(|panic| resume_unwind(panic))
}

/// Of those that this thread may use, if there are several.
fn all_cores_but_one() -> Option<cpu_set_t> {
    // SAFETY: a set of zeros is an empty one, and each call gets the set's size or a core within it.
    unsafe {
        let mut cores: cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of::<cpu_set_t>(), &raw mut cores);
        let first = (0..libc::CPU_SETSIZE as usize).find(|&core| libc::CPU_ISSET(core, &cores))?;
        libc::CPU_CLR(first, &mut cores);
        (libc::CPU_COUNT(&cores) > 0).then_some(cores)
    }
}

/// If the system refuses, the work is done all the same.
fn give_way(cores: Option<&cpu_set_t>) {
    // SAFETY: these are plain system calls. On Linux, they concern only the calling thread.
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, libc::getpriority(libc::PRIO_PROCESS, 0).max(NICENESS));
        if let Some(cores) = cores {
            libc::sched_setaffinity(0, size_of::<cpu_set_t>(), cores);
        }
    }
}
