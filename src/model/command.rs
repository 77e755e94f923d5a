//! The changes that can be asked of the engine, whichever protocol or file asks.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;

use super::contents::{Contents, PIECE_BYTES, Payload};
use super::order::{Caller, Kind, Origin, Target};
use super::params::Params;
use super::path::ObjectPath;
use super::run_time::RunTime;
use super::switches::NodeAction;
use super::task::{Cause, Signal};

pub const MAX_ID_CHARS: usize = 250;

#[derive(Clone, Debug)]
pub enum Command {
    /// Also `start_job`, with a job as the target.
    AddOrder(Box<NewOrder>),
    ModifyOrder(OrderRef, Box<OrderChange>),
    /// Ends it, but lets a running step finish.
    RemoveOrder(OrderRef),
    /// Ends it and its children, and kills their steps.
    CancelOrder(OrderRef),
    /// Runs a failed or cancelled order again from the step where that happened, or resumes a suspended one.
    RetryOrder(OrderRef),
    /// Signals a running task, or drops a queued one.
    SignalTask {
        job: ObjectPath,
        id: i64,
        signal: Signal,
    },
    ModifyJob {
        job: ObjectPath,
        action: Option<JobAction>,
        run_time: Option<Arc<RunTime>>,
    },
    StopChain {
        chain: ObjectPath,
        stopped: bool,
    },
    ModifyNode {
        chain: ObjectPath,
        state: String,
        action: NodeAction,
    },
    /// While paused, orders are accepted and no step starts.
    Pause(bool),
}

