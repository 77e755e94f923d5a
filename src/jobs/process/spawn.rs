//! `posix_spawn` with one more step: the new process enters itself in the ledger before its `exec`.
//!
//! If the parent made the entry, a crash at the wrong moment would leave a script that nobody knows of.
//! `std::process::Command` could run that step only after a `fork`, which copies the gateway's page tables.

use std::convert::Infallible;
use std::ffi::{c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::null;

use nix::errno::Errno;
use nix::sys::signal::{SigSet, SigmaskHow};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use super::Launch;
use super::ledger::Slot;

const STACK_BYTES: usize = 64 << 10;
/// The child cannot allocate a message.
const LEASE_LOST: io::ErrorKind = io::ErrorKind::TimedOut;
/// Those that the gateway catches or ignores.
const RESET_SIGNALS: [c_int; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGPIPE, libc::SIGTERM, libc::SIGXFSZ];

/// What the two processes share until the `exec`.
struct Plan<'a> {
    launch: &'a Launch<'a>,
    arguments: Vec<*const c_char>,
    variables: Vec<*const c_char>,
    streams: [BorrowedFd<'a>; 3],
    slot: &'a Slot,
    failure: Option<io::Error>,
}

/// Returns the new group's leader, and a descriptor that becomes readable when it has exited.
pub fn spawn(launch: &Launch<'_>, streams: [BorrowedFd<'_>; 3], slot: &Slot) -> io::Result<(Pid, OwnedFd)> {
    if launch.arguments.is_empty() {
        return Err(io::Error::other("the command is empty"));
    }
    let arguments = launch.arguments.iter().map(|argument| argument.as_ptr()).chain([null()]).collect();
    let variables = launch.environment.entries().map(|entry| entry.as_ptr()).chain([null()]).collect();
    let mut plan = Plan { launch, arguments, variables, streams, slot, failure: None };
    let (pid, pidfd) = clone(&mut plan)?;
    match plan.failure {
        None => Ok((pid, pidfd)),
        Some(failure) => {
            while waitpid(pid, None) == Err(Errno::EINTR) {}
            Err(if failure.kind() == LEASE_LOST {
                io::Error::other("this node's lease ran out")
            } else {
                failure
            })
        }
    }
}

fn clone(plan: &mut Plan<'_>) -> io::Result<(Pid, OwnedFd)> {
    let mut stack = [const { MaybeUninit::<u128>::uninit() }; STACK_BYTES / size_of::<u128>()];
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_PIDFD | libc::SIGCHLD;
    let mut pidfd: c_int = -1;
    // None of the gateway's handlers may run in the child, which shares its memory.
    let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    // SAFETY: with CLONE_VFORK this thread sleeps until the child has exec'ed or exited, so the child is the
    // only user of `stack` and `plan` meanwhile.
    let pid = Errno::result(unsafe {
        let top = stack.as_mut_ptr_range().end.cast();
        libc::clone(in_child, top, flags, std::ptr::from_mut(plan).cast(), &raw mut pidfd)
    });
    mask.thread_set_mask()?;
    let pid = Pid::from_raw(pid?);
    if pidfd < 0 {
        return Err(io::Error::other("running programs needs Linux 5.3 or later"));
    }
    // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
    Ok((pid, unsafe { OwnedFd::from_raw_fd(pidfd) }))
}

/// Runs in the gateway's memory beside its other threads, so it must not allocate, lock or panic.
extern "C" fn in_child(plan: *mut c_void) -> c_int {
    // SAFETY: `clone` passes its exclusive reference, and sleeps while this runs.
    let plan = unsafe { &mut *plan.cast::<Plan<'_>>() };
    let Err(failure) = exec(plan);
    plan.failure = Some(failure);
    127
}

fn exec(plan: &Plan<'_>) -> io::Result<Infallible> {
    let check = |result: c_int| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
    // SAFETY: these are plain system calls. The strings belong to `plan.launch`, and both lists end in null.
    unsafe {
        check(libc::setpgid(0, 0))?;
        if !plan.slot.enter() {
            return Err(LEASE_LOST.into());
        }
        for (number, stream) in (0..).zip(plan.streams) {
            check(libc::dup2(stream.as_raw_fd(), number))?;
        }
        // What the gateway itself inherited is not closed by `exec`. Before Linux 5.9 this fails, harmlessly.
        libc::syscall(libc::SYS_close_range, 3, c_int::MAX, 0);
        if let Some(folder) = &plan.launch.working_directory {
            check(libc::chdir(folder.as_ptr()))?;
        }
        for signal in RESET_SIGNALS {
            libc::signal(signal, libc::SIG_DFL);
        }
        check(libc::sigprocmask(libc::SIG_SETMASK, SigSet::empty().as_ref(), std::ptr::null_mut()))?;
        libc::execvpe(plan.arguments[0], plan.arguments.as_ptr(), plan.variables.as_ptr());
    }
    Err(io::Error::last_os_error())
}
