//! The thread on which a task's scripts run, and how a step reaches it.

use std::pin::pin;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::thread::{self, ThreadId};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::timeout;

use super::clock::Control;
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
/// For a killed script to notice. One that is inside a long call of the engine is then left to end alone.
const KILL_GRACE: Duration = Duration::from_secs(5);

type Work = Box<dyn FnOnce(&mut Task) + Send>;

/// Dropping it lets the task end.
pub struct TaskThread {
    work: Sender<Work>,
    id: ThreadId,
}

impl TaskThread {
    pub fn start(services: &Arc<Services>, pool: Option<&Arc<Pool>>) -> Result<Self, Failure> {
        let (work, inbox) = mpsc::channel();
        let idle_timeout = pool.map_or(Duration::MAX, |pool| pool.idle_timeout.max(SHORTEST_IDLE_TIMEOUT));
        let (services, pool) = (services.clone(), pool.map(Arc::downgrade).unwrap_or_default());
        let thread = thread::Builder::new()
            .name("script".into())
            .stack_size(STACK_BYTES)
            .spawn(move || serve(Task::new(services), &inbox, &pool, idle_timeout))
            .map_err(|error| script_error(format_args!("The task could not be started: {error}")))?;
        Ok(Self { work, id: thread.thread().id() })
    }

    pub fn id(&self) -> ThreadId {
        self.id
    }

    pub fn warm_up(&self, scene: Box<Scene>) {
        self.work.send(Box::new(move |task| task.warm_up(scene))).ok();
    }

    /// Has the task work on the scene, and passes on the step's signals meanwhile.
    pub async fn run(
        &self,
        step: &Step<'_>,
        scene: Box<Scene>,
        work: impl FnOnce(&mut Task) + Send + 'static,
    ) -> Result<Box<Scene>, Failure> {
        let mut guard = KillOnDrop(Some(scene.control.clone()));
        let control = scene.control.clone();
        if let Some(signal) = step.signals.as_ref().and_then(|signals| *signals.borrow()) {
            control.signal(signal);
        }
        let (reply, done) = oneshot::channel();
        self.work.send(Box::new(move |task| _ = reply.send(task.play(scene, work)))).ok();

        let (mut done, mut signals) = (pin!(done), Signals::of(step));
        let scene = loop {
            tokio::select! {
                biased;
                scene = &mut done => break scene,
                signal = signals.next() => control.signal(signal),
            }
            if control.is_killed() {
                break timeout(KILL_GRACE, &mut done).await.map_err(|_| work::killed())?;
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
