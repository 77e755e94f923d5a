//! An order's way from node to node, and its end.

use std::mem;

use super::Change;
use crate::model::action::{CALLBACK, FORWARDER};
use crate::model::chain::{Node, Work};
use crate::model::notify::{Happening, about};
use crate::model::order::{Ending, Kind, Phase, Place, Status, Target};
use crate::model::path::ObjectPath;
use crate::model::switches::NodeAction;

/// Skipped nodes can form a ring. An order that has passed this many without a step is held.
const MAX_HOPS: usize = 10_000;

impl Change<'_> {
    /// Moves on until a node has work for the order, or the order ends.
    pub(super) fn go_to(&mut self, state: String) {
        let mut next = Some(state);
        for _ in 0..MAX_HOPS {
            let Some(state) = next else { return };
            next = self.enter(state);
        }
        self.order.suspended |= next.is_some();
    }

    /// As `go_to`; with no state, the order has reached the end of its chain where it stands.
    pub(super) fn go_on(&mut self, state: Option<String>) {
        if let Some(state) = state.or_else(|| self.leave_chain()) {
            self.go_to(state);
        }
    }

    /// Returns the state to enter next, if the order does not stay.
    fn enter(&mut self, state: String) -> Option<String> {
        let definitions = self.rules.definitions;
        self.order.place.state = state;
        self.order.phase = Phase::Ready;
        self.order.progress.visit += 1;
        self.order.progress.setbacks = 0;
        self.order.progress.resume = None;
        // At a node that a reload has taken away, it waits for the node or an operator.
        let node = definitions.node_at(&self.order.place)?;
        let action = self.rules.switches.action_at(&self.order.place);
        let is_skipped = action == NodeAction::NextState;
        match &node.work {
            // A repeating order that ended before its start would make its next run at once, without end.
            work if self.is_early && (is_skipped || matches!(work, Work::End)) => None,
            Work::End => self.leave_chain(),
            _ if is_skipped => {
                node.next_state.clone().filter(|_| !self.is_at_end_state()).or_else(|| self.leave_chain())
            }
            Work::Chain(_) if action == NodeAction::Stop => None,
            Work::Chain(inner) => {
                let inner = definitions.chains.get(inner).filter(|_| self.order.outer.is_none())?;
                let first = inner.first_state()?.to_owned();
                self.order.suspended |= node.suspend;
                self.announce_state();
                let inside = Place { target: Target::Chain(inner.path.clone()), state: String::new() };
                self.order.outer = Some(mem::replace(&mut self.order.place, inside));
                self.order.progress.last_step_failed = false;
                // The inner chain's `max_orders` has not let it in yet.
                self.order.progress.admitted &= inner.max_orders.is_none();
                Some(first)
            }
            Work::Job(_) => {
                self.wait(node.delay);
                self.order.suspended |= node.suspend;
                self.announce_state();
                None
            }
        }
    }

    pub(super) fn is_at_end_state(&self) -> bool {
        self.order.outer.is_none() && self.order.end_state.as_ref() == Some(&self.order.place.state)
    }

    fn announce_state(&mut self) {
        let definitions = self.rules.definitions;
        let listens =
            |place: &Place| definitions.chain_of(&place.target).is_some_and(|chain| !chain.notify.is_empty());
        if !definitions.notify.is_empty() || listens(&self.order.place) || self.order.outer.is_some() {
            self.announce(&[Happening::Reached(self.order.place.state.clone())], None);
        }
    }

    /// Returns the outer chain's next state; with no outer chain the order ends.
    fn leave_chain(&mut self) -> Option<String> {
        let definitions = self.rules.definitions;
        let node = definitions.node_at(&self.order.place);
        let verdict = node.and_then(|node| node.succeeds);
        if self.order.outer.is_some() {
            self.announce_state();
        }
        let Some(outer) = self.order.outer.take() else {
            self.finish_at(node);
            return None;
        };
        self.order.place = outer;
        if verdict == Some(true) {
            // It speaks for its own chain, and not for one that failed before.
            let place = &self.order.place;
            self.order.progress.failed_at.take_if(|failed_at| failed_at.outer.as_ref() == Some(place));
        }
        let node = definitions.node_at(&self.order.place);
        let next = if verdict.unwrap_or(!self.order.progress.last_step_failed) {
            node.and_then(|node| node.state_after_success(self.order))
        } else {
            self.mark_failure();
            node.and_then(|node| node.error_state.clone())
        };
        let next = next.filter(|_| !self.is_at_end_state());
        if next.is_none() {
            self.finish_at(None);
        }
        next
    }

    fn finish_at(&mut self, node: Option<&Node>) {
        let succeeds = node.and_then(|node| node.succeeds).unwrap_or(self.order.progress.failed_at.is_none());
        let has_arrived = node.is_some_and(|node| matches!(node.work, Work::End));
        self.finish(if succeeds { Status::Succeeded } else { Status::Failed });
        if has_arrived {
            self.announce_state();
        }
    }

    pub(super) fn finish(&mut self, status: Status) {
        if !matches!(self.order.progress.ending, Some(Ending::Removed | Ending::Replaced)) {
            self.repeat();
        }
        self.order.phase = Phase::Ended(status);
        self.order.suspended = false;
        self.order.progress.ended = Some(self.rules.now);
        self.order.progress.admitted = false;
        self.order.progress.resume = None;
        let definitions = self.rules.definitions;
        let job = match &self.order.place.target {
            Target::Job(job) => Some(job.clone()),
            Target::Chain(_) => None,
        };
        match status {
            Status::Succeeded => self.announce(&[Happening::Ended, Happening::Succeeded], job.as_ref()),
            Status::Failed => self.announce(&[Happening::Ended, Happening::Failed], job.as_ref()),
            _ => self.announce(&[Happening::Ended], job.as_ref()),
        }

        let origin = &self.order.origin;
        let caller = origin.caller.as_ref();
        let calls_back = caller.is_some_and(|caller| caller.callback.is_some());
        let service = origin.web_service.as_ref().filter(|_| origin.kind != Kind::Delivery);
        let forwards = !caller.is_some_and(|caller| caller.synchronous)
            && service
                .and_then(|name| definitions.service_named(name))
                .is_some_and(|service| service.forwards());
        for (job, is_owed) in [(CALLBACK, calls_back), (FORWARDER, forwards)] {
            if is_owed {
                self.add(about(self.order, ObjectPath::new(job), Kind::Delivery));
            }
        }
    }
}
