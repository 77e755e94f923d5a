//! The start and the end of a step, as the store sees them.

use std::sync::Arc;

use futures_util::FutureExt;
use jiff::Timestamp;

use super::{Halt, Live, Turn};
use crate::engine::ahead::StepAhead;
use crate::engine::steps::{Assignment, Ended};
use crate::model::advance::{Event, later};
use crate::model::definitions::Definitions;
use crate::model::job::Job;
use crate::model::order::{Kind, Order};
use crate::model::outcome::Verdict;
use crate::model::task::{Claim, Failure, Signal, Task};
use crate::store;

impl Turn<'_, '_> {
    /// Takes the order as far as it can go in this turn, and saves it.
    pub(super) fn settle(&mut self, mut live: Live) -> store::Result<()> {
        loop {
            // It must not find itself in the queue that it would overtake.
            self.ungroup(&mut live);
            match self.job_free_for(&live) {
                Some(job) if !is_trivial(&job) => return self.claim(live, &job),
                Some(job) if self.budget > 0 => self.run_in_turn(&mut live, &job)?,
                _ => return self.save(live),
            }
        }
    }

    /// For an order that has been found to have room.
    pub(super) fn start(&mut self, mut live: Live, job: &Arc<Job>) -> store::Result<()> {
        if !is_trivial(job) {
            return self.claim(live, job);
        }
        self.run_in_turn(&mut live, job)?;
        self.settle(live)
    }

    /// Makes the history entry, and puts the order inside the step.
    fn open_step(&mut self, live: &mut Live, job: &Job, id: i64, started: Timestamp) -> store::Result<Task> {
        let order = &live.order;
        let task = Task {
            id,
            promised_id: promised_id(order).filter(|promised| *promised != id),
            job: job.path.clone(),
            history_id: order.history_id,
            chain: order.chain().cloned(),
            state: order.place.state.clone(),
            previous: order.progress.last_task,
            cause: order.origin.cause,
            started,
            ended: None,
            exit_code: 0,
            error: None,
            state_text: String::new(),
            pid: None,
            log_apart: None,
            claim: None,
        };
        self.advance(live, Event::StepStarted { task: id, at: started })?;
        Ok(task)
    }

    /// A task that starts in the turn that made it keeps the id that its caller is given.
    fn task_id(&mut self, order: &Order) -> i64 {
        promised_id(order).filter(|id| *id > self.head.last_id).unwrap_or_else(|| self.next_id())
    }

    /// The step runs once this claim is on disk.
    fn claim(&mut self, mut live: Live, job: &Arc<Job>) -> store::Result<()> {
        if self.retry_children(&mut live.order)? {
            return self.save(live);
        }
        let id = self.task_id(&live.order);
        let mut task = self.open_step(&mut live, job, id, self.now)?;
        task.claim = Some(Claim {
            node: self.memory.board.node,
            locks: job.locks.clone(),
            process_class: self.process_class(&live.order.place, job),
            content_bytes: live.bytes(),
            has_effects: job.has_effects(),
            signal: None,
        });
        self.tx.insert_task(&task, b"")?;
        let assignment = Assignment {
            task_id: task.id,
            public_id: task.public_id(),
            started: task.started,
            contents: self.contents(&mut live)?.clone(),
            order: live.order.clone(),
            job: job.clone(),
            definitions: self.definitions.clone(),
        };
        self.memory.board.add_running(task);
        let (engine, term) = (self.engine.clone(), self.engine.0.lease.term());
        self.after_commit(move || engine.spawn_step(assignment, term));
        self.save(live)
    }

    /// Runs a step that is cheaper than claiming it would be.
    fn run_in_turn(&mut self, live: &mut Live, job: &Arc<Job>) -> store::Result<()> {
        self.spend();
        let (id, definitions) = (self.task_id(&live.order), self.definitions.clone());
        let task = self.open_step(live, job, id, self.now)?;
        let contents = self.contents(live)?.clone();
        let step =
            self.engine.run_unclaimed(task.public_id(), self.now, &live.order, &contents, job, &definitions);
        let ended = step.now_or_never().expect("a trivial step waits for nothing");
        self.close_step(live, task, &ended, None, &definitions)
    }

    /// Accepts steps that ran before the order was added, as far as they would have been allowed to.
    pub(super) fn replay(&mut self, live: &mut Live, steps: Vec<StepAhead>) -> store::Result<()> {
        let definitions = self.definitions.clone();
        for step in steps {
            let Some(job) = self.job_with_room(live).filter(|_| live.order.place == step.place) else {
                break;
            };
            self.accept_id(step.task_id);
            let task = self.open_step(live, &job, step.task_id, step.started)?;
            self.close_step(live, task, &step.ended, None, &definitions)?;
        }
        Ok(())
    }

    /// Does nothing if the claim is gone: the step was given to another node, or its end is committed already.
    pub(in crate::engine) fn end_step(
        &mut self,
        task: i64,
        ended: &Ended,
        stashed_items: Option<i64>,
        definitions: &Definitions,
    ) -> store::Result<()> {
        let Some((task, mut live)) = self.release(task)? else { return Ok(()) };
        self.close_step(&mut live, task, ended, stashed_items, definitions)?;
        self.settle(live)
    }

