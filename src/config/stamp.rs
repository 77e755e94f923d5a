//! Tells whether a file has changed since it was read.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

/// File times advance in ticks, so a file that changed this recently can change again and keep its time.
const TICK: SignedDuration = SignedDuration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Version {
    device: u64,
    inode: u64,
    length: u64,
    changed: Timestamp,
}

impl Version {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let changed = Timestamp::new(metadata.ctime(), metadata.ctime_nsec() as i32).ok()?;
        Some(Self { device: metadata.dev(), inode: metadata.ino(), length: metadata.len(), changed })
    }
}

/// A file's state just before it was read. Its absence is a state too.
#[derive(Clone, Debug)]
pub struct Stamp {
    pub path: PathBuf,
    version: Option<Version>,
    reliable: bool,
}

impl Stamp {
    pub fn take(path: &Path) -> Self {
        let version = Version::of(path);
        let age = version.map(|version| Timestamp::now().duration_since(version.changed));
        Self { path: path.to_owned(), version, reliable: age.is_none_or(|age| age.abs() > TICK) }
    }

    pub fn is_current(&self) -> bool {
        self.reliable && Version::of(&self.path) == self.version
    }
}
