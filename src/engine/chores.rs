//! What the engine does by the clock, and when another node has written.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{Engine, Error};
use crate::store::Swept;

const HEARTBEAT: Duration = Duration::from_secs(1);
const PRUNE_EVERY: Duration = Duration::from_secs(60);

/// Catching up costs a turn, so it is done for several of the others' commits at once.
const CATCH_UP_EVERY: Duration = Duration::from_millis(3);

impl Engine {
    /// The turn also notices a clock that was set, and announcements that were missed.
    pub(super) async fn beat(&self) {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let (asked, is_shared) = (Instant::now(), self.0.store.is_shared());
            let beat = self.write(move |turn| {
                if is_shared {
                    turn.renew_lease(asked)?;
                }
                turn.memory.waiters.tidy();
                turn.save_running_logs()?;
                Ok(turn.record_activity()?)
            });
            beat.await.ok();
        }
    }

    pub(super) async fn delete_loose_bodies(&self) {
        const PIECES_IN_A_TURN: usize = 2;
        loop {
            let swept = self.write(|turn| Ok(turn.tx.delete_some_pieces(PIECES_IN_A_TURN)?));
            let goes_on = match swept.await {
                Ok(Swept::Some) => true,
                Ok(Swept::Folders(key, names)) => self.sweep_folders(key, names).await.is_ok(),
                Ok(Swept::Nothing) | Err(_) => false,
            };
            if !goes_on {
                tokio::time::sleep(HEARTBEAT).await;
            }
        }
    }

    pub(super) async fn keep_history_short(&self) {
        let mut definitions = self.watch_definitions();
        loop {
            let keep = definitions.borrow_and_update().settings.keep_history;
            if let Some(keep) = keep {
                // An unavailable store has been reported, and the next pass goes over the same orders.
                self.prune(Timestamp::now().checked_sub(keep).unwrap_or(Timestamp::UNIX_EPOCH)).await.ok();
            }
            let pause = keep.map_or(PRUNE_EVERY, |keep| keep.clamp(HEARTBEAT, PRUNE_EVERY));
            tokio::time::timeout(pause, definitions.changed()).await.ok();
        }
    }

    async fn prune(&self, ended_before: Timestamp) -> Result<(), Error> {
        let mut reached = Some(0);
        while let Some(after) = reached {
            reached = self.write(move |turn| Ok(turn.prune(ended_before, after)?)).await?;
        }
        Ok(())
    }

    /// Blocks until the engine closes.
    pub(super) fn follow_other_nodes(&self, own_node: i64) {
        let is_pending = Arc::new(AtomicBool::new(false));
        self.0.store.listen(|node| {
            if node.is_some_and(|node| node != own_node) && !is_pending.swap(true, Ordering::Relaxed) {
                let (engine, is_pending) = (self.clone(), is_pending.clone());
                self.0.runtime.spawn(async move {
                    tokio::time::sleep(CATCH_UP_EVERY).await;
                    is_pending.store(false, Ordering::Relaxed);
                    engine.post(|_| Ok(()));
                });
            }
            !self.0.closing.is_cancelled()
        });
    }
}
