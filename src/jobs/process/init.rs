//! As PID 1 of a container, jobgate inherits the orphans of its scripts and must reap them.
//!
//! Reaping any child would take exit codes from those who wait for them, so PID 1 does nothing else, and
//! the gateway runs as its child.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

const FORWARDED: [Signal; 4] = [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM];

/// Whether orphans become children of this process.
pub fn inherits_orphans() -> bool {
    std::process::id() == 1 || prctl::get_child_subreaper().unwrap_or(false)
}

/// Runs this command line again as a child, and ends as that does. The process must have no other thread.
pub fn supervise() -> io::Result<ExitCode> {
    let mut command = Command::new(std::env::current_exe()?);
    // In our group it would get Ctrl-C twice.
    let gateway = command.args(std::env::args_os().skip(1)).process_group(0).spawn()?;
    let gateway = Pid::from_raw(gateway.id().cast_signed());
    let signals: SigSet = FORWARDED.into_iter().chain([Signal::SIGCHLD]).collect();
    signals.thread_block()?;
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::Exited(pid, code)) if pid == gateway => return Ok((code as u8).into()),
            Ok(WaitStatus::Signaled(pid, signal, _)) if pid == gateway => {
                return Ok((128 + signal as u8).into());
            }
            Ok(WaitStatus::StillAlive) => match signals.wait()? {
                Signal::SIGCHLD => {}
                signal => kill(gateway, signal)?,
            },
            Err(error @ nix::Error::ECHILD) => return Err(error.into()),
            _ => {}
        }
    }
}
