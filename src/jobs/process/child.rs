//! A running program, and the handle by which another thread signals it.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use parking_lot::Mutex;

use super::ledger::Slot;
use super::output::{Output, Stream};
use super::tree::Tree;

/// How often it is checked whether the rest of a stopped program has ended.
const LOOK_AGAIN: Duration = Duration::from_millis(25);

/// Signals a program and all that it has started. It does nothing once the program has been waited for.
#[derive(Clone, Default)]
pub struct Remote(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// Set from the start until just before the leader is reaped, while its pid cannot be used again.
    tree: Option<Tree>,
    /// Those sent before the start.
    early: Vec<Signal>,
    terminated: bool,
    killed: bool,
}

impl Remote {
    /// Blocks while it reads the process table.
    pub fn signal(&self, signal: Signal) {
        let state = &mut *self.0.lock();
        state.terminated |= signal == Signal::SIGTERM;
        state.killed |= signal == Signal::SIGKILL;
        match &mut state.tree {
            Some(tree) => _ = tree.signal(Some(signal)),
            None => state.early.push(signal),
        }
    }

    /// Lets go of a program whose leader has exited, unless it was told to stop and some of it still runs.
    fn release(&self) -> bool {
        let state = &mut *self.0.lock();
        let again = state.killed.then_some(Signal::SIGKILL);
        let must_end = state.killed || state.terminated;
        let lingers = must_end && state.tree.as_mut().is_some_and(|tree| tree.signal(again));
        state.tree.take_if(|_| !lingers);
        !lingers
    }
}

/// Dropping it kills the program, and blocks until that has ended.
pub struct Child {
    pid: Pid,
    pidfd: OwnedFd,
    /// `None` once it has been reaped.
    slot: Option<Slot>,
    remote: Remote,
}

impl Child {
    pub(super) fn new(pid: Pid, pidfd: OwnedFd, slot: Slot, remote: Remote) -> Self {
        {
            let state = &mut *remote.0.lock();
            let tree = state.tree.insert(Tree::of(pid));
            state.early.drain(..).for_each(|signal| _ = tree.signal(Some(signal)));
        }
        Self { pid, pidfd, slot: Some(slot), remote }
    }

    pub fn pid(&self) -> u32 {
        self.pid.as_raw().unsigned_abs()
    }

    /// Readable once the program has exited.
    pub fn exit_notice(&self) -> BorrowedFd<'_> {
        self.pidfd.as_fd()
    }

    /// Passes on the output until the program exits, whoever still holds its pipes.
    pub fn wait(
        mut self,
        output: &mut Output,
        mut sink: impl FnMut(Stream, &[u8]),
    ) -> io::Result<ExitStatus> {
        while !output.read(Some(self.exit_notice()), None, &mut sink)? {}
        while !self.remote.release() {
            output.read(None, Some(LOOK_AGAIN), &mut sink)?;
        }
        // The last of a stopped program may have written just before it was found to have ended.
        if output.is_open() {
            output.read(Some(self.exit_notice()), None, &mut sink)?;
        }
        self.reap()
    }

    fn reap(&mut self) -> io::Result<ExitStatus> {
        self.slot = None;
        let mut status = 0;
        loop {
            // SAFETY: a plain system call. The wrapper in `nix` fails on a death by a real-time signal.
            match Errno::result(unsafe { libc::waitpid(self.pid.as_raw(), &raw mut status, 0) }) {
                Err(Errno::EINTR) => {}
                result => return Ok(result.map(|_| ExitStatus::from_raw(status))?),
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.slot.is_some() {
            self.remote.signal(Signal::SIGKILL);
            while !self.remote.release() {
                std::thread::sleep(LOOK_AGAIN);
            }
            self.reap().ok();
        }
    }
}

/// A death by a signal is the signal's negative number.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| -signal)).unwrap_or(1)
}
