//! The end of each turn: wake what is due, make children, and start the steps that have room.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::capacity::Gate;
use super::{Live, Turn};
use crate::model::advance::Event;
use crate::model::chain::Work;
use crate::model::history::Queue;
use crate::model::job::Job;
use crate::model::order::Order;
use crate::model::path::ObjectPath;
use crate::model::switches::NodeAction;
use crate::store;

/// Of the turn's budget, for work that none of its callers is waiting for: a few milliseconds.
const MOST_UNASKED: usize = 160;

/// Who is waiting for what, so that newcomers do not overtake them.
#[derive(Default)]
pub struct Contention {
    jobs: HashSet<ObjectPath>,
    classes: HashSet<ObjectPath>,
    /// When each waiting queue last had an order started. The longest ago goes first.
    last_served: HashMap<Queue, u64>,
    starts: u64,
}

/// A job, and the queues that wait for it.
struct Line {
    job: Arc<Job>,
    queues: Vec<Queue>,
}

impl Turn<'_, '_> {
    /// Returns when there will be more to do.
    pub(super) fn dispatch(&mut self) -> store::Result<Option<Timestamp>> {
        if !self.may_start_steps {
            return Ok(None);
        }
        if self.engine.0.draining.is_cancelled() {
            return self.apply(Self::start_awaited).map(|()| None);
        }
        self.budget = self.budget.min(MOST_UNASKED);
        let mut next_opening = None;
        // Steps that end within the turn can make more orders ready, and each round uses up some budget.
        loop {
            let budget = self.budget;
            // Each gets a share, so that neither a large split nor a wave of timers holds the rest up.
            self.apply(|turn| turn.wake(budget.div_ceil(3)))?;
            self.apply(|turn| turn.tend_families(budget.div_ceil(3)))?;
            self.apply(|turn| turn.start_ready(&mut next_opening))?;
            match self.budget {
                0 => return Ok(Some(self.now)),
                left if left == budget => {
                    return Ok(next_opening.into_iter().chain(self.memory.board.next_wake).min());
                }
                _ => {}
            }
        }
    }

    pub(super) fn spend(&mut self) {
        self.budget = self.budget.saturating_sub(1);
    }

    fn wake(&mut self, most: usize) -> store::Result<()> {
        if self.memory.board.next_wake.is_none_or(|time| time > self.now) {
            return Ok(());
        }
        for order in self.tx.waking_orders(self.now, most)? {
            self.spend();
            self.advance_stored(order, Event::Woke)?;
        }
        self.memory.board.next_wake = self.tx.next_wake()?;
        Ok(())
    }

    /// While draining, only orders whose callers are waiting here go on.
    fn start_awaited(&mut self) -> store::Result<()> {
        for order in self.tx.orders_among(self.memory.waiters.history_ids().into_iter())? {
            if let Some(job) = self.job_with_room(&Live::stored(order.clone())) {
                self.start(Live::stored(order), &job)?;
            }
        }
        Ok(())
    }

    fn start_ready(&mut self, next_opening: &mut Option<Timestamp>) -> store::Result<()> {
        let mut lines = self.lines(next_opening)?;
        let last_served = &self.memory.contention.last_served;
        let served = |queue: &Queue| last_served.get(queue).copied().unwrap_or(0);
        lines.iter_mut().for_each(|line| line.queues.sort_by_key(served));
        lines.sort_by_cached_key(|line| {
            let is_exclusive = line.job.locks.iter().any(|wanted| wanted.exclusive);
            (Reverse(line.job.priority), Reverse(is_exclusive), line.queues.iter().map(served).max())
        });
        // Locks that someone waits to hold alone get no new sharers.
        let mut reserved = HashSet::default();
        let (mut jobs, mut classes) = (HashSet::default(), HashSet::default());
        for Line { job, queues } in &lines {
            if !job.locks.iter().any(|wanted| !wanted.exclusive && reserved.contains(&wanted.lock)) {
                self.start_from(job, queues)?;
            }
            for queue in queues
                .iter()
                .filter(|queue| self.memory.board.ready.get(queue) > 0 && self.chain_room(queue) > 0)
            {
                jobs.insert(job.path.clone());
                let is_full = |class: &ObjectPath| {
                    let most =
                        self.definitions.process_classes.get(class).map_or(0, |class| class.max_processes);
                    self.memory.board.processes_here.get(class) >= most
                };
                classes.extend(self.process_class(&queue.place, job).filter(is_full));
                reserved
                    .extend(job.locks.iter().filter(|wanted| wanted.exclusive).map(|wanted| &wanted.lock));
            }
        }
        let (contention, ready) = (&mut self.memory.contention, &self.memory.board.ready);
        (contention.jobs, contention.classes) = (jobs, classes);
        contention.last_served.retain(|queue, _| ready.get(queue) > 0);
        Ok(())
    }

