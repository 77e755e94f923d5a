//! Stores what is large ahead of the change that needs it, a part in each turn, so that others' calls go on.

use std::sync::Arc;

use bytes::Bytes;

use super::steps::Ended;
use super::{Engine, Error};
use crate::model::contents::PIECE_BYTES;
use crate::model::outcome::{Item, Verdict};
use crate::store::{self, Tx};

/// In parts. A sync waits for all that the disk has been given before it, so that must stay little.
const SETTLE_EVERY: usize = 4;
/// An item's own row costs about as much as this many bytes of its payload.
const ITEM_BYTES: usize = 128;

/// What is in the store, and belongs to no order yet. What none takes is deleted.
pub struct Stash<'a> {
    engine: &'a Engine,
    keys: Vec<i64>,
    bodies: Vec<(i64, Bytes)>,
}

impl Stash<'_> {
    /// For the turn that should use them.
    pub fn offer(&self) -> Vec<(i64, Bytes)> {
        self.bodies.clone()
    }

    /// If the step has split its order into many or large items, returns the family id that they are stored under.
    pub async fn add_items(&mut self, ended: &Arc<Ended>) -> Result<Option<i64>, Error> {
        let (mut ranges, mut start, mut bytes) = (Vec::new(), 0, 0);
        for (end, item) in (1..).zip(items_of(ended)) {
            bytes += ITEM_BYTES + item.payload.as_ref().map_or(0, |payload| payload.bytes.len());
            if bytes >= PIECE_BYTES || end == items_of(ended).len() {
                ranges.push(start..end);
                (start, bytes) = (end, 0);
            }
        }
        if ranges.len() <= 1 {
            return Ok(None);
        }
        let parts = ranges.into_iter().map(|range| {
            let ended = ended.clone();
            move |tx: &mut Tx<'_>, key| tx.insert_items(key, range.start, &items_of(&ended)[range])
        });
        Box::pin(self.write_parts(parts.collect())).await.map(Some)
    }

    async fn add_body(&mut self, body: &Bytes) -> Result<(), Error> {
        let pieces = body.chunks(PIECE_BYTES).map(|piece| body.slice_ref(piece)).enumerate();
        let parts =
            pieces.map(|(number, piece)| move |tx: &mut Tx<'_>, key| tx.insert_piece(key, number, &piece));
        let key = self.write_parts(parts.collect()).await?;
        self.bodies.push((key, body.clone()));
        Ok(())
    }

    /// Returns a new key, under which a body or this order's `folder` is loose.
    pub async fn begin(&mut self, folder: Option<String>) -> Result<i64, Error> {
        let begun = self.engine.write(move |turn| {
            let key = turn.next_id();
            Ok(turn.tx.insert_loose(key, Some(turn.memory.board.node), folder.as_slice()).map(|()| key)?)
        });
        begun.await.inspect(|key| self.keys.push(*key))
    }

    /// Returns the new key that each part was given.
    async fn write_parts(
        &mut self,
        parts: Vec<impl FnOnce(&mut Tx<'_>, i64) -> store::Result<()> + Send + 'static>,
    ) -> Result<i64, Error> {
        let engine = self.engine;
        // One at a time, however many arrive together.
        let _alone = engine.0.stashing.lock().await;
        let key = self.begin(None).await?;
        for (count, part) in (1..).zip(parts) {
            let written =
                engine.write(move |turn| match turn.tx.is_writing_body(key, turn.memory.board.node)? {
                    true => Ok(part(turn.tx, key)?),
                    false => Ok(()),
                });
            written.await?;
            if count % SETTLE_EVERY == 0 {
                let store = engine.0.store.clone();
                // If it fails, nothing is lost, and a later checkpoint does its work.
                tokio::task::spawn_blocking(move || store.settle()).await.ok();
            }
        }
        Ok(key)
    }
}

impl Drop for Stash<'_> {
    fn drop(&mut self) {
        for key in self.keys.drain(..) {
            self.engine.post(move |turn| turn.tx.abandon_body(key));
        }
    }
}

fn items_of(ended: &Ended) -> &[Item] {
    if let Verdict::Split(split) = &ended.outcome.verdict { &split.items } else { &[] }
}

impl Engine {
    /// Small bodies are left alone.
    pub(super) async fn stash(&self, bodies: Vec<Bytes>) -> Result<Stash<'_>, Error> {
        let mut stash = Stash { engine: self, keys: Vec::new(), bodies: Vec::new() };
        for body in bodies.iter().filter(|body| body.len() > PIECE_BYTES) {
            Box::pin(stash.add_body(body)).await?;
        }
        Ok(stash)
    }
}
