//! Hands each step to its kind of job, and owns what jobs keep between steps.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::flow::{exchange, split, ticket};
use super::http::{Connections, call, delivery, download};
use super::javascript::Scripts;
use super::process::{Processes, Transcript};
use super::shell::Shell;
use super::step::{Host, Instance, Step};
use super::work::{self, Work};
use super::worker::Workers;
use crate::model::action::Action;
use crate::model::definitions::Definitions;
use crate::model::outcome::Outcome;

pub struct Runner {
    instance: Instance,
    processes: Arc<Processes>,
    shell: Arc<Shell>,
    workers: Workers,
    scripts: Scripts,
    host: Arc<OnceLock<Arc<dyn Host>>>,
    connections: Connections,
}

impl Runner {
    /// Returns once no process that an earlier gateway started on this data folder is alive.
    pub fn start(instance: &Instance) -> io::Result<Self> {
        let processes = Arc::new(Processes::start(&instance.data_folder)?);
        let host = Arc::new(OnceLock::new());
        Ok(Self {
            instance: instance.clone(),
            shell: Shell::new(processes.clone()),
            workers: Workers::new(processes.clone()),
            scripts: Scripts::new(processes.clone(), instance.clone(), host.clone()),
            processes,
            host,
            connections: Connections::default(),
        })
    }

    pub fn set_host(&self, host: Arc<dyn Host>) {
        self.host.get_or_init(|| host);
    }

    pub fn connections(&self) -> &Connections {
        &self.connections
    }

    fn host(&self) -> &dyn Host {
        &**self.host.get().expect("the engine sets the host before it starts a step")
    }

    /// Called with each new set of definitions, the first included, to start and retire warm processes.
    pub fn prepare(&self, definitions: &Arc<Definitions>) {
        self.shell.prepare(definitions);
        self.workers.prepare(definitions, &self.instance);
        self.scripts.prepare(definitions);
    }

    /// This node's processes are killed at `deadline` unless it is moved again, and none starts after it.
    /// Before the first call there is no deadline.
    pub fn extend_lease(&self, deadline: Instant) {
        self.processes.extend_lease(deadline);
    }

    /// Honours the job's `timeout` and the step's signals. When it returns, the step's process has ended.
    pub async fn run(&self, step: &Step<'_>) -> Outcome {
        let applied = super::node_params::applied(step);
        let order = applied.as_deref().unwrap_or(step.order);
        let step = &Step { order, signals: step.signals.clone(), ..*step };
        let work = if step.job.monitors.is_empty() || matches!(step.job.action, Action::JavaScript(_)) {
            self.perform(step, None)
        } else {
            work::self_supervised(self.scripts.run_monitored(self, step))
        };
        let outcome = work.await;
        match super::limits::check(step, &outcome) {
            Ok(()) => outcome,
            Err(failure) => Outcome::failed(failure),
        }
    }

    /// The job's action. Only a JavaScript job calls its monitors itself.
    pub(super) fn perform<'a>(&'a self, step: &'a Step<'_>, transcript: Option<Transcript>) -> Work<'a> {
        match &step.job.action {
            Action::Program(program) => work::self_supervised(self.shell.run(program, step, transcript)),
            Action::JavaScript(_) => work::self_supervised(self.scripts.run(step)),
            Action::Worker(worker) => work::self_supervised(self.workers.run(worker, step)),
            // A move cannot be called back, so the step waits for it.
            Action::FileSink(sink) => work::self_supervised(super::file_sink::run(sink, step)),
            Action::Extract(extracts) => work::interruptible(step, super::extract::run(extracts, step)),
            Action::Convert(to) => work::interruptible(step, super::convert::run(*to, step)),
            Action::Transform(transform) => work::interruptible(step, super::transform::run(transform, step)),
            Action::ReadRequest(job) => work::done(super::service::read_request::run(job, step)),
            Action::SendResponse(job) => work::done(super::service::send_response::run(job, step)),
            Action::Set(set) => work::done(super::set::run(set, step)),
            Action::Http(http) => work::interruptible(step, call::run(http, &self.connections, step)),
            Action::Download(file) => work::interruptible(step, download::run(file, &self.connections, step)),
            Action::Split(splitter) => work::interruptible(step, split::run(splitter, step)),
            Action::Exchange(folders) => work::done(exchange::run(folders, step)),
            Action::RunTicket(runner) => work::done(ticket::run(runner, step)),
            Action::Notify => work::interruptible(step, delivery::notify(&self.connections, step)),
            Action::Forward => {
                work::interruptible(step, delivery::forward(self.host(), &self.connections, step))
            }
            Action::Callback => {
                work::interruptible(step, delivery::call_back(self.host(), &self.connections, step))
            }
        }
    }
}
