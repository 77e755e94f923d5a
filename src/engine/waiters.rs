//! The callers at this node who are waiting for orders.

use foldhash::HashMap;
use tokio::sync::oneshot;

use super::Until;
use crate::model::history::OrderDetail;
use crate::model::order::Order;
use crate::model::task::Task;

pub struct Waiter {
    pub until: Until,
    pub reply: oneshot::Sender<OrderDetail>,
}

impl Waiter {
    pub fn is_served_by(&self, order: &Order) -> bool {
        match self.until {
            Until::Answered => order.is_answered(),
            Until::Ended => order.has_ended(),
        }
    }
}

#[derive(Default)]
struct Awaited {
    waiters: Vec<Waiter>,
    /// Those that ended here. If they are all, the answer needs no query.
    steps: Vec<Task>,
}

#[derive(Default)]
pub struct Waiters(HashMap<i64, Awaited>);

impl Waiters {
    pub fn add(&mut self, history_id: i64, waiter: Waiter) {
        self.0.entry(history_id).or_default().waiters.push(waiter);
    }

    pub fn history_ids(&self) -> Vec<i64> {
        self.0.keys().copied().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn note_step(&mut self, task: Task) {
        // A long wait must not collect steps without end.
        const MOST_STEPS: usize = 32;
        if let Some(awaited) =
            self.0.get_mut(&task.history_id).filter(|awaited| awaited.steps.len() < MOST_STEPS)
        {
            awaited.steps.push(task);
        }
    }

    /// Takes those who need wait no longer, with the order's steps if all are known.
    pub fn take_served(&mut self, order: &Order) -> Option<(Vec<Waiter>, Option<Vec<Task>>)> {
        let awaited = self.0.get_mut(&order.history_id)?;
        let served: Vec<Waiter> =
            awaited.waiters.extract_if(.., |waiter| waiter.is_served_by(order)).collect();
        if served.is_empty() {
            return None;
        }
        let steps = std::mem::take(&mut awaited.steps);
        if awaited.waiters.is_empty() {
            self.0.remove(&order.history_id);
        }
        Some((served, Some(steps).filter(|steps| steps.len() == order.progress.steps as usize)))
    }

    /// Forgets those who have given up.
    pub fn tidy(&mut self) {
        self.0.retain(|_, awaited| {
            awaited.waiters.retain(|waiter| !waiter.reply.is_closed());
            !awaited.waiters.is_empty()
        });
    }

    /// Some of them may have been rolled back.
    pub fn forget_steps(&mut self) {
        self.0.values_mut().for_each(|awaited| awaited.steps.clear());
    }
}
