//! What ends a script from outside: signals, and the limit on the time of one call.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::scene::Scene;
use crate::jobs::work::{self, TIMED_OUT};
use crate::model::task::{Failure, Signal};

/// How often a script that waits looks for signals.
pub const LOOK_AGAIN: Duration = Duration::from_millis(20);

/// What a step has been asked to do, shared with its task's thread.
#[derive(Default)]
pub struct Control {
    ending: AtomicBool,
    killed: AtomicBool,
    paused: AtomicBool,
    /// Set by each look that the task takes at its clock.
    has_looked: AtomicBool,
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

    /// Resolves when the script has not looked at its clock for that long, or after it was killed. The engine
    /// does not look inside some of its own loops, such as `new Array(4e9).join()`.
    pub async fn stuck(&self, limit: Duration) {
        const TICK: Duration = Duration::from_secs(1);
        let mut silence = Duration::ZERO;
        while silence <= if self.is_killed() { TICK } else { limit } {
            tokio::time::sleep(TICK).await;
            silence = if self.has_looked.swap(false, Relaxed) { Duration::ZERO } else { silence + TICK };
        }
    }
}

/// Times one call of a script.
pub struct Clock {
    control: Arc<Control>,
    started: Cell<Instant>,
    limit: TimeLimit,
    /// Once it has been told, a script cannot talk its way out.
    interruption: OnceCell<Failure>,
}

impl Clock {
    pub fn start(scene: &Scene) -> Self {
        Self {
            control: scene.control.clone(),
            started: Cell::new(Instant::now()),
            limit: TimeLimit::of(scene),
            interruption: OnceCell::new(),
        }
    }

    /// Fails if the call must end, and blocks while the task is paused.
    pub fn check(&self) -> Result<(), Failure> {
        loop {
            self.control.has_looked.store(true, Relaxed);
            if !self.control.paused.load(Relaxed) || self.control.is_killed() {
                break;
            }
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
        match self.limit {
            TimeLimit::Elapsed(_) => work(),
            TimeLimit::Computing(_) => self.uncounted(work),
        }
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
        (self.started.get().elapsed() > self.limit.duration()).then(|| self.limit.failure())
    }
}

#[derive(Clone, Copy)]
pub enum TimeLimit {
    /// The job's `timeout`, which counts waits too.
    Elapsed(Duration),
    /// For a job with none.
    Computing(Duration),
}

impl TimeLimit {
    pub fn of(scene: &Scene) -> Self {
        scene.job.timeout.map_or(Self::Computing(scene.limits().script_time), Self::Elapsed)
    }

    pub fn duration(self) -> Duration {
        let (Self::Elapsed(duration) | Self::Computing(duration)) = self;
        duration
    }

    pub fn failure(self) -> Failure {
        let Self::Computing(limit) = self else { return work::timed_out(self.duration()) };
        let cause = format!("The script computed for more than {} s", limit.as_secs_f64());
        Failure::new(TIMED_OUT, format_args!("{cause}; give its job a `timeout` to allow more"))
    }
}

pub fn is_interruption(failure: &Failure) -> bool {
    failure.code == TIMED_OUT || failure.code == work::killed().code
}