impl Command {
    /// All that may be too large for a row.
    pub fn bodies(&self) -> Vec<Bytes> {
        match self {
            Self::AddOrder(new) => new.bodies().collect(),
            Self::ModifyOrder(_, change) => {
                let payload = change.payload.iter().flatten().map(|payload| payload.bytes.clone());
                payload.chain(change.params.large_values().map(|(_, value)| value)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// For the record of who did what.
impl fmt::Display for Command {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AddOrder(new) if new.target.chain().is_some() => {
                write!(out, "added an order to {}", new.target.path())
            }
            Self::AddOrder(new) => write!(out, "started job {}", new.target.path()),
            Self::ModifyOrder(_, change) => out.write_str(match change.suspended {
                Some(true) => "suspended the order",
                Some(false) => "resumed the order",
                None => "changed the order",
            }),
            Self::RemoveOrder(_) => out.write_str("removed the order"),
            Self::CancelOrder(_) => out.write_str("cancelled the order"),
            Self::RetryOrder(_) => out.write_str("retried the order"),
            Self::SignalTask { job, id, .. } => write!(out, "signalled task {id} of job {job}"),
            Self::ModifyJob { job, action, .. } => match action {
                Some(JobAction::Stop) => write!(out, "stopped job {job}"),
                Some(JobAction::Unstop) => write!(out, "unstopped job {job}"),
                Some(JobAction::Start | JobAction::Wake | JobAction::WakeWhenInPeriod) => {
                    write!(out, "started job {job}")
                }
                Some(JobAction::Signal(_)) => write!(out, "signalled the tasks of job {job}"),
                None => write!(out, "changed job {job}"),
            },
            Self::StopChain { chain, stopped } => {
                write!(out, "{} chain {chain}", if *stopped { "stopped" } else { "started" })
            }
            Self::ModifyNode { chain, state, .. } => write!(out, "switched node {state} of chain {chain}"),
            Self::Pause(paused) => {
                write!(out, "{} the gateway", if *paused { "paused" } else { "continued" })
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobAction {
    Stop,
    Unstop,
    /// Starts a task, even if the job is stopped.
    Start,
    /// Starts a task unless one is running or queued.
    Wake,
    WakeWhenInPeriod,
    /// To each of its running tasks.
    Signal(Signal),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// Now, or when its run time says if it has one.
    #[default]
    Unset,
    After(Duration),
    At(Timestamp),
    Never,
}

impl Start {
    pub const NOW: Self = Self::After(Duration::ZERO);

    pub fn is_after(self, now: Timestamp) -> bool {
        match self {
            Self::Unset => false,
            Self::After(delay) => !delay.is_zero(),
            Self::At(time) => time > now,
            Self::Never => true,
        }
    }
}

/// Makes adding an order safe to repeat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OrderKey {
    /// With its scope, such as the service and user.
    pub key: String,
    /// Of the request. The same key with another digest is refused.
    pub digest: String,
    /// It is remembered even after its order has been pruned.
    pub outlives_order: bool,
}

#[derive(Clone, Debug)]
pub struct NewOrder {
    pub target: Target,
    /// With none, it gets a UUIDv7.
    pub id: Option<String>,
    /// A live order with the same id is cancelled, rather than this one refused.
    pub replace: bool,
    /// It may replace only an order of the same service and user.
    pub replace_only_own: bool,
    /// It takes over the id from a run of a repeating order, and so replaces none.
    pub is_next_run: bool,
    pub start: Start,
    pub state: Option<String>,
    pub end_state: Option<String>,
    pub title: String,
    pub priority: i32,
    pub suspended: bool,
    pub params: Params,
    pub contents: Contents,
    pub run_time: Option<Arc<RunTime>>,
    pub origin: Origin,
    pub key: Option<OrderKey>,
    /// For a task: it ignores the job's run time, and restarts a stopped job.
    pub force: bool,
    /// It is refused if its service has this many orders queued.
    pub max_queued: Option<usize>,
    /// In a job's `<commands>`: they are merged over `params`, in this order, when the task ends.
    pub param_sources: Vec<ParamSource>,
}

/// A child of a `<params>` that holds `<copy_params>`.
#[derive(Clone, Debug)]
pub enum ParamSource {
    Written(Params),
    Task,
    Order,
}

impl NewOrder {
    /// All that may be too large for a row.
    pub fn bodies(&self) -> impl Iterator<Item = Bytes> {
        let bodies = self.contents.bodies().into_iter().flatten().filter(|body| body.len() > PIECE_BYTES);
        bodies.cloned().chain(self.params.large_values().map(|(_, value)| value))
    }

    pub fn new(target: Target) -> Self {
        let origin = match target {
            Target::Chain(_) => Origin::default(),
            Target::Job(_) => Origin { kind: Kind::Task, cause: Cause::Queue, ..Origin::default() },
        };
        Self {
            target,
            id: None,
            replace: true,
            replace_only_own: false,
            is_next_run: false,
            start: Start::Unset,
            state: None,
            end_state: None,
            title: String::new(),
            priority: 0,
            suspended: false,
            params: Params::default(),
            contents: Contents::default(),
            run_time: None,
            origin,
            key: None,
            force: false,
            max_queued: None,
            param_sources: Vec::new(),
        }
    }
}

/// Applied in the order of its fields.
#[derive(Clone, Debug, Default)]
pub struct OrderChange {
    pub reset: bool,
    pub run_time: Option<Arc<RunTime>>,
    pub params: Params,
    pub payload: Option<Option<Payload>>,
    pub priority: Option<i32>,
    pub state: Option<String>,
    pub end_state: Option<Option<String>>,
    pub start: Start,
    pub end_setback: bool,
    pub suspended: Option<bool>,
    pub title: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OrderRef {
    History(i64),
    /// The latest run with this id.
    Id {
        id: String,
        chain: Option<ObjectPath>,
        /// Only among the orders that came in through this service, from this user.
        owner: Option<Owner>,
    },
}

impl OrderRef {
    pub fn by_id(id: impl Into<String>, chain: Option<ObjectPath>) -> Self {
        Self::Id { id: id.into(), chain, owner: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    /// Its `url_path`.
    pub service: String,
    pub user: Option<String>,
}

impl Owner {
    pub fn made(&self, caller: Option<&Caller>) -> bool {
        caller.is_some_and(|caller| caller.service == self.service && caller.user == self.user)
    }
}

/// Why a command was not carried out. Each text is fit for a remote caller.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("there is no job chain `{0}`")]
    UnknownChain(ObjectPath),
    #[error("there is no job `{0}`")]
    UnknownJob(ObjectPath),
    #[error("job chain `{0}` has no state `{1}`")]
    UnknownState(ObjectPath, String),
    #[error("an order cannot start at `{1}`, which is an end node of `{0}`")]
    EndState(ObjectPath, String),
    #[error("there is no order `{0}`")]
    UnknownOrder(String),
    #[error("there is no web service `{0}`")]
    UnknownService(String),
    #[error("several job chains have an order `{0}`; name one with `job_chain`")]
    AmbiguousOrder(String),
    #[error("the order id `{0}` is in use")]
    IdInUse(String),
    #[error("an order id has at most {MAX_ID_CHARS} characters, and no control characters")]
    BadId,
    #[error("order `{0}` is inside a step")]
    InStep(String),
    #[error("order `{0}` has ended")]
    Ended(String),
    #[error("order `{0}` has neither failed nor been cancelled or suspended")]
    NothingToRetry(String),
    #[error("order `{0}` cannot run again, since a secret was erased from its payload; add it anew")]
    PayloadErased(String),
    #[error("an order has at most {0} parameters")]
    TooManyParams(usize),
    /// Its parameters could not be passed to a program on its way.
    #[error("{0}")]
    Undeliverable(String),
    #[error("this key was already used for a different request")]
    KeyReused,
    #[error("the service has {0} orders queued; try again later")]
    QueueFull(usize),
}
