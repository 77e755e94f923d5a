//! A step as its scripts see it: their changes take effect here at once, and are collected as its outcome.

use std::sync::Arc;

use jiff::Timestamp;

use super::clock::Control;
use crate::jobs::log::StepLog;
use crate::jobs::process::Transcript;
use crate::jobs::step::{Instance, Step};
use crate::model::command::Start;
use crate::model::contents::{Contents, Response};
use crate::model::definitions::Definitions;
use crate::model::job::Job;
use crate::model::order::Order;
use crate::model::outcome::{Outcome, Verdict};
use crate::model::params::Params;
use crate::model::settings::Limits;
use crate::model::task::Failure;

pub struct Scene {
    pub task_id: i64,
    started: Timestamp,
    /// Also that of a standalone task. A task that starts or ends between steps has none.
    pub order: Option<Order>,
    pub contents: Contents,
    pub job: Arc<Job>,
    pub definitions: Arc<Definitions>,
    pub log: StepLog,
    pub control: Arc<Control>,
    pub transcript: Transcript,
    /// What scripts have set in `spooler_task.params`. The task keeps it from one step to the next.
    pub task_params: Params,
    /// The response before it is sent.
    pub draft: Option<Response>,
    /// Its verdict counts only if it is one that waits or splits. The fields below decide the others.
    pub outcome: Outcome,
    /// What monitors are told, and may replace.
    pub result: bool,
    /// Why the result is false, if that is no error of the task.
    pub declined: Option<Failure>,
    /// The error of the task has broken off its work.
    pub has_broken_off: bool,
    pub has_started_program: bool,
    /// The bytes that scripts have handed over to be kept.
    pub kept_bytes: usize,
}

impl Scene {
    pub fn of(step: &Step<'_>) -> Box<Self> {
        let mut scene = Self::new(step.job, step.definitions, step.log.clone(), step.started);
        scene.task_id = step.task_id;
        scene.order = Some(step.order.clone());
        scene.contents = step.contents.clone();
        scene
    }

    pub fn without_order(job: &Arc<Job>, definitions: &Arc<Definitions>) -> Box<Self> {
        let secrets = job.params.secrets().chain(definitions.params.secrets()).collect();
        let log = StepLog::new(job.log_level, definitions.settings.limits.log_bytes, secrets);
        Self::new(job, definitions, log, Timestamp::now())
    }

    fn new(job: &Arc<Job>, definitions: &Arc<Definitions>, log: StepLog, started: Timestamp) -> Box<Self> {
        Box::new(Self {
            task_id: 0,
            started,
            order: None,
            contents: Contents::default(),
            job: job.clone(),
            definitions: definitions.clone(),
            log,
            control: Arc::default(),
            transcript: Transcript::default(),
            task_params: Params::default(),
            draft: None,
            outcome: Outcome::default(),
            result: true,
            declined: None,
            has_broken_off: false,
            has_started_program: false,
            kept_bytes: 0,
        })
    }

    pub fn limits(&self) -> &Limits {
        &self.definitions.settings.limits
    }

    /// What scripts know as the order.
    pub fn chain_order(&self) -> Option<&Order> {
        self.order.as_ref().filter(|order| order.chain().is_some())
    }

    /// The step with all changes so far.
    pub fn step<'a>(&'a self, instance: &'a Instance) -> Option<Step<'a>> {
        Some(Step {
            task_id: self.task_id,
            started: self.started,
            order: self.order.as_ref()?,
            contents: &self.contents,
            job: &self.job,
            definitions: &self.definitions,
            children: &[],
            log: &self.log,
            signals: None,
            instance,
        })
    }

    pub fn job_with_task_params(&self) -> Arc<Job> {
        let mut job = self.job.clone();
        if !self.task_params.is_empty() {
            Arc::make_mut(&mut job).params.merge(&self.task_params);
        }
        job
    }

    /// Counts what a script hands over against its memory, since the engine's own limit does not see it.
    pub fn keep(&mut self, bytes: usize, replaced: usize) -> Result<(), Failure> {
        let (total, limit) = (self.kept_bytes.saturating_sub(replaced) + bytes, self.limits().script_memory);
        if total > limit {
            let text = format_args!("The script's results would take more than the limit of {limit} bytes");
            return Err(Failure::new("JOBGATE-LIMIT", text));
        }
        self.kept_bytes = total;
        Ok(())
    }

    /// Takes the changes of an outcome, and leaves its verdict aside.
    pub fn apply(&mut self, newer: Outcome) {
        let (Some(order), outcome) = (&mut self.order, &mut self.outcome) else { return };
        newer.write_values(order);
        newer.payload.iter().for_each(|payload| self.contents.payload.clone_from(payload));

        if newer.clear_params {
            (outcome.params, outcome.clear_params) = (Params::default(), true);
        }
        outcome.params.merge(&newer.params);
        replace_if_set(&mut outcome.payload, newer.payload);
        replace_if_set(&mut outcome.title, newer.title);
        replace_if_set(&mut outcome.state_text, newer.state_text);
        replace_if_set(&mut outcome.end_state, newer.end_state);
        replace_if_set(&mut outcome.priority, newer.priority);
        replace_if_set(&mut outcome.response, newer.response);
        replace_if_set(&mut outcome.exit_code, newer.exit_code);
        replace_if_set(&mut outcome.task_error, newer.task_error);
        replace_if_set(&mut outcome.jump, newer.jump);
        if newer.start != Start::Unset {
            outcome.start = newer.start;
        }
        outcome.suspend |= newer.suspend;
        outcome.reports.extend(newer.reports);
        outcome.commands.extend(newer.commands);
    }

    /// Takes the outcome of the action that monitors stand around.
    pub fn take_result(&mut self, mut outcome: Outcome) {
        let verdict = std::mem::take(&mut outcome.verdict);
        self.apply(outcome);
        match verdict {
            Verdict::Declined(failure) => self.decline(failure),
            Verdict::Failed(failure) => self.break_off(failure),
            other => self.outcome.verdict = other,
        }
    }

    /// The action has no result yet, and will run again.
    pub fn is_waiting(&self) -> bool {
        match &self.outcome.verdict {
            Verdict::Split(split) => split.wait,
            verdict => matches!(verdict, Verdict::Again { .. }),
        }
    }

    pub fn decline(&mut self, reason: Failure) {
        self.result = false;
        self.declined.get_or_insert(reason);
    }

    /// The first error that breaks off the work is the one that is told.
    pub fn break_off(&mut self, failure: Failure) {
        if !self.has_broken_off {
            self.outcome.task_error = Some(failure);
        }
        (self.result, self.has_broken_off) = (false, true);
    }

    pub fn into_outcome(self) -> Outcome {
        let mut outcome = self.outcome;
        if !self.result {
            let error = outcome.task_error.take_if(|_| self.has_broken_off);
            outcome.verdict = match (error, self.declined) {
                (Some(error), _) => Verdict::Failed(error),
                (None, Some(reason)) => Verdict::Declined(reason),
                (None, None) => Verdict::Succeeded,
            };
        }
        outcome
    }
}

fn replace_if_set<T>(older: &mut Option<T>, newer: Option<T>) {
    if newer.is_some() {
        *older = newer;
    }
}
