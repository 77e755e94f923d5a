//! The files of an exchange. Each change is on disk when its function returns.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use crate::jobs::durable::sync;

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
    let missing: Vec<_> = folder_of(file).ancestors().take_while(|folder| !folder.is_dir()).collect();
    fs::create_dir_all(folder_of(file))?;
    missing.into_iter().try_for_each(|made| sync(folder_of(made)))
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
    let opened = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    let Some(file) = if_found(opened)?.filter(|file| !has_writer(file)) else { return Ok(None) };
    let mut bytes = Vec::new();
    (&file).take(stamp.size).read_to_end(&mut bytes)?;
    Ok((Stamp::of(&file.metadata()?) == stamp).then_some(bytes))
}

/// The kernel refuses a read lease on a file that is open for writing. Where it grants none at all, as on
/// another user's file, nothing is known.
#[cfg(target_os = "linux")]
fn has_writer(file: &File) -> bool {
    use std::os::fd::AsRawFd;
    const F_SETSIG: libc::c_int = 10;

    let descriptor = file.as_raw_fd();
    // SAFETY: these calls take plain numbers, and the descriptor is open.
    unsafe {
        // A writer that comes during the lease raises a signal, and the usual one would end the gateway.
        if libc::fcntl(descriptor, F_SETSIG, libc::SIGURG) != 0 {
            return false;
        }
        let is_refused = libc::fcntl(descriptor, libc::F_SETLEASE, libc::F_RDLCK) != 0
            && io::Error::last_os_error().kind() == ErrorKind::WouldBlock;
        libc::fcntl(descriptor, libc::F_SETLEASE, libc::F_UNLCK);
        is_refused && is_local(file)
    }
}

/// Network file systems refuse leases in the same words, writer or not.
#[cfg(target_os = "linux")]
fn is_local(file: &File) -> bool {
    use nix::sys::statfs::{
        BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC, XFS_SUPER_MAGIC, fstatfs,
    };
    let local = [EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC];
    fstatfs(file).is_ok_and(|system| local.contains(&system.filesystem_type()))
}

#[cfg(not(target_os = "linux"))]
fn has_writer(_: &File) -> bool {
    false
}

/// Leaves alone any other file that has taken the name.
pub fn remove(file: &Path, stamp: Stamp) -> io::Result<()> {
    if metadata(file)?.is_some_and(|found| Stamp::of(&found) == stamp) {
        if_found(fs::remove_file(file))?;
        sync(folder_of(file))?;
    }
    Ok(())
}
