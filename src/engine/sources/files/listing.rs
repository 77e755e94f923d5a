//! What is in a folder, and whether someone is writing it. All of this blocks.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use nix::errno::Errno;
use nix::sys::statfs::fstatfs;
use ring::digest::{SHA256, digest};

use crate::jobs::file_sink::changed_at;
use crate::model::file_orders::FileOrderSource;

/// NFS, CIFS and SMB2, which refuse a lease also when nobody is writing.
const NETWORK_FILE_SYSTEMS: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];
/// `libc` does not have it for every target.
const F_SETSIG: libc::c_int = 10;

/// A file at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// Stays while the file is edited in place, and differs for another file of the same name.
    pub identity: u64,
    pub size: u64,
    pub modified: SystemTime,
    pub changed: Timestamp,
}

impl Sighting {
    fn new(name: &str, metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
        // Inode numbers are used again at once.
        let born = metadata.created().unwrap_or(modified).duration_since(UNIX_EPOCH).unwrap_or_default();
        let facts = [name.as_bytes(), &metadata.ino().to_le_bytes(), &born.as_nanos().to_le_bytes()].concat();
        let identity = digest(&SHA256, &facts).as_ref().first_chunk().copied().map_or(0, u64::from_le_bytes);
        Self { identity, size: metadata.len(), modified, changed: changed_at(metadata) }
    }

    /// `None` unless it is a regular file, or a link to one.
    pub fn take(folder: &Path, name: &str) -> io::Result<Option<Self>> {
        let path = folder.join(name);
        match fs::metadata(&path) {
            Ok(metadata) => Ok(metadata.is_file().then(|| Self::new(name, &metadata))),
            Err(error) if error.kind() == io::ErrorKind::NotFound || path.is_symlink() => Ok(None),
            Err(error) => Err(error),
        }
    }
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<(Box<str>, Sighting)>,
    /// Those that match but are not UTF-8, which no order could name.
    pub unusable_names: Vec<String>,
}

pub fn list(source: &FileOrderSource) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in fs::read_dir(&source.directory)? {
        let name = entry?.file_name();
        if source.rule_for(&name.to_string_lossy()).is_none() {
            continue;
        }
        match name.to_str() {
            Some(name) => {
                listing.files.extend(Sighting::take(&source.directory, name)?.map(|seen| (name.into(), seen)))
            }
            None => listing.unusable_names.push(name.to_string_lossy().into_owned()),
        }
    }
    Ok(listing)
}

/// Linux grants a read lease only on a file that nobody has open for writing. `None` if it will not say, as
/// for another user's file.
pub fn is_open_for_writing(path: &Path) -> Option<bool> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    // SAFETY: plain system calls on an open descriptor. Closing it ends the lease.
    let lease = unsafe {
        // A writer that comes meanwhile raises a signal, and the default one would end this process.
        Errno::result(libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG)).ok()?;
        Errno::result(libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK))
    };
    match lease {
        Ok(_) => Some(false),
        Err(Errno::EAGAIN) => {
            let kind = fstatfs(&file).ok()?.filesystem_type().0 as u32;
            (!NETWORK_FILE_SYSTEMS.contains(&kind)).then_some(true)
        }
        Err(_) => None,
    }
}
