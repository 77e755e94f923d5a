//! This node among others: its lease, the work of dead nodes, and duties that one holds for all.

use std::time::Instant;

use jiff::{RoundMode, Timestamp, TimestampRound, Unit};

use super::{Live, Turn};
use crate::engine::lease;
use crate::model::advance::later;
use crate::model::history::{Activity, ClusterNode};
use crate::model::task::Signal;
use crate::store;

/// Of a running step's log, for other nodes to read and in case this one dies.
const LOG_EXCERPT: usize = 256 << 10;

impl Turn<'_, '_> {
    /// Joins, or renews the lease. `asked` is a moment before this turn began.
    pub(in crate::engine) fn renew_lease(&mut self, asked: Instant) -> store::Result<()> {
        if self.memory.board.node == 0 {
            self.memory.board.node = self.next_id();
        }
        let (engine, id) = (self.engine, self.memory.board.node);
        let (mut is_listed, mut peers) = (false, Vec::new());
        for (other, seat) in self.tx.nodes()? {
            // An embedded store is locked by its one node, wherever its folder has been copied from.
            let is_dead =
                other.lease_ends < self.now || seat == self.memory.seat || !engine.0.store.is_shared();
            match other.id == id {
                true => is_listed = true,
                false if is_dead => self.remove_node(other.id)?,
                false => peers.push(other.id),
            }
        }
        self.interrupt_where(|_, holder| holder != id && !peers.contains(&holder))?;
        self.memory.board.has_peers = !peers.is_empty();
        self.has_changed |= !is_listed;
        let name = format!("{}:{}", engine.instance().host, engine.instance().port);
        let lease_ends =
            if engine.0.store.is_shared() { later(self.now, lease::LENGTH) } else { Timestamp::MAX };
        self.tx
            .put_node(&ClusterNode { id, name, started: engine.started(), lease_ends }, &self.memory.seat)?;
        if engine.0.store.is_shared() {
            let engine = engine.clone();
            self.after_commit(move || engine.runner().extend_lease(engine.0.lease.renewed(asked)));
        }
        Ok(())
    }

    pub(in crate::engine) fn leave(&mut self) -> store::Result<()> {
        self.may_start_steps = false;
        self.record_activity()?;
        let node = self.memory.board.node;
        self.interrupt_where(|_, holder| holder == node)?;
        self.remove_node(node)
    }

    fn remove_node(&mut self, node: i64) -> store::Result<()> {
        self.has_changed = true;
        self.tx.delete_node(node)
    }

    /// `is_lost` gets each running task's id and node.
    fn interrupt_where(&mut self, is_lost: impl Fn(i64, i64) -> bool) -> store::Result<()> {
        let tasks = self.memory.board.running.values().map(|running| &running.task);
        let lost = tasks.filter(|task| task.claim.as_ref().is_some_and(|claim| is_lost(task.id, claim.node)));
        lost.map(|task| task.id)
            .collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|task| self.interrupt(task, None))
    }

    /// After the board has been read again: does what others' commits, or a commit in doubt, have left undone.
    pub(super) fn catch_up(&mut self) -> store::Result<()> {
        let (engine, board) = (self.engine, &self.memory.board);
        for step in &engine.0.steps {
            // A step whose claim is gone may be running elsewhere by now.
            let claim = board.running.get(step.key()).and_then(|running| running.task.claim.as_ref());
            if let Some(signal) = claim.map_or(Some(Signal::Kill), |claim| claim.signal) {
                step.signal(signal);
            }
        }
        // Claims that were committed although the commit seemed to fail.
        let node = board.node;
        self.interrupt_where(|task, holder| holder == node && !engine.0.steps.contains_key(&task))?;

        self.memory.waiters.tidy();
        self.memory.waiters.forget_steps();
        for order in self.tx.orders_among(self.memory.waiters.history_ids().into_iter())? {
            if let Some((waiters, _)) = self.memory.waiters.take_served(&order) {
                self.answer(Live::stored(order), waiters, None)?;
            }
        }
        Ok(())
    }

    pub(in crate::engine) fn save_running_logs(&mut self) -> store::Result<()> {
        for step in &self.engine.0.steps {
            if let Some(running) = self.memory.board.running.get_mut(step.key())
                && let Some(excerpt) = step.unsaved_log(LOG_EXCERPT)
            {
                running.task.pid = step.log.pid();
                self.tx.update_task(&running.task, Some(&excerpt))?;
            }
        }
        Ok(())
    }

    /// Adds the orders that have ended here since the last call.
    pub(in crate::engine) fn record_activity(&mut self) -> store::Result<()> {
        let recorded = std::mem::replace(&mut self.memory.recorded, self.counts);
        let succeeded = self.counts.orders_succeeded.saturating_sub(recorded.orders_succeeded);
        let failed = self.counts.orders_failed.saturating_sub(recorded.orders_failed);
        let minute = self
            .now
            .round(TimestampRound::new().smallest(Unit::Minute).mode(RoundMode::Floor))
            .unwrap_or(self.now);
        if succeeded + failed > 0 {
            self.tx.add_activity(&Activity { minute, succeeded, failed })
        } else {
            Ok(())
        }
    }

    pub(in crate::engine) fn first_use(&mut self, key: &str, until: Timestamp) -> store::Result<bool> {
        self.tx.forget_expired_keys(self.now)?;
        let is_new = self.tx.known_key(key)?.is_none();
        if is_new {
            self.tx.insert_expiring_key(key, until)?;
        }
        Ok(is_new)
    }

    /// Returns its memory, if this node holds it now.
    pub(in crate::engine) fn hold_duty(&mut self, duty: &str) -> store::Result<Option<String>> {
        let node = self.memory.board.node;
        match self.tx.duty(duty)? {
            (Some(holder), memory) => Ok((holder == node).then_some(memory)),
            // A node that is not listed could never be found dead, and would hold it for ever.
            (None, _) if self.engine.0.lease.term().is_none() => Ok(None),
            (None, memory) => self.tx.put_duty(duty, Some(node), &memory).map(|()| Some(memory)),
        }
    }

    pub(in crate::engine) fn release_duty(&mut self, duty: &str) -> store::Result<()> {
        match self.tx.duty(duty)? {
            (Some(holder), memory) if holder == self.memory.board.node => {
                self.tx.put_duty(duty, None, &memory)
            }
            _ => Ok(()),
        }
    }
}
