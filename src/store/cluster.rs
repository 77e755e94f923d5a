//! The nodes, their leases, and the duties that one of them holds for all.

use super::connection::values;
use super::{Result, Tx};
use crate::model::history::ClusterNode;

impl Tx<'_> {
    /// Joins, or renews the lease. A `seat` can be held by only one living process at a time.
    pub fn put_node(&mut self, node: &ClusterNode, seat: &str) -> Result<()> {
        self.connection.execute(
            "INSERT INTO nodes VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id) DO UPDATE SET lease_ends = excluded.lease_ends",
            values![node.id, &node.name, seat, node.started, node.lease_ends],
        )
    }

    /// Each with its seat.
    pub fn nodes(&mut self) -> Result<Vec<(ClusterNode, String)>> {
        let rows = self
            .connection
            .query("SELECT id, name, started, lease_ends, seat FROM nodes ORDER BY id", &[])?;
        let nodes = rows.iter().map(|row| {
            let node = ClusterNode {
                id: row.int(0),
                name: row.text(1).to_owned(),
                started: row.time(2),
                lease_ends: row.time(3),
            };
            (node, row.text(4).to_owned())
        });
        Ok(nodes.collect())
    }

    /// Frees its duties too, and gives up the bodies that it was writing.
    pub fn delete_node(&mut self, id: i64) -> Result<()> {
        self.connection.execute("UPDATE duties SET node = NULL WHERE node = ?1", values![id])?;
        self.connection.execute("UPDATE loose_bodies SET node = NULL WHERE node = ?1", values![id])?;
        self.connection.execute("DELETE FROM nodes WHERE id = ?1", values![id])
    }

    /// Its holder and its memory.
    pub fn duty(&mut self, name: &str) -> Result<(Option<i64>, String)> {
        let row = self.first("SELECT node, memory FROM duties WHERE name = ?1", values![name])?;
        row.map_or(Ok((None, String::new())), |row| Ok((row.int_or_null(0), row.decode(1)?)))
    }

    pub fn put_duty(&mut self, name: &str, holder: Option<i64>, memory: &str) -> Result<()> {
        self.connection.execute(
            "INSERT INTO duties VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE SET node = excluded.node, memory = excluded.memory",
            // As JSON, since PostgreSQL's text cannot hold every character.
            values![name, holder, &super::connection::encode(&memory)?],
        )
    }
}
