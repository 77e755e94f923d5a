//! Records for operators: how many orders ended in each minute, and who did what.

use jiff::Timestamp;

use super::connection::{encode, values};
use super::{Result, Tx};
use crate::model::history::{Activity, AuditEntry, MAX_LISTED};

impl Tx<'_> {
    pub fn add_activity(&mut self, activity: &Activity) -> Result<()> {
        self.connection.execute(
            "INSERT INTO activity VALUES (?1, ?2, ?3) ON CONFLICT (minute) DO UPDATE SET
             succeeded = activity.succeeded + excluded.succeeded, failed = activity.failed + excluded.failed",
            values![activity.minute, activity.succeeded.cast_signed(), activity.failed.cast_signed()],
        )
    }

    pub fn activity(&mut self, since: Timestamp) -> Result<Vec<Activity>> {
        let sql = "SELECT minute, succeeded, failed FROM activity WHERE minute >= ?1 ORDER BY minute";
        let rows = self.connection.query(sql, values![since])?;
        let minutes = rows.iter().map(|row| Activity {
            minute: row.time(0),
            succeeded: row.int(1).cast_unsigned(),
            failed: row.int(2).cast_unsigned(),
        });
        Ok(minutes.collect())
    }

    pub fn insert_audit(&mut self, id: i64, entry: &AuditEntry) -> Result<()> {
        self.connection.insert("audit", values![id, entry.history_id, entry.time, &encode(entry)?])
    }

    /// Newest first, each with its id, and below that id if there is one.
    pub fn audit(
        &mut self,
        history_id: Option<i64>,
        before: Option<i64>,
        most: usize,
    ) -> Result<Vec<(i64, AuditEntry)>> {
        let (before, most) = (before.unwrap_or(i64::MAX), most.min(MAX_LISTED));
        let rows = match history_id {
            Some(history_id) => self.connection.query(
                "SELECT id, body FROM audit WHERE history_id = ?3 AND id < ?1 ORDER BY id DESC LIMIT ?2",
                values![before, most, history_id],
            )?,
            None => self.connection.query(
                "SELECT id, body FROM audit WHERE id < ?1 ORDER BY id DESC LIMIT ?2",
                values![before, most],
            )?,
        };
        rows.iter().map(|row| Ok((row.int(0), row.decode(1)?))).collect()
    }

    /// Takes a bounded number of the oldest entries.
    pub fn prune_journal(&mut self, before: Timestamp) -> Result<()> {
        self.connection
            .execute("DELETE FROM activity WHERE minute < CAST(?1 AS BIGINT) - 60000000", values![before])?;
        self.connection.execute(
            "DELETE FROM audit WHERE happened < ?1 AND id IN (SELECT id FROM audit ORDER BY id LIMIT 1000)",
            values![before],
        )
    }
}
