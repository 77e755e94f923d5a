//! The files of an exchange. Each change is on disk when its function returns.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use crate::jobs::durable::{NewFolders, sync};
use crate::jobs::sighting::is_open_for_writing;

/// Tells a file from another with its name, and from itself before a write.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    inode: u64,
    modified: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = (metadata.mtime(), metadata.mtime_nsec());
        Self { size: metadata.len(), inode: metadata.ino(), modified }
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// A link is not followed, since the other program could point it at any of the gateway's files.
pub fn metadata(file: &Path) -> io::Result<Option<Metadata>> {
    if_found(fs::symlink_metadata(file))
}

pub fn make_folder_for(file: &Path) -> io::Result<()> {
    NewFolders::make(folder_of(file))?.sync()
}

pub fn is_same_place(one: &Path, other: &Path) -> io::Result<bool> {
    Ok(one.file_name() == other.file_name()
        && folder_of(one).canonicalize()? == folder_of(other).canonicalize()?)
}

/// Replaces what a try before a crash has left.
pub fn write(draft: &Path, mut content: impl Read) -> io::Result<Stamp> {
    if_found(fs::remove_file(draft))?;
    let mut file = File::create_new(draft)?;
    let removed_on_failure = TempPath::try_from_path(draft)?;
    io::copy(&mut content, &mut file)?;
    file.sync_all()?;
    sync(folder_of(draft))?;
    removed_on_failure.keep()?;
    Ok(Stamp::of(&file.metadata()?))
}

/// False while another file has the name. A draft that is gone was published before a crash.
pub fn publish(draft: &Path, name: &Path) -> io::Result<bool> {
    let mut draft = TempPath::try_from_path(draft)?;
    draft.disable_cleanup(true);
    match if_found(draft.persist_noclobber(name).map_err(io::Error::from)) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        renamed => renamed.and_then(|_| sync(folder_of(name))).map(|()| true),
    }
}

/// `None` if it is open for writing, or is no longer as stamped.
pub fn read_finished(path: &Path, stamp: Stamp) -> io::Result<Option<Vec<u8>>> {
    if is_open_for_writing(path) == Some(true) {
        return Ok(None);
    }
    let opened = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    let Some(file) = if_found(opened)? else { return Ok(None) };
    let mut bytes = Vec::new();
    (&file).take(stamp.size).read_to_end(&mut bytes)?;
    Ok((Stamp::of(&file.metadata()?) == stamp).then_some(bytes))
}

/// Leaves alone any other file that has taken the name.
pub fn remove(file: &Path, stamp: Stamp) -> io::Result<()> {
    if metadata(file)?.is_some_and(|found| Stamp::of(&found) == stamp) {
        if_found(fs::remove_file(file))?;
        sync(folder_of(file))?;
    }
    Ok(())
}
