//! Whether a step may start: switches, run times, and the limits of jobs, classes, locks and chains.

use jiff::Timestamp;

use super::Turn;
use crate::model::action::Action;
use crate::model::history::Queue;
use crate::model::job::{Job, LockUse};
use crate::model::order::Place;
use crate::model::path::ObjectPath;
use crate::model::switches::NodeAction;

/// Of one job on one node where it sets no limit, which keeps a backlog out of memory.
const MOST_TASKS_HERE: usize = 256;

pub enum Gate {
    Open,
    Until(Timestamp),
    Closed,
}

impl Turn<'_, '_> {
    pub(super) fn gate(&self, queue: &Queue, job: &Job) -> Gate {
        let switches = &self.memory.board.switches;
        if !self.may_start_steps
            || switches.paused
            || switches.is_stopped(job)
            || switches.action_at(&queue.place) != NodeAction::Process
            || queue.chains().any(|chain| switches.stopped_chains.contains(chain))
        {
            return Gate::Closed;
        }
        let paused_until = switches.jobs.get(&job.path).and_then(|switch| switch.paused_until);
        let earliest = paused_until.map_or(self.now, |time| time.max(self.now));
        // A task's start was fitted to the run time when it was made.
        let run_time = switches.run_time(job).filter(|_| queue.place.target.chain().is_some());
        match run_time.map_or(Some(earliest), |run_time| run_time.next_open(earliest)) {
            Some(time) if time <= self.now => Gate::Open,
            Some(time) => Gate::Until(time),
            None => Gate::Closed,
        }
    }

    /// How many of its orders `max_orders` lets in.
    pub(super) fn chain_room(&self, queue: &Queue) -> usize {
        let room = |path: &ObjectPath| {
            let most = self.definitions.chains.get(path)?.max_orders?;
            Some(most.saturating_sub(self.memory.board.admitted.get(path)))
        };
        if queue.admitted { usize::MAX } else { queue.chains().filter_map(room).min().unwrap_or(usize::MAX) }
    }

    pub(super) fn process_class(&self, place: &Place, job: &Job) -> Option<ObjectPath> {
        let of_chain = || self.definitions.chain_of(&place.target)?.process_class.clone();
        let usual = || job.action.takes_process().then(|| of_chain().unwrap_or_else(ObjectPath::root));
        // A JavaScript task is no process, so only a class that is named for it counts.
        let named = || of_chain().filter(|_| matches!(job.action, Action::JavaScript(_)));
        job.process_class.clone().or_else(usual).or_else(named)
    }

    /// How many more steps the job's own limit, its process class and its locks allow.
    pub(super) fn job_room(&self, place: &Place, job: &Job) -> usize {
        let board = &self.memory.board;
        let own = match job.tasks {
            Some(most) => most.saturating_sub(board.tasks.get(&job.path)),
            None => MOST_TASKS_HERE.saturating_sub(board.tasks_here.get(&job.path)),
        };
        let in_class = self.process_class(place, job).map(|class| {
            let most = self.definitions.process_classes.get(&class).map_or(0, |class| class.max_processes);
            most.saturating_sub(board.processes_here.get(&class))
        });
        job.locks.iter().map(|wanted| self.lock_room(wanted)).chain(in_class).fold(own, usize::min)
    }

    pub(super) fn lock_room(&self, wanted: &LockUse) -> usize {
        let Some(lock) = self.definitions.locks.get(&wanted.lock) else { return 0 };
        let holders = |exclusive| self.memory.board.holders.get(&(wanted.lock.clone(), exclusive));
        match (holders(true), holders(false)) {
            (0, 0) if wanted.exclusive => 1,
            (0, sharers) if !wanted.exclusive => {
                lock.max_non_exclusive.unwrap_or(usize::MAX).saturating_sub(sharers)
            }
            _ => 0,
        }
    }

    /// A job may always run one step, so that large orders of one job cannot starve another.
    pub(super) fn has_memory_for(&self, job: &Job, bytes: usize) -> bool {
        const SMALL: usize = 64 << 10;
        let board = &self.memory.board;
        bytes <= SMALL
            || board.bytes_here + bytes <= self.definitions.settings.limits.bytes_in_flight / 2
            || board.tasks_here.get(&job.path) == 0
    }
}
