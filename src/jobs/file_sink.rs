//! `<file_order_sink>`: removes or moves the file of a file order.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::durable::sync;
use super::step::Step;
use crate::model::file_orders::FileSink;
use crate::model::outcome::Outcome;
use crate::model::task::Failure;

/// The file is the one that made the order. It is never taken from a parameter, which a caller could set.
pub async fn run(sink: &FileSink, step: &Step<'_>) -> Result<Outcome, Failure> {
    let Some(file) = step.order.origin.files.first().map(PathBuf::from) else {
        step.log.info("The order did not come from a file");
        return Ok(Outcome::default());
    };
    // The try that a crash cut off may have done the work, and a new file may have taken the name since.
    let not_after = (step.order.progress.interruptions > 0).then_some(step.order.created);
    let sink = sink.clone();
    let done = tokio::task::spawn_blocking(move || dispose(&sink, &file, not_after)).await;
    let note = done.map_err(io::Error::other).flatten().map_err(|error| {
        Failure::new("JOBGATE-FILE", format_args!("The order's file could not be moved or removed: {error}"))
    })?;
    step.log.info(note);
    Ok(Outcome::default())
}

fn dispose(sink: &FileSink, file: &Path, not_after: Option<Timestamp>) -> io::Result<&'static str> {
    let metadata = match fs::symlink_metadata(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok("The file is gone already"),
        metadata => metadata?,
    };
    if not_after.is_some_and(|limit| changed_at(&metadata) > limit) {
        return Ok("The file is newer than the order, and is left where it is");
    }
    let note = match sink {
        FileSink::Remove => fs::remove_file(file).map(|()| "The file was removed")?,
        FileSink::MoveTo(folder) => move_into(folder, file).map(|()| "The file was moved")?,
    };
    file.parent().map_or(Ok(()), sync)?;
    Ok(note)
}

/// When it was last written, renamed or given other attributes. Unlike the modification time, no copy keeps it.
pub fn changed_at(metadata: &fs::Metadata) -> Timestamp {
    Timestamp::new(metadata.ctime(), metadata.ctime_nsec() as i32).unwrap_or_default()
}

fn move_into(folder: &Path, file: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let target = folder.join(file.file_name().unwrap_or_default());
    match fs::rename(file, &target) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            copy_whole(file, folder, &target)?;
            sync(folder)?;
            fs::remove_file(file)
        }
        renamed => renamed.and_then(|()| sync(folder)),
    }
}

/// The copy appears under its name only once it is complete and on disk.
fn copy_whole(file: &Path, folder: &Path, target: &Path) -> io::Result<()> {
    let (mut original, mut draft) = (File::open(file)?, tempfile::NamedTempFile::new_in(folder)?);
    let (metadata, copy) = (original.metadata()?, draft.as_file_mut());
    io::copy(&mut original, copy)?;
    // Some shares keep no attributes.
    copy.set_permissions(metadata.permissions()).and_then(|()| copy.set_modified(metadata.modified()?)).ok();
    copy.sync_all()?;
    Ok(draft.persist(target).map(drop)?)
}
