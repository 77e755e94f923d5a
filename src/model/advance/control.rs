//! What an operator can do to an order.

use super::Change;
use crate::model::command::{OrderChange, Refusal, Start};
use crate::model::order::{Ending, Phase, Place, Status};

impl Change<'_> {
    fn refuse_if_ended(&self) -> Result<(), Refusal> {
        if self.order.has_ended() { Err(Refusal::Ended(self.order.id.clone())) } else { Ok(()) }
    }

    /// An order inside a step ends when that step does.
    pub(super) fn end(&mut self, ending: Ending) -> Result<(), Refusal> {
        self.refuse_if_ended()?;
        // Its successor waits to be told, whatever else is done to it meanwhile.
        if self.order.progress.ending != Some(Ending::Replaced) {
            self.order.progress.ending = Some(ending);
        }
        if self.order.phase != Phase::InStep {
            self.cancel();
        }
        Ok(())
    }

    pub(super) fn cancel(&mut self) {
        let resume = self.order.progress.resume.as_ref().filter(|_| self.order.phase == Phase::Children);
        self.order.progress.abandoned = resume.and_then(|resume| resume.family);
        self.mark_failure();
        self.finish(Status::Cancelled);
    }

    pub(super) fn retry(&mut self) -> Result<(), Refusal> {
        let order = &mut *self.order;
        if order.suspended {
            order.suspended = false;
            order.progress.interruptions = 0;
            return Ok(());
        }
        if !matches!(order.status(), Status::Failed | Status::Cancelled) {
            return Err(Refusal::NothingToRetry(order.id.clone()));
        }
        if order.progress.payload_masked {
            return Err(Refusal::PayloadErased(order.id.clone()));
        }
        order.params.retain(|param| !param.secret);
        // Its next run exists already.
        (order.run_time, order.origin.permanent) = (None, None);
        let progress = &mut order.progress;
        (progress.ended, progress.ending, progress.error, progress.phase_after) = (None, None, None, None);
        (progress.setbacks, progress.interruptions, progress.last_step_failed) = (0, 0, false);
        progress.abandoned = None;
        let Some(failed_at) = progress.failed_at.take() else {
            // No step failed: an end node called the way that it took a failure.
            self.restart();
            return Ok(());
        };
        (order.place, order.outer) = (failed_at.place, failed_at.outer);
        // Later nodes must not get the keys that the error path has used.
        progress.visit = if progress.visit == failed_at.visit { failed_at.visit } else { progress.visit + 1 };
        order.phase = if failed_at.resume.is_some() { Phase::Children } else { Phase::Ready };
        progress.resume = failed_at.resume;
        Ok(())
    }

    fn restart(&mut self) {
        self.move_to_outer_chain();
        self.order.progress.failed_at = None;
        self.order.progress.error = None;
        self.go_to(self.order.initial_state.clone());
    }

    fn move_to_outer_chain(&mut self) {
        if let Some(outer) = self.order.outer.take() {
            self.order.place = outer;
        }
    }

    pub(super) fn modify(&mut self, asked: &OrderChange) -> Result<(), Refusal> {
        self.check(asked)?;
        let now = self.rules.now;
        if asked.reset {
            self.order.suspended = false;
            (self.order.progress.admitted, self.order.progress.is_reset) = (false, true);
            self.restart();
        }
        let is_unbegun = self.order.progress.started.is_none() && self.order.phase != Phase::Behind;
        asked.run_time.iter().for_each(|run_time| self.order.run_time = Some(run_time.clone()));
        if let Some(run_time) = &self.order.run_time
            && (asked.reset || (asked.run_time.is_some() && is_unbegun))
        {
            self.start_at(run_time.next_start(now, None).map_or(Start::Never, Start::At));
        }
        let replaced = asked.params.iter().filter_map(|param| self.order.params.find(&param.name));
        self.order
            .origin
            .loose_secrets
            .extend(replaced.filter(|old| old.secret).map(|old| old.value.clone()));
        self.order.params.merge(&asked.params);
        self.order.priority = asked.priority.unwrap_or(self.order.priority);
        if let Some(state) = &asked.state {
            self.move_by_hand(state);
        }
        asked.end_state.iter().for_each(|state| self.order.end_state.clone_from(state));
        self.start_at(asked.start);
        if asked.end_setback && self.order.progress.setbacks > 0 && self.order.wake_at().is_some() {
            self.order.phase = Phase::Ready;
        }
        if let Some(suspended) = asked.suspended.filter(|_| !self.order.has_ended()) {
            self.order.suspended = suspended;
            self.order.progress.interruptions = 0;
        }
        asked.title.iter().for_each(|title| self.order.title.clone_from(title));
        Ok(())
    }

    /// An order that waits for its start goes on waiting at its new node.
    fn move_by_hand(&mut self, state: &str) {
        let waiting = Some(self.order.phase).filter(|_| self.order.progress.started.is_none());
        if !self.has_state(&self.order.place, state) {
            self.move_to_outer_chain();
        }
        self.go_to(state.to_owned());
        if let Some(phase @ (Phase::Until(_) | Phase::Parked)) = waiting.filter(|_| !self.order.has_ended()) {
            self.order.phase = phase;
        }
    }

    fn has_state(&self, place: &Place, state: &str) -> bool {
        self.rules.definitions.chain_of(&place.target).is_some_and(|chain| chain.nodes.contains_key(state))
    }

    fn check(&self, asked: &OrderChange) -> Result<(), Refusal> {
        self.refuse_if_ended()?;
        let order = &*self.order;
        let moves = asked.reset || asked.state.is_some() || asked.start != Start::Unset || asked.end_setback;
        if moves && matches!(order.phase, Phase::InStep | Phase::Children | Phase::Behind) {
            return Err(Refusal::InStep(order.id.clone()));
        }
        for state in asked.state.iter().chain(asked.end_state.iter().flatten()) {
            if ![&order.place].into_iter().chain(&order.outer).any(|place| self.has_state(place, state)) {
                return Err(Refusal::UnknownState(order.home().path().clone(), state.clone()));
            }
        }
        let limit = self.rules.definitions.settings.limits.params;
        if order.params.would_exceed(limit, &asked.params) {
            return Err(Refusal::TooManyParams(limit));
        }
        Ok(())
    }
}
