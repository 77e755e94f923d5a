//! Copies of this program that run jq, JSONPath and JavaScript under limits that the kernel enforces, and stay
//! warm between expressions. One ends when its input closes, so it cannot outlive the gateway for long.
//!
//! A request is a line of JSON and then the document. The answer is a line of JSON.

use std::io::{self, BufRead, Read, Write};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::time::{ClockId, clock_gettime};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::{Bounds, Error, Input, Language, Match, Query, child};
use crate::document::{json, offload};

/// The most that JSON's escapes and the frame around each match add to an answer.
const ANSWER_GROWTH: usize = 6;
/// Past either of these, a process may hold much memory, and starting another costs little in comparison.
const LIGHT_TIME: Duration = Duration::from_millis(200);
const LIGHT_BYTES: usize = 1 << 20;
const MOST_COMPILED: usize = 500;

static IDLE: Mutex<Vec<Evaluator>> = Mutex::new(Vec::new());

#[derive(Serialize, Deserialize)]
struct Request {
    language: Language,
    expression: String,
    media_type: String,
    bounds: Bounds,
    document_bytes: usize,
}

struct Evaluator {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

/// The process is killed at its time, and when this future is dropped.
pub(super) async fn ask(
    language: Language,
    expression: &str,
    input: &Input,
    bounds: Bounds,
) -> Result<Vec<Match>, Error> {
    let _place = child::take_place().await?;
    let message = offload(input.size(), || message(language, expression, input, bounds))?;
    let (evaluator, began) = (Evaluator::idle().map_or_else(Evaluator::start, Ok)?, Instant::now());
    let limit = bounds.bytes.saturating_mul(ANSWER_GROWTH);
    let (evaluator, answer) = child::within(bounds.time, evaluator.exchange(&message, limit)).await??;
    if began.elapsed() < LIGHT_TIME && message.len() + answer.len() < LIGHT_BYTES {
        IDLE.lock().push(evaluator);
    }
    offload(answer.len(), || serde_json::from_slice(&answer)).map_err(Error::new)?
}

fn message(language: Language, expression: &str, input: &Input, bounds: Bounds) -> Result<Vec<u8>, Error> {
    let (document, expression, media_type) = (input.text()?, expression.into(), input.media_type().into());
    let request = Request { language, expression, media_type, bounds, document_bytes: document.len() };
    let line = serde_json::to_vec(&request).map_err(Error::new)?;
    Ok([line.as_slice(), b"\n", document.as_bytes()].concat())
}

impl Evaluator {
    /// The warmest that is still alive.
    fn idle() -> Option<Self> {
        loop {
            let mut evaluator = IDLE.lock().pop()?;
            if matches!(evaluator.child.try_wait(), Ok(None)) {
                return Some(evaluator);
            }
        }
    }

    fn start() -> Result<Self, Error> {
        // This name still leads to the running program after an upgrade has replaced its file.
        let program =
            if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() };
        let mut command = Command::new(program.map_err(Error::new)?);
        // The allocator's first reservation would otherwise be larger than the limit.
        command.arg("evaluate").env("MIMALLOC_ARENA_RESERVE", "64MiB").env("RUST_BACKTRACE", "0");
        // In a group of its own, Ctrl-C does not end it before the steps under way have finished.
        let mut child = child::spawn(command.process_group(0))?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, answers) = pipes.ok_or_else(|| Error::new("the expression's process has no pipes"))?;
        Ok(Self { child, requests, answers: BufReader::new(answers) })
    }

    async fn exchange(mut self, message: &[u8], limit: usize) -> Result<(Self, Vec<u8>), Error> {
        let mut answer = Vec::new();
        if self.requests.write_all(message).await.is_ok() {
            let mut bounded = (&mut self.answers).take(limit as u64);
            bounded.read_until(b'\n', &mut answer).await.map_err(Error::new)?;
        }
        match answer.last() {
            Some(b'\n') => Ok((self, answer)),
            _ if answer.len() == limit => Err(json::Error::Size(limit).into()),
            _ => Err(child::post_mortem(self.child).await),
        }
    }
}

/// The child's side: answers requests until there are no more.
pub fn serve_parent() -> io::Result<()> {
    let (mut stdin, mut stdout) = (io::stdin().lock(), io::stdout().lock());
    let (mut line, mut compiled) = (String::new(), HashMap::default());
    while stdin.read_line(&mut line)? > 0 {
        let Request { language, expression, media_type, bounds, document_bytes } =
            serde_json::from_str(&line)?;
        line.clear();
        let query = compile_once(&mut compiled, language, expression);
        confine(child::memory_for(document_bytes), bounds.time)?;
        let mut document = vec![0; document_bytes];
        stdin.read_exact(&mut document)?;
        let input = Input::new(document, &media_type);
        let mut answer = serde_json::to_vec(&query.and_then(|query| query.run_here(&input, bounds)))?;
        answer.push(b'\n');
        stdout.write_all(&answer)?;
        stdout.flush()?;
    }
    Ok(())
}

fn compile_once(
    compiled: &mut HashMap<(Language, String), Query>,
    language: Language,
    expression: String,
) -> Result<Query, Error> {
    let key = (language, expression);
    if let Some(query) = compiled.get(&key) {
        return Ok(query.clone());
    }
    let query = Query::compile(language, &key.1)?;
    if compiled.len() == MOST_COMPILED {
        compiled.clear();
    }
    compiled.insert(key, query.clone());
    Ok(query)
}

/// The limit on processor time ends a runaway whose parent has died.
fn confine(memory: usize, time: Duration) -> io::Result<()> {
    let used = Duration::from(clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID)?);
    let seconds = used.saturating_add(time).as_secs().saturating_add(2);
    for (resource, most) in
        [(Resource::RLIMIT_CORE, 0), (Resource::RLIMIT_DATA, memory as u64), (Resource::RLIMIT_CPU, seconds)]
    {
        let (_, allowed) = getrlimit(resource)?;
        setrlimit(resource, most.min(allowed), allowed)?;
    }
    Ok(())
}
