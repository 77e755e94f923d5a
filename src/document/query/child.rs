//! Runs an expression in a process of its own, under limits that the kernel enforces.

use std::io::{self, BufRead, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use nix::sys::resource::{Resource, setrlimit};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::sync::Semaphore;

use super::{Bounds, Error, Input, Language, Match, Query};
use crate::document::{json, offload};

const BASE_MEMORY: usize = 512 << 20;
/// Parsed JSON of many small objects takes this many times its text.
const MEMORY_PER_BYTE: usize = 48;
/// The most that JSON's escapes and the frame around each match add to an answer.
const ANSWER_GROWTH: usize = 6;
const LONGEST_COMPLAINT: usize = 16 << 10;

/// Enough that a few runaways do not hold up the rest, and few enough to bound their memory.
static PLACES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(4 + std::thread::available_parallelism().map_or(1, usize::from)));

/// The first line of the child's input. The document is the rest.
#[derive(Serialize, Deserialize)]
struct Request {
    language: Language,
    expression: String,
    media_type: String,
    bounds: Bounds,
}

pub(super) fn memory_for(input_bytes: usize) -> usize {
    BASE_MEMORY + input_bytes * MEMORY_PER_BYTE
}

pub(super) async fn ask(
    language: Language,
    expression: &str,
    input: &Input,
    bounds: Bounds,
) -> Result<Vec<Match>, Error> {
    let request =
        Request { language, expression: expression.into(), media_type: input.media_type().into(), bounds };
    let mut message = serde_json::to_vec(&request).map_err(Error::new)?;
    message.push(b'\n');
    offload(input.size(), || input.text().map(|text| message.extend_from_slice(text.as_bytes())))?;

    // This name still leads to the running program after an upgrade has replaced its file.
    let program =
        if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() };
    let mut command = Command::new(program.map_err(Error::new)?);
    // The allocator's first reservation would otherwise be larger than the limit.
    command.arg("evaluate").env("MIMALLOC_ARENA_RESERVE", "64MiB").env("RUST_BACKTRACE", "0");
    let answer = exchange(command, &message, bounds.time, bounds.bytes.saturating_mul(ANSWER_GROWTH)).await?;
    offload(answer.len(), || serde_json::from_slice(&answer)).map_err(Error::new)?
}

/// The child's side: answers one request.
pub fn serve_parent() -> io::Result<()> {
    let (mut line, mut document) = (String::new(), Vec::new());
    let mut stdin = io::stdin().lock();
    stdin.read_line(&mut line)?;
    stdin.read_to_end(&mut document)?;
    let Request { language, expression, media_type, bounds } = serde_json::from_str(&line)?;
    let query = Query::compile(language, &expression);

    // The limit on processor time ends a runaway whose parent has died.
    let (memory, seconds) = (memory_for(document.len()) as u64, bounds.time.as_secs() + 2);
    for (resource, most) in
        [(Resource::RLIMIT_CORE, 0), (Resource::RLIMIT_DATA, memory), (Resource::RLIMIT_CPU, seconds)]
    {
        let (_, allowed) = nix::sys::resource::getrlimit(resource)?;
        setrlimit(resource, most.min(allowed), most.min(allowed))?;
    }
    let input = Input::new(document, &media_type);
    let answer = query.and_then(|query| query.run_here(&input, bounds));
    io::stdout().write_all(&serde_json::to_vec(&answer)?)?;
    io::stdout().flush()?;
    // Freeing a large document value by value takes as long as reading it.
    std::process::exit(0)
}

/// The program's output for that input. It is killed at its time, and when this future is dropped.
pub(super) async fn exchange(
    mut command: Command,
    input: &[u8],
    time: Duration,
    limit: usize,
) -> Result<Vec<u8>, Error> {
    let _place = PLACES.acquire().await.map_err(Error::new)?;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|error| {
        Error::new(format_args!("`{}` cannot be started: {error}", command.as_std().get_program().display()))
    })?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let write = async {
        // A child that ends without reading it all says why in its status.
        stdin?.write_all(input).await.ok()
    };
    let all =
        async { tokio::join!(write, read(stdout, limit + 1), read(stderr, LONGEST_COMPLAINT), child.wait()) };
    let Ok((_, output, complaint, status)) = tokio::time::timeout(time, all).await else {
        return Err(Error::new(format_args!("the expression ran for more than {} s", time.as_secs_f64())));
    };
    match status.map_err(Error::new)? {
        _ if output.len() > limit => Err(json::Error::Size(limit).into()),
        status if status.success() => Ok(output),
        status => Err(cause_of_death(status, &String::from_utf8_lossy(&complaint))),
    }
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
