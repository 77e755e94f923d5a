//! Accepting an order.

use std::sync::Arc;

use super::{Halt, Live, Turn};
use crate::engine::Added;
use crate::engine::ahead::Ahead;
use crate::engine::ids::new_order_id;
use crate::engine::waiters::Waiter;
use crate::model::advance::{Event, draft, later};
use crate::model::command::{NewOrder, Owner, Refusal, Start};
use crate::model::order::{Ending, Kind, Order, Phase, Target};
use crate::store;

impl Turn<'_, '_> {
    pub(in crate::engine) fn add(
        &mut self,
        new: NewOrder,
        ahead: Option<Ahead>,
        waiter: Option<Waiter>,
    ) -> Result<Added, Halt> {
        let definitions = Arc::clone(&self.definitions);
        let ahead = ahead.filter(|ahead| {
            Arc::ptr_eq(&ahead.definitions, &definitions) && self.accept_id(ahead.history_id)
        });
        let order = match &ahead {
            Some(ahead) => draft(&new, ahead.id.clone(), ahead.history_id, &definitions, ahead.created),
            None => draft(
                &new,
                new.id.clone().unwrap_or_else(new_order_id),
                self.next_id(),
                &definitions,
                self.now,
            ),
        };
        // A repeat is answered even if its chain has gone since.
        if let Some(first) = self.first_with_key(&new, order.as_ref().ok())? {
            if let Some(waiter) = waiter {
                self.add_waiter(first.clone(), waiter)?;
            }
            return Ok(Added { order: first, repeated: true });
        }
        let order = order?;
        self.check_room(&new)?;
        let is_behind = self.make_way(&new, &order)?;

        if let Some(key) = &new.key {
            self.tx.insert_order_key(key, order.history_id)?;
        }
        if let Some(waiter) = waiter {
            self.memory.waiters.add(order.history_id, waiter);
        }
        let start = self.start_of(&new, &order);
        let mut live = Live::new(order, new.contents);
        self.advance(&mut live, Event::Created(start))?;
        if is_behind && !live.order.has_ended() {
            live.order.progress.phase_after = Some(std::mem::replace(&mut live.order.phase, Phase::Behind));
        }
        self.counts.orders_added += 1;
        let accepted = live.order.clone();
        self.replay(&mut live, ahead.map(|ahead| ahead.steps).unwrap_or_default())?;
        self.settle(live)?;
        Ok(Added { order: accepted, repeated: false })
    }

    /// If the first order has been pruned, the draft stands in for it.
    fn first_with_key(&mut self, new: &NewOrder, draft: Option<&Order>) -> Result<Option<Order>, Halt> {
        let Some(key) = &new.key else { return Ok(None) };
        let Some(known) = self.tx.known_key(&key.key)? else { return Ok(None) };
        if known.digest != key.digest {
            return Err(Refusal::KeyReused.into());
        }
        Ok(self.tx.order(known.history_id)?.or_else(|| draft.cloned()))
    }

    fn check_room(&self, new: &NewOrder) -> Result<(), Refusal> {
        match (new.max_queued, &new.origin.caller) {
            (Some(most), Some(caller)) if self.memory.board.unbegun.get(&caller.service) >= most => {
                Err(Refusal::QueueFull(most))
            }
            _ => Ok(()),
        }
    }

    /// Ends the live order that has the same id. Returns whether the new one must wait for that one's step.
    fn make_way(&mut self, new: &NewOrder, order: &Order) -> Result<bool, Halt> {
        // The children of an earlier run with the parent's id are work of their own, and so is a retried run.
        if new.id.is_none() || new.origin.parent.is_some() || new.is_next_run {
            return Ok(false);
        }
        let Some(old) = self.namesake(order)? else { return Ok(false) };
        let owner = new
            .origin
            .caller
            .as_ref()
            .map(|caller| Owner { service: caller.service.clone(), user: caller.user.clone() });
        let is_own = owner.is_some_and(|owner| owner.made(old.origin.caller.as_ref()));
        if !new.replace || (new.replace_only_own && !is_own) {
            return Err(Refusal::IdInUse(old.id).into());
        }
        let is_behind = matches!(old.phase, Phase::InStep | Phase::Behind);
        self.advance_stored(old, Event::End(Ending::Replaced))?;
        Ok(is_behind)
    }

    /// The latest live order with the same id, in its chain or one that nesting connects with it.
    pub(super) fn namesake(&mut self, order: &Order) -> store::Result<Option<Order>> {
        let connected = order.home().chain().and_then(|chain| self.memory.connected_chains.get(chain));
        let homes = match connected {
            Some(chains) => chains.iter().cloned().map(Target::Chain).collect(),
            None => vec![order.home().clone()],
        };
        let mut live = Vec::new();
        for home in &homes {
            live.extend(self.tx.latest_live_run(&order.id, home)?);
        }
        Ok(live.into_iter().max_by_key(|run| run.history_id))
    }

    /// A task waits for its job's run time, unless it is forced, which also restarts a stopped job.
    fn start_of(&mut self, new: &NewOrder, order: &Order) -> Start {
        let definitions = Arc::clone(&self.definitions);
        let Some(job) = definitions.job_at(&order.place).filter(|_| order.origin.kind == Kind::Task) else {
            return new.start;
        };
        let switches = &self.memory.board.switches;
        if new.force {
            if switches.is_stopped(job) {
                let switch = switches.jobs.get(&job.path).cloned().unwrap_or_default();
                self.switches_mut().set_job(&job.path, switch.restarted(job));
            }
            return new.start;
        }
        let earliest = match new.start {
            _ if order.origin.permanent.is_some() => return new.start,
            Start::Unset => self.now,
            Start::After(delay) => later(self.now, delay),
            Start::At(time) => time.max(self.now),
            Start::Never => return Start::Never,
        };
        switches
            .run_time(job)
            .map_or(new.start, |run_time| run_time.next_open(earliest).map_or(Start::Never, Start::At))
    }

    /// Adds an order that the engine itself has made; a refusal is returned for the caller to log or pass on.
    pub(in crate::engine) fn add_own(&mut self, new: NewOrder) -> store::Result<Result<Added, Refusal>> {
        Halt::split(self.add(new, None, None))
    }
}
