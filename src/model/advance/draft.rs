//! How an order begins, and how a repeating one begins again.

use jiff::Timestamp;

use super::{Change, Effect, Rules, later};
use crate::model::chain::{Chain, Work};
use crate::model::command::{MAX_ID_CHARS, NewOrder, Refusal, Start};
use crate::model::definitions::Definitions;
use crate::model::job::Job;
use crate::model::order::{Kind, Order, Phase, Place, Progress, Target};
use crate::model::process::undeliverable;
use crate::model::switches::Switches;
use crate::model::task::Cause;

/// The id of the task that stands for a job's next start by its `<run_time>`.
const SCHEDULED_START: &str = "run_time";

/// Checks a new order and makes it. It is nowhere yet: [`super::Event::Created`] comes next.
pub fn draft(
    new: &NewOrder,
    id: String,
    history_id: i64,
    definitions: &Definitions,
    created: Timestamp,
) -> Result<Order, Refusal> {
    // A child's id is its parent's and more, and a file order's is a path.
    let is_chosen = new.origin.parent.is_none() && new.origin.files.is_empty();
    if is_chosen && (id.chars().count() > MAX_ID_CHARS || id.contains(char::is_control)) {
        return Err(Refusal::BadId);
    }
    if is_chosen && new.origin.subject.is_none() {
        check_params(new, definitions)?;
    }
    let (target, state) = match &new.target {
        Target::Job(path) => {
            let job = definitions.jobs.get(path).map(|job| &job.path);
            // What the gateway owes someone waits for a missing job, rather than getting lost.
            let is_owed = new.origin.kind == Kind::Delivery || new.origin.subject.is_some();
            let job = job.or(is_owed.then_some(path)).ok_or_else(|| Refusal::UnknownJob(path.clone()))?;
            (Target::Job(job.clone()), String::new())
        }
        Target::Chain(path) => {
            let chain = definitions.chains.get(path).ok_or_else(|| Refusal::UnknownChain(path.clone()))?;
            (Target::Chain(chain.path.clone()), start_state(new, chain)?)
        }
    };
    Ok(Order {
        history_id,
        id,
        initial_state: state.clone(),
        place: Place { target, state },
        outer: None,
        phase: Phase::Parked,
        suspended: new.suspended,
        created,
        end_state: new.end_state.clone(),
        title: new.title.clone(),
        state_text: String::new(),
        priority: new.priority,
        params: new.params.clone(),
        run_time: new.run_time.clone(),
        origin: new.origin.clone(),
        progress: Progress::default(),
    })
}

fn start_state(new: &NewOrder, chain: &Chain) -> Result<String, Refusal> {
    let state = new.state.as_deref().or(chain.first_state()).unwrap_or_default();
    let node_at = |state: &str| {
        chain.nodes.get(state).ok_or_else(|| Refusal::UnknownState(chain.path.clone(), state.to_owned()))
    };
    new.end_state.as_deref().map(node_at).transpose()?;
    match node_at(state)?.work {
        Work::End => Err(Refusal::EndState(chain.path.clone(), state.to_owned())),
        _ => Ok(state.to_owned()),
    }
}

/// The task that waits for the job's next start, if its run time will ever start it.
pub fn scheduled_start(
    job: &Job,
    switches: &Switches,
    now: Timestamp,
    last_end: Option<Timestamp>,
) -> Option<NewOrder> {
    let run_time = switches.run_time(job).filter(|_| !job.for_orders)?;
    let mut task = NewOrder::new(Target::Job(job.path.clone()));
    let start = run_time.next_start(now, last_end)?;
    task.start = Start::At(start);
    task.id = Some(SCHEDULED_START.to_owned());
    task.run_time = Some(run_time.clone());
    task.origin.cause =
        if run_time.is_single_start(start) { Cause::PeriodSingle } else { Cause::PeriodRepeat };
    task.origin.permanent = Some(String::new());
    Some(task)
}

