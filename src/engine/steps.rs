//! Runs a step, and reports its end to the writer.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::FutureExt;
use jiff::Timestamp;
use tokio::sync::watch;

use super::lease::Term;
use super::{Engine, Error};
use crate::jobs::log::StepLog;
use crate::jobs::step::Step;
use crate::model::contents::Contents;
use crate::model::definitions::Definitions;
use crate::model::job::{Job, LogLevel};
use crate::model::order::Order;
use crate::model::outcome::{ChildResult, Outcome};
use crate::model::task::{Failure, Signal};

/// Between tries while the store is not available.
const PAUSE: Duration = Duration::from_millis(500);

/// A step whose claim is being committed.
pub struct Assignment {
    pub task_id: i64,
    pub public_id: i64,
    pub started: Timestamp,
    pub order: Order,
    pub contents: Contents,
    pub job: Arc<Job>,
    pub definitions: Arc<Definitions>,
}

pub struct Ended {
    pub outcome: Outcome,
    pub log: Bytes,
    pub pid: Option<u32>,
    pub took: Duration,
}

/// How the engine reaches a step that runs here.
pub struct Handle {
    pub log: StepLog,
    signals: watch::Sender<Option<Signal>>,
    saved_bytes: AtomicUsize,
}

impl Handle {
    /// A signal that it has had already is not given again.
    pub fn signal(&self, signal: Signal) {
        self.signals.send_if_modified(|last| last.replace(signal) != Some(signal));
    }

    /// The end of its log, if that has grown since the last call.
    pub fn unsaved_log(&self, most: usize) -> Option<Vec<u8>> {
        let written = self.log.written();
        (self.saved_bytes.swap(written, Ordering::Relaxed) != written).then(|| self.log.excerpt(most))
    }
}

fn new_log(order: &Order, job: &Job, definitions: &Definitions) -> StepLog {
    let node = definitions.node_at(&order.place).map(|node| &node.params);
    let params = [&definitions.params, &job.params, &order.params].into_iter().chain(node);
    StepLog::new(
        job.log_level,
        definitions.settings.limits.log_bytes,
        params
            .flat_map(|params| params.secrets())
            .chain(order.origin.loose_secrets.iter().map(String::as_str))
            .collect(),
    )
}

impl Engine {
    /// `term` is the one in which the step was claimed.
    pub(super) fn spawn_step(&self, assignment: Assignment, term: Option<Term>) {
        let log = new_log(&assignment.order, &assignment.job, &assignment.definitions);
        let (sender, signals) = watch::channel(None);
        self.0.steps.insert(
            assignment.task_id,
            Handle { log: log.clone(), signals: sender, saved_bytes: AtomicUsize::new(0) },
        );
        let engine = self.clone();
        self.0.runtime.spawn(async move {
            let ended = engine.run_claimed(&assignment, &log, signals, term).await;
            let Assignment { task_id, definitions, .. } = assignment;
            engine.commit_end(task_id, ended.map(Arc::new), &log, definitions).await;
            engine.0.steps.remove(&task_id);
        });
    }

    pub(super) fn signal_step(&self, task: i64, signal: Signal) {
        if let Some(step) = self.0.steps.get(&task) {
            step.signal(signal);
        }
    }

    /// `None` if the step was cut off, rather than ending by itself.
    async fn run_claimed(
        &self,
        assignment: &Assignment,
        log: &StepLog,
        signals: watch::Receiver<Option<Signal>>,
        term: Option<Term>,
    ) -> Option<Ended> {
        let Assignment { order, contents, job, definitions, .. } = assignment;
        let may_run = || term.is_some() && self.0.lease.term() == term && !self.0.drained.is_cancelled();
        let (contents, children) = self.read_input(order, contents).await;
        if !may_run() {
            return None;
        }
        let step = Step {
            task_id: assignment.public_id,
            started: assignment.started,
            order,
            contents: &contents,
            job,
            definitions,
            children: &children,
            log,
            signals: Some(signals),
            instance: self.instance(),
        };
        let ended = self.run(&step).await;
        // A failure may then be the work of the watchdog or of the shutdown. A success is the job's own.
        (may_run() || ended.outcome.failure().is_none()).then_some(ended)
    }

