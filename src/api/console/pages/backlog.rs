//! The columns that count live orders.

use crate::api::backlog::Backlog;
use crate::api::console::parts::{Cell, Column};
use crate::api::console::text::address;
use crate::model::order::Target;

pub const COLUMNS: [Column; 3] = [("Running", "number"), ("Queued", "number"), ("Suspended", "number wide")];

/// Each leads to its orders; `state` may be empty.
pub fn cells(sum: Backlog, target: &Target, state: &str) -> [Cell; 3] {
    let name = if target.chain().is_some() { "job_chain" } else { "job" };
    let cell = |orders, status| {
        let query = [(name, target.path().relative()), ("state", state), ("status", status)];
        Cell::count(orders, address("orders", &query))
    };
    [cell(sum.running, "running"), cell(sum.queued, "queued"), cell(sum.suspended, "suspended")]
}
