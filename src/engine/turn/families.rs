//! Child orders: each is made exactly once, since it is committed with the counter that says so.

use std::collections::BTreeSet;

use super::{Halt, Live, Turn};
use crate::model::advance::Event;
use crate::model::command::Refusal;
use crate::model::family::{Family, Sweep};
use crate::model::order::{Ending, Order, Phase, Status};
use crate::model::outcome::Split;
use crate::model::secrets::Secrets;
use crate::store;

/// Of the payloads that one family brings into one round of a turn.
const MOST_BYTES: usize = 4 << 20;

impl Turn<'_, '_> {
    pub(super) fn found_family(
        &mut self,
        parent: &mut Order,
        split: &Split,
        stashed_items: Option<i64>,
    ) -> store::Result<Family> {
        let id = match stashed_items {
            Some(id) if self.keep_stashed(id)? => id,
            _ => {
                let id = self.next_id();
                self.tx.insert_items(id, 0, &split.items).map(|()| id)?
            }
        };
        let family = Family::new(id, parent, split, &self.definitions.settings.limits);
        parent.progress.children += family.total;
        Ok(family)
    }

    /// Follows the parent's own advance.
    pub(super) fn await_family(&mut self, parent: &mut Live, family: Family) -> store::Result<()> {
        let resume = parent.order.progress.resume.as_mut().filter(|_| family.wait);
        // With no children it gets no row, which pruning would not look for.
        if family.total == 0 {
            return if resume.is_some() { self.advance(parent, Event::Released) } else { Ok(()) };
        }
        if let Some(resume) = resume {
            resume.family = Some(family.id());
        }
        self.keep_family(family);
        Ok(())
    }

    fn current_family(&mut self, id: i64) -> store::Result<Option<Family>> {
        self.families.get(&id).cloned().map_or_else(|| self.tx.family(id), |family| Ok(Some(family)))
    }

    fn take_family(&mut self, id: i64) -> store::Result<Option<Family>> {
        self.families.remove(&id).map_or_else(|| self.tx.family(id), |family| Ok(Some(family)))
    }

    /// Whatever follows from the change is done when the family is next tended.
    fn keep_family(&mut self, family: Family) {
        self.has_changed = true;
        let due = &mut self.memory.board.due_families;
        if (family.is_due() || family.is_complete()) && !due.contains(&family.id()) {
            due.push_back(family.id());
        }
        self.families.insert(family.id(), family);
    }

    fn change_family(&mut self, id: i64, change: impl FnOnce(&mut Family)) -> store::Result<()> {
        if let Some(mut family) = self.take_family(id)? {
            change(&mut family);
            self.keep_family(family);
        }
        Ok(())
    }

    pub(super) fn save_families(&mut self) -> store::Result<()> {
        for (id, family) in self.families.drain() {
            let is_due = family.is_due() || self.memory.board.due_families.contains(&id);
            self.tx.put_family(&family, is_due.then_some(self.head.revision))?;
        }
        Ok(())
    }

    /// Takes up those again that were waiting for their children's chain.
    pub(super) fn reread_due_families(&mut self) -> store::Result<()> {
        self.save_families()?;
        self.memory.board.due_families = self.tx.due_families()?.into();
        Ok(())
    }

    /// Deletes the items that an ended parent's splits have kept for a retry, where they hold a secret.
    /// Returns whether any did.
    pub(super) fn erase_secret_items(&mut self, parent: &Order, secrets: &Secrets) -> store::Result<bool> {
        let stored = self.tx.families_of(parent.history_id)?;
        let unsaved = self.families.values().filter(|family| family.parent.history_id == parent.history_id);
        let ids: BTreeSet<i64> = stored.iter().chain(unsaved).map(Family::id).collect();
        let mut has_erased = false;
        for id in ids {
            let Some(family) = self.current_family(id)?.filter(|family| family.wait) else { continue };
            if self.unmade_items_hold(&family, secrets)? {
                self.tx.delete_items(id, family.total)?;
                self.change_family(id, Family::lose_items)?;
                has_erased = true;
            }
        }
        Ok(has_erased)
    }

    fn unmade_items_hold(&mut self, family: &Family, secrets: &Secrets) -> store::Result<bool> {
        let mut index = family.made;
        loop {
            let items = self.tx.items_from(family.id(), index)?;
            if items.is_empty() || items.iter().any(|item| item.holds(secrets)) {
                return Ok(!items.is_empty());
            }
            index += items.len() as u32;
        }
    }

    /// An order has ended: its own family counts it, and if it was waiting, its children are cancelled.
    pub(super) fn tell_families(&mut self, order: &Order, status: Status) -> store::Result<()> {
        if let Some(parent) = &order.origin.parent {
            self.change_family(parent.family, |family| {
                family.child_ended(status, order.progress.content_bytes)
            })?;
        }
        order.progress.abandoned.map_or(Ok(()), |id| self.change_family(id, Family::abandon))
    }

