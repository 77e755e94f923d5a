//! Counts of live orders, summed from the engine's groups.

use std::hash::Hash;

use foldhash::HashMap;

use crate::api::console::parts::{Cell, Column};
use crate::api::console::text::address;
use crate::engine::Overview;
use crate::model::history::Group;
use crate::model::order::{Status, Target};

pub const COLUMNS: [Column; 3] = [("Running", "number"), ("Queued", "number"), ("Suspended", "number wide")];

#[derive(Clone, Copy, Default)]
pub struct Backlog {
    pub running: usize,
    pub queued: usize,
    pub suspended: usize,
}

impl Backlog {
    /// A group with no key is left out.
    pub fn by<'a, K: Eq + Hash>(
        overview: &'a Overview,
        key: impl Fn(&'a Group) -> Option<K>,
    ) -> HashMap<K, Self> {
        let mut sums: HashMap<K, Self> = HashMap::default();
        for (group, orders) in &overview.groups {
            let Some(key) = key(group) else { continue };
            let sum = sums.entry(key).or_default();
            match group.status {
                Status::Running => sum.running += orders,
                Status::Suspended => sum.suspended += orders,
                _ => sum.queued += orders,
            }
        }
        sums
    }

    pub fn total(self) -> usize {
        self.running + self.queued + self.suspended
    }

    /// For [`COLUMNS`]. Each leads to its orders; `state` may be empty.
    pub fn cells(self, target: &Target, state: &str) -> [Cell; 3] {
        let name = if target.chain().is_some() { "job_chain" } else { "job" };
        let cell = |orders, status| {
            let query = [(name, target.path().relative()), ("state", state), ("status", status)];
            Cell::count(orders, address("orders", &query))
        };
        [cell(self.running, "running"), cell(self.queued, "queued"), cell(self.suspended, "suspended")]
    }
}
