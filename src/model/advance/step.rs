//! What the start, end and interruption of a step mean for the order and for its job.

use std::time::Duration;

use jiff::Timestamp;

use super::{Change, Effect, later};
use crate::model::chain::{Node, OnError, ReturnCodeRule};
use crate::model::command::{Command, NewOrder, ParamSource};
use crate::model::job::Job;
use crate::model::notify::Happening;
use crate::model::order::{FailedAt, Kind, Phase, Resume, Status};
use crate::model::outcome::{Jump, Outcome, Verdict};
use crate::model::switches::JobSwitch;
use crate::model::task::{Cause, Failure};

/// A step that was cut off this often may be what kills the gateway, so it waits for an operator.
const MAX_INTERRUPTIONS: u32 = 3;
/// Repeating it does no harm, so bad luck alone should not hold it.
const MAX_INTERRUPTIONS_WITHOUT_EFFECTS: u32 = 10;

/// A delivery's wait doubles from a second up to an hour, which makes about a day in all.
const DELIVERY_RETRIES: u32 = 35;
const LONGEST_DELIVERY_WAIT: u64 = 3600;

impl Change<'_> {
    pub(super) fn step_started(&mut self, task: i64, at: Timestamp) {
        self.order.phase = Phase::InStep;
        let progress = &mut self.order.progress;
        progress.started.get_or_insert(at);
        (progress.admitted, progress.is_reset) = (true, false);
        progress.last_task = Some(task);
        progress.steps += 1;
    }

    pub(super) fn interrupted(&mut self, had_effects: bool) {
        if self.order.progress.ending.is_some() {
            return self.cancel();
        }
        self.order.phase = Phase::Ready;
        self.order.progress.interruptions += 1;
        let job = self.rules.definitions.job_at(&self.order.place);
        let is_delicate = had_effects && job.is_some_and(|job| job.suspend_on_interrupt);
        let most = if had_effects { MAX_INTERRUPTIONS } else { MAX_INTERRUPTIONS_WITHOUT_EFFECTS };
        // A delivery is safe to repeat under its key, and nobody would be told that it is held.
        let is_suspect =
            self.order.progress.interruptions >= most && self.order.origin.kind != Kind::Delivery;
        if is_delicate || is_suspect {
            self.order.suspended = true;
            self.order.progress.error = Some(Failure::interrupted());
        }
    }

    pub(super) fn step_ended(&mut self, outcome: &Outcome) {
        self.take_results(outcome);
        if self.order.progress.ending.is_some() {
            return self.cancel();
        }
        match &outcome.verdict {
            Verdict::Again { after, memo, .. } => {
                self.order.progress.resume = Some(Resume { memo: memo.clone(), family: None });
                self.wait(*after);
            }
            Verdict::Split(split) if split.wait || !split.memo.is_empty() => {
                self.order.progress.resume = Some(Resume { memo: split.memo.clone(), family: None });
                self.order.progress.last_step_failed = false;
                self.order.progress.admitted &= !split.wait;
                self.order.phase = if split.wait { Phase::Children } else { Phase::Ready };
            }
            _ => match self.rules.definitions.job_at(&self.order.place) {
                Some(job) => self.conclude(job, outcome),
                None => self.order.phase = Phase::Ready,
            },
        }
    }

    fn take_results(&mut self, outcome: &Outcome) {
        let order = &mut *self.order;
        outcome.write_values(order);
        outcome.loose_secrets.iter().for_each(|secrets| order.origin.loose_secrets.clone_from(secrets));
        order.suspended |= outcome.suspend;
        order.progress.interruptions = 0;
        self.effects.extend(outcome.commands.iter().cloned().map(Effect::Run));
    }

    fn conclude(&mut self, job: &Job, outcome: &Outcome) {
        let node = self.rules.definitions.node_at(&self.order.place);
        let is_strict = job.stop_on_error.unwrap_or(!self.order.origin.from_service);
        let halts_job = is_strict && outcome.job_error().is_some();
        let exit_code = outcome.exit_code();
        let rule = node.filter(|_| !halts_job).and_then(|node| {
            node.return_codes.iter().find(|rule| rule.codes.iter().any(|codes| codes.contains(&exit_code)))
        });
        let to_state = rule.and_then(|rule| rule.to_state.clone());
        let failure = outcome.failure().filter(|_| to_state.is_none());
        let job_error = outcome.job_error().filter(|_| to_state.is_none());

        self.order.progress.last_step_failed = failure.is_some();
        if let Some(error) = failure.or(job_error) {
            self.order.progress.error = Some(error.clone());
        } else if self.order.progress.failed_at.is_none() {
            self.order.progress.error = None;
        }
        let result = if failure.or(job_error).is_some() { Happening::Failed } else { Happening::Succeeded };
        self.tell_job(job, &[Happening::Ended, result]);
        let paused_until = self.judge_job(job, job_error, is_strict);
        self.run_exit_commands(job, exit_code, rule);

        let Some(node) = node else { return self.conclude_task(job, failure.or(job_error), paused_until) };
        // A synchronous caller cannot wait for someone to unstop the job.
        let is_awaited = self.order.origin.caller.as_ref().is_some_and(|caller| caller.synchronous);
        let stays = halts_job && matches!(outcome.verdict, Verdict::Failed(_)) && job.monitors.is_empty();
        match &outcome.jump {
            _ if stays && !is_awaited => {
                self.prepare_repeat();
                self.order.phase = Phase::Ready;
                self.order.suspended |= node.on_error == OnError::Suspend;
            }
            Some(Jump::Remove) => self.cancel(),
            Some(Jump::State(state)) => self.go_to(state.clone()),
            Some(Jump::Setback) => self.set_back(job, node),
            None if failure.is_some() => self.handle_error(job, node),
            None if self.is_at_end_state() => self.go_on(None),
            None => self.go_on(to_state.or_else(|| node.state_after_success(self.order))),
        }
        self.start_at(outcome.start);
    }

    fn conclude_task(&mut self, job: &Job, failure: Option<&Failure>, paused_until: Option<Timestamp>) {
        if failure.is_none() {
            return self.finish(Status::Succeeded);
        }
        let tries = self.order.progress.setbacks + 1;
        let retry_at = match self.order.origin.kind {
            Kind::Delivery if job.setbacks.maximum > 0 => job.setbacks.delay(tries),
            Kind::Delivery if tries <= DELIVERY_RETRIES => {
                Some(Duration::from_secs(2u64.saturating_pow(tries - 1).min(LONGEST_DELIVERY_WAIT)))
            }
            _ => None,
        };
        if let Some(time) = retry_at.map(|delay| later(self.rules.now, delay)).or(paused_until) {
            self.order.progress.setbacks = tries;
            self.prepare_repeat();
            if paused_until.is_some() {
                self.order.origin.cause = Cause::DelayAfterError;
            }
            return self.wait_until(Some(time));
        }
        self.mark_failure();
        self.finish(Status::Failed);
    }

    fn handle_error(&mut self, job: &Job, node: &Node) {
        match node.on_error {
            OnError::Setback => self.set_back(job, node),
            OnError::Suspend => {
                self.prepare_repeat();
                self.order.phase = Phase::Ready;
                self.order.suspended = true;
            }
            OnError::ErrorState => self.take_error_state(node),
        }
    }

    fn set_back(&mut self, job: &Job, node: &Node) {
        let Some(delay) = job.setbacks.delay(self.order.progress.setbacks + 1) else {
            self.order.progress.last_step_failed = true;
            let too_many =
                || Failure::new("JOBGATE-SETBACKS", "the order was set back more often than its job allows");
            self.order.progress.error.get_or_insert_with(too_many);
            return self.take_error_state(node);
        };
        self.order.progress.setbacks += 1;
        self.prepare_repeat();
        self.wait(delay);
    }

    /// The step starts afresh, unless it failed after a wait for children: those must not be made twice.
    fn prepare_repeat(&mut self) {
        let progress = &mut self.order.progress;
        progress.resume.take_if(|resume| resume.family.is_none() || !progress.last_step_failed);
    }

    fn take_error_state(&mut self, node: &Node) {
        self.mark_failure();
        if self.is_at_end_state() {
            return self.go_on(None);
        }
        if node.error_state.is_none() {
            self.order.place.state.clear();
        }
        self.go_on(node.error_state.clone());
    }

    /// The first failure is the one that a retry goes back to.
    pub(super) fn mark_failure(&mut self) {
        let order = &mut *self.order;
        // Only a wait for children is worth going back into; any other step starts afresh.
        let resume = order.progress.resume.take().filter(|resume| resume.family.is_some());
        let (place, outer, visit) = (order.place.clone(), order.outer.clone(), order.progress.visit);
        order.progress.failed_at.get_or_insert_with(|| Box::new(FailedAt { place, outer, visit, resume }));
    }

    /// Stops or pauses the job after an error. Returns the end of a pause.
    fn judge_job(&mut self, job: &Job, error: Option<&Failure>, is_strict: bool) -> Option<Timestamp> {
        let old = self.rules.switches.jobs.get(&job.path);
        let Some(error) = error else {
            if let Some(old) = old.filter(|old| old.failures_in_a_row > 0) {
                let recovered =
                    JobSwitch { failures_in_a_row: 0, paused_until: None, error: None, ..old.clone() };
                self.effects.push(Effect::SetJob(job.path.clone(), recovered));
            }
            return None;
        };
        let has_delays = !job.delays_after_error.is_empty() && (is_strict || !self.order.origin.from_service);
        if !has_delays && !is_strict {
            return None;
        }
        let mut switch = JobSwitch { error: Some(error.clone()), ..old.cloned().unwrap_or_default() };
        switch.paused_until = None;
        if has_delays {
            switch.failures_in_a_row += 1;
            let entry = job.delays_after_error.iter().rfind(|(count, _)| *count <= switch.failures_in_a_row);
            let delay = entry.map_or(Some(Duration::ZERO), |(_, delay)| *delay);
            switch.paused_until = delay.map(|delay| later(self.rules.now, delay));
        }
        let paused_until = switch.paused_until;
        if paused_until.is_none() && !self.rules.switches.is_stopped(job) {
            switch.stopped = Some(true);
            self.tell_job(job, &[Happening::Stopped]);
            self.announce(&[Happening::Stopped], Some(&job.path));
        }
        self.effects.push(Effect::SetJob(job.path.clone(), switch));
        paused_until
    }

    fn run_exit_commands(&mut self, job: &Job, exit_code: i32, rule: Option<&ReturnCodeRule>) {
        for mut command in job.commands_for(exit_code).iter().cloned() {
            if let Command::AddOrder(new) = &mut command {
                self.copy_params(job, new);
                new.origin.follow(&self.order.origin);
            }
            self.effects.push(Effect::Run(command));
        }
        for mut new in rule.iter().flat_map(|rule| &rule.add_orders).cloned() {
            let own = std::mem::replace(&mut new.params, self.order.params.clone());
            new.params.merge(&own);
            new.id.get_or_insert_with(|| self.order.id.clone());
            new.origin.follow(&self.order.origin);
            self.add(new);
        }
    }

    fn copy_params(&self, job: &Job, new: &mut NewOrder) {
        for source in std::mem::take(&mut new.param_sources) {
            match source {
                ParamSource::Written(params) => new.params.merge(&params),
                ParamSource::Order => new.params.merge(&self.order.params),
                ParamSource::Task => {
                    new.params.merge(&job.params);
                    if self.order.origin.kind == Kind::Task {
                        new.params.merge(&self.order.params);
                    }
                }
            }
        }
    }
}
