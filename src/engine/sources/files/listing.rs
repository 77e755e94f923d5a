//! What is in a folder, and whether someone is writing it. All of this blocks.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::errno::Errno;
use nix::sys::statfs::fstatfs;

use crate::jobs::sighting::Sighting;
use crate::model::file_orders::FileOrderSource;

/// NFS, CIFS and SMB2, which refuse a lease also when nobody is writing.
const NETWORK_FILE_SYSTEMS: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];
/// `libc` does not have it for every target.
const F_SETSIG: libc::c_int = 10;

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
            Some(name) => listing
                .files
                .extend(Sighting::take(&source.directory.join(name))?.map(|seen| (name.into(), seen))),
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
