//! Runs orders. These are the operations that every protocol shares.
//!
//! A change returns once it is synced to disk. Whatever is returned has its secrets masked.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::jobs::runner::Runner;
use crate::jobs::step::{Host, Instance};
use crate::model::command::{Command, NewOrder, OrderRef, Refusal};
use crate::model::contents::Payload;
use crate::model::definitions::Definitions;
use crate::model::history::*;
use crate::model::order::{Order, Target};
use crate::model::path::ObjectPath;
use crate::model::switches::Switches;
use crate::model::task::Task;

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

/// A handle; clones share one engine.
#[derive(Clone)]
pub struct Engine;

#[allow(unused_variables)]
impl Engine {
    /// Opens the store and recovers what a crash left. No step starts before [`Self::begin`].
    pub async fn open(options: Options, definitions: Arc<Definitions>) -> Result<Self, StartError> {
        unimplemented!()
    }
    /// Starts running steps, timers and order sources.
    pub async fn begin(&self, host: Arc<dyn Host>) -> Result<(), Error> {
        unimplemented!()
    }
    /// Puts new definitions in force. Running steps end under those that they began with.
    pub async fn reload(&self, definitions: Arc<Definitions>) -> Result<(), Error> {
        unimplemented!()
    }
    /// Starts no more steps but those of orders whose callers are waiting here, and returns when none runs.
    /// After `timeout` the rest are killed, and run again at the next start.
    pub async fn drain(&self, timeout: Option<Duration>) {
        unimplemented!()
    }
    /// Leaves the cluster and closes the store.
    pub async fn close(&self) {
        unimplemented!()
    }

    pub fn definitions(&self) -> Arc<Definitions> {
        unimplemented!()
    }
    /// Changes with each reload.
    pub fn watch_definitions(&self) -> tokio::sync::watch::Receiver<Arc<Definitions>> {
        unimplemented!()
    }
    pub fn instance(&self) -> &Instance {
        unimplemented!()
    }
    pub fn runner(&self) -> &Runner {
        unimplemented!()
    }
    pub fn started(&self) -> Timestamp {
        unimplemented!()
    }
    /// `sqlite` or `postgresql`.
    pub fn store_name(&self) -> &'static str {
        unimplemented!()
    }
    /// It has begun, is not draining, and its last commit worked.
    pub fn is_ready(&self) -> bool {
        unimplemented!()
    }
    pub fn counts(&self) -> Counts {
        unimplemented!()
    }

    pub async fn add(&self, order: NewOrder) -> Result<Added, Error> {
        unimplemented!()
    }
    /// Adds an order and waits. If the time runs out, the order is returned as it is then.
    pub async fn call(&self, order: NewOrder, wait: Wait) -> Result<OrderDetail, Error> {
        unimplemented!()
    }
    /// Waits for an order that exists.
    pub async fn wait(&self, order: OrderRef, wait: Wait) -> Result<OrderDetail, Error> {
        unimplemented!()
    }
    /// Returns the order or task that the command made or changed. With an `actor`, it is recorded who did it.
    pub async fn execute(&self, command: Command, actor: Option<String>) -> Result<Option<Order>, Error> {
        unimplemented!()
    }
    /// True the first time that the cluster sees this key; it is forgotten at `until`.
    pub async fn first_use(&self, key: String, until: Timestamp) -> Result<bool, Error> {
        unimplemented!()
    }
    /// Takes or keeps a duty that one node at a time may do, such as polling a source. Returns what its
    /// holders have remembered (at first nothing), or `None` if another node holds it.
    pub async fn hold_duty(&self, duty: &str) -> Result<Option<String>, Error> {
        unimplemented!()
    }
    /// Lets another node take it.
    pub async fn release_duty(&self, duty: &str) -> Result<(), Error> {
        unimplemented!()
    }
    /// Commits orders and the duty's new memory together; `None`, with no change, if the duty was lost.
    pub async fn commit_duty(
        &self,
        duty: &str,
        orders: Vec<NewOrder>,
        memory: Option<String>,
    ) -> Result<Option<Vec<Result<Added, Refusal>>>, Error> {
        unimplemented!()
    }

    pub async fn order(&self, order: OrderRef) -> Result<OrderDetail, Error> {
        unimplemented!()
    }
    pub async fn orders(&self, filter: OrderFilter) -> Result<OrderPage, Error> {
        unimplemented!()
    }
    /// The orders that will wake next, soonest first.
    pub async fn coming_starts(&self, target: Option<Target>, limit: usize) -> Result<Vec<Order>, Error> {
        unimplemented!()
    }
    /// By `id` or `promised_id`. A task that is still queued is the order with that history id.
    pub async fn task(&self, id: i64) -> Result<Option<Task>, Error> {
        unimplemented!()
    }
    pub async fn tasks(&self, job: ObjectPath, range: TaskRange) -> Result<Vec<Task>, Error> {
        unimplemented!()
    }
    /// By `Task::id`; of a running task, what it has written so far.
    pub async fn log(&self, task: i64) -> Result<String, Error> {
        unimplemented!()
    }
    pub async fn reports(&self, history_id: i64) -> Result<Vec<ReportInfo>, Error> {
        unimplemented!()
    }
    pub async fn report(&self, history_id: i64, task: i64, name: String) -> Result<Option<Payload>, Error> {
        unimplemented!()
    }
    pub async fn overview(&self) -> Result<Overview, Error> {
        unimplemented!()
    }
    /// Oldest first; minutes in which nothing ended are left out.
    pub async fn activity(&self, since: Timestamp) -> Result<Vec<Activity>, Error> {
        unimplemented!()
    }
    /// Newest first.
    pub async fn audit(&self, history_id: Option<i64>, limit: usize) -> Result<Vec<AuditEntry>, Error> {
        unimplemented!()
    }
    pub async fn nodes(&self) -> Result<Vec<ClusterNode>, Error> {
        unimplemented!()
    }
}