    /// What was too large for the writer to read: bodies that lie apart, and children's results.
    async fn read_input(&self, order: &Order, contents: &Contents) -> (Contents, Vec<ChildResult>) {
        let family = order.progress.resume.as_ref().and_then(|resume| resume.family);
        let is_whole = contents.unread(&order.progress.apart) == 0;
        if family.is_none() && is_whole {
            return (contents.clone(), Vec::new());
        }
        loop {
            let (history_id, mut contents) = (order.history_id, contents.clone());
            let read = self.read(move |tx| {
                // An operator may have replaced the payload since the claim.
                if !is_whole && let Some(order) = tx.outline(history_id)? {
                    contents = tx.contents(&order)?;
                }
                let family = family.map(|id| tx.family(id)).transpose()?.flatten();
                Ok((
                    contents,
                    family.map(|family| tx.child_results(&family)).transpose()?.unwrap_or_default(),
                ))
            });
            match read.await {
                Ok(input) => return input,
                Err(_unavailable) => tokio::time::sleep(PAUSE).await,
            }
        }
    }

    /// Keeps trying, since a step whose end is known should not run again.
    async fn commit_end(
        &self,
        task: i64,
        ended: Option<Arc<Ended>>,
        log: &StepLog,
        definitions: Arc<Definitions>,
    ) {
        loop {
            let written = match &ended {
                Some(ended) => self.write_end(task, ended.clone(), definitions.clone()).await,
                None => {
                    let log = log.text();
                    self.write(move |turn| Ok(turn.interrupt(task, Some(&log))?)).await
                }
            };
            if written.is_ok() || self.0.closing.is_cancelled() {
                return;
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn write_end(
        &self,
        task: i64,
        ended: Arc<Ended>,
        definitions: Arc<Definitions>,
    ) -> Result<(), Error> {
        let mut stash = self.stash(ended.outcome.bodies().chain([ended.log.clone()]).collect()).await?;
        let (items, bodies) = (stash.add_items(&ended).await?, stash.offer());
        self.write(move |turn| Ok(turn.offer(bodies).end_step(task, &ended, items, &definitions)?)).await
    }

    /// For a step with no effects, whose start and end share a commit.
    pub(super) async fn run_unclaimed(
        &self,
        task_id: i64,
        started: Timestamp,
        order: &Order,
        contents: &Contents,
        job: &Arc<Job>,
        definitions: &Arc<Definitions>,
    ) -> Ended {
        let (log, instance) = (&new_log(order, job, definitions), self.instance());
        self.run(&Step {
            task_id,
            started,
            order,
            contents,
            job,
            definitions,
            children: &[],
            log,
            signals: None,
            instance,
        })
        .await
    }

    async fn run(&self, step: &Step<'_>) -> Ended {
        let began = Instant::now();
        let defect = |_| {
            Outcome::failed(Failure::new(
                "JOBGATE-INTERNAL",
                "the job met a defect in jobgate; see the gateway's log",
            ))
        };
        let mut outcome =
            AssertUnwindSafe(self.0.runner.run(step)).catch_unwind().await.unwrap_or_else(defect);
        if let Err(failure) = outcome.check(step.order, step.definitions) {
            outcome = Outcome::failed(failure);
        }
        outcome.params.secrets().for_each(|secret| step.log.hide(secret));
        let secrets = step.log.secrets();
        outcome.mask(&secrets);
        outcome.note_loose_secrets(step.order, step.contents.payload.as_ref(), &secrets);
        if let Some(failure) = outcome.failure() {
            step.log.write(LogLevel::Error, failure);
        }
        let took = Duration::from_micros(began.elapsed().as_micros().try_into().unwrap_or(u64::MAX));
        Ended { outcome, log: step.log.text().into(), pid: step.log.pid(), took }
    }
}
