//! Jobs that start a process for each step: shell scripts and `<process>`.

mod arguments;
mod execution;
mod results;
mod scripts;
mod supervision;
pub mod variables;
mod verdict;

use std::io;
use std::sync::Arc;

use self::execution::Execution;
use self::scripts::Scripts;
use super::order_folder::Spares;
use super::process::{Processes, Transcript};
use super::step::Step;
use crate::model::definitions::Definitions;
use crate::model::outcome::Outcome;
use crate::model::process::{Invocation, Program};
use crate::model::task::Failure;

pub struct Shell {
    processes: Arc<Processes>,
    scripts: Scripts,
    spares: Spares,
}

impl Shell {
    pub fn new(processes: Arc<Processes>) -> Arc<Self> {
        Arc::new(Self { processes, scripts: Scripts::default(), spares: Spares::default() })
    }

    pub fn prepare(&self, definitions: &Definitions) {
        self.scripts.keep_only(definitions);
    }

    pub async fn run(
        self: &Arc<Self>,
        program: &Program,
        step: &Step<'_>,
        transcript: Option<Transcript>,
    ) -> Result<Outcome, Failure> {
        let execution = self.plan(program, step).map_err(not_started)?;
        let remote = execution.remote();
        let shell = self.clone();
        let running = self.processes.on_thread(move || execution.run(&shell, transcript));
        let (finished, stopped) = supervision::supervise(running, remote, &self.processes, step).await;
        let finished = finished.map_err(not_started)?.map_err(not_started)?;
        Ok(verdict::outcome(program, step, finished, stopped))
    }

    fn plan(&self, program: &Program, step: &Step<'_>) -> io::Result<Execution> {
        let mut environment = variables::of_step(&self.processes, step)?;
        if let Invocation::Process(process) = &program.invocation {
            variables::add_configured(&mut environment, &process.environment)?;
        }
        let param_files = variables::add_params(&mut environment, program, step)?;
        Execution::new(environment, param_files, program, step)
    }
}

pub(super) fn not_started(cause: impl std::fmt::Display) -> Failure {
    Failure::new("JOBGATE-PROCESS", format_args!("The job could not be run: {cause}"))
}
