//! The order's folder around a program: it is there while the program runs, and stays only if it holds something.
//!
//! Most programs leave it empty, and making and removing a folder can cost more than the whole step, since it
//! takes and frees a block of the disk. So an empty one is moved on to the next order.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::durable;
use super::process::RunFolder;

/// Syncs the folder, or takes it away if it is empty.
pub fn settle(folder: &Path) -> io::Result<()> {
    if !folder.is_dir() || fs::remove_dir(folder).is_ok() { Ok(()) } else { durable::sync_tree(folder) }
}

/// Empty folders. They wait in the run's folder, and go with that.
#[derive(Default)]
pub struct Spares(Mutex<Vec<Spare>>);

pub struct Spare {
    /// Where it lies while no order has it.
    home: PathBuf,
    access: Access,
}

/// Mode, owner and group.
type Access = [u32; 3];

fn access(folder: &Path) -> io::Result<Access> {
    fs::symlink_metadata(folder).map(|metadata| [metadata.mode(), metadata.uid(), metadata.gid()])
}

impl Spares {
    /// Sees to it that `folder` exists. `None` if the order has it from an earlier step.
    pub fn lend(&self, folder: &Path, run: &RunFolder) -> io::Result<Option<Spare>> {
        let spare = self.0.lock().pop();
        if let Some(spare) = spare {
            if fs::rename(&spare.home, folder).is_ok() {
                return Ok(Some(spare));
            }
            self.0.lock().push(spare);
        }
        if folder.is_dir() {
            return Ok(None);
        }
        fs::create_dir_all(folder)?;
        Ok(Some(Spare { home: run.scratch_path(), access: access(folder)? }))
    }

    /// Only for a folder that no process can be in any more. One that has been used is settled instead.
    pub fn take_back(&self, spare: Spare, folder: &Path) -> io::Result<()> {
        let is_unused = access(folder).is_ok_and(|access| access == spare.access)
            && fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
        // It fails where the orders' folders are on another file system.
        if is_unused && fs::rename(folder, &spare.home).is_ok() {
            self.0.lock().push(spare);
            return Ok(());
        }
        spare.give_away(folder)
    }
}

impl Spare {
    /// If a crash brought its old name back, the next start would clear away the order's files.
    pub fn give_away(self, folder: &Path) -> io::Result<()> {
        settle(folder)?;
        self.home.parent().filter(|_| folder.is_dir()).map_or(Ok(()), durable::sync)
    }
}
