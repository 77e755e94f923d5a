//! One running copy of a worker's program.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::unix::pipe::{Receiver, Sender};

use super::protocol::broken;
use crate::jobs::log::StepLog;
use crate::jobs::process::{Child, Launch, Processes, Remote, Stream, ready};
use crate::model::secrets::Secrets;
use crate::model::task::Failure;

const CHUNK_BYTES: usize = 4 << 10;
/// Enough to empty a pipe, yet an end for a program that writes without one.
const MOST_CHUNKS: usize = 16;

/// Dropping it kills the program, and blocks until that has ended.
pub struct Warm {
    stdin: Sender,
    stdout: Receiver,
    stderr: Receiver,
    exit: AsyncFd<OwnedFd>,
    child: Child,
    /// What it writes to stderr after a reply comes into the next step's log.
    last_secrets: Secrets,
}

impl Warm {
    /// Blocks, and needs a reactor's context.
    pub fn start(processes: &Processes, launch: &Launch<'_>) -> io::Result<Self> {
        let (input, stdin) = io::pipe()?;
        let (child, mut output) = processes.spawn(launch, Some(input), Remote::default())?;
        let receiver =
            |pipe: Option<PipeReader>| Receiver::from_owned_fd(pipe.ok_or(io::ErrorKind::BrokenPipe)?.into());
        let exit = child.exit_notice().try_clone_to_owned()?;
        // SAFETY: it owns the descriptor, which stays open and the same until it is dropped.
        let exit = unsafe { AsyncFd::register_with_interest(exit, Interest::READABLE) }?;
        Ok(Self {
            stdin: Sender::from_owned_fd(stdin.into())?,
            stdout: receiver(output.take(Stream::Stdout))?,
            stderr: receiver(output.take(Stream::Stderr))?,
            exit,
            child,
            last_secrets: Secrets::default(),
        })
    }

    pub fn pid(&self) -> u32 {
        self.child.pid()
    }

    /// It is alive, and has written nothing that could be taken for the next reply.
    pub fn is_quiet(&self) -> bool {
        let events = ready([self.exit.as_fd(), self.stdout.as_fd()], Some(Duration::ZERO));
        events.is_ok_and(|events| events.iter().all(|events| events.is_empty()))
    }

    /// Sends a line and returns the one that comes back. What it has written to stderr goes to the log.
    pub async fn call(&mut self, request: &[u8], longest: usize, log: &StepLog) -> Result<Vec<u8>, Failure> {
        log.hide_foreign(std::mem::replace(&mut self.last_secrets, log.secrets()));
        let Self { stdin, stdout, stderr, exit, .. } = self;
        let sent = async { stdin.write_all(request).await.map_err(|_| ended()) };
        let reply = tokio::select! {
            biased;
            both = async { tokio::try_join!(sent, read_line(stdout, longest)) } => both.map(|((), line)| line),
            never = copy_to_log(stderr, log) => match never {},
            _ = exit.readable() => Err(ended()),
        };
        self.drain_stderr(log);
        reply
    }

    /// The reactor may not have seen yet what was written just before the reply.
    fn drain_stderr(&self, log: &StepLog) {
        let mut chunk = [0; CHUNK_BYTES];
        for _ in 0..MOST_CHUNKS {
            let Ok(length @ 1..) = nix::unistd::read(&self.stderr, &mut chunk) else { break };
            log.append(&chunk[..length]);
        }
    }
}

async fn read_line(stdout: &mut Receiver, longest: usize) -> Result<Vec<u8>, Failure> {
    let mut line = Vec::new();
    loop {
        let start = line.len();
        line.reserve(CHUNK_BYTES);
        if stdout.read_buf(&mut line).await.unwrap_or(0) == 0 {
            return Err(ended());
        }
        // Anything after the line is kept, and makes it invalid JSON unless it is blank.
        if memchr::memchr(b'\n', &line[start..]).is_some() {
            return Ok(line);
        }
        if line.len() > longest {
            return Err(broken(format_args!("wrote a line of more than {longest} bytes")));
        }
    }
}

async fn copy_to_log(stderr: &mut Receiver, log: &StepLog) -> std::convert::Infallible {
    let mut chunk = [0; CHUNK_BYTES];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        log.append(&chunk[..length]);
    }
    std::future::pending().await
}

fn ended() -> Failure {
    broken("ended without answering")
}
