//! The hot folder: one object in each file, named by the file's path.

mod file;

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub use self::file::{HotFile, KINDS, check_text};
use super::problem::{Code, Problem};
use crate::model::path::ObjectPath;

/// What the hot folder holds, without reading any file.
#[derive(Debug, Default)]
pub struct Listing {
    /// Sorted by path within each folder.
    pub files: Vec<HotFile>,
    pub folders: Vec<PathBuf>,
    /// Their files may still be there.
    pub unreadable: Vec<PathBuf>,
    pub problems: Vec<Problem>,
    skipped: Vec<Identity>,
}

/// A folder's device and inode.
type Identity = (u64, u64);

fn identity(folder: &Path) -> io::Result<Identity> {
    folder.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}

impl Listing {
    /// The `skipped` folders are left out where they lie below the root.
    pub fn of(root: &Path, skipped: &[PathBuf]) -> Self {
        let skipped = skipped.iter().filter_map(|folder| identity(folder).ok()).collect();
        let mut listing = Self { skipped, ..Self::default() };
        listing.add_folder(root, &ObjectPath::root(), &mut Vec::new());
        listing
    }

    fn add_folder(&mut self, path: &Path, folder: &ObjectPath, ancestors: &mut Vec<Identity>) {
        if let Err(error) = self.list(path, folder, ancestors)
            && error.kind() != ErrorKind::NotFound
        {
            let text = format!("cannot read this folder: {error}; check its permissions");
            self.problems.push(Problem::error(path, 1, Code::Missing, text));
            self.unreadable.push(path.into());
        }
    }

    fn list(&mut self, path: &Path, folder: &ObjectPath, ancestors: &mut Vec<Identity>) -> io::Result<()> {
        let identity = identity(path)?;
        if !ancestors.is_empty() && self.skipped.contains(&identity) {
            return Ok(());
        }
        if ancestors.contains(&identity) {
            let text = "this link leads back to a folder above it, and is skipped; remove it";
            self.problems.push(Problem::warning(path, 1, Code::Conflict, text));
            return Ok(());
        }
        let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        self.folders.push(path.into());

        ancestors.push(identity);
        for entry in entries {
            let (name, path) = (entry.file_name(), entry.path());
            let name = name.to_string_lossy();
            if name.starts_with('.') {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && path.is_dir()) {
                self.add_folder(&path, &folder.join(&name), ancestors);
            } else if entry.file_type().is_ok_and(|kind| kind.is_file() || kind.is_symlink()) {
                self.add_file(&path, folder, &name);
            }
        }
        ancestors.pop();
        Ok(())
    }

    fn add_file(&mut self, path: &Path, folder: &ObjectPath, name: &str) {
        match HotFile::named(path, folder, name) {
            Ok(file) => self.files.extend(file),
            Err(problem) => self.problems.push(problem),
        }
    }
}
