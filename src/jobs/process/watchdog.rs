//! The process that kills the gateway's programs when the gateway cannot, and the thread that keeps it alive.
//!
//! Its stdin is a pipe that nobody writes to. A process on its way to `exec` still holds the other end, so
//! when the pipe closes, the gateway is dead and the ledger is complete.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use nix::sys::prctl;
use nix::sys::signal::SigSet;
use parking_lot::Mutex;

use super::ledger::Ledger;
use super::output::ready;
use super::run_folder::RunFolder;

/// How soon it notices a first deadline, or a new one after a lapse.
const LOOK_AGAIN: Duration = Duration::from_millis(500);
const RESTART_PAUSE: Duration = Duration::from_millis(100);

/// The watchdog's whole life.
pub fn watch(run_folder: PathBuf) -> io::Result<()> {
    // A service manager sends SIGTERM to every process, and the gateway then drains under our watch.
    SigSet::all().thread_block()?;
    prctl::set_name(c"jobgate-watch")?;
    let folder = RunFolder::at(run_folder);
    let Some(ledger) = Ledger::open(&folder.ledger())? else {
        // The next gateway has been quicker, or the data folder is gone.
        folder.remove_files();
        return Ok(());
    };
    loop {
        let time_left = ledger.time_left();
        if time_left == Some(Duration::ZERO) {
            folder.kill_listed(&ledger)?;
        }
        let pause = time_left.filter(|left| !left.is_zero()).map_or(LOOK_AGAIN, |left| left.min(LOOK_AGAIN));
        if !ready([io::stdin().as_fd()], Some(pause))?[0].is_empty() {
            folder.kill_listed(&ledger)?;
            folder.remove_files();
            return Ok(());
        }
    }
}

/// The gateway's side. A gateway that runs no program has no watchdog.
pub(super) struct Keeper {
    folder: RunFolder,
    lifeline: Mutex<Option<PipeWriter>>,
}

impl Keeper {
    pub fn new(folder: &RunFolder) -> Self {
        Self { folder: folder.clone(), lifeline: Mutex::default() }
    }

    pub fn ensure_watchdog(&self) -> io::Result<()> {
        let mut lifeline = self.lifeline.lock();
        if lifeline.is_none() {
            let (reader, writer) = io::pipe()?;
            let (watchdog, folder) = (start(&self.folder, &reader)?, self.folder.clone());
            thread::Builder::new().name("watchdog".into()).spawn(move || keep(watchdog, &folder, &reader))?;
            *lifeline = Some(writer);
        }
        Ok(())
    }
}

fn start(folder: &RunFolder, lifeline: &PipeReader) -> io::Result<Child> {
    // This path leads to our own binary even after an upgrade has replaced its file.
    let mut command = Command::new("/proc/self/exe");
    command.arg0("jobgate").arg("watchdog").arg(folder.path());
    // Its own group puts it out of reach of Ctrl-C, and of a kill of the gateway's group.
    command.process_group(0).stdin(lifeline.try_clone()?).stdout(Stdio::null()).spawn()
}

fn keep(mut watchdog: Child, folder: &RunFolder, lifeline: &PipeReader) {
    while let Ok(status) = watchdog.wait()
        && !status.success()
    {
        tracing::warn!("the watchdog ended ({status}); starting another");
        if status.code().is_some() {
            thread::sleep(RESTART_PAUSE);
        }
        watchdog = loop {
            match start(folder, lifeline) {
                Ok(watchdog) => break watchdog,
                Err(error) => tracing::error!("cannot start the watchdog: {error}"),
            }
            thread::sleep(RESTART_PAUSE);
        };
    }
}
