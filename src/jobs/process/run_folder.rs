//! `DATA/run/ID`: the ledger and the scratch files of one start of the gateway.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use tempfile::TempPath;
use uuid::Uuid;

use super::ledger::Ledger;
use super::tree::Tree;

/// A file here costs a fraction of one on a disk that is busy syncing, and its secrets reach no disk.
const MEMORY_FOLDER: &str = "/dev/shm";
/// Containers have little room there.
const MOST_BYTES_IN_MEMORY: usize = 64 << 10;
const KILL_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct RunFolder {
    path: PathBuf,
    /// Unique to this run; the names of its files in memory start with it.
    name: String,
}

impl RunFolder {
    pub(super) fn at(path: PathBuf) -> Self {
        Self { name: format!("jobgate-{}", path.file_name().unwrap_or_default().to_string_lossy()), path }
    }

    pub(super) fn replace_earlier(data_folder: &Path) -> io::Result<Self> {
        let runs = std::path::absolute(data_folder)?.join("run");
        fs::create_dir_all(&runs)?;
        for earlier in fs::read_dir(&runs)? {
            let earlier = earlier?;
            if Uuid::try_parse_ascii(earlier.file_name().as_encoded_bytes()).is_ok() {
                Self::at(earlier.path()).clear_away()?;
            }
        }
        let folder = Self::at(runs.join(Uuid::new_v4().simple().to_string()));
        DirBuilder::new().mode(0o700).create(&folder.path)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn ledger(&self) -> PathBuf {
        self.path.join("ledger")
    }

    /// The variable that every program of this run inherits.
    pub(super) fn marker(&self) -> String {
        format!("JOBGATE_RUN={}", self.name)
    }

    /// A private file under a name that is never used again, so that what one step has left running cannot
    /// reach the files of another.
    pub fn scratch_file(&self, content: &[u8]) -> io::Result<TempPath> {
        let write_in = |folder: &Path| {
            let mut file = tempfile::Builder::new().prefix(&self.name).rand_bytes(12).tempfile_in(folder)?;
            file.as_file_mut().write_all(content)?;
            Ok(file.into_temp_path())
        };
        let in_memory = (content.len() <= MOST_BYTES_IN_MEMORY).then(|| write_in(MEMORY_FOLDER.as_ref()));
        in_memory.and_then(Result::ok).map_or_else(|| write_in(&self.path), Ok)
    }

    /// The same on disk, for a file or folder that does not exist yet.
    pub fn scratch_path(&self) -> PathBuf {
        self.path.join(Uuid::new_v4().simple().to_string())
    }

    /// Returns when all that the ledger lists has ended.
    pub(super) fn kill_listed(&self, ledger: &Ledger) -> io::Result<()> {
        let entries = ledger.entries();
        if entries.is_empty() {
            return Ok(());
        }
        let mut tree = Tree::of_entries(&entries, &self.marker());
        let deadline = Instant::now() + KILL_PATIENCE;
        while tree.signal(Some(Signal::SIGKILL)) {
            if Instant::now() > deadline {
                let groups: Vec<_> = tree.groups().map(|group| group.to_string()).collect();
                let groups = groups.join(", ");
                return Err(io::Error::other(format!(
                    "the jobs in process groups {groups} survive SIGKILL; end them"
                )));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    /// Kills the run's processes and removes its files. Its watchdog and the next gateway may do so at once.
    pub(super) fn clear_away(&self) -> io::Result<()> {
        if let Some(ledger) = Ledger::open(&self.ledger())? {
            self.kill_listed(&ledger)?;
        }
        self.remove_files();
        Ok(())
    }

    /// What cannot be removed does no harm, and is tried again at the next start.
    pub(super) fn remove_files(&self) {
        for file in fs::read_dir(MEMORY_FOLDER).into_iter().flatten().flatten() {
            if file.file_name().as_encoded_bytes().starts_with(self.name.as_bytes()) {
                fs::remove_file(file.path()).ok();
            }
        }
        fs::remove_dir_all(&self.path).ok();
    }
}
