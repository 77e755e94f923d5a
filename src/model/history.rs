//! What can be asked about orders and tasks, and the answers.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::contents::Contents;
use super::order::{Kind, Order, Place, Status, Target};
use super::path::ObjectPath;
use super::task::Task;

/// The most entries in one listing.
pub const MAX_LISTED: usize = 1000;

#[derive(Clone, Debug)]
pub struct OrderDetail {
    pub order: Order,
    pub contents: Contents,
    /// Oldest first; the latest [`MAX_LISTED`] if there are more.
    pub steps: Vec<Task>,
}

impl OrderDetail {
    /// As it may be shown.
    pub fn masked(mut self) -> Self {
        let secrets = self.order.secrets();
        if !secrets.is_empty() {
            self.contents.mask(&secrets);
            self.order.mask(&secrets);
        }
        self
    }
}

/// All conditions must hold.
#[derive(Clone, Debug, Default)]
pub struct OrderFilter {
    pub kind: Option<Kind>,
    pub id: Option<String>,
    pub target: Option<Target>,
    pub state: Option<String>,
    pub status: Option<Status>,
    /// Only those that have ended, or only those that have not.
    pub ended: Option<bool>,
    /// The history id of their parent.
    pub parent: Option<i64>,
    /// Part of the title, in any letter case.
    pub title: Option<String>,
    /// A parameter's name, and its value if that matters. Secrets never match by value.
    pub param: Option<(String, Option<String>)>,
    pub created_from: Option<Timestamp>,
    pub created_before: Option<Timestamp>,
    pub oldest_first: bool,
    /// The `next` of the page before.
    pub cursor: Option<i64>,
    pub limit: usize,
}

/// A search looks at a bounded number of orders, so a page may be short or empty and still have a `next`.
#[derive(Clone, Debug, Default)]
pub struct OrderPage {
    pub orders: Vec<Order>,
    pub next: Option<i64>,
}

/// A stretch of one job's history.
#[derive(Clone, Copy, Debug)]
pub enum TaskRange {
    /// Newest first, below that id if there is one.
    Before(Option<i64>, usize),
    /// Oldest first, above that id.
    After(i64, usize),
}

/// The live orders that are alike in all that limits and overviews look at.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Group {
    pub place: Place,
    pub status: Status,
    /// They wait for nothing but a free task.
    pub ready: bool,
    /// The chains whose `max_orders` they count toward: the one they are in, and the one around it.
    pub admitted: bool,
    pub outer: Option<ObjectPath>,
    /// The `url_path` of their service, while they have not begun.
    pub service: Option<String>,
}

impl Group {
    pub fn of(order: &Order) -> Option<Self> {
        let caller = order.origin.caller.as_ref().filter(|_| order.progress.started.is_none());
        (!order.has_ended()).then(|| Self {
            place: order.place.clone(),
            status: order.status(),
            ready: order.is_ready(),
            admitted: order.progress.admitted,
            outer: order.outer.as_ref().map(|outer| outer.target.path().clone()),
            service: caller.map(|caller| caller.service.clone()),
        })
    }

    pub fn queue(&self) -> Option<Queue> {
        self.ready.then(|| Queue {
            place: self.place.clone(),
            admitted: self.admitted,
            outer: self.outer.clone(),
        })
    }
}

/// Ready orders of which either each or none may start.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Queue {
    pub place: Place,
    pub admitted: bool,
    pub outer: Option<ObjectPath>,
}

impl Queue {
    pub fn of(order: &Order) -> Option<Self> {
        order.is_ready().then(|| Self {
            place: order.place.clone(),
            admitted: order.progress.admitted,
            outer: order.outer.as_ref().map(|outer| outer.target.path().clone()),
        })
    }

    /// The chains whose `max_orders` it is subject to.
    pub fn chains(&self) -> impl Iterator<Item = &ObjectPath> {
        self.place.target.chain().into_iter().chain(&self.outer)
    }
}

impl OrderFilter {
    /// A live order matches the chain that it is in, as well as the one that it was added to.
    pub fn matches(&self, order: &Order) -> bool {
        let has_param = |(name, value): &(String, Option<String>)| {
            let found = order.params.find(name);
            found.is_some_and(|param| {
                value.as_ref().is_none_or(|value| !param.secret && param.value == *value)
            })
        };
        let parent = order.origin.parent.as_ref().map(|parent| parent.history_id);
        self.kind.is_none_or(|kind| kind == order.origin.kind)
            && self.id.as_ref().is_none_or(|id| *id == order.id)
            && self
                .target
                .as_ref()
                .is_none_or(|target| target == order.home() || *target == order.place.target)
            && self.state.as_ref().is_none_or(|state| *state == order.place.state)
            && self.status.is_none_or(|status| status == order.status())
            && self.ended.is_none_or(|ended| ended == order.has_ended())
            && self.parent.is_none_or(|wanted| Some(wanted) == parent)
            && self
                .title
                .as_ref()
                .is_none_or(|part| order.title.to_lowercase().contains(&part.to_lowercase()))
            && self.param.as_ref().is_none_or(has_param)
            && self.created_from.is_none_or(|from| order.created >= from)
            && self.created_before.is_none_or(|before| order.created < before)
    }
}

/// Orders that ended in one minute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity {
    pub minute: Timestamp,
    pub succeeded: u64,
    pub failed: u64,
}

/// Who did what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub time: Timestamp,
    pub actor: String,
    pub action: String,
    /// The order that it was done to.
    pub history_id: Option<i64>,
}

/// A running gateway.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterNode {
    pub id: i64,
    /// Its host and port.
    pub name: String,
    pub started: Timestamp,
    pub lease_ends: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportInfo {
    pub task: i64,
    pub name: String,
    pub media_type: String,
    pub size: usize,
}
