//! Reading an order, advancing it, and writing it back with all that follows from its new state.

use std::sync::Arc;

use super::{Halt, Turn};
use crate::engine::waiters::Waiter;
use crate::model::advance::{Effect, Event, advance};
use crate::model::command::Command;
use crate::model::contents::Contents;
use crate::model::definitions::Definitions;
use crate::model::history::{Group, OrderDetail};
use crate::model::order::{Ending, Order, Phase, Status};
use crate::model::task::Task;
use crate::store;

/// Writing this much more of a row takes as long as a whole small order.
const BYTES_LIKE_AN_ORDER: usize = 8 << 10;

/// An order that the writer has in hand.
pub struct Live {
    pub order: Order,
    pub(super) contents: Option<Contents>,
    pub(super) has_new_contents: bool,
    pub(super) is_stored: bool,
    /// As the board counts it.
    group: Option<Group>,
}

impl Live {
    pub fn new(order: Order, contents: Contents) -> Self {
        let has_new_contents = !contents.is_empty();
        Self { order, contents: Some(contents), has_new_contents, is_stored: false, group: None }
    }

    pub fn stored(order: Order) -> Self {
        Self { group: Group::of(&order), order, contents: None, has_new_contents: false, is_stored: true }
    }

    pub fn content_bytes(&self) -> usize {
        match &self.contents {
            Some(contents) if contents.is_empty() => 0,
            Some(contents) => (contents.size() + contents.unread(&self.order.progress.apart)).max(1),
            None => self.order.progress.content_bytes,
        }
    }

    /// What a step of it holds in memory.
    pub(super) fn bytes(&self) -> usize {
        self.content_bytes() + self.row_bytes()
    }

    fn row_bytes(&self) -> usize {
        self.order.title.len() + self.order.params.iter().map(|param| param.value.len()).sum::<usize>()
    }
}

impl Turn<'_, '_> {
    pub(super) fn load(&mut self, history_id: i64) -> store::Result<Option<Live>> {
        Ok(self.tx.order(history_id)?.map(Live::stored))
    }

    /// For an event that can be refused.
    pub(super) fn try_advance(
        &mut self,
        live: &mut Live,
        event: Event<'_>,
        definitions: &Definitions,
    ) -> Result<(), Halt> {
        for effect in advance(&mut live.order, event, self.rules(definitions))? {
            match effect {
                Effect::Run(command) => self.caused.push_back(command),
                Effect::SetJob(job, switch) => self.switches_mut().set_job(&job, switch),
                Effect::AddWithPayload(mut new) => {
                    new.contents.payload.clone_from(&self.whole_contents(live)?.payload);
                    self.caused.push_back(Command::AddOrder(new));
                }
            }
        }
        Ok(())
    }

    /// For an event that is never refused, or whose refusal means that there is nothing to do.
    pub(super) fn advance(&mut self, live: &mut Live, event: Event<'_>) -> store::Result<()> {
        let definitions = Arc::clone(&self.definitions);
        Halt::split(self.try_advance(live, event, &definitions)).map(drop)
    }

    /// Advances a stored order, and starts its next step if that can start.
    pub(super) fn advance_stored(&mut self, order: Order, event: Event<'_>) -> store::Result<()> {
        let mut live = Live::stored(order);
        self.advance(&mut live, event)?;
        self.settle(live)
    }

    /// Brings the board's counts up to date, which limits need before the order is written.
    pub(super) fn regroup(&mut self, live: &mut Live) {
        let group = Group::of(&live.order);
        self.memory.board.regroup(live.group.as_ref(), group.as_ref());
        live.group = group;
    }

    /// Takes it out of the board's counts while it is being moved on.
    pub(super) fn ungroup(&mut self, live: &mut Live) {
        self.memory.board.regroup(live.group.take().as_ref(), None);
    }

