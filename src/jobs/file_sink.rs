//! `<file_order_sink>`: removes or moves the file of a file order.
//!
//! Nothing tells a job's edit from a sender's new file of the same name. So a file that has changed is left
//! for its source to take again, but only once, since a job may change it each time.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::durable::{NewFolders, sync};
use super::sighting::{Sighting, content_digest};
use super::step::Step;
use crate::model::file_orders::{CHANGED_PARAM, FileSink};
use crate::model::job::LogLevel;
use crate::model::order::Order;
use crate::model::outcome::Outcome;
use crate::model::task::Failure;

enum Fate {
    Disposed,
    Gone,
    Changed,
}

/// The file is the one that made the order. It is never taken from a parameter, which a caller could set.
pub async fn run(sink: &FileSink, step: &Step<'_>) -> Result<Outcome, Failure> {
    let mut outcome = Outcome::default();
    let Some(file) = step.order.origin.files.first().map(PathBuf::from) else {
        step.log.info("The order did not come from a file");
        return Ok(outcome);
    };
    let (own_sink, order) = (sink.clone(), step.order.clone());
    let done = tokio::task::spawn_blocking(move || dispose(&own_sink, &file, &order)).await;
    let fate = done.map_err(io::Error::other).flatten().map_err(|error| {
        Failure::new("JOBGATE-FILE", format_args!("The order's file could not be moved or removed: {error}"))
    })?;
    let warn = |what| {
        let remedy = "if the chain's own jobs change it, give the sink if_changed=\"proceed\"";
        step.log.write(LogLevel::Warn, format_args!("The file {what}; {remedy}"));
    };
    match fate {
        Fate::Disposed if sink.move_to.is_some() => step.log.info("The file was moved"),
        Fate::Disposed => step.log.info("The file was removed"),
        Fate::Gone => step.log.info("The file is gone already"),
        Fate::Changed if step.order.origin.file_digest.is_some() => warn("has changed again, and stays"),
        Fate::Changed => {
            warn("has changed since it was taken, and is left for a new order");
            outcome.params.set(CHANGED_PARAM, "yes");
        }
    }
    Ok(outcome)
}

fn dispose(sink: &FileSink, file: &Path, order: &Order) -> io::Result<Fate> {
    let Some(seen) = Sighting::take(file)? else { return Ok(Fate::Gone) };
    if !is_the_orders(sink, file, seen, order)? {
        return Ok(Fate::Changed);
    }
    let fate = match &sink.move_to {
        Some(folder) => move_into(folder, file, seen)?,
        None => remove_unchanged(file, seen)?,
    };
    file.parent().map_or(Ok(()), sync)?;
    Ok(fate)
}

fn is_the_orders(sink: &FileSink, file: &Path, seen: Sighting, order: &Order) -> io::Result<bool> {
    Ok(match &order.origin.file_digest {
        _ if order.origin.file_version == Some(seen.version) => true,
        // The try that a crash cut off may have done the work, and a new file may have taken the name since.
        _ if order.progress.interruptions > 0 => false,
        _ if sink.accepts_changes => true,
        Some(digest) => content_digest(file)? == *digest,
        None => false,
    })
}

/// It looks once more, since reading or copying the file may have taken long.
fn remove_unchanged(file: &Path, seen: Sighting) -> io::Result<Fate> {
    match Sighting::take(file)? {
        None => Ok(Fate::Gone),
        Some(now) if now.version == seen.version => fs::remove_file(file).map(|()| Fate::Disposed),
        Some(_) => Ok(Fate::Changed),
    }
}

fn move_into(folder: &Path, file: &Path, seen: Sighting) -> io::Result<Fate> {
    let folders = NewFolders::make(folder)?;
    let target = folder.join(file.file_name().unwrap_or_default());
    match fs::rename(file, &target) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            copy_whole(file, folder, &target)?;
            folders.sync()?;
            remove_unchanged(file, seen)
        }
        renamed => renamed.and_then(|()| folders.sync()).map(|()| Fate::Disposed),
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