impl Change<'_> {
    pub(super) fn created(&mut self, start: Start) {
        let start = match (start, &self.order.run_time) {
            (Start::Unset, Some(run_time)) if run_time.once => Start::Unset,
            (Start::Unset, Some(run_time)) => {
                run_time.next_start(self.rules.now, None).map_or(Start::Never, Start::At)
            }
            _ => start,
        };
        self.is_early = start.is_after(self.rules.now);
        self.go_to(self.order.place.state.clone());
        // The first node's delay counts as well.
        let delayed = self.order.wake_at();
        self.start_at(start);
        if delayed.is_some() && self.order.phase != Phase::Parked {
            self.wait_until(delayed.max(self.order.wake_at()));
        }
    }

    pub(super) fn woke(&mut self) {
        let Rules { definitions, switches, now, .. } = self.rules;
        let job = definitions.job_at(&self.order.place);
        let is_start = self.order.origin.kind == Kind::Task && self.order.origin.permanent.is_some();
        match &self.order.run_time {
            // A stopped job misses its start, rather than making up for it at whatever hour it is unstopped.
            Some(run_time) if is_start && job.is_some_and(|job| switches.is_stopped(job)) => {
                let soonest = later(now, std::time::Duration::from_secs(1));
                self.wait_until(run_time.next_start(now, Some(now)).map(|start| start.max(soonest)));
            }
            _ => self.order.phase = Phase::Ready,
        }
    }

    /// Makes the next run of an order that the configuration or its own run time repeats.
    pub(super) fn repeat(&mut self) {
        let Rules { latest: definitions, switches, now, .. } = self.rules;
        // A start that was cancelled before its time is skipped.
        let since = self.order.wake_at().unwrap_or(now).max(now);
        let next_start = |order: &NewOrder| order.run_time.as_ref()?.next_start(since, Some(since));
        match (self.order.home(), &self.order.origin.permanent) {
            (Target::Job(path), Some(_)) => {
                let job = definitions.jobs.get(path);
                if let Some(task) = job.and_then(|job| scheduled_start(job, switches, since, Some(since))) {
                    self.add_next_run(task, false);
                }
            }
            (home, Some(fingerprint)) => {
                let mut defined = definitions.permanent_orders.iter();
                let is_same =
                    |other: &NewOrder| other.id.as_ref() == Some(&self.order.id) && other.target == *home;
                let Some(defined) = defined.find(|other| is_same(other)) else { return };
                let keeps = definitions.params.get("scheduler.order.keep_order_content_on_reschedule")
                    != Some("false")
                    && defined.origin.permanent.as_ref() == Some(fingerprint);
                let mut next = if keeps { self.copy() } else { NewOrder::clone(defined) };
                next.start = next_start(&next).map_or(Start::Never, Start::At);
                self.add_next_run(next, keeps);
            }
            (_, None) if self.order.run_time.is_some() && self.order.progress.ending.is_none() => {
                let mut next = self.copy();
                if let Some(start) = next_start(&next) {
                    next.start = Start::At(start);
                    self.add_next_run(next, true);
                }
            }
            _ => {}
        }
    }

    fn add_next_run(&mut self, next: NewOrder, keeps_payload: bool) {
        let next = NewOrder { is_next_run: true, ..next };
        if keeps_payload { self.effects.push(Effect::AddWithPayload(Box::new(next))) } else { self.add(next) }
    }

    fn copy(&self) -> NewOrder {
        let order = &*self.order;
        let mut next = NewOrder::new(order.home().clone());
        next.id = Some(order.id.clone());
        // The state may be gone from the chain by now.
        let initial = Place { target: order.home().clone(), state: order.initial_state.clone() };
        let node = self.rules.latest.node_at(&initial).filter(|node| !matches!(node.work, Work::End));
        next.state = node.map(|_| initial.state);
        next.end_state.clone_from(&order.end_state);
        next.title.clone_from(&order.title);
        next.priority = order.priority;
        next.params = order.params.clone();
        next.run_time.clone_from(&order.run_time);
        next.origin = order.origin.clone();
        next.origin.folder = None;
        next
    }
}

fn check_params(new: &NewOrder, definitions: &Definitions) -> Result<(), Refusal> {
    let limit = definitions.settings.limits.params;
    if new.params.len() > limit {
        return Err(Refusal::TooManyParams(limit));
    }
    undeliverable(definitions, &new.target, &new.params)
        .map_or(Ok(()), |why| Err(Refusal::Undeliverable(why)))
}
