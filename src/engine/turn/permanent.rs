//! Keeps one live order for each order file, and one for each job's next scheduled start.

use std::sync::Arc;

use foldhash::HashMap;

use super::Turn;
use crate::model::advance::{Event, scheduled_start};
use crate::model::command::NewOrder;
use crate::model::definitions::Definitions;
use crate::model::job::Job;
use crate::model::order::{Ending, Order, Target};
use crate::model::task::Cause;
use crate::store;

impl Turn<'_, '_> {
    /// `before` is `None` when the node starts.
    pub(in crate::engine) fn adopt(
        &mut self,
        definitions: Arc<Definitions>,
        before: Option<&Definitions>,
    ) -> store::Result<()> {
        self.definitions = definitions.clone();
        self.memory.connected_chains = definitions.connected_chains();
        self.reread_due_families()?;
        let mut live: HashMap<(Target, String), Order> = HashMap::default();
        for order in self.tx.permanent_orders()? {
            live.insert((order.home().clone(), order.id.clone()), order);
        }
        let starts = definitions.jobs.values().filter_map(|job| self.next_start(job)).collect::<Vec<_>>();
        for wanted in definitions.permanent_orders.iter().map(Arc::as_ref).chain(&starts) {
            let current = live.remove(&(wanted.target.clone(), wanted.id.clone().unwrap_or_default()));
            self.bring_in_line(current, Some(wanted))?;
        }
        for order in live.into_values() {
            // Another node may have what this one has never had; and a start that is overdue still runs.
            let is_ours =
                !self.memory.board.has_peers || before.is_some_and(|before| before.has(order.home()));
            let is_overdue = definitions.job_at(&order.place).is_some_and(|job| {
                order.chain().is_none() && self.memory.board.switches.run_time(job) == order.run_time.as_ref()
            });
            if is_ours && !is_overdue {
                self.bring_in_line(Some(order), None)?;
            }
        }
        definitions.jobs.values().try_for_each(|job| self.start_once(job, before))
    }

    fn next_start(&self, job: &Job) -> Option<NewOrder> {
        scheduled_start(job, &self.memory.board.switches, self.now, None)
    }

    /// After an operator has changed the job's run time, or unstopped it.
    pub(super) fn reschedule(&mut self, job: &Job) -> store::Result<()> {
        let home = Target::Job(job.path.clone());
        let current = self.tx.permanent_orders()?.into_iter().find(|order| *order.home() == home);
        self.bring_in_line(current, self.next_start(job).as_ref())
    }

    /// A run that has begun is left alone; the one after it is made from the definition as it is then.
    fn bring_in_line(&mut self, current: Option<Order>, wanted: Option<&NewOrder>) -> store::Result<()> {
        let is_next_run = current.is_some();
        if let Some(current) = current {
            let is_same = wanted.is_some_and(|wanted| {
                wanted.origin.permanent == current.origin.permanent
                    && (current.chain().is_some() || wanted.run_time == current.run_time)
            });
            match current.progress.started {
                _ if is_same => return Ok(()),
                None => self.discard(&current)?,
                // The steps that it has run stay in the history.
                Some(_) if current.progress.is_reset => {
                    self.advance_stored(current, Event::End(Ending::Removed))?
                }
                Some(_) => return Ok(()),
            }
        }
        // An order that someone has added under the same id keeps its place.
        let Some(wanted) = wanted.filter(|wanted| self.definitions.has(&wanted.target)) else {
            return Ok(());
        };
        if let Err(refusal) = self.add_own(NewOrder { replace: false, is_next_run, ..wanted.clone() })? {
            tracing::warn!(%refusal, "a permanent order was not added");
        }
        Ok(())
    }

    /// `<run_time once="yes">`: when the gateway or its cluster starts, and when the job is new or changed.
    fn start_once(&mut self, job: &Job, before: Option<&Definitions>) -> store::Result<()> {
        let switches = &self.memory.board.switches;
        if job.for_orders
            || switches.is_stopped(job)
            || !switches.run_time(job).is_some_and(|run_time| run_time.once)
        {
            return Ok(());
        }
        let has_peers = self.memory.board.has_peers;
        let is_due = match before {
            None => !has_peers,
            Some(before)
                if before.jobs.get(&job.path).is_some_and(|old| old.source.xml == job.source.xml) =>
            {
                false
            }
            // Each node reads the changed file, at about the same time.
            Some(_) if has_peers => {
                let until = crate::model::advance::later(self.now, std::time::Duration::from_secs(60));
                self.first_use(&format!("once\n{}\n{}", job.path.key(), job.source.xml), until)?
            }
            Some(_) => true,
        };
        if is_due {
            let mut task = NewOrder::new(Target::Job(job.path.clone()));
            task.origin.cause = Cause::PeriodOnce;
            self.add_own(task)?.ok();
        }
        Ok(())
    }
}
