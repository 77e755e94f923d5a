//! Large bodies. They are written and deleted a piece at a time, so that no commit takes long.
//!
//! A body is *loose* while no order has it. It is then either being written by a node, or waiting to be deleted.
//! The items of a large split are loose in the same way, under their family's id, and so are the folders
//! of orders that are still to be added or have been pruned.

use bytes::Bytes;

use super::connection::values;
use super::{Result, Tx};
use crate::model::contents::Apart;

/// What [`Tx::delete_some_pieces`] has come to.
#[derive(Debug)]
pub enum Swept {
    Nothing,
    /// There may be more.
    Some,
    /// The row with this key stays until these folders are gone.
    Folders(i64, Vec<String>),
}

impl Tx<'_> {
    /// With no `node`, it waits to be deleted.
    pub fn insert_loose(&mut self, key: i64, node: Option<i64>, folders: &[String]) -> Result<()> {
        let sql = "INSERT INTO loose_bodies VALUES (?1, ?2, ?3)";
        self.connection.execute(sql, values![key, node, &folders.join("\n")])
    }

    /// False once the node has been taken for dead, since its pieces are then being deleted.
    pub fn is_writing_body(&mut self, key: i64, node: i64) -> Result<bool> {
        Ok(self
            .first("SELECT body FROM loose_bodies WHERE body = ?1 AND node = ?2", values![key, node])?
            .is_some())
    }

    pub fn insert_piece(&mut self, key: i64, number: usize, bytes: &[u8]) -> Result<()> {
        self.connection.insert("pieces", values![key, number, bytes])
    }

    /// An order has it now, or nothing is left of it.
    pub fn keep_body(&mut self, key: i64) -> Result<()> {
        self.connection.execute("DELETE FROM loose_bodies WHERE body = ?1", values![key])
    }

    /// Does nothing if an order has it.
    pub fn abandon_body(&mut self, key: i64) -> Result<()> {
        self.connection.execute("UPDATE loose_bodies SET node = NULL WHERE body = ?1", values![key])
    }

    /// Its order no longer has it.
    pub fn release_body(&mut self, key: i64) -> Result<()> {
        self.insert_loose(key, None, &[])
    }

    pub fn delete_some_pieces(&mut self, most: usize) -> Result<Swept> {
        let sql = "SELECT body, folders FROM loose_bodies WHERE node IS NULL LIMIT 1";
        let Some(loose) = self.first(sql, &[])? else { return Ok(Swept::Nothing) };
        let (key, folders) = (loose.int(0), loose.text(1));
        if !folders.is_empty() {
            return Ok(Swept::Folders(key, folders.lines().map(str::to_owned).collect()));
        }
        match self.first("SELECT number FROM pieces WHERE body = ?1 ORDER BY number LIMIT 1", values![key])? {
            Some(first) => {
                let sql = "DELETE FROM pieces WHERE body = ?1 AND number < ?2";
                self.connection.execute(sql, values![key, first.count(0) + most])?;
            }
            None => self.delete_items(key, u32::MAX).and_then(|()| self.keep_body(key))?,
        }
        Ok(Swept::Some)
    }

    pub(super) fn body(&mut self, apart: Apart) -> Result<Bytes> {
        let mut body = Vec::with_capacity(apart.size);
        let sql = "SELECT bytes FROM pieces WHERE body = ?1 AND number >= ?2 ORDER BY number LIMIT 8";
        let mut next = 0;
        while body.len() < apart.size {
            let rows = self.connection.query(sql, values![apart.key, next])?;
            if rows.is_empty() {
                return Err(super::Error::Other(format!("the body {} lacks a piece", apart.key)));
            }
            rows.iter().for_each(|row| body.extend_from_slice(&row.blob(0)));
            next += rows.len();
        }
        Ok(body.into())
    }
}
