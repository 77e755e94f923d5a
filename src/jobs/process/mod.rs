//! Starts and stops programs so that none outlives this node's right to run it.
//!
//! Each program leads a process group, which it writes into the [`ledger`] before its `exec`. The
//! [`watchdog`] kills what the ledger lists when the gateway dies or its lease ends, and the next gateway on
//! the data folder does the same in case the watchdog died too.

mod child;
mod environment;
pub mod init;
mod ledger;
mod output;
mod run_folder;
mod spawn;
mod transcript;
mod tree;
pub mod watchdog;

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use tokio::runtime::{self, Runtime};
use tokio::task::JoinHandle;

pub use child::{Child, Remote, exit_code};
use environment::Inherited;
pub use environment::{Environment, is_protected};
use ledger::Ledger;
pub use output::{Output, Stream, ready};
pub use run_folder::RunFolder;
pub use transcript::Transcript;
pub use tree::has_members;
use watchdog::Keeper;

/// What to start.
pub struct Launch<'a> {
    /// The first is the program; a bare name is looked up in `PATH`.
    pub arguments: &'a [CString],
    pub environment: &'a Environment,
    /// With none, the gateway's.
    pub working_directory: Option<&'a CStr>,
}

pub struct Processes {
    folder: RunFolder,
    ledger: Arc<Ledger>,
    keeper: Keeper,
    inherited: Arc<Inherited>,
    no_input: File,
    /// Only its blocking pool is used. Each running program occupies a thread, and however many there are,
    /// they must not use up the pool that the rest of the gateway needs.
    threads: Option<Runtime>,
}

impl Processes {
    /// Returns once no process of an earlier gateway on this data folder is alive.
    pub fn start(data_folder: &Path) -> io::Result<Self> {
        let folder = RunFolder::replace_earlier(data_folder)?;
        let mut threads = runtime::Builder::new_current_thread();
        threads.max_blocking_threads(2 * ledger::SLOTS).thread_name("process");
        Ok(Self {
            ledger: Arc::new(Ledger::create(&folder.ledger())?),
            keeper: Keeper::new(&folder),
            inherited: Arc::new(Inherited::new(&folder.marker())),
            no_input: File::open("/dev/null")?,
            threads: Some(threads.build()?),
            folder,
        })
    }

    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    pub fn extend_lease(&self, deadline: Instant) {
        self.ledger.set_deadline(deadline);
    }

    /// The gateway's own, less what programs must not see.
    pub fn environment(&self) -> Environment {
        Environment::new(self.inherited.clone())
    }

    /// Runs blocking work, such as [`Self::spawn`] and [`Child::wait`], on a thread of its own.
    pub fn on_thread<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
        self.threads.as_ref().expect("it is taken only by `drop`").spawn_blocking(work)
    }

    /// Starts a program whose output goes to pipes, and blocks until its `exec`. With no `input` it reads
    /// nothing. Signals reach it through `remote`, also those that were sent before it started.
    pub fn spawn(
        &self,
        launch: &Launch<'_>,
        input: Option<PipeReader>,
        remote: Remote,
    ) -> io::Result<(Child, Output)> {
        self.keeper.ensure_watchdog()?;
        let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
        let stdin: BorrowedFd<'_> = input.as_ref().map_or(self.no_input.as_fd(), AsFd::as_fd);
        let slot = self.ledger.reserve()?;
        let (pid, pidfd) = spawn::spawn(launch, [stdin, stdout_end.as_fd(), stderr_end.as_fd()], &slot)?;
        Ok((Child::new(pid, pidfd, slot, remote), Output::new(stdout, stderr)))
    }

    /// Lets a program's background children go on writing, which a closed pipe would kill them for.
    pub fn discard(&self, mut output: Output) {
        if output.is_open() {
            self.on_thread(
                move || while output.is_open() && output.read(None, None, &mut |_, _| {}).is_ok() {},
            );
        }
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        if let Some(threads) = self.threads.take() {
            threads.shutdown_background();
        }
        if let Err(error) = self.folder.clear_away() {
            tracing::warn!("cannot clear away this run's processes and files: {error}");
        }
    }
}

/// Text for an argument or a variable.
pub fn c_string(text: impl Into<Vec<u8>>) -> io::Result<CString> {
    CString::new(text).map_err(|_| io::Error::other("an argument or variable holds a NUL character"))
}
