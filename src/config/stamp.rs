//! Tells whether a file has changed since it was read.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use ring::digest::{SHA256, digest};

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
    /// The digest of a file so new that its version says too little.
    content: Option<Vec<u8>>,
}

impl Stamp {
    pub fn take(path: &Path) -> Self {
        let version = Version::of(path);
        let is_new =
            version.is_some_and(|version| Timestamp::now().duration_since(version.changed).abs() <= TICK);
        Self { path: path.to_owned(), version, content: is_new.then(|| digest_of(path)) }
    }

    pub fn is_current(&self) -> bool {
        Version::of(&self.path) == self.version
            && self.content.as_ref().is_none_or(|content| *content == digest_of(&self.path))
    }
}

fn digest_of(path: &Path) -> Vec<u8> {
    let content = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    digest(&SHA256, &content).as_ref().to_vec()
}