    /// The queues whose gates are open, by job. Those at nodes that no longer run a job are moved on.
    fn lines(&mut self, next_opening: &mut Option<Timestamp>) -> store::Result<Vec<Line>> {
        let definitions = Arc::clone(&self.definitions);
        let mut lines: HashMap<&ObjectPath, Line> = HashMap::default();
        for queue in self.memory.board.ready.keys().cloned().collect::<Vec<_>>() {
            if self.is_passed_through(&queue) {
                for order in self.tx.ready_orders(&queue, self.budget)? {
                    self.spend();
                    self.advance_stored(order, Event::Rerouted)?;
                }
            } else if let Some(job) = definitions.job_at(&queue.place) {
                match self.gate(&queue, job) {
                    Gate::Open => lines
                        .entry(&job.path)
                        .or_insert_with(|| Line { job: job.clone(), queues: Vec::new() })
                        .queues
                        .push(queue),
                    Gate::Until(time) => {
                        *next_opening = Some(next_opening.map_or(time, |next| next.min(time)))
                    }
                    Gate::Closed => {}
                }
            }
        }
        Ok(lines.into_values().collect())
    }

    fn is_passed_through(&self, queue: &Queue) -> bool {
        let action = self.memory.board.switches.action_at(&queue.place);
        match self.definitions.node_at(&queue.place).map(|node| &node.work) {
            None => false,
            Some(Work::End) => true,
            Some(_) if action != NodeAction::Process => action == NodeAction::NextState,
            Some(Work::Chain(inner)) => {
                queue.outer.is_none()
                    && self.definitions.chains.get(inner).is_some_and(|inner| !inner.nodes.is_empty())
            }
            Some(Work::Job(_)) => false,
        }
    }

    /// Higher priority first; among equals the queues take turns.
    fn start_from(&mut self, job: &Arc<Job>, queues: &[Queue]) -> store::Result<()> {
        let mut candidates: Vec<(usize, &Queue, Order)> = Vec::new();
        for queue in queues {
            let room = self.job_room(&queue.place, job).min(self.chain_room(queue)).min(self.budget);
            if room > 0 {
                let orders = self.tx.ready_orders(queue, room)?.into_iter();
                candidates.extend(orders.enumerate().map(|(rank, order)| (rank, queue, order)));
            }
        }
        candidates.sort_by_key(|(rank, _, order)| (Reverse(order.priority), *rank));
        for (_, queue, order) in candidates {
            let live = Live::stored(order);
            if self.job_with_room(&live).is_some() {
                let contention = &mut self.memory.contention;
                contention.starts += 1;
                contention.last_served.insert(queue.clone(), contention.starts);
                self.spend();
                self.start(live, job)?;
            }
        }
        Ok(())
    }

    /// The job of a ready order, if no switch or limit keeps its step from starting.
    pub(super) fn job_with_room(&self, live: &Live) -> Option<Arc<Job>> {
        let (queue, job) = (Queue::of(&live.order)?, self.definitions.job_at(&live.order.place)?);
        let has_room = matches!(self.gate(&queue, job), Gate::Open)
            && self.chain_room(&queue) > 0
            && self.job_room(&queue.place, job) > 0
            && self.has_memory_for(job, live.bytes());
        has_room.then(|| job.clone())
    }

    /// As `job_with_room`, if the order would overtake nobody by starting without joining its queue.
    pub(super) fn job_free_for(&self, live: &Live) -> Option<Arc<Job>> {
        let job = self.job_with_room(live)?;
        let (contention, place) = (&self.memory.contention, &live.order.place);
        let is_contended = !job.locks.is_empty()
            || contention.jobs.contains(&job.path)
            || self.process_class(place, &job).is_some_and(|class| contention.classes.contains(&class))
            || Queue::of(&live.order).is_some_and(|queue| self.memory.board.ready.get(&queue) > 0);
        (!is_contended && !self.engine.0.draining.is_cancelled()).then_some(job)
    }
}
