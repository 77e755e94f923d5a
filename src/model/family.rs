//! The children of one split. They are made a few at a time, so that a large split holds nothing up.

use serde::{Deserialize, Serialize};

use super::command::{NewOrder, Refusal};
use super::contents::{Contents, Payload};
use super::order::{Order, Parent, Phase, Status, Target};
use super::outcome::{ChildResult, Item, Split};
use super::params::{Param, Params};
use super::settings::Limits;
use super::task::Failure;

/// Its serialised form is the stored one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Family {
    /// What each child knows of its parent; `parent.family` is this family's id.
    pub parent: Parent,
    pub target: Target,
    pub state: Option<String>,
    pub end_state: Option<String>,
    pub params: Params,
    /// The parent's, which its items may hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loose_secrets: Vec<String>,
    pub priority: i32,
    pub from_service: bool,
    pub traceparent: Option<String>,
    /// The number in the first child's id.
    pub first_number: u32,
    pub total: u32,
    pub limit: Option<u32>,
    pub stop_at_failure: bool,
    pub wait: bool,
    /// The most bytes of the children's payloads that the parent takes, or `None` if it wants none.
    pub most_bytes: Option<usize>,
    /// Of the children that have succeeded.
    pub result_bytes: usize,
    pub made: u32,
    pub under_way: u32,
    pub failed: u32,
    pub sweep: Option<Sweep>,
    /// Its parent was cancelled.
    pub abandoned: bool,
    /// Why its next child could not be made.
    pub refused: Option<String>,
}

/// A pass over the children that exist, which has got as far as that history id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sweep {
    Cancel(i64),
    Retry(i64),
}

impl Sweep {
    pub fn at(self, history_id: i64) -> Self {
        match self {
            Self::Cancel(_) => Self::Cancel(history_id),
            Self::Retry(_) => Self::Retry(history_id),
        }
    }
}

impl Family {
    pub fn new(id: i64, parent: &Order, split: &Split, limits: &Limits) -> Self {
        Self {
            parent: Parent {
                history_id: parent.history_id,
                id: parent.id.clone(),
                family: id,
                depth: parent.depth() + 1,
            },
            target: split.target.clone(),
            state: split.state.clone(),
            end_state: split.end_state.clone(),
            params: split.params.clone(),
            loose_secrets: parent.origin.loose_secrets.clone(),
            priority: parent.priority,
            from_service: parent.origin.from_service,
            traceparent: parent.origin.traceparent.clone(),
            first_number: parent.progress.children + 1,
            total: u32::try_from(split.items.len()).unwrap_or(u32::MAX),
            limit: split.limit,
            stop_at_failure: split.stop_at_failure,
            wait: split.wait,
            most_bytes: split.wants_payloads.then_some(limits.body_bytes),
            result_bytes: 0,
            made: 0,
            under_way: 0,
            failed: 0,
            sweep: None,
            abandoned: false,
            refused: None,
        }
    }

    pub fn id(&self) -> i64 {
        self.parent.family
    }

    fn unmade(&self) -> u32 {
        let has_stopped =
            self.abandoned || self.refused.is_some() || (self.stop_at_failure && self.failed > 0);
        if has_stopped { 0 } else { self.total - self.made }
    }

    pub fn has_room(&self) -> bool {
        self.limit.is_none_or(|limit| self.under_way < limit)
    }

    pub fn can_grow(&self) -> bool {
        self.sweep.is_none() && self.unmade() > 0 && self.has_room()
    }

    pub fn is_complete(&self) -> bool {
        self.sweep.is_none() && self.unmade() == 0 && self.under_way == 0
    }

    /// The engine has something to do for it now.
    pub fn is_due(&self) -> bool {
        match self.sweep {
            Some(Sweep::Cancel(_)) => true,
            Some(Sweep::Retry(_)) => self.has_room(),
            None => self.can_grow(),
        }
    }

    fn next_id(&self) -> String {
        format!("{}.{}", self.parent.id, self.first_number + self.made)
    }

