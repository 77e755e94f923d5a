//! JavaScript jobs, and the monitors around any job.
//!
//! A task is a thread with one engine for each of the job's scripts. A step hands it a [`Scene`], which the
//! scripts read and change through the objects of the prelude, and gets that back as its outcome.

mod clock;
mod natives;
mod pool;
mod scene;
mod script;
mod stage;
mod task;
mod thread;

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use self::pool::Pool;
use self::scene::Scene;
use self::stage::Services;
use self::task::Task;
use self::thread::TaskThread;
use super::process::Processes;
use super::runner::Runner;
use super::step::{Host, Instance, Step};
use crate::model::action::Action;
use crate::model::definitions::Definitions;
use crate::model::outcome::Outcome;
use crate::model::path::ObjectPath;
use crate::model::task::Failure;

pub struct Scripts {
    services: Arc<Services>,
    pools: Mutex<HashMap<ObjectPath, Arc<Pool>>>,
}

impl Scripts {
    pub fn new(processes: Arc<Processes>, instance: Instance, host: Arc<OnceLock<Arc<dyn Host>>>) -> Self {
        let services =
            Services { processes, instance, host, runtime: OnceLock::new(), variables: Mutex::default() };
        Self { services: Arc::new(services), pools: Mutex::default() }
    }

    /// Starts the `min_tasks` of new and changed jobs. The tasks of the others end once they are idle.
    pub fn prepare(&self, definitions: &Arc<Definitions>) {
        self.services.runtime.get_or_init(Handle::current);
        let mut pools = self.pools.lock();
        let mut earlier = std::mem::take(&mut *pools);
        for job in definitions.jobs.values().filter(|job| matches!(job.action, Action::JavaScript(_))) {
            let kept = earlier.remove(&job.path).filter(|pool| pool.adopt(job));
            let pool = kept.unwrap_or_else(|| Pool::start(job, definitions, &self.services));
            pools.insert(job.path.clone(), pool);
        }
    }

    /// A step of a JavaScript job, with its monitors.
    pub async fn run(&self, step: &Step<'_>) -> Result<Outcome, Failure> {
        // A step that began before a reload runs the script that it began with, in a task of its own.
        let pool = self.pools.lock().get(&step.job.path).cloned().filter(|pool| pool.serves(step.job));
        let thread = match &pool {
            Some(pool) => pool.take(&self.services),
            None => TaskThread::start(&self.services, None),
        }?;
        let stays = pool.is_some();
        let work = move |task: &mut Task| task.step(stays);
        let scene = thread.run(step, Scene::of(step), work).await?;
        if let Some(pool) = pool {
            pool.put(thread);
        }
        Ok(scene.into_outcome())
    }

    /// A step of any other job that has monitors. As in JobScheduler, it is a task by itself.
    pub async fn run_monitored(&self, runner: &Runner, step: &Step<'_>) -> Result<Outcome, Failure> {
        let thread = TaskThread::start(&self.services, None)?;
        let mut scene = thread.run(step, Scene::of(step), Task::before_action).await?;
        if scene.result {
            let job = scene.job_with_task_params();
            let order = scene.order.as_ref().unwrap_or(step.order);
            let seen =
                Step { order, contents: &scene.contents, job: &job, signals: step.signals.clone(), ..*step };
            let outcome = runner.perform(&seen, Some(scene.transcript.clone())).await;
            scene.take_result(outcome);
            scene = thread.run(step, scene, Task::after_action).await?;
        }
        Ok(scene.into_outcome())
    }
}

fn script_error(text: impl std::fmt::Display) -> Failure {
    Failure::new("JOBGATE-SCRIPT", shortened(&text.to_string()))
}

/// For a script's text that is stored with the order and shown in listings.
fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(4096)]
}
