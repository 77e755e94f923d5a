//! `<worker>`: programs that stay running, and answer one line of JSON for each step.

mod protocol;
mod warm;

use std::collections::VecDeque;
use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use self::warm::Warm;
use super::process::{Environment, Launch, Processes, c_string};
use super::shell::{not_started, variables};
use super::step::{Instance, Step};
use super::work;
use crate::model::action::Action;
use crate::model::definitions::Definitions;
use crate::model::job::Job;
use crate::model::outcome::Outcome;
use crate::model::path::ObjectPath;
use crate::model::process::{SHELL, Worker};
use crate::model::task::Failure;

pub struct Workers {
    processes: Arc<Processes>,
    pools: Mutex<HashMap<ObjectPath, Arc<Pool>>>,
}

/// The copies of one job's program.
struct Pool {
    job: Arc<Job>,
    arguments: Vec<CString>,
    environment: Environment,
    folder: CString,
    processes: Arc<Processes>,
    runtime: Handle,
    /// The most recently used is at the back, and one that may still be starting at the front.
    idle: Mutex<VecDeque<Warm>>,
}

impl Workers {
    pub fn new(processes: Arc<Processes>) -> Self {
        Self { processes, pools: Mutex::default() }
    }

    /// Starts the programs of new and changed jobs, and retires those of the others once they are idle.
    pub fn prepare(&self, definitions: &Definitions, instance: &Instance) {
        let mut pools = self.pools.lock();
        let mut earlier = std::mem::take(&mut *pools);
        for job in definitions.jobs.values() {
            let Action::Worker(worker) = &job.action else { continue };
            if earlier.get(&job.path).is_some_and(|pool| pool.serves(job)) {
                pools.extend(earlier.remove_entry(&job.path));
                continue;
            }
            // If this fails, so does each step, which then says why.
            if let Ok(pool) = Pool::new(&self.processes, worker, job, definitions, instance) {
                pool.warm_up(if job.enabled { pool.size() } else { 0 });
                pools.insert(job.path.clone(), pool);
            }
        }
    }

    pub async fn run(&self, worker: &Worker, step: &Step<'_>) -> Result<Outcome, Failure> {
        let current = self.pools.lock().get(&step.job.path).cloned();
        // A step that began before a reload runs the program that it began with.
        let pool = match current.filter(|pool| pool.serves(step.job)) {
            Some(pool) => pool,
            None => Pool::new(&self.processes, worker, step.job, step.definitions, step.instance)
                .map_err(not_started)?,
        };
        let request = protocol::request(step);
        let mut warm = pool.take().await.map_err(not_started)?;
        step.log.set_pid(warm.pid());
        // Escaping and base64 make a line longer than what it carries.
        let longest = step.definitions.settings.limits.body_bytes.saturating_mul(3);
        let reply = tokio::select! {
            biased;
            reply = warm.call(&request, longest, step.log) => reply.and_then(|line| protocol::outcome(&line, step)),
            failure = work::interruption(step) => Err(failure),
        };
        match reply {
            Ok(_) => pool.put(warm, VecDeque::push_back),
            Err(_) => {
                self.processes.on_thread(move || drop(warm)).await.ok();
                pool.warm_up(1);
            }
        }
        reply
    }
}

impl Pool {
    fn new(
        processes: &Arc<Processes>,
        worker: &Worker,
        job: &Arc<Job>,
        definitions: &Definitions,
        instance: &Instance,
    ) -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            job: job.clone(),
            arguments: vec![c_string(SHELL)?, c_string("-c")?, c_string(worker.command.as_str())?],
            environment: variables::of_job(processes, job, definitions, instance)?,
            folder: c_string(worker.folder.as_os_str().as_bytes())?,
            processes: processes.clone(),
            runtime: Handle::current(),
            idle: Mutex::default(),
        }))
    }

    /// Saving the job's file restarts its programs, which is how they come to read new code.
    fn serves(&self, job: &Arc<Job>) -> bool {
        let (own, other) = (&self.job.source, &job.source);
        Arc::ptr_eq(&self.job, job)
            || (&own.file, &own.modified, &own.xml) == (&other.file, &other.modified, &other.xml)
    }

    fn size(&self) -> usize {
        self.job.tasks.unwrap_or(1)
    }

    /// Blocks.
    fn start_one(&self) -> io::Result<Warm> {
        let _reactor = self.runtime.enter();
        let Self { arguments, environment, folder, .. } = self;
        Warm::start(&self.processes, &Launch { arguments, environment, working_directory: Some(folder) })
    }

    /// Starts copies in the background.
    fn warm_up(self: &Arc<Self>, count: usize) {
        let pool = Arc::downgrade(self);
        self.processes.on_thread(move || {
            for pool in (0..count).map_while(|_| pool.upgrade()) {
                match pool.start_one() {
                    Ok(warm) => pool.put(warm, VecDeque::push_front),
                    Err(error) => {
                        return tracing::warn!(job = %pool.job.path, %error, "a worker did not start");
                    }
                }
            }
        });
    }

    async fn take(self: &Arc<Self>) -> io::Result<Warm> {
        let idle = self.idle.lock().pop_back();
        match idle {
            Some(warm) if warm.is_quiet() => return Ok(warm),
            Some(warm) => {
                tracing::warn!(job = %self.job.path, "an idle worker has ended or written to stdout; replacing it");
                self.retire(warm);
            }
            None => {}
        }
        let pool = self.clone();
        self.processes.on_thread(move || pool.start_one()).await?
    }

    fn put(&self, warm: Warm, push: fn(&mut VecDeque<Warm>, Warm)) {
        let mut idle = self.idle.lock();
        push(&mut idle, warm);
        if idle.len() > self.size() {
            self.retire(idle.pop_front());
        }
    }

    /// Dropping a copy kills it, which blocks.
    fn retire(&self, copies: impl Send + 'static) {
        self.processes.on_thread(move || drop(copies));
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.retire(std::mem::take(&mut *self.idle.lock()));
    }
}
