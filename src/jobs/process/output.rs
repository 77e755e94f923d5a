//! A program's two output pipes.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// What a pipe holds by default.
const CHUNK_BYTES: usize = 64 << 10;
/// A program can enlarge its pipe to this many chunks.
const MOST_CHUNKS: usize = 16;
/// Any program that is being started holds a copy of each of the gateway's pipes until it gets to run.
const LONGEST_START: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Holds each pipe until its last writer has gone.
pub struct Output(Vec<(Stream, PipeReader)>);

impl Output {
    pub(super) fn new(stdout: PipeReader, stderr: PipeReader) -> Self {
        Self(vec![(Stream::Stdout, stdout), (Stream::Stderr, stderr)])
    }

    pub fn is_open(&self) -> bool {
        !self.0.is_empty()
    }

    /// Whether the program, which has ended, has left a process that holds a pipe. What that writes is dropped.
    pub fn is_held(&mut self) -> io::Result<bool> {
        let deadline = Instant::now() + LONGEST_START;
        while self.is_open()
            && let Some(left) = deadline.checked_duration_since(Instant::now())
        {
            self.read(None, Some(left.max(Duration::from_millis(1))), &mut |_, _| {})?;
        }
        Ok(self.is_open())
    }

    /// For a caller that reads that stream itself.
    pub fn take(&mut self, stream: Stream) -> Option<PipeReader> {
        let index = self.0.iter().position(|(known, _)| *known == stream)?;
        Some(self.0.remove(index).1)
    }

    /// Waits for output, the `exit` of a program or the timeout, and passes on what there is. Returns whether
    /// the program has exited, in which case all that it wrote has been passed on.
    pub fn read(
        &mut self,
        exit: Option<BorrowedFd<'_>>,
        timeout: Option<Duration>,
        sink: &mut impl FnMut(Stream, &[u8]),
    ) -> io::Result<bool> {
        let (has_exited, mut is_full) = self.read_once(exit, timeout, sink)?;
        for _ in 0..MOST_CHUNKS {
            if !(has_exited && is_full) {
                break;
            }
            (_, is_full) = self.read_once(None, Some(Duration::ZERO), sink)?;
        }
        Ok(has_exited)
    }

    /// Also says whether a pipe may hold more.
    fn read_once(
        &mut self,
        exit: Option<BorrowedFd<'_>>,
        timeout: Option<Duration>,
        sink: &mut impl FnMut(Stream, &[u8]),
    ) -> io::Result<(bool, bool)> {
        // The exit is looked at first, so that the pipes are seen as they are after it.
        let mut events = ready(exit.into_iter().chain(self.0.iter().map(|(_, pipe)| pipe.as_fd())), timeout)?;
        let has_exited = exit.is_some() && !events.remove(0).is_empty();
        let mut any_full = false;
        for (index, events) in events.into_iter().enumerate().rev() {
            let (stream, pipe) = &mut self.0[index];
            let is_full = events.contains(PollFlags::POLLIN) && pass_on(pipe, |bytes| sink(*stream, bytes))?;
            if events.contains(PollFlags::POLLHUP) && !is_full {
                self.0.remove(index);
            }
            any_full |= is_full;
        }
        Ok((has_exited, any_full))
    }
}

/// Says whether it read a whole chunk.
fn pass_on(pipe: &mut PipeReader, sink: impl FnOnce(&[u8])) -> io::Result<bool> {
    let mut chunk = [0; CHUNK_BYTES];
    let length = pipe.read(&mut chunk)?;
    sink(&chunk[..length]);
    Ok(length == CHUNK_BYTES)
}

/// Waits until one of the descriptors can be read, and returns what has happened to each.
pub fn ready<'a>(
    descriptors: impl IntoIterator<Item = BorrowedFd<'a>>,
    timeout: Option<Duration>,
) -> io::Result<Vec<PollFlags>> {
    let mut watched: Vec<_> = descriptors.into_iter().map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    let timeout = timeout.map(|timeout| PollTimeout::try_from(timeout).unwrap_or(PollTimeout::MAX));
    loop {
        match poll(&mut watched, timeout) {
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
            Ok(_) => {
                return Ok(watched.iter().map(|fd| fd.revents().unwrap_or(PollFlags::POLLERR)).collect());
            }
        }
    }
}
