//! Takes old orders out of the history, a few in each turn.

use jiff::Timestamp;

use super::Turn;
use crate::model::order::Order;
use crate::store::{self, Aged};

const BATCH: usize = 200;
const BATCH_BYTES: usize = 1 << 20;

impl Turn<'_, '_> {
    /// Looks at the orders that follow the history id `after`. Returns where to go on, if there may be more.
    pub(in crate::engine) fn prune(
        &mut self,
        ended_before: Timestamp,
        after: i64,
    ) -> store::Result<Option<i64>> {
        let (mut batch, mut bytes) = (self.tx.ages_after(after, BATCH)?, 0);
        let is_full = |aged: &Aged| {
            bytes += aged.bytes;
            bytes > BATCH_BYTES
        };
        let last = batch.iter().position(is_full).unwrap_or(BATCH - 1);
        batch.truncate(last + 1);
        let reached = batch.get(last).filter(|last| last.created < ended_before).map(|last| last.history_id);
        let old = batch.iter().filter(|aged| aged.ended.is_some_and(|ended| ended < ended_before));
        let mut folders = Vec::new();
        for order in self.tx.outlines_among(old.map(|aged| aged.history_id))? {
            if !self.is_needed(&order)? {
                self.tx.delete_order(&order)?;
                folders.push(order.folder().into_owned());
            }
        }
        if !folders.is_empty() {
            let key = self.next_id();
            self.tx.insert_loose(key, None, &folders)?;
        }
        if reached.is_none() {
            self.tx.prune_journal(ended_before)?;
        }
        Ok(reached)
    }

    /// Its parent may still want its result, its children are still being made, or a delivery is still to
    /// report on it.
    fn is_needed(&mut self, order: &Order) -> store::Result<bool> {
        if let Some(parent) = &order.origin.parent
            && self.tx.outline(parent.history_id)?.is_some()
        {
            return Ok(true);
        }
        if order.progress.children > 0 {
            self.save_families()?;
            if !self.tx.families_of(order.history_id)?.iter().all(|family| family.is_complete()) {
                return Ok(true);
            }
        }
        self.tx.is_reported_on(order.history_id)
    }
}
