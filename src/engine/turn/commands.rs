//! The commands of operators, callers and jobs.

use std::sync::Arc;

use super::{Halt, Live, Turn};
use crate::engine::reads::find_order;
use crate::model::advance::Event;
use crate::model::command::{Command, JobAction, NewOrder, OrderChange, Refusal};
use crate::model::history::OrderFilter;
use crate::model::order::{Ending, Kind, Order, Phase, Status, Target};
use crate::model::path::ObjectPath;
use crate::model::run_time::RunTime;
use crate::model::switches::NodeAction;
use crate::model::task::{Cause, Signal};
use crate::store;

impl Turn<'_, '_> {
    /// Returns the order or task that it made or changed.
    pub(in crate::engine) fn execute(&mut self, command: Command) -> Result<Option<Order>, Halt> {
        match command {
            Command::AddOrder(new) => return Ok(Some(self.add(*new, None, None)?.order)),
            Command::ModifyOrder(order, change) => {
                return find_order(self.tx, &order).and_then(|order| self.modify(order, &change)).map(Some);
            }
            Command::RemoveOrder(order) => {
                return find_order(self.tx, &order)
                    .and_then(|order| self.end_order(order, Ending::Removed))
                    .map(Some);
            }
            Command::CancelOrder(order) => {
                return find_order(self.tx, &order)
                    .and_then(|order| self.end_order(order, Ending::Cancelled))
                    .map(Some);
            }
            Command::RetryOrder(order) => {
                return find_order(self.tx, &order).and_then(|order| self.retry(order)).map(Some);
            }
            Command::ModifyJob { job, action, run_time } => return self.modify_job(&job, action, run_time),
            Command::SignalTask { job, id, signal } => self.signal_task(&job, id, signal)?,
            Command::StopChain { chain, stopped } => self.stop_chain(chain, stopped)?,
            Command::ModifyNode { chain, state, action } => self.modify_node(chain, state, action)?,
            Command::Pause(paused) => self.switches_mut().paused = paused,
        }
        Ok(None)
    }

    /// Returns the order as the event left it, before any step that this lets start.
    fn control(
        &mut self,
        mut live: Live,
        event: Event<'_>,
        then: impl FnOnce(&mut Self, &mut Live) -> store::Result<()>,
    ) -> Result<Order, Halt> {
        self.try_advance(&mut live, event, &Arc::clone(&self.definitions))?;
        then(self, &mut live)?;
        let changed = live.order.clone();
        self.settle(live)?;
        Ok(changed)
    }

    fn modify(&mut self, order: Order, change: &OrderChange) -> Result<Order, Halt> {
        self.control(Live::stored(order), Event::Modify(change), |turn, live| {
            change.payload.clone().map_or(Ok(()), |payload| turn.set_payload(live, payload))
        })
    }

    pub(in crate::engine) fn end_order(&mut self, order: Order, ending: Ending) -> Result<Order, Halt> {
        let to_kill =
            order.progress.last_task.filter(|_| order.phase == Phase::InStep && ending == Ending::Cancelled);
        self.control(Live::stored(order), Event::End(ending), |turn, _| {
            to_kill.map_or(Ok(()), |task| turn.signal(task, Signal::Kill))
        })
    }

    pub(super) fn retry(&mut self, order: Order) -> Result<Order, Halt> {
        let had_ended = order.has_ended();
        // The next run of a repeating order always has its id, and children are work of their own.
        if matches!(order.status(), Status::Failed | Status::Cancelled)
            && order.origin.parent.is_none()
            && self.namesake(&order)?.is_some_and(|other| !other.repeats())
        {
            return Err(Refusal::IdInUse(order.id).into());
        }
        self.control(Live::stored(order), Event::Retry, |turn, live| {
            if had_ended { turn.revive_in_families(&live.order) } else { Ok(()) }
        })
    }