    fn release(&mut self, task: i64) -> store::Result<Option<(Task, Live)>> {
        let Some(running) = self.memory.board.remove_running(task) else { return Ok(None) };
        let live = running.live.map_or_else(|| self.load(running.task.history_id), |live| Ok(Some(live)))?;
        Ok(live.map(|live| (running.task, live)))
    }

    fn close_step(
        &mut self,
        live: &mut Live,
        mut task: Task,
        ended: &Ended,
        stashed_items: Option<i64>,
        definitions: &Definitions,
    ) -> store::Result<()> {
        let outcome = &ended.outcome;
        task.ended = Some(later(task.started, ended.took));
        task.exit_code = outcome.exit_code();
        task.error = outcome.failure().or(outcome.job_error()).cloned();
        task.state_text = outcome.state_text.clone().unwrap_or_default();
        task.pid = ended.pid;
        self.count_step(&task);
        for report in &outcome.reports {
            let apart = self.save_record(&mut live.order, &report.content.bytes)?;
            self.tx.put_report(&task, report, apart)?;
        }
        if matches!(outcome.verdict, Verdict::Again { leaves_entry: false, .. }) {
            self.drop_entry(live, &task)?;
        } else {
            task.log_apart = self.save_record(&mut live.order, &ended.log)?;
            let log = if task.log_apart.is_some() { &[] } else { &ended.log[..] };
            self.write_entry(task, Some(log))?;
        }

        // The payload may record children that a cancelled order will not get.
        let is_void = matches!(outcome.verdict, Verdict::Split(_)) && live.order.progress.ending.is_some();
        if let Some(payload) = outcome.payload.as_ref().filter(|_| !is_void) {
            self.set_payload(live, payload.clone())?;
        }
        // The caller has had the first response.
        if let Some(response) = outcome.response.as_ref().filter(|_| !live.order.progress.responded) {
            self.change_contents(live, |contents| contents.response = Some(response.clone()))?;
        }
        let family = match &outcome.verdict {
            Verdict::Split(split) if !is_void => {
                Some(self.found_family(&mut live.order, split, stashed_items)?)
            }
            _ => None,
        };
        Halt::split(self.try_advance(live, Event::StepEnded(outcome), definitions))?.ok();
        family.map_or(Ok(()), |family| self.await_family(live, family))
    }

    fn count_step(&mut self, task: &Task) {
        match task.error {
            Some(_) => self.counts.steps_failed += 1,
            None => self.counts.steps_succeeded += 1,
        }
        let mut tally = self.engine.0.job_tallies.entry(task.job.clone()).or_default();
        tally.steps += 1;
        tally.state_text.clone_from(&task.state_text);
    }

    fn write_entry(&mut self, mut task: Task, log: Option<&[u8]>) -> store::Result<()> {
        match task.claim.take() {
            Some(_) => self.tx.update_task(&task, log),
            None => self.tx.insert_task(&task, log.unwrap_or_default()),
        }?;
        self.memory.waiters.note_step(task);
        Ok(())
    }

    fn drop_entry(&mut self, live: &mut Live, task: &Task) -> store::Result<()> {
        live.order.progress.last_task = task.previous;
        live.order.progress.steps -= 1;
        self.tx.delete_task(task.id)
    }

    /// Takes back the claim of a step whose end will never be reported, so that it runs again.
    pub(in crate::engine) fn interrupt(&mut self, task: i64, log: Option<&[u8]>) -> store::Result<()> {
        let Some((mut task, mut live)) = self.release(task)? else { return Ok(()) };
        let had_effects = task.claim.as_ref().is_some_and(|claim| claim.has_effects);
        if had_effects {
            tracing::warn!(order = live.order.id, job = %task.job, "a step was cut off");
            (task.ended, task.exit_code) = (Some(self.now), 1);
            task.error = Some(Failure::interrupted());
            self.write_entry(task, log)?;
        } else {
            self.drop_entry(&mut live, &task)?;
        }
        self.advance(&mut live, Event::Interrupted { had_effects })?;
        self.save(live)
    }

    /// The signal is stored, and its node passes it on.
    pub(super) fn signal(&mut self, task: i64, signal: Signal) -> store::Result<()> {
        let Some(running) = self.memory.board.running.get_mut(&task) else { return Ok(()) };
        running.task.claim.iter_mut().for_each(|claim| claim.signal = Some(signal));
        self.tx.update_task(&running.task, None)?;
        self.has_changed = true;
        let engine = self.engine.clone();
        self.after_commit(move || engine.signal_step(task, signal));
        Ok(())
    }
}

fn is_trivial(job: &Job) -> bool {
    job.action.is_trivial() && job.monitors.is_empty() && job.timeout.is_none()
}

/// The id that `start_job` answered with, which belongs to the task's first step.
fn promised_id(order: &Order) -> Option<i64> {
    (order.origin.kind == Kind::Task && order.progress.steps == 0).then_some(order.history_id)
}
