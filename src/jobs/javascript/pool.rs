//! The idle tasks of one job.

use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Duration;

use parking_lot::Mutex;

use super::scene::Scene;
use super::stage::Services;
use super::thread::TaskThread;
use crate::model::action::Action;
use crate::model::definitions::Definitions;
use crate::model::javascript::JavaScript;
use crate::model::job::Job;
use crate::model::task::Failure;

/// Dropping it ends its tasks.
pub struct Pool {
    job: Mutex<Arc<Job>>,
    min_tasks: usize,
    pub idle_timeout: Duration,
    /// The most recently used is last, so that the others get the chance to time out.
    idle: Mutex<Vec<TaskThread>>,
}

impl Pool {
    pub fn start(job: &Arc<Job>, definitions: &Arc<Definitions>, services: &Arc<Services>) -> Arc<Self> {
        let wanted = if job.enabled && job.for_orders { job.min_tasks } else { 0 };
        let pool = Arc::new(Self {
            job: Mutex::new(job.clone()),
            min_tasks: wanted.min(job.tasks.unwrap_or(usize::MAX)),
            idle_timeout: job.idle_timeout,
            idle: Mutex::default(),
        });
        for _ in 0..pool.min_tasks {
            // If this fails, so does a step, which then says why.
            let Ok(thread) = TaskThread::start(services, Some(&pool)) else { break };
            thread.warm_up(Scene::without_order(job, definitions));
            pool.put(thread);
        }
        pool
    }

    pub fn serves(&self, job: &Arc<Job>) -> bool {
        let own = self.job.lock();
        Arc::ptr_eq(&own, job)
            || own.source.xml == job.source.xml
                && (&own.params, own.min_tasks, own.idle_timeout)
                    == (&job.params, job.min_tasks, job.idle_timeout)
                && own.monitors.len() == job.monitors.len()
                && scripts(&own).eq(scripts(job))
    }

    /// Goes on with a job that has been read again, if nothing about it has changed.
    pub fn adopt(&self, job: &Arc<Job>) -> bool {
        let is_same = self.serves(job);
        if is_same {
            *self.job.lock() = job.clone();
        }
        is_same
    }

    pub fn take(self: &Arc<Self>, services: &Arc<Services>) -> Result<TaskThread, Failure> {
        let idle = self.idle.lock().pop();
        idle.map_or_else(|| TaskThread::start(services, Some(self)), Ok)
    }

    pub fn put(&self, thread: TaskThread) {
        self.idle.lock().push(thread);
    }

    /// Ends a task that has been idle for too long. True if it stays because of `min_tasks`.
    pub fn time_out(&self, thread: ThreadId) -> bool {
        let mut idle = self.idle.lock();
        let is_needed = idle.len() <= self.min_tasks;
        idle.retain(|other| is_needed || other.id() != thread);
        is_needed && self.min_tasks > 0
    }
}

fn scripts(job: &Job) -> impl Iterator<Item = Option<&JavaScript>> {
    let actions = job.monitors.iter().map(|monitor| &monitor.action).chain([&job.action]);
    actions.map(|action| match action {
        Action::JavaScript(script) => Some(&**script),
        _ => None,
    })
}