    /// The order must have been live when it was read, or be live now.
    pub(super) fn save(&mut self, mut live: Live) -> store::Result<()> {
        self.has_changed = true;
        self.budget = self.budget.saturating_sub(live.row_bytes() / BYTES_LIKE_AN_ORDER);
        self.regroup(&mut live);
        if live.order.has_ended() {
            self.erase_secrets(&mut live)?;
        }
        self.save_contents(&mut live)?;
        self.save_params(&mut live.order)?;
        if live.is_stored { self.tx.update_order(&live.order) } else { self.tx.insert_order(&live.order) }?;
        live.is_stored = true;

        let board = &mut self.memory.board;
        match live.order.phase {
            Phase::Until(time) => board.next_wake = Some(board.next_wake.map_or(time, |next| next.min(time))),
            Phase::Ended(status) => self.after_end(&live.order, status)?,
            _ => {}
        }
        let served = self.memory.waiters.take_served(&live.order);
        let step = live.order.progress.last_task.filter(|_| live.order.phase == Phase::InStep);
        match (served, step.and_then(|task| self.memory.board.running.get_mut(&task))) {
            (Some((waiters, steps)), running) => {
                running.into_iter().for_each(|running| running.live = None);
                self.answer(live, waiters, steps)?;
            }
            (None, Some(running)) => running.live = Some(live),
            (None, None) => {}
        }
        Ok(())
    }

    /// Takes away an order that has never run, as if it had never been.
    pub(super) fn discard(&mut self, order: &Order) -> store::Result<()> {
        self.has_changed = true;
        self.memory.board.regroup(Group::of(order).as_ref(), None);
        self.tx.delete_order(order)
    }

    fn erase_secrets(&mut self, live: &mut Live) -> store::Result<()> {
        let secrets = live.order.secrets();
        if secrets.is_empty() {
            return Ok(());
        }
        let contents = self.whole_contents(live)?;
        let in_payload = contents.payload.as_ref().is_some_and(|payload| secrets.occur_in(&payload.bytes));
        if !contents.is_empty() {
            self.change_contents(live, |contents| contents.mask(&secrets))?;
        }
        let in_items = live.order.progress.children > 0 && self.erase_secret_items(&live.order, &secrets)?;
        live.order.progress.payload_masked |= in_payload || in_items;
        live.order.mask(&secrets);
        Ok(())
    }

    fn after_end(&mut self, order: &Order, status: Status) -> store::Result<()> {
        let history_id = order.history_id;
        tracing::debug!(order = order.id, history_id, %status, "order ended");
        match status {
            Status::Succeeded => self.counts.orders_succeeded += 1,
            Status::Cancelled => self.counts.orders_cancelled += 1,
            _ => {
                self.counts.orders_failed += 1;
                let error = order.progress.error.as_ref().map(ToString::to_string).unwrap_or_default();
                tracing::warn!(order = order.id, history_id, runs = %order.home().path(), error, "an order failed");
            }
        }
        self.tell_families(order, status)?;
        if order.progress.ending == Some(Ending::Replaced)
            && let Some(successor) = self.namesake(order)?
            && successor.phase == Phase::Behind
        {
            self.advance_stored(successor, Event::Released)?;
        }
        Ok(())
    }

    pub(super) fn answer(
        &mut self,
        live: Live,
        mut waiters: Vec<Waiter>,
        steps: Option<Vec<Task>>,
    ) -> store::Result<()> {
        let steps = steps.map_or_else(|| self.tx.steps(&live.order), Ok)?;
        let contents = live.contents.map_or_else(|| self.tx.small_contents(&live.order), Ok)?;
        let detail = OrderDetail { order: live.order, contents, steps };
        self.after_commit(move || {
            let last = waiters.pop();
            waiters.into_iter().for_each(|waiter| drop(waiter.reply.send(detail.clone())));
            if let Some(waiter) = last {
                waiter.reply.send(detail).ok();
            }
        });
        Ok(())
    }

    /// Answers at once if the order is that far already.
    pub(in crate::engine) fn add_waiter(&mut self, order: Order, waiter: Waiter) -> store::Result<()> {
        if waiter.is_served_by(&order) {
            return self.answer(Live::stored(order), vec![waiter], None);
        }
        self.memory.waiters.add(order.history_id, waiter);
        Ok(())
    }
}
