//! Stores large bodies ahead of the change that needs them, a piece in each turn, so that others' calls go on.

use bytes::Bytes;

use super::{Engine, Error};
use crate::model::contents::PIECE_BYTES;

/// In pieces. A sync waits for all that the disk has been given before it, so that must stay little.
const SETTLE_EVERY: usize = 4;

/// Bodies that are in the store, and that no order has yet. Those that none takes are deleted.
pub struct Stash<'a> {
    engine: &'a Engine,
    bodies: Vec<(i64, Bytes)>,
}

impl Stash<'_> {
    /// For the turn that should use them.
    pub fn offer(&self) -> Vec<(i64, Bytes)> {
        self.bodies.clone()
    }
}

impl Drop for Stash<'_> {
    fn drop(&mut self) {
        for (key, _) in self.bodies.drain(..) {
            self.engine.post(move |turn| turn.tx.abandon_body(key));
        }
    }
}

impl Engine {
    /// Small bodies are left alone.
    pub(super) async fn stash(&self, bodies: [Option<&Bytes>; 3]) -> Result<Stash<'_>, Error> {
        let mut stash = Stash { engine: self, bodies: Vec::new() };
        for body in bodies.into_iter().flatten().filter(|body| body.len() > PIECE_BYTES) {
            Box::pin(self.write_pieces(&mut stash, body)).await?;
        }
        Ok(stash)
    }

    async fn write_pieces(&self, stash: &mut Stash<'_>, body: &Bytes) -> Result<(), Error> {
        // One body at a time, however many arrive together.
        let _alone = self.0.stashing.lock().await;
        let begun = self.write(|turn| {
            let key = turn.next_id();
            Ok(turn.tx.begin_body(key, turn.memory.board.node).map(|()| key)?)
        });
        let key = begun.await?;
        stash.bodies.push((key, body.clone()));
        for (number, piece) in body.chunks(PIECE_BYTES).map(|piece| body.slice_ref(piece)).enumerate() {
            let written = self.write(move |turn| {
                if turn.tx.is_writing_body(key, turn.memory.board.node)? {
                    turn.tx.insert_piece(key, number, &piece)?;
                }
                Ok(())
            });
            written.await?;
            if number % SETTLE_EVERY == SETTLE_EVERY - 1 {
                let store = self.0.store.clone();
                // If it fails, nothing is lost, and a later checkpoint does its work.
                tokio::task::spawn_blocking(move || store.settle()).await.ok();
            }
        }
        Ok(())
    }
}
