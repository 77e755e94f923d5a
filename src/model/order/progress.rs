//! How far an order has got, and what it needs in order to go on.

use jiff::Timestamp;
use jiff::fmt::serde::timestamp::microsecond;
use serde::{Deserialize, Serialize};

use super::{Phase, Place};
use crate::model::contents::{Apart, ParamApart};
use crate::model::is_default;
use crate::model::task::Failure;

/// What an order has been through.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    #[serde(skip_serializing_if = "is_default", with = "microsecond::optional")]
    pub started: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default", with = "microsecond::optional")]
    pub ended: Option<Timestamp>,
    /// It counts toward its chain's `max_orders`.
    #[serde(skip_serializing_if = "is_default")]
    pub admitted: bool,
    /// No step has started since it was reset, so it stands for its next run.
    #[serde(skip_serializing_if = "is_default")]
    pub is_reset: bool,
    /// Counts the nodes entered. Repeats of a step share a visit, and so an idempotency key.
    pub visit: u32,
    /// Counts its history entries.
    #[serde(skip_serializing_if = "is_default")]
    pub steps: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub last_task: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub last_step_failed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub setbacks: u32,
    /// Crashes during the present step.
    #[serde(skip_serializing_if = "is_default")]
    pub interruptions: u32,
    /// Children made so far, by all of its splits.
    #[serde(skip_serializing_if = "is_default")]
    pub children: u32,
    /// A job has answered the caller.
    #[serde(skip_serializing_if = "is_default")]
    pub responded: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub error: Option<Failure>,
    #[serde(skip_serializing_if = "is_default")]
    pub failed_at: Option<Box<FailedAt>>,
    #[serde(skip_serializing_if = "is_default")]
    pub resume: Option<Resume>,
    #[serde(skip_serializing_if = "is_default")]
    pub ending: Option<Ending>,
    /// The children that it was waiting for when it was cancelled.
    #[serde(skip_serializing_if = "is_default")]
    pub abandoned: Option<i64>,
    /// What it will wait for once it is no longer [`Phase::Behind`].
    #[serde(skip_serializing_if = "is_default")]
    pub phase_after: Option<Phase>,
    /// When it ended, a secret was erased from its payload.
    #[serde(skip_serializing_if = "is_default")]
    pub payload_masked: bool,
    /// The size of its contents, 0 only if it has none, so that the engine can bound the bytes that it loads.
    #[serde(skip_serializing_if = "is_default")]
    pub content_bytes: usize,
    /// Those of its payload, request and response that are too large for its row.
    #[serde(skip_serializing_if = "is_default")]
    pub apart: [Option<Apart>; 3],
    /// Likewise for its parameters, as they were when it was last saved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub params_apart: Vec<ParamApart>,
    /// The keys of its steps' large logs and reports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub records_apart: Vec<i64>,
}

impl Progress {
    /// Of all that lies apart and goes when the order does.
    pub fn keys_apart(&self) -> impl Iterator<Item = i64> {
        let bodies = self.apart.iter().flatten().chain(self.params_apart.iter().map(|param| &param.apart));
        bodies.map(|apart| apart.key).chain(self.records_apart.iter().copied())
    }
}

/// Why an order is being ended from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Its step is killed. A repeating order comes again.
    Cancelled,
    /// Its step may finish, and it does not come again.
    Removed,
    /// As `Removed`, and another order takes its id.
    Replaced,
}

/// What a step that paused needs in order to go on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resume {
    /// The job's own note.
    pub memo: String,
    /// The children that it waited for.
    pub family: Option<i64>,
}

/// Where a failed order goes on when it is retried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedAt {
    pub place: Place,
    pub outer: Option<Place>,
    pub visit: u32,
    pub resume: Option<Resume>,
}
