//! Copies SQLite's write-ahead log into the database on a thread of its own, so that commits do not wait for it.

use std::path::Path;
use std::sync::mpsc;

use rusqlite::Connection;
use rusqlite::hooks::Wal;

use super::{Error, Result};

pub const COPY: &str = "PRAGMA wal_checkpoint(PASSIVE)";

/// In pages of 4 KiB.
const COPY_EVERY: i32 = 1000;
/// The log starts again only if it has been copied to its very end, which under load only the writer can do.
const FINISH_AT: i32 = 8000;
/// Until then, the writer leaves a large commit to the thread.
const FINISH_AT_LATEST: i32 = 32_000;

/// The thread ends when `writer` is closed.
pub fn take_over(writer: &mut Connection, file: &Path) -> Result<()> {
    let copier = Connection::open(file)?;
    let (ask, asked) = mpsc::sync_channel(1);
    // A checkpoint that fails, say on a full disk, has lost nothing, and the next one does its work.
    let copy = move || asked.iter().for_each(|()| _ = copier.execute_batch(COPY));
    let thread = std::thread::Builder::new().name("checkpoints".to_owned()).spawn(copy);
    thread.map_err(|error| Error::Other(error.to_string()))?;

    let mut asked_at = 0;
    let after_commit = move |log: &mut Wal, pages: i32| {
        if pages < asked_at {
            asked_at = 0;
        }
        let is_much = pages - asked_at >= 2 * COPY_EVERY;
        if pages >= if is_much { FINISH_AT_LATEST } else { FINISH_AT } {
            log.checkpoint().ok();
        } else if pages - asked_at >= COPY_EVERY {
            asked_at = pages;
            ask.try_send(()).ok();
        }
        Ok(())
    };
    Ok(writer.wal_hook(Some(after_commit))?)
}