    /// Counts it as made.
    pub fn next_child(&mut self, item: Item) -> NewOrder {
        let mut child = NewOrder::new(self.target.clone());
        child.id = Some(self.next_id());
        child.state.clone_from(&self.state);
        child.end_state.clone_from(&self.end_state);
        child.title = item.title;
        child.priority = self.priority;
        child.params = self.params.clone();
        child.params.merge(&item.params);
        child.contents = Contents::with_payload(item.payload);
        child.origin.parent = Some(self.parent.clone());
        child.origin.loose_secrets.clone_from(&self.loose_secrets);
        child.origin.from_service = self.from_service;
        child.origin.traceparent.clone_from(&self.traceparent);
        self.made += 1;
        self.under_way += 1;
        child
    }

    pub fn erase_secrets(&mut self) {
        self.params.retain(|param| !param.secret);
        self.loose_secrets.clear();
    }

    pub fn lose_items(&mut self) {
        self.refused = Some("its item was erased, since it held a secret".to_owned());
    }

    pub fn child_refused(&mut self, refusal: &Refusal) {
        self.made -= 1;
        self.under_way -= 1;
        self.refused = Some(refusal.to_string());
    }

    /// Its parent was cancelled while it waited.
    pub fn abandon(&mut self) {
        (self.abandoned, self.sweep) = (true, Some(Sweep::Cancel(0)));
    }

    /// Its parent is retried: so are the children that did not succeed, and the rest are made.
    /// The secrets that were erased when it stopped come back, if the parent still has them.
    pub fn resume(&mut self, parent: &Order) {
        self.params.extend(parent.params.iter().filter(|param| param.secret).cloned());
        (self.abandoned, self.refused, self.sweep) = (false, None, Some(Sweep::Retry(0)));
    }

    pub fn passes_payloads(&self) -> bool {
        self.failed == 0 && self.most_bytes.is_some_and(|most| self.result_bytes <= most)
    }

    /// Stands for the children that could not be made, or for payloads that are too large to pass on.
    pub fn own_failure(&self) -> Option<ChildResult> {
        let (id, error) = match (&self.refused, self.most_bytes) {
            (Some(refusal), _) => (self.next_id(), Failure::new("JOBGATE-CHILD", refusal)),
            (None, Some(most)) if self.result_bytes > most => {
                let text = format!("its children's payloads together are past the limit of {most} bytes");
                (self.parent.id.clone(), Failure::new("JOBGATE-LIMIT", text))
            }
            _ => return None,
        };
        Some(ChildResult {
            id,
            status: Status::Failed,
            error: Some(error),
            params: Params::default(),
            payload: None,
        })
    }

    pub fn has_child(&self, order: &Order) -> bool {
        order.origin.parent.as_ref().is_some_and(|parent| parent.family == self.id())
    }

    /// Its secrets were erased when it ended, so they are left out.
    pub fn result_of(&self, child: Order, payload: Option<Payload>) -> ChildResult {
        let status = child.status();
        let is_own = |param: &&Param| !param.secret && self.params.get(&param.name) != Some(&param.value);
        let params = child.params.iter().filter(is_own).cloned().collect();
        let error = child.progress.error.filter(|_| status != Status::Succeeded);
        ChildResult { id: child.id, status, error, params, payload }
    }

    pub fn child_ended(&mut self, status: Status, bytes: usize) {
        self.under_way = self.under_way.saturating_sub(1);
        match status {
            Status::Succeeded => self.result_bytes += bytes,
            _ => self.failed += 1,
        }
    }

    pub fn child_revived(&mut self) {
        self.under_way += 1;
        self.failed = self.failed.saturating_sub(1);
    }
}

impl Order {
    /// If its step is about to be repeated after a failed wait for children, it waits for them again instead.
    /// Returns their family.
    pub fn await_children_again(&mut self) -> Option<i64> {
        let family = self.progress.resume.as_ref()?.family.filter(|_| self.progress.last_step_failed)?;
        (self.progress.last_step_failed, self.progress.admitted) = (false, false);
        self.phase = Phase::Children;
        Some(family)
    }
}
