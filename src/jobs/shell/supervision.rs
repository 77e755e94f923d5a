//! Carries a step's timeout and signals to its process.

use std::future::pending;
use std::pin::pin;

use nix::sys::signal::Signal as Unix;
use tokio::time::{Instant, sleep_until};

use crate::jobs::process::{Processes, Remote};
use crate::jobs::step::Step;
use crate::jobs::work::{self, Signals};
use crate::model::task::{Failure, Signal};

/// Passes on signals and the timeout until `running` is done. Also returns why it was stopped, if it was.
pub async fn supervise<T>(
    running: impl Future<Output = T>,
    remote: Remote,
    processes: &Processes,
    step: &Step<'_>,
) -> (T, Option<Failure>) {
    let mut guard = KillOnDrop(Some(remote.clone()));
    let (mut running, mut signals) = (pin!(running), Signals::of(step));
    let mut timeout = pin!(work::timeout(step.job.timeout));
    let (mut stopped, mut kill_at, mut has_timed_out) = (None, None, false);
    loop {
        let to_send: &[Unix] = tokio::select! {
            biased;
            finished = &mut running => {
                guard.0 = None;
                return (finished, stopped);
            }
            failure = &mut timeout, if !has_timed_out => {
                (stopped, has_timed_out) = (stopped.or(Some(failure)), true);
                &[Unix::SIGKILL]
            }
            () = reached(kill_at) => {
                kill_at = None;
                &[Unix::SIGKILL]
            }
            signal = signals.next() => {
                if let Signal::Terminate { kill_after } = signal {
                    kill_at = kill_after.and_then(|grace| Instant::now().checked_add(grace));
                }
                if let Signal::Kill | Signal::Terminate { .. } = signal {
                    stopped.get_or_insert_with(work::killed);
                }
                unix_signals(signal)
            }
        };
        let remote = remote.clone();
        let sent = processes.on_thread(move || to_send.iter().for_each(|signal| remote.signal(*signal)));
        sent.await.ok();
    }
}

/// A step that is abandoned leaves no process behind.
struct KillOnDrop(Option<Remote>);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        if let Some(remote) = &self.0 {
            remote.signal(Unix::SIGKILL);
        }
    }
}

async fn reached(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}

fn unix_signals(signal: Signal) -> &'static [Unix] {
    match signal {
        Signal::End => &[],
        Signal::Kill => &[Unix::SIGKILL],
        // A paused process would not see it.
        Signal::Terminate { .. } => &[Unix::SIGTERM, Unix::SIGCONT],
        Signal::Pause => &[Unix::SIGSTOP],
        Signal::Continue => &[Unix::SIGCONT],
    }
}