    fn signal_task(&mut self, job: &ObjectPath, id: i64, signal: Signal) -> Result<(), Halt> {
        self.definitions.jobs.get(job).ok_or_else(|| Refusal::UnknownJob(job.clone()))?;
        let mut tasks = self.memory.board.running.values().map(|running| &running.task);
        if let Some(task) = tasks.find(|task| task.job == *job && (task.id == id || task.public_id() == id)) {
            return Ok(self.signal(task.id, signal)?);
        }
        let is_queued = |order: &Order| order.place.target == Target::Job(job.clone()) && !order.has_ended();
        if let Some(queued) = self.tx.order(id)?.filter(is_queued)
            && !matches!(signal, Signal::Pause | Signal::Continue)
        {
            self.end_order(queued, Ending::Cancelled)?;
        }
        Ok(())
    }

    fn modify_job(
        &mut self,
        path: &ObjectPath,
        action: Option<JobAction>,
        run_time: Option<Arc<RunTime>>,
    ) -> Result<Option<Order>, Halt> {
        let job =
            self.definitions.jobs.get(path).cloned().ok_or_else(|| Refusal::UnknownJob(path.clone()))?;
        let mut switch = self.memory.board.switches.jobs.get(path).cloned().unwrap_or_default();
        let has_new_run_time = run_time.is_some();
        switch.run_time = run_time.or(switch.run_time);
        match action {
            Some(JobAction::Stop) => switch.stopped = Some(true),
            Some(JobAction::Unstop) => switch = switch.restarted(&job),
            _ => {}
        }
        self.switches_mut().set_job(&job.path, switch);
        if has_new_run_time || action == Some(JobAction::Unstop) {
            self.reschedule(&job)?;
        }
        let running: Vec<i64> = self
            .memory
            .board
            .running
            .values()
            .filter(|running| running.task.job == *path)
            .map(|running| running.task.id)
            .collect();
        let mut task = NewOrder::new(Target::Job(job.path.clone()));
        match action {
            Some(JobAction::Signal(signal)) => {
                return Ok(running
                    .into_iter()
                    .try_for_each(|task| self.signal(task, signal))
                    .map(|()| None)?);
            }
            Some(JobAction::Start) => task.force = true,
            Some(wake @ (JobAction::Wake | JobAction::WakeWhenInPeriod))
                if running.is_empty() && self.may_wake(&job.path, wake)? =>
            {
                (task.force, task.origin.cause) = (true, Cause::Wake);
            }
            _ => return Ok(None),
        }
        // A job for orders has nothing to do without one.
        if job.for_orders && task.origin.cause == Cause::Wake {
            Ok(None)
        } else {
            Ok(Some(self.add(task, None, None)?.order))
        }
    }

    fn may_wake(&mut self, path: &ObjectPath, wake: JobAction) -> store::Result<bool> {
        let filter = OrderFilter {
            target: Some(Target::Job(path.clone())),
            kind: Some(Kind::Task),
            ended: Some(false),
            limit: 100,
            ..OrderFilter::default()
        };
        let is_queued = self.tx.search(&filter)?.orders.iter().any(Order::is_ready);
        let (switches, job) = (&self.memory.board.switches, &self.definitions.jobs[path]);
        let is_in_period =
            switches.run_time(job).is_none_or(|run_time| run_time.next_open(self.now) == Some(self.now));
        Ok(!is_queued && !switches.is_stopped(job) && (wake == JobAction::Wake || is_in_period))
    }

    fn stop_chain(&mut self, chain: ObjectPath, stopped: bool) -> Result<(), Refusal> {
        if !self.definitions.chains.contains_key(&chain) {
            return Err(Refusal::UnknownChain(chain));
        }
        let chains = &mut self.switches_mut().stopped_chains;
        if stopped {
            chains.insert(chain)
        } else {
            chains.remove(&chain)
        };
        Ok(())
    }

    fn modify_node(&mut self, chain: ObjectPath, state: String, action: NodeAction) -> Result<(), Refusal> {
        match self.definitions.chains.get(&chain) {
            None => return Err(Refusal::UnknownChain(chain)),
            Some(found) if !found.nodes.contains_key(&state) => {
                return Err(Refusal::UnknownState(chain, state));
            }
            Some(_) => self.switches_mut().set_node(chain, state, action),
        }
        Ok(())
    }
}
