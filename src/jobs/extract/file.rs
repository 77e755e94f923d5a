//! Writes an extract's result to a file, which is on disk before the step ends.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::document::leave_reactor;
use crate::jobs::durable::NewFolders;
use crate::jobs::step::Step;
use crate::model::extract::OutputFile;
use crate::model::params::Params;
use crate::model::task::Failure;
use crate::model::template::Landing;

/// In the data folder, but apart from the store, which no name from an order may hit.
const SHARED_FOLDER: &str = "files";

pub fn write(target: &OutputFile, text: &str, step: &Step<'_>, newer: &Params) -> Result<PathBuf, Failure> {
    let base = if target.belongs_to_order {
        step.order_dir()
    } else {
        step.instance.data_folder.join(SHARED_FOLDER)
    };
    let path = base.join(step.fill_after(newer, &target.path, Landing::Path)?.text);
    leave_reactor(|| save(&path, text, target.append)).map_err(|error| {
        step.log.info(format_args!("Cannot write {}: {error}", path.display()));
        Failure::new("JOBGATE-FILE", format_args!("The extracted value cannot be written: {}", error.kind()))
    })?;
    Ok(path)
}

fn save(path: &Path, text: &str, append: bool) -> io::Result<()> {
    // A link is written through, and a device is never replaced.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let folder = path.parent().unwrap_or(path);
    let folders = NewFolders::make(folder)?;
    if append {
        write_synced(&File::options().append(true).create(true).open(path)?, text)?;
    } else {
        let permissions = old.map_or(Permissions::from_mode(0o666), |old| old.permissions());
        let partial = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        write_synced(partial.as_file(), text)?;
        partial.persist(path)?;
    }
    folders.sync()
}

/// In one piece, so that orders which append at once do not mix their lines.
fn write_synced(mut file: &File, text: &str) -> io::Result<()> {
    file.write_all(text.as_bytes())?;
    file.sync_all()
}
