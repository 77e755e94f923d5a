//! Gathers what a commit writes to SQLite's write-ahead log into few system calls.
//!
//! SQLite makes two calls for each page, which for a usual commit cost as much as its sync. Holding the bytes
//! back until that sync changes no promise: only after it does SQLite show the pages to readers, or return.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr::null_mut;
use std::slice;
use std::sync::OnceLock;

use rusqlite::Connection;
use rusqlite::ffi::{self, SQLITE_IOERR, SQLITE_OK, sqlite3_file as File, sqlite3_io_methods as Methods};

use super::{Error, Result};

/// SQLite's own file layer takes less than 128 KiB at a time.
const MOST_BYTES: usize = 124 << 10;

struct Tables {
    own: Methods,
    gathering: Methods,
}

static TABLES: OnceLock<Tables> = OnceLock::new();

#[derive(Default)]
struct Buffer {
    is_gathering: bool,
    bytes: Vec<u8>,
    /// Where in the file each part of `bytes` belongs. A page comes before the header that precedes it there.
    parts: Vec<(i64, Range<usize>)>,
}

thread_local! {
    static BUFFER: RefCell<Buffer> = RefCell::default();
}

/// SQLite's own handle of the database or of its log. Null if there is none.
pub fn file_of(connection: &Connection, wanted: c_int) -> *mut File {
    let mut file: *mut File = null_mut();
    // SAFETY: the connection is open, and both requests write one pointer.
    unsafe {
        ffi::sqlite3_file_control(connection.handle(), c"main".as_ptr(), wanted, (&raw mut file).cast())
    };
    file
}

/// The connection must have its log open, and sync at each commit.
pub fn install(connection: &Connection) -> Result<()> {
    let file = file_of(connection, ffi::SQLITE_FCNTL_JOURNAL_POINTER);
    // SAFETY: the connection is open and idle. Every log has the same methods, and they are static.
    unsafe {
        let own = file.as_ref().and_then(|file| file.pMethods.as_ref());
        let own = *own.ok_or_else(|| Error::Other("no write-ahead log can be kept here".to_owned()))?;
        let gathering = Methods { xWrite: Some(write), xRead: Some(read), xSync: Some(sync), ..own };
        (*file).pMethods = &TABLES.get_or_init(|| Tables { own, gathering }).gathering;
    }
    Ok(())
}

/// Bytes that are left afterwards belong to a commit that failed.
pub fn gathering<T>(commit: impl FnOnce() -> T) -> T {
    BUFFER.with_borrow_mut(|buffer| buffer.is_gathering = true);
    let result = commit();
    BUFFER.with_borrow_mut(|buffer| {
        buffer.is_gathering = false;
        buffer.clear();
    });
    result
}

// SQLite calls what follows with a file that `install` has changed, and with valid arguments.

impl Buffer {
    fn clear(&mut self) {
        self.bytes.clear();
        self.parts.clear();
    }

    /// Writes what has been gathered, and if that works, calls one of the file's own methods.
    unsafe fn flush(&mut self, file: *mut File, then: impl FnOnce(&Methods) -> Option<c_int>) -> c_int {
        let Some(Tables { own, .. }) = TABLES.get() else { return SQLITE_IOERR };
        self.parts.sort_by_key(|(offset, _)| *offset);
        let runs = self.parts.chunk_by(|(offset, part), (next, _)| offset + part.len() as i64 == *next);
        let mut statuses = runs.map(|run| {
            let bytes = run.iter().map(|(_, part)| &self.bytes[part.clone()]).collect::<Vec<_>>().concat();
            Some(unsafe { own.xWrite?(file, bytes.as_ptr().cast(), bytes.len() as c_int, run[0].0) })
        });
        let failure = statuses.find(|status| *status != Some(SQLITE_OK));
        self.clear();
        failure.unwrap_or_else(|| then(own)).unwrap_or(SQLITE_IOERR)
    }
}

unsafe extern "C" fn write(file: *mut File, data: *const c_void, length: c_int, offset: i64) -> c_int {
    BUFFER.with_borrow_mut(|buffer| unsafe {
        let (start, end) = (buffer.bytes.len(), buffer.bytes.len() + length as usize);
        if !buffer.is_gathering || end > MOST_BYTES {
            return buffer.flush(file, |own| Some(own.xWrite?(file, data, length, offset)));
        }
        buffer.bytes.extend_from_slice(slice::from_raw_parts(data.cast(), length as usize));
        buffer.parts.push((offset, start..end));
        SQLITE_OK
    })
}

unsafe extern "C" fn read(file: *mut File, into: *mut c_void, length: c_int, offset: i64) -> c_int {
    BUFFER.with_borrow_mut(|buffer| unsafe {
        buffer.flush(file, |own| Some(own.xRead?(file, into, length, offset)))
    })
}

unsafe extern "C" fn sync(file: *mut File, flags: c_int) -> c_int {
    BUFFER.with_borrow_mut(|buffer| unsafe { buffer.flush(file, |own| Some(own.xSync?(file, flags))) })
}
