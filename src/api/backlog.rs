//! Counts of live orders, summed from the engine's groups.

use std::hash::Hash;

use foldhash::HashMap;
use serde::Serialize;

use crate::engine::Overview;
use crate::model::definitions::Definitions;
use crate::model::history::Group;
use crate::model::order::Status;
use crate::model::path::ObjectPath;

/// As JSON, it has the statuses that have orders.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Backlog {
    #[serde(skip_serializing_if = "is_zero")]
    pub queued: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub running: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub suspended: usize,
    /// Those of the queued that wait for nothing but a free task.
    #[serde(skip)]
    pub ready: usize,
}

fn is_zero(orders: &usize) -> bool {
    *orders == 0
}

impl Backlog {
    /// A group with no key is left out.
    pub fn by<'a, K: Eq + Hash>(
        overview: &'a Overview,
        key: impl Fn(&'a Group) -> Option<K>,
    ) -> HashMap<K, Self> {
        let mut sums: HashMap<K, Self> = HashMap::default();
        for (group, orders) in overview.groups.iter().filter(|(_, orders)| *orders > 0) {
            let Some(key) = key(group) else { continue };
            let sum = sums.entry(key).or_default();
            match group.status {
                Status::Running => sum.running += orders,
                Status::Suspended => sum.suspended += orders,
                _ => sum.queued += orders,
            }
            sum.ready += if group.ready { *orders } else { 0 };
        }
        sums
    }

    /// The tasks of each job, and the orders at its nodes.
    pub fn by_job(overview: &Overview, definitions: &Definitions) -> HashMap<ObjectPath, Self> {
        Self::by(overview, |group| Some(definitions.job_at(&group.place)?.path.clone()))
    }

    pub fn of_all(overview: &Overview) -> Self {
        Self::by(overview, |_| Some(())).remove(&()).unwrap_or_default()
    }

    pub fn total(self) -> usize {
        self.running + self.queued + self.suspended
    }
}
