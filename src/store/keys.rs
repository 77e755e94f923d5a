//! Keys that have been used: idempotency keys, the keys of polled items, and nonces.

use jiff::Timestamp;
use ring::digest::{SHA256, digest};

use super::connection::{Value, values};
use super::{Result, Tx};
use crate::model::command::OrderKey;

pub struct KnownKey {
    pub digest: String,
    pub history_id: i64,
}

/// Text of any length, as a short key.
pub(super) fn hash(text: &str) -> String {
    hex::encode(&digest(&SHA256, text.as_bytes()).as_ref()[..20])
}

impl Tx<'_> {
    pub fn known_key(&mut self, key: &str) -> Result<Option<KnownKey>> {
        let row =
            self.first("SELECT digest, history_id FROM used_keys WHERE hash = ?1", values![&hash(key)])?;
        Ok(row.map(|row| KnownKey { digest: row.text(0).to_owned(), history_id: row.int(1) }))
    }

    pub fn insert_order_key(&mut self, key: &OrderKey, history_id: i64) -> Result<()> {
        let ends_with = (!key.outlives_order).then_some(history_id);
        self.insert_key(values![&hash(&key.key), &key.digest, history_id, ends_with, Value::Null])
    }

    pub fn insert_expiring_key(&mut self, key: &str, expires: Timestamp) -> Result<()> {
        self.insert_key(values![&hash(key), "", Value::Null, Value::Null, expires])
    }

    fn insert_key(&mut self, row: &[Value<'_>]) -> Result<()> {
        self.connection.execute("INSERT INTO used_keys VALUES (?1, ?2, ?3, ?4, ?5)", row)
    }

    pub fn forget_expired_keys(&mut self, now: Timestamp) -> Result<()> {
        self.connection.execute("DELETE FROM used_keys WHERE expires < ?1", values![now])
    }
}
