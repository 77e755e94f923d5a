//! The tables, and the steps from each format version to the next.

use super::connection::{Connection, values};
use super::{Error, Result};

/// The script at index N leads from version N to N + 1. A released script never changes.
const MIGRATIONS: [&str; 2] = [include_str!("format-1.sql"), include_str!("format-2.sql")];

pub const FORMAT_VERSION: i64 = MIGRATIONS.len() as i64;

pub fn migrate(connection: &mut dyn Connection) -> Result<()> {
    let found = connection.begin_migration()?;
    if found > FORMAT_VERSION {
        return Err(Error::TooNew(found));
    }
    if (1..FORMAT_VERSION).contains(&found) {
        // Other nodes lock `head` before any other table, so the opposite order could deadlock.
        connection.query("UPDATE head SET revision = revision + 1 RETURNING revision", &[])?;
    }
    for (version, script) in (1_i64..).zip(MIGRATIONS).filter(|(version, _)| *version > found) {
        connection.define(script)?;
        connection.execute("UPDATE head SET format = ?1", values![version])?;
    }
    connection.commit()
}

/// The store must be of today's format already.
pub fn check(connection: &mut dyn Connection) -> Result<()> {
    match connection.query("SELECT format FROM head", &[])?.first().map_or(0, |row| row.int(0)) {
        FORMAT_VERSION => Ok(()),
        found if found > FORMAT_VERSION => Err(Error::TooNew(found)),
        _ => Err(Error::Other("the store has an older format; `jobgate serve` upgrades it".to_owned())),
    }
}
