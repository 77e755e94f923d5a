//! The pure function that advances an order. The engine commits the new state and its effects together.

mod control;
mod draft;
mod step;
mod travel;

use std::time::Duration;

use jiff::Timestamp;

pub use self::draft::{draft, scheduled_start};
use super::addressee::Addressee;
use super::command::{Command, NewOrder, OrderChange, Refusal, Start};
use super::definitions::Definitions;
use super::job::Job;
use super::notify::{Happening, Notify};
use super::order::{Ending, Kind, Order, Phase, Target};
use super::outcome::Outcome;
use super::path::ObjectPath;
use super::switches::{JobSwitch, Switches};

/// All that decides an order's way, besides the order.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// For the end of a step, those that it began with.
    pub definitions: &'a Definitions,
    /// Those in force now, from which the next run of a repeating order is made.
    pub latest: &'a Definitions,
    pub switches: &'a Switches,
    pub now: Timestamp,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A [`draft`] enters its first node.
    Created(Start),
    StepStarted {
        task: i64,
        at: Timestamp,
    },
    StepEnded(&'a Outcome),
    /// Its node died, or gave the step up.
    Interrupted {
        had_effects: bool,
    },
    /// Its time has come.
    Woke,
    /// What it waited for has ended: its children, or the order that it replaces.
    Released,
    /// Its node no longer runs a job, after a reload or an operator's switch.
    Rerouted,
    End(Ending),
    Retry,
    Modify(&'a OrderChange),
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// A new order that gets a copy of this one's payload.
    AddWithPayload(Box<NewOrder>),
    /// A refusal is logged, and changes nothing else.
    Run(Command),
    SetJob(ObjectPath, JobSwitch),
}

/// A refusal leaves the order as it was. Only an operator's events can be refused.
pub fn advance(order: &mut Order, event: Event<'_>, rules: Rules<'_>) -> Result<Vec<Effect>, Refusal> {
    let was_suspended = order.suspended;
    let mut change = Change { order, rules, effects: Vec::new(), is_early: false };
    match event {
        Event::Created(start) => change.created(start),
        Event::StepStarted { task, at } => change.step_started(task, at),
        Event::StepEnded(outcome) => change.step_ended(outcome),
        Event::Interrupted { had_effects } => change.interrupted(had_effects),
        Event::Woke => change.woke(),
        Event::Released => {
            change.order.phase = change.order.progress.phase_after.take().unwrap_or(Phase::Ready)
        }
        Event::Rerouted => change.go_to(change.order.place.state.clone()),
        Event::End(ending) => change.end(ending)?,
        Event::Retry => change.retry()?,
        Event::Modify(asked) => change.modify(asked)?,
    }
    if change.order.suspended && !was_suspended && !change.order.has_ended() {
        change.announce(&[Happening::Suspended], None);
    }
    Ok(change.effects)
}

/// `now + delay`, or the end of time.
pub fn later(now: Timestamp, delay: Duration) -> Timestamp {
    now.checked_add(delay).unwrap_or(Timestamp::MAX)
}

struct Change<'a> {
    order: &'a mut Order,
    rules: Rules<'a>,
    effects: Vec<Effect>,
    /// The order is new and starts later, so it passes no node yet.
    is_early: bool,
}

impl Change<'_> {
    fn wait_until(&mut self, time: Option<Timestamp>) {
        self.order.phase = match time {
            Some(time) if time <= self.rules.now => Phase::Ready,
            Some(time) => Phase::Until(time),
            None => Phase::Parked,
        };
    }

    fn wait(&mut self, delay: Duration) {
        self.wait_until(Some(later(self.rules.now, delay)));
    }

    fn start_at(&mut self, start: Start) {
        match start {
            _ if self.order.has_ended() => {}
            Start::Unset => {}
            Start::After(delay) => self.wait(delay),
            Start::At(time) => self.wait_until(Some(time)),
            Start::Never => self.wait_until(None),
        }
    }

    /// Tells the order's chains and the configuration as a whole.
    fn announce(&mut self, happened: &[Happening], job: Option<&ObjectPath>) {
        let definitions = self.rules.definitions;
        let chains = [Some(&self.order.place), self.order.outer.as_ref()]
            .map(|place| place.and_then(|place| definitions.chain_of(&place.target)));
        for chain in chains.into_iter().flatten() {
            self.notify(Some(&Target::Chain(chain.path.clone())), &chain.notify, happened, job);
        }
        // A request of a job ticket is a part of its parent's step, which reports for it.
        let is_part = self.order.origin.kind == Kind::Task && self.order.origin.parent.is_some();
        if !is_part || happened.contains(&Happening::Stopped) {
            self.notify(None, &definitions.notify, happened, job);
        }
    }

    fn tell_job(&mut self, job: &Job, happened: &[Happening]) {
        self.notify(Some(&Target::Job(job.path.clone())), &job.notify, happened, Some(&job.path));
    }

    fn notify(
        &mut self,
        owner: Option<&Target>,
        list: &[Notify],
        happened: &[Happening],
        job: Option<&ObjectPath>,
    ) {
        // Reports about reports would never end.
        if self.order.origin.subject.is_some() || self.order.origin.kind == Kind::Delivery {
            return;
        }
        let addressee = |mark| Addressee::among(owner, mark, list);
        let reports = list.iter().filter_map(|notify| notify.report(happened, self.order, job, addressee));
        self.effects.extend(reports.map(|report| Effect::AddWithPayload(Box::new(report))));
    }

    fn add(&mut self, order: NewOrder) {
        self.effects.push(Effect::Run(Command::AddOrder(Box::new(order))));
    }
}
