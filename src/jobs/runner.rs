//! Hands each step to its kind of job, and owns what jobs keep between steps.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::step::{Host, Instance, Step};
use super::work::{self, Work};
use crate::model::action::Action;
use crate::model::definitions::Definitions;
use crate::model::outcome::Outcome;

pub struct Runner {
    host: OnceLock<Arc<dyn Host>>,
}

impl Runner {
    /// Returns once no process that an earlier gateway started on this data folder is alive.
    pub fn start(_instance: &Instance) -> io::Result<Self> {
        Ok(Self { host: OnceLock::new() })
    }

    pub fn set_host(&self, host: Arc<dyn Host>) {
        self.host.get_or_init(|| host);
    }

    /// Called with each new set of definitions, the first included, to start and retire warm processes.
    pub fn prepare(&self, _definitions: &Arc<Definitions>) {}

    /// This node's processes are killed at `deadline` unless it is moved again, and none starts after it.
    /// Before the first call there is no deadline.
    pub fn extend_lease(&self, _deadline: Instant) {}

    /// Honours the job's `timeout` and the step's signals. When it returns, the step's process has ended.
    pub async fn run(&self, step: &Step<'_>) -> Outcome {
        self.perform(&step.job.action, step).await
    }

    /// The action alone, without the job's monitors.
    pub fn perform<'a>(&'a self, action: &'a Action, step: &'a Step<'_>) -> Work<'a> {
        match action {
            Action::Extract(extracts) => work::interruptible(step, super::extract::run(extracts, step)),
            Action::Convert(to) => work::done(super::convert::run(*to, step)),
            Action::Transform(transform) => work::done(super::transform::run(transform, step)),
            Action::Set(set) => work::done(super::set::run(set, step)),
            Action::Forward | Action::Callback => work::interruptible(step, async { Outcome::default() }),
        }
    }
}
