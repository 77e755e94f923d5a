//! Copies of an embedded store: to a file, or into PostgreSQL.

use std::fs::File;
use std::path::Path;

use rusqlite::OpenFlags;

use super::connection::{Cell, Connection, Value, values};
use super::{Error, Location, Result, Role, schema, sqlite};

/// All that outlasts a node. `head` and `switches` have their one row already.
const TABLES: [&str; 13] = [
    "orders",
    "contents",
    "pieces",
    "loose_bodies",
    "tallies",
    "tasks",
    "reports",
    "families",
    "items",
    "used_keys",
    "duties",
    "activity",
    "audit",
];

/// Rows are sent on when they have come to this.
const BYTES_AT_ONCE: usize = 8 << 20;

fn existing_file(data_folder: &Path) -> Result<std::path::PathBuf> {
    let file = data_folder.join(sqlite::FILE_NAME);
    sqlite::must_exist(&file).map(|()| file)
}

/// Writes the store as it is at one moment to a new file, while a gateway may be using it.
pub fn back_up(data_folder: &Path, to: &Path) -> Result<()> {
    let source =
        rusqlite::Connection::open_with_flags(existing_file(data_folder)?, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let failed = |error: std::io::Error| Error::Other(format!("{}: {error}", to.display()));
    let folder = to.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Under another name until it is whole, and readable by its owner alone.
    let copy = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
    source.execute("VACUUM INTO ?1", [copy.path().to_string_lossy()])?;
    copy.as_file().sync_all().map_err(failed)?;
    copy.persist_noclobber(to).map_err(|error| failed(error.error))?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(failed)
}

/// Copies everything into an unused database in one transaction. Returns the number of orders.
/// No gateway may be using the data folder.
pub fn move_to_postgres(data_folder: &Path, database_url: &str) -> Result<usize> {
    let mut source = Location::Sqlite(existing_file(data_folder)?).connect_as(Role::Writer)?;
    let mut target = Location::new(data_folder, Some(database_url))?.connect_as(Role::Writer)?;
    schema::migrate(source.as_mut())?;
    schema::migrate(target.as_mut())?;
    let head = source.begin_write()?;
    if target.begin_write()?.last_id > 0 {
        return Err(Error::Other("a gateway has used that database already; move into a new one".to_owned()));
    }
    for table in TABLES {
        copy_table(table, source.as_mut(), target.as_mut())?;
    }
    let (mut from, mut to) = (super::Tx::new(source.as_mut()), super::Tx::new(target.as_mut()));
    to.set_switches(&from.switches()?)?;
    to.set_head(head.revision, head.last_id)?;
    to.connection.execute("UPDATE duties SET node = NULL", &[])?;
    to.connection.execute("UPDATE loose_bodies SET node = NULL", &[])?;
    let orders = to.first("SELECT count(*) FROM orders", &[])?.map_or(0, |row| row.count(0));
    target.commit()?;
    Ok(orders)
}

fn copy_table(table: &'static str, source: &mut dyn Connection, target: &mut dyn Connection) -> Result<()> {
    let next_row = format!("SELECT rowid, * FROM {table} WHERE rowid > ?1 ORDER BY rowid LIMIT 1");
    let (mut after, mut unsent) = (i64::MIN, 0);
    while let Some(row) = source.query(&next_row, values![after])?.pop() {
        after = row.int(0);
        let values: Vec<Value<'_>> = row.0[1..].iter().map(Cell::as_value).collect();
        target.insert(table, &values)?;
        unsent +=
            (0..row.0.len()).map(|column| 8 + row.text(column).len() + row.blob(column).len()).sum::<usize>();
        if unsent > BYTES_AT_ONCE {
            target.query("SELECT format FROM head", &[])?;
            unsent = 0;
        }
    }
    Ok(())
}