    /// An order that had ended is being retried.
    pub(super) fn revive_in_families(&mut self, order: &Order) -> store::Result<()> {
        if let Some(parent) = &order.origin.parent {
            self.change_family(parent.family, Family::child_revived)?;
        }
        let awaited = order.progress.resume.as_ref().and_then(|resume| resume.family);
        awaited.map_or(Ok(()), |id| self.change_family(id, |family| family.resume(order)))
    }

    /// After a setback or suspension, the children that failed run again before the parent's step does.
    pub(super) fn retry_children(&mut self, parent: &mut Order) -> store::Result<bool> {
        let Some(family) = parent.await_children_again() else { return Ok(false) };
        self.change_family(family, |family| family.resume(parent)).map(|()| true)
    }

    /// Gives each due family a turn, until about `most` children have been made or visited.
    pub(super) fn tend_families(&mut self, most: usize) -> store::Result<()> {
        let until = self.budget.saturating_sub(most);
        for _ in 0..self.memory.board.due_families.len() {
            if self.budget <= until {
                break;
            }
            let Some(id) = self.memory.board.due_families.pop_front() else { break };
            self.tend(id, self.budget - until)?;
        }
        Ok(())
    }

    fn tend(&mut self, id: i64, most: usize) -> store::Result<()> {
        let Some(family) = self.current_family(id)? else { return Ok(()) };
        // It stays due in the store, for a reload or another node that has the children's chain.
        if family.can_grow() && !self.definitions.has(&family.target) {
            return Ok(());
        }
        self.has_changed = true;
        self.families.insert(id, family.clone());
        match family.sweep {
            _ if family.is_complete() => self.complete(&family),
            Some(sweep) => self.sweep(&family, sweep, most),
            None => self.grow(&family, most),
        }
    }

    fn complete(&mut self, family: &Family) -> store::Result<()> {
        self.spend();
        // Items that were never made are kept, since a retry of a parent that waits goes on with them.
        if family.made == family.total || !family.wait {
            self.tx.delete_items(family.id(), family.total)?;
        }
        self.families.entry(family.id()).and_modify(Family::erase_secrets);
        let waits = |parent: &Order| {
            parent.phase == Phase::Children
                && parent.progress.resume.as_ref().is_some_and(|resume| resume.family == Some(family.id()))
        };
        let parent = self.tx.order(family.parent.history_id)?.filter(waits);
        parent.map_or(Ok(()), |parent| self.advance_stored(parent, Event::Released))
    }

    fn grow(&mut self, family: &Family, most: usize) -> store::Result<()> {
        let (id, mut bytes) = (family.id(), 0);
        self.tx.delete_items(id, family.made)?;
        for item in self.tx.items_from(id, family.made)?.into_iter().take(most) {
            let Some(family) =
                self.families.get_mut(&id).filter(|family| family.can_grow() && bytes < MOST_BYTES)
            else {
                break;
            };
            let child = family.next_child(item);
            bytes += child.contents.size();
            self.spend();
            if let Err(refusal) = self.add_own(child)? {
                self.give_up_on(id, &refusal)?;
            }
        }
        self.change_family(id, |_| {})
    }

    fn give_up_on(&mut self, family: i64, refusal: &Refusal) -> store::Result<()> {
        tracing::error!(%refusal, "a child order could not be made");
        self.change_family(family, |family| family.child_refused(refusal))
    }

    /// Its secrets were erased when it ended, so it gets its family's again.
    fn retry_child(&mut self, family: &Family, child: Order) -> store::Result<()> {
        let mut live = Live::stored(child);
        self.advance(&mut live, Event::Retry)?;
        if live.order.has_ended() {
            return Ok(());
        }
        live.order.params.extend(family.params.iter().filter(|param| param.secret).cloned());
        self.revive_in_families(&live.order)?;
        self.settle(live)
    }

    fn sweep(&mut self, family: &Family, sweep: Sweep, most: usize) -> store::Result<()> {
        let (Sweep::Cancel(after) | Sweep::Retry(after)) = sweep;
        let children = self.tx.children_after(family, after, most)?;
        let mut reached = children.first().map(|_| after);
        for child in children {
            let is_retry = matches!(sweep, Sweep::Retry(_));
            if is_retry && !self.families.get(&family.id()).is_some_and(Family::has_room) {
                break;
            }
            self.spend();
            reached = Some(child.history_id);
            match (is_retry, child.status()) {
                _ if !family.has_child(&child) => {}
                (true, Status::Failed | Status::Cancelled) => self.retry_child(family, child)?,
                (false, status) if !status.has_ended() => {
                    Halt::split(self.end_order(child, Ending::Cancelled)).map(drop)?
                }
                _ => {}
            }
        }
        self.spend();
        self.change_family(family.id(), |family| family.sweep = reached.map(|reached| sweep.at(reached)))
    }
}
