//! The thread on which a task's scripts run, and how a step reaches it.

use std::pin::pin;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, ThreadId};
use std::time::Duration;

use nix::unistd::{Pid, gettid};
use tokio::sync::oneshot;

use super::clock::{Control, TimeLimit};
use super::pool::Pool;
use super::scene::Scene;
use super::script_error;
use super::stage::Services;
use super::task::Task;
use crate::jobs::step::Step;
use crate::jobs::work::{self, Signals};
use crate::model::task::{Failure, Signal};

/// The engine may use its share of this, and a stylesheet that a script applies comes on top.
const STACK_BYTES: usize = 8 << 20;
/// A task that `min_tasks` keeps wakes no more often than this.
const SHORTEST_IDLE_TIMEOUT: Duration = Duration::from_millis(50);
const LOWEST_PRIORITY: i32 = 19;

type Work = Box<dyn FnOnce(&mut Task) + Send>;

/// Dropping it lets the task end.
pub struct TaskThread {
    work: Sender<Work>,
    id: ThreadId,
    system_id: Arc<OnceLock<Pid>>,
}

impl TaskThread {
    pub fn start(services: &Arc<Services>, pool: Option<&Arc<Pool>>) -> Result<Self, Failure> {
        let (work, inbox) = mpsc::channel();
        let idle_timeout = pool.map_or(Duration::MAX, |pool| pool.idle_timeout.max(SHORTEST_IDLE_TIMEOUT));
        let (services, pool) = (services.clone(), pool.map(Arc::downgrade).unwrap_or_default());
        let system_id = Arc::new(OnceLock::new());
        let own_id = system_id.clone();
        let thread = thread::Builder::new()
            .name("script".into())
            .stack_size(STACK_BYTES)
            .spawn(move || {
                own_id.get_or_init(gettid);
                serve(Task::new(services), &inbox, &pool, idle_timeout);
            })
            .map_err(|error| script_error(format_args!("The task could not be started: {error}")))?;
        Ok(Self { work, id: thread.thread().id(), system_id })
    }

    pub fn id(&self) -> ThreadId {
        self.id
    }

    pub fn warm_up(&self, scene: Box<Scene>) {
        self.work.send(Box::new(move |task| task.warm_up(scene))).ok();
    }

    /// A thread cannot be killed. It ends when the engine returns, and until then takes only spare time.
    fn abandon(&self, step: &Step<'_>) {
        tracing::warn!(job = %step.job.path, "a script is stuck in a built-in function; its thread is left behind");
        if let Some(id) = self.system_id.get() {
            // SAFETY: a plain system call. Linux keeps a priority for each thread.
            unsafe { libc::setpriority(libc::PRIO_PROCESS, id.as_raw().cast_unsigned(), LOWEST_PRIORITY) };
        }
    }

    /// Has the task work on the scene, and passes on the step's signals meanwhile.
    pub async fn run(
        &self,
        step: &Step<'_>,
        scene: Box<Scene>,
        work: impl FnOnce(&mut Task) + Send + 'static,
    ) -> Result<Box<Scene>, Failure> {
        let mut guard = KillOnDrop(Some(scene.control.clone()));
        let (control, limit) = (scene.control.clone(), TimeLimit::of(&scene));
        if let Some(signal) = step.signals.as_ref().and_then(|signals| *signals.borrow()) {
            control.signal(signal);
        }
        let (reply, done) = oneshot::channel();
        self.work.send(Box::new(move |task| _ = reply.send(task.play(scene, work)))).ok();

        let mut stuck = pin!(control.stuck(limit.duration()));
        let (mut done, mut signals) = (pin!(done), Signals::of(step));
        let scene = loop {
            tokio::select! {
                biased;
                scene = &mut done => break scene,
                signal = signals.next() => control.signal(signal),
                () = &mut stuck => {
                    self.abandon(step);
                    return Err(if control.is_killed() { work::killed() } else { limit.failure() });
                }
            }
        };
        guard.0 = None;
        scene.map_err(|_| {
            Failure::new("JOBGATE-INTERNAL", "the task met a defect in jobgate; see the gateway's log")
        })
    }
}

fn serve(mut task: Task, inbox: &Receiver<Work>, pool: &Weak<Pool>, idle_timeout: Duration) {
    loop {
        match inbox.recv_timeout(idle_timeout) {
            Ok(work) => work(&mut task),
            Err(RecvTimeoutError::Timeout) => {
                if pool.upgrade().is_some_and(|pool| pool.time_out(thread::current().id())) {
                    task.reopen();
                }
            }
            Err(RecvTimeoutError::Disconnected) => return task.retire(),
        }
    }
}

/// A step that is abandoned leaves no script running.
struct KillOnDrop(Option<Arc<Control>>);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        if let Some(control) = &self.0 {
            control.signal(Signal::Kill);
        }
    }
}
