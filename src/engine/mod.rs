//! Runs orders. [`Engine`] has the operations that every protocol shares.
//!
//! One thread writes. It takes all changes that have queued up, applies them in one [`turn::Turn`], starts
//! the steps that can start, and commits. Only then are callers answered and steps run.
//!
//! A change returns once it is synced to disk. Whatever is returned has its secrets masked.

mod ahead;
mod board;
mod changes;
mod chores;
mod folders;
mod ids;
mod lease;
mod lifecycle;
mod loan;
mod reads;
mod sources;
mod stash;
mod steps;
mod turn;
mod waiters;
mod waits;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dashmap::DashMap;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::lifecycle::lock_data_folder;
pub use self::loan::Loan;
use crate::jobs::runner::Runner;
use crate::jobs::step::Instance;
use crate::model::command::Refusal;
use crate::model::definitions::Definitions;
use crate::model::history::Group;
use crate::model::order::Order;
use crate::model::path::ObjectPath;
use crate::model::switches::Switches;
use crate::model::task::Task;
use crate::store::Store;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Nothing was acknowledged; the cause is in the log.
    #[error("the store is not available; try again later")]
    Unavailable,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StartError(String);

pub struct Options {
    pub data_folder: PathBuf,
    /// A PostgreSQL URL; with none, the store is SQLite in the data folder.
    pub database: Option<String>,
    pub host: String,
    pub port: u16,
}

/// An order as it was when it was accepted.
#[derive(Clone, Debug)]
pub struct Added {
    pub order: Order,
    /// Its key was known, and this is the first order with that key as it is now.
    pub repeated: bool,
}

impl Added {
    /// As its caller gets it.
    fn announced(self) -> Self {
        tracing::debug!(order = self.order.id, history_id = self.order.history_id, "order accepted");
        Self { order: self.order.masked(), ..self }
    }
}

/// What a wait waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// A job has sent a response, or the order has ended.
    Answered,
    Ended,
}

#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub until: Until,
    pub timeout: Duration,
    /// If the time runs out or the wait is dropped, an order that has not begun is cancelled.
    pub cancel_unbegun: bool,
}

/// The gateway's work at one moment, in the whole cluster.
#[derive(Clone, Debug)]
pub struct Overview {
    pub switches: Arc<Switches>,
    /// How many live orders there are of each sort.
    pub groups: Vec<(Group, usize)>,
    pub running: Vec<Task>,
}

/// Counted since this process started.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub commits: u64,
    pub failed_commits: u64,
    pub orders_added: u64,
    pub orders_succeeded: u64,
    pub orders_failed: u64,
    pub orders_cancelled: u64,
    pub steps_succeeded: u64,
    pub steps_failed: u64,
}

/// One job's steps that have ended in this process.
#[derive(Clone, Debug, Default)]
pub struct JobTally {
    pub steps: u64,
    /// That of the latest.
    pub state_text: String,
}

/// A handle; clones share one engine.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    instance: Instance,
    started: Timestamp,
    definitions: watch::Sender<Arc<Definitions>>,
    store: Store,
    inbox: writer::Inbox,
    ids: ids::Ids,
    lease: lease::Lease,
    runner: Runner,
    /// The steps that run here, by task id, until their ends are committed.
    steps: DashMap<i64, steps::Handle>,
    /// Held while a large body is being written.
    stashing: tokio::sync::Mutex<()>,
    counts: Mutex<Counts>,
    job_tallies: DashMap<ObjectPath, JobTally>,
    has_begun: AtomicBool,
    last_commit_worked: AtomicBool,
    draining: CancellationToken,
    drained: CancellationToken,
    closing: CancellationToken,
    sources: TaskTracker,
    runtime: tokio::runtime::Handle,
}

impl Engine {
    pub fn definitions(&self) -> Arc<Definitions> {
        self.0.definitions.borrow().clone()
    }

    /// Changes with each reload.
    pub fn watch_definitions(&self) -> watch::Receiver<Arc<Definitions>> {
        self.0.definitions.subscribe()
    }

    pub fn instance(&self) -> &Instance {
        &self.0.instance
    }

    pub fn runner(&self) -> &Runner {
        &self.0.runner
    }

    pub fn started(&self) -> Timestamp {
        self.0.started
    }

    /// `sqlite` or `postgresql`.
    pub fn store_name(&self) -> &'static str {
        if self.0.store.is_shared() { "postgresql" } else { "sqlite" }
    }

    /// It has begun, is not draining, and its last commit worked.
    pub fn is_ready(&self) -> bool {
        self.0.has_begun.load(Ordering::Relaxed)
            && self.0.last_commit_worked.load(Ordering::Relaxed)
            && !self.0.draining.is_cancelled()
    }

    pub fn job_tally(&self, job: &ObjectPath) -> JobTally {
        self.0.job_tallies.get(job).map(|tally| tally.clone()).unwrap_or_default()
    }

    pub fn counts(&self) -> Counts {
        *self.0.counts.lock()
    }
}
