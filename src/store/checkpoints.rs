//! Copies SQLite's write-ahead log into the database on a thread of its own, so that commits do not wait for it.

use std::path::Path;
use std::sync::mpsc;

use rusqlite::hooks::Wal;
use rusqlite::{Connection, ffi};

use super::{Error, Result, log_buffer};

/// In pages of 4 KiB.
const COPY_EVERY: i32 = 1000;
/// The log starts again only if it has been copied to its very end, which under load only the writer can do.
/// From this length on, it does so right after the thread, which leaves it little to copy.
const FINISH_FROM: i32 = 6000;
/// If the thread cannot keep up.
const FINISH_AT_LATEST: i32 = 32_000;

/// The thread ends when `writer` is closed.
pub fn take_over(writer: &mut Connection, file: &Path) -> Result<()> {
    let copier = Connection::open(file)?;
    let ((ask, asked), (tell, told)) = (mpsc::sync_channel(1), mpsc::channel());
    let work = move || {
        for pages in asked {
            // A copy that fails, say on a full disk, has lost nothing, and the next one does its work.
            copy(&copier).ok();
            tell.send(pages).ok();
        }
    };
    let thread = std::thread::Builder::new().name("checkpoints".to_owned()).spawn(work);
    thread.map_err(|error| Error::Other(error.to_string()))?;

    let mut asked_at = 0;
    let after_commit = move |log: &mut Wal, pages: i32| {
        if pages < asked_at {
            asked_at = 0;
        }
        let copied = told.try_iter().last().unwrap_or(0);
        if (FINISH_FROM..=pages).contains(&copied) || pages >= FINISH_AT_LATEST {
            log.checkpoint().ok();
        } else if pages - asked_at >= COPY_EVERY {
            asked_at = pages;
            ask.try_send(pages).ok();
        }
        Ok(())
    };
    Ok(writer.wal_hook(Some(after_commit))?)
}

/// Copies what no reader still needs, and syncs that. SQLite itself syncs the database only when it reaches
/// the log's end, which would leave the whole wait to the writer.
pub fn copy(connection: &Connection) -> Result<()> {
    connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
    // A handle of our own would drop SQLite's locks when it is closed.
    let file = log_buffer::file_of(connection, ffi::SQLITE_FCNTL_FILE_POINTER);
    // SAFETY: the file is open for as long as the connection, which no other thread is using.
    let status = unsafe {
        file.as_ref().and_then(|open| Some(open.pMethods.as_ref()?.xSync?(file, ffi::SQLITE_SYNC_NORMAL)))
    };
    match status {
        Some(ffi::SQLITE_OK) => Ok(()),
        _ => Err(Error::Other("the database cannot be synced".to_owned())),
    }
}
