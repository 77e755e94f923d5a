//! The embedded store: one file with a write-ahead log that is synced at each commit.

use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ToSql, params_from_iter};

use super::connection::{Cell, Connection, Row, Value, insert_statement};
use super::{Error, Head, Result, Role, checkpoints, log_buffer};

pub const FILE_NAME: &str = "jobgate.db";

const WRITER_SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON; -- an erased secret does not linger in a free page
    PRAGMA journal_size_limit = 41943040;
    PRAGMA cache_size = -4096;
    PRAGMA schema_version; -- a first read, which opens the log";

const READER_SETTINGS: &str = "PRAGMA query_only = ON; PRAGMA cache_size = -1024;";

/// Opening a file would make it.
pub fn must_exist(file: &Path) -> Result<()> {
    if file.exists() { Ok(()) } else { Err(Error::Other(format!("there is no store at {}", file.display()))) }
}

pub struct Sqlite {
    connection: rusqlite::Connection,
    role: Role,
    inserts: HashMap<&'static str, String>,
}

impl Sqlite {
    pub(super) fn open(file: &Path, role: Role) -> Result<Self> {
        let mut connection = rusqlite::Connection::open(file)?;
        // Otherwise a statement with a bound LIMIT is planned again each time it runs.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        connection.set_prepared_statement_cache_capacity(100);
        connection.execute_batch(if role == Role::Writer { WRITER_SETTINGS } else { READER_SETTINGS })?;
        if role == Role::Writer {
            checkpoints::take_over(&mut connection, file)?;
            log_buffer::install(&connection)?;
        }
        Ok(Self { connection, role, inserts: HashMap::default() })
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        // The log still holds rows as they were before their secrets were erased. If this fails, it stays valid.
        if self.role == Role::Writer {
            self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").ok();
        }
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match *self {
            Value::Null => parameter.assign_null(),
            Value::Int(number) => parameter.assign_int(number),
            Value::Text(text) => parameter.assign_transient_text(text),
            Value::Blob(bytes) => parameter.assign_transient_blob(bytes),
        }
    }
}

fn cell(value: ValueRef<'_>) -> Cell {
    match value {
        ValueRef::Null | ValueRef::Real(_) => Cell::Null,
        ValueRef::Integer(number) => Cell::Int(number),
        ValueRef::Text(text) => Cell::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(bytes) => Cell::Blob(Bytes::copy_from_slice(bytes)),
    }
}

impl Connection for Sqlite {
    fn begin_write(&mut self) -> Result<Head> {
        self.execute("BEGIN IMMEDIATE", &[])?;
        let rows = self.query("SELECT revision, last_id FROM head", &[])?;
        let row = rows.first().ok_or_else(|| Error::Other("the table `head` is empty".to_owned()))?;
        Ok(Head { revision: row.int(0), last_id: row.int(1), now: super::now() })
    }

    fn begin_read(&mut self) -> Result<()> {
        self.execute("BEGIN", &[])
    }

    fn commit(&mut self) -> Result<()> {
        log_buffer::gathering(|| self.execute("COMMIT", &[]))
    }

    fn roll_back(&mut self) {
        // After some errors SQLite has rolled back by itself. If this fails, `is_broken` says so.
        if !self.connection.is_autocommit() {
            self.execute("ROLLBACK", &[]).ok();
        }
    }

    fn is_broken(&self) -> bool {
        !self.connection.is_autocommit()
    }

    fn execute(&mut self, sql: &'static str, values: &[Value<'_>]) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute(params_from_iter(values))?;
        Ok(())
    }

    fn insert(&mut self, table: &'static str, row: &[Value<'_>]) -> Result<()> {
        let sql = self.inserts.entry(table).or_insert_with(|| insert_statement(table, row.len()));
        self.connection.prepare_cached(sql)?.execute(params_from_iter(row))?;
        Ok(())
    }

    fn query(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let columns = statement.column_count();
        let rows = statement.query_map(params_from_iter(values), |row| {
            (0..columns).map(|column| row.get_ref(column).map(cell)).collect::<rusqlite::Result<_>>().map(Row)
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    fn begin_migration(&mut self) -> Result<i64> {
        self.execute("BEGIN IMMEDIATE", &[])?;
        if self.query("SELECT 1 FROM sqlite_schema WHERE name = 'head'", &[])?.is_empty() {
            return Ok(0);
        }
        Ok(self.query("SELECT format FROM head", &[])?.first().map_or(0, |row| row.int(0)))
    }

    fn define(&mut self, script: &str) -> Result<()> {
        // Only a key spelt INTEGER is the row's own id, and needs no index.
        Ok(self.connection.execute_batch(&script.replace("BIGINT", "INTEGER").replace("BYTEA", "BLOB"))?)
    }

    fn settle(&mut self) -> Result<()> {
        checkpoints::copy(&self.connection)
    }

    fn announce(&mut self, _node: i64) -> Result<()> {
        Ok(())
    }
}
