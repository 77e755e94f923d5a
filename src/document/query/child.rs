//! Processes that run expressions: how many at once, for how long, and why one has died.

use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Error;
use crate::document::json;
use crate::document::offload::most_at_once;

const BASE_MEMORY: usize = 512 << 20;
/// Parsed JSON of many small objects takes this many times its text.
const MEMORY_PER_BYTE: usize = 48;
const LONGEST_COMPLAINT: usize = 16 << 10;

pub(super) fn memory_for(input_bytes: usize) -> usize {
    BASE_MEMORY + input_bytes * MEMORY_PER_BYTE
}

pub(super) async fn take_place() -> Result<SemaphorePermit<'static>, Error> {
    static PLACES: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(most_at_once()));
    PLACES.acquire().await.map_err(Error::new)
}

/// It is killed when it is dropped.
pub(super) fn spawn(command: &mut Command) -> Result<Child, Error> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command.spawn().map_err(|error| {
        Error::new(format_args!("`{}` cannot be started: {error}", command.as_std().get_program().display()))
    })
}

pub(super) async fn within<T>(time: Duration, work: impl Future<Output = T>) -> Result<T, Error> {
    tokio::time::timeout(time, work).await.map_err(|_| late(time))
}

pub(super) fn late(time: Duration) -> Error {
    Error::new(format_args!("the expression ran for more than {} s", time.as_secs_f64()))
}

/// The program's output for that input. It is killed at its time, and when this future is dropped.
pub(super) async fn exchange(
    mut command: Command,
    input: &[u8],
    time: Duration,
    limit: usize,
) -> Result<Vec<u8>, Error> {
    let _place = take_place().await?;
    let mut child = spawn(&mut command)?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let write = async {
        // A child that ends without reading it all says why in its status.
        stdin?.write_all(input).await.ok()
    };
    let all =
        async { tokio::join!(write, read(stdout, limit + 1), read(stderr, LONGEST_COMPLAINT), child.wait()) };
    let (_, output, complaint, status) = within(time, all).await?;
    match status.map_err(Error::new)? {
        _ if output.len() > limit => Err(json::Error::Size(limit).into()),
        status if status.success() => Ok(output),
        status => Err(cause_of_death(status, &String::from_utf8_lossy(&complaint))),
    }
}

/// Why a child has stopped answering.
pub(super) async fn post_mortem(mut child: Child) -> Error {
    let complaint = read(child.stderr.take(), LONGEST_COMPLAINT).await;
    let status = child.wait().await;
    status.map_or_else(Error::new, |status| cause_of_death(status, &String::from_utf8_lossy(&complaint)))
}

async fn read(pipe: Option<impl AsyncRead + Unpin>, limit: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        // What came before an error is all there is.
        _ = pipe.take(limit as u64).read_to_end(&mut bytes).await;
    }
    bytes
}

fn cause_of_death(status: ExitStatus, complaint: &str) -> Error {
    if complaint.contains("overflowed its stack") || status.signal() == Some(libc::SIGSEGV) {
        return Error::new("the expression recursed too deeply");
    }
    if complaint.contains("memory allocation") || complaint.contains("capacity overflow") {
        return Error::new("the expression needs more memory than it may have");
    }
    match complaint.lines().rfind(|line| !line.trim().is_empty()) {
        Some(line) if status.code() == Some(1) => Error::new(line),
        _ => Error::new(format_args!("the expression's process ended with {status}")),
    }
}
