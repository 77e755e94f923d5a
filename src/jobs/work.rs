//! The shapes in which a job's work reaches the runner, and what ends it early.

use std::future::{Ready, pending, ready};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either};
use tokio::sync::watch;
use tokio::time::sleep;

use super::step::Step;
use crate::model::outcome::Outcome;
use crate::model::task::{Failure, Signal};

pub const TIMED_OUT: &str = "SCHEDULER-272";

/// Whatever waits is boxed, so that an instant job does not pay for the largest future.
pub type Work<'a> = Either<Ready<Outcome>, BoxFuture<'a, Outcome>>;

/// For a job that has its result at once.
pub fn done<'a>(outcome: impl Into<Outcome>) -> Work<'a> {
    Either::Left(ready(outcome.into()))
}

/// For a job with no process: it is dropped at its timeout, or when it is killed.
pub fn interruptible<'a>(
    step: &'a Step<'_>,
    job: impl Future<Output: Into<Outcome>> + Send + 'a,
) -> Work<'a> {
    // An `async` block keeps room for two copies of a future that it captures, and a call's is large.
    let job = Box::pin(job);
    self_supervised(async move {
        tokio::select! {
            biased;
            outcome = job => outcome.into(),
            failure = interruption(step) => Outcome::failed(failure),
        }
    })
}

/// For a job that honours the timeout and signals itself, since it has something to stop.
pub fn self_supervised<'a>(job: impl Future<Output: Into<Outcome>> + Send + 'a) -> Work<'a> {
    Either::Right(Box::pin(job.map(Into::into)))
}

/// Resolves when the step has run out of time or is told to stop.
pub async fn interruption(step: &Step<'_>) -> Failure {
    let mut signals = Signals::of(step);
    let stopped = async { while !matches!(signals.next().await, Signal::Kill | Signal::Terminate { .. }) {} };
    tokio::select! {
        failure = timeout(step.job.timeout) => failure,
        () = stopped => killed(),
    }
}

/// Resolves after `limit`, or never.
pub async fn timeout(limit: Option<Duration>) -> Failure {
    let Some(limit) = limit else { return pending().await };
    sleep(limit).await;
    timed_out(limit)
}

pub fn timed_out(limit: Duration) -> Failure {
    let seconds = limit.as_secs_f64();
    Failure::new(TIMED_OUT, format_args!("The task was killed at its timeout of {seconds} s"))
}

pub fn killed() -> Failure {
    Failure::new("SCHEDULER-728", "The task was killed on request")
}

/// A step's signals, beginning with one that was sent before anyone listened.
pub struct Signals(Option<watch::Receiver<Option<Signal>>>);

impl Signals {
    pub fn of(step: &Step<'_>) -> Self {
        let mut receiver = step.signals.clone();
        if let Some(receiver) = &mut receiver {
            receiver.mark_changed();
        }
        Self(receiver)
    }

    pub async fn next(&mut self) -> Signal {
        while let Some(receiver) = &mut self.0
            && receiver.changed().await.is_ok()
        {
            if let Some(signal) = *receiver.borrow_and_update() {
                return signal;
            }
        }
        pending().await
    }
}
