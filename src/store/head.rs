//! What every writing transaction begins and ends with, and the small tables that the engine caches.

use jiff::Timestamp;

use super::connection::{encode, values};
use super::keys::hash;
use super::{Result, Tx};
use crate::model::history::Group;
use crate::model::switches::Switches;

#[derive(Clone, Copy, Debug)]
pub struct Head {
    /// Rises with each commit that changes something that nodes cache.
    pub revision: i64,
    /// No id above this one has been used, and none up to it may be.
    pub last_id: i64,
    /// By the database's clock, so that all nodes agree on it.
    pub now: Timestamp,
}

/// This machine's time, as exactly as it is stored, so that an order is the same when it is read back.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now)
}

impl Tx<'_> {
    pub fn set_head(&mut self, revision: i64, last_id: i64) -> Result<()> {
        self.connection.execute("UPDATE head SET revision = ?1, last_id = ?2", values![revision, last_id])
    }

    /// Wakes the other nodes at the commit.
    pub fn announce(&mut self, node: i64) -> Result<()> {
        self.connection.announce(node)
    }

    pub fn switches(&mut self) -> Result<Switches> {
        Ok(self.one("SELECT body FROM switches", &[])?.unwrap_or_default())
    }

    pub fn set_switches(&mut self, switches: &Switches) -> Result<()> {
        self.connection.execute("UPDATE switches SET body = ?1", values![&encode(switches)?])
    }

    pub fn tallies(&mut self) -> Result<Vec<(Group, usize)>> {
        let rows = self.connection.query("SELECT body, orders FROM tallies", &[])?;
        rows.iter().map(|row| Ok((row.decode(0)?, row.count(1)))).collect()
    }

    pub fn set_tally(&mut self, group: &Group, orders: usize) -> Result<()> {
        let Group { place, status, ready, admitted, outer, service } = group;
        // Built from the keys of its paths, since two spellings of one are the same group.
        let (target, outer) =
            (super::orders::target_key(&place.target), outer.as_ref().map(|outer| outer.key()));
        let name = hash(&encode(&(target, &place.state, status, ready, admitted, outer, service))?);
        if orders == 0 {
            return self.connection.execute("DELETE FROM tallies WHERE name = ?1", values![&name]);
        }
        self.connection.execute(
            "INSERT INTO tallies VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE SET orders = excluded.orders",
            values![&name, orders, &encode(group)?],
        )
    }
}
