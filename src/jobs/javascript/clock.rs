//! What ends a script from outside: signals, and the limit on the time of one call.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::scene::Scene;
use crate::jobs::work;
use crate::model::task::{Failure, Signal};

/// How often a script that waits looks for signals.
pub const LOOK_AGAIN: Duration = Duration::from_millis(20);

const TIMED_OUT: &str = "SCHEDULER-272";

/// What a step has been asked to do, shared with its task's thread.
#[derive(Default)]
pub struct Control {
    ending: AtomicBool,
    killed: AtomicBool,
    paused: AtomicBool,
}

impl Control {
    pub fn signal(&self, signal: Signal) {
        match signal {
            Signal::End => self.ending.store(true, Relaxed),
            Signal::Kill | Signal::Terminate { .. } => self.killed.store(true, Relaxed),
            Signal::Pause | Signal::Continue => self.paused.store(signal == Signal::Pause, Relaxed),
        }
    }

    pub fn is_ending(&self) -> bool {
        self.ending.load(Relaxed)
    }

    pub fn is_killed(&self) -> bool {
        self.killed.load(Relaxed)
    }
}

/// Times one call of a script.
pub struct Clock {
    control: Arc<Control>,
    started: Cell<Instant>,
    /// The job's, which counts waits too.
    timeout: Option<Duration>,
    /// For a job with none. It counts only the time in which the script computes.
    script_time: Duration,
    /// Once it has been told, a script cannot talk its way out.
    interruption: OnceCell<Failure>,
}

impl Clock {
    pub fn start(scene: &Scene) -> Self {
        Self {
            control: scene.control.clone(),
            started: Cell::new(Instant::now()),
            timeout: scene.job.timeout,
            script_time: scene.limits().script_time,
            interruption: OnceCell::new(),
        }
    }

    /// Fails if the call must end, and blocks while the task is paused.
    pub fn check(&self) -> Result<(), Failure> {
        while self.control.paused.load(Relaxed) && !self.control.is_killed() {
            self.uncounted(|| std::thread::sleep(LOOK_AGAIN));
        }
        match self.reason_to_end() {
            Some(failure) => Err(self.interruption.get_or_init(|| failure).clone()),
            None => Ok(()),
        }
    }

    /// Why a check has failed, if one has.
    pub fn interruption(&self) -> Option<&Failure> {
        self.interruption.get()
    }

    /// For work in which the script waits for something else.
    pub fn waiting<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.timeout.is_some() { work() } else { self.uncounted(work) }
    }

    fn uncounted<T>(&self, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        self.started.set(self.started.get() + began.elapsed());
        result
    }

    fn reason_to_end(&self) -> Option<Failure> {
        if self.control.is_killed() {
            return Some(work::killed());
        }
        let limit = self.timeout.unwrap_or(self.script_time);
        let seconds = limit.as_secs_f64();
        (self.started.get().elapsed() > limit).then(|| {
            let text = match self.timeout {
                Some(_) => format!("The task was killed at its timeout of {seconds} s"),
                None => format!(
                    "The script computed for more than {seconds} s; give its job a `timeout` to allow more"
                ),
            };
            Failure::new(TIMED_OUT, text)
        })
    }
}

pub fn is_interruption(failure: &Failure) -> bool {
    failure.code == TIMED_OUT || failure.code == work::killed().code
}
