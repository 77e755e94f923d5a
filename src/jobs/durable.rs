//! Puts files on disk before the step that wrote them is committed.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Beyond this many files, one sync of their file system is quicker than one for each.
const MOST_SINGLE_SYNCS: usize = 64;

/// Syncs a file's content, or a folder's list of names.
pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// A folder that is about to get a file, and those above it that had to be made for it.
pub struct NewFolders<'a> {
    lowest: &'a Path,
    /// The nearest that was there before.
    highest: &'a Path,
}

impl<'a> NewFolders<'a> {
    pub fn make(folder: &'a Path) -> io::Result<Self> {
        let highest = folder.ancestors().find(|ancestor| ancestor.is_dir()).unwrap_or(folder);
        fs::create_dir_all(folder)?;
        Ok(Self { lowest: folder, highest })
    }

    /// Once the file has its name.
    pub fn sync(&self) -> io::Result<()> {
        self.lowest.ancestors().take_while(|folder| folder.starts_with(self.highest)).try_for_each(sync)
    }
}

/// Syncs a folder, all that it holds, and its own name. Links are not followed.
pub fn sync_tree(root: &Path) -> io::Result<()> {
    let sync_file_system = || Ok(nix::unistd::syncfs(File::open(root)?)?);
    let (mut folders, mut paths) = (vec![root.to_owned()], Vec::from_iter(root.parent().map(Path::to_owned)));
    while let Some(folder) = folders.pop() {
        let Ok(entries) = fs::read_dir(&folder) else { return sync_file_system() };
        for entry in entries.flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => folders.push(entry.path()),
                Ok(kind) if kind.is_file() => paths.push(entry.path()),
                _ => {}
            }
            if paths.len() + folders.len() > MOST_SINGLE_SYNCS {
                return sync_file_system();
            }
        }
        paths.push(folder);
    }
    for path in paths {
        // A script may leave a file that cannot be opened.
        let Ok(file) = File::open(path) else { return sync_file_system() };
        file.sync_all()?;
    }
    Ok(())
}
