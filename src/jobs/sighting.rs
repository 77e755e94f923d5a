//! Tells one file from another of the same name, and one state of a file from another. All of this blocks.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use nix::errno::Errno;
use nix::sys::statfs::fstatfs;
use ring::digest::{Context, SHA256, digest};

/// NFS, CIFS and SMB2, which refuse a lease also when nobody is writing.
const NETWORK_FILE_SYSTEMS: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];
/// `libc` does not have it for every target.
const F_SETSIG: libc::c_int = 10;

/// A file at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// Stays while the file is edited in place, and differs for another file of the same name.
    pub identity: u64,
    /// Differs also once it has been written to.
    pub version: u64,
    pub born: Timestamp,
    pub modified: SystemTime,
    pub changed: Timestamp,
}

impl Sighting {
    /// `None` unless it is a regular file, or a link to one.
    pub fn take(path: &Path) -> io::Result<Option<Self>> {
        match fs::metadata(path) {
            Ok(metadata) => Ok(metadata.is_file().then(|| Self::new(path, &metadata))),
            Err(error) if error.kind() == io::ErrorKind::NotFound || path.is_symlink() => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn new(path: &Path, metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
        // Inode numbers are used again at once.
        let born = metadata.created().unwrap_or(modified);
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let identity = fingerprint(name, metadata.ino(), born);
        Self {
            identity,
            version: fingerprint(&identity.to_le_bytes(), metadata.len(), modified),
            born: born.try_into().unwrap_or_default(),
            modified,
            changed: changed_at(metadata),
        }
    }
}

/// When it was last written, renamed or given other attributes. Unlike the modification time, no copy keeps it.
pub fn changed_at(metadata: &Metadata) -> Timestamp {
    Timestamp::new(metadata.ctime(), metadata.ctime_nsec() as i32).unwrap_or_default()
}

/// It is stored, so it must be the same in every process.
fn fingerprint(bytes: &[u8], number: u64, time: SystemTime) -> u64 {
    let nanoseconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let facts = [bytes, &number.to_le_bytes(), &nanoseconds.to_le_bytes()].concat();
    digest(&SHA256, &facts).as_ref().first_chunk().copied().map_or(0, u64::from_le_bytes)
}

pub fn content_digest(path: &Path) -> io::Result<String> {
    let (mut reader, mut context) = (BufReader::new(File::open(path)?), Context::new(&SHA256));
    while !reader.fill_buf()?.is_empty() {
        context.update(reader.buffer());
        reader.consume(reader.buffer().len());
    }
    Ok(hex::encode(context.finish()))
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
