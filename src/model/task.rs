//! The history entry of one step.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::serde::timestamp::microsecond;
use serde::{Deserialize, Serialize};

use super::contents::Apart;
use super::is_default;
use super::job::LockUse;
use super::path::ObjectPath;

/// Why a step failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// JobScheduler's message code where it has one (`SCHEDULER-280`), else `JOBGATE-` and a word.
    pub code: String,
    pub text: String,
}

impl Failure {
    pub fn new(code: &str, text: impl fmt::Display) -> Self {
        Self { code: code.to_owned(), text: text.to_string() }
    }

    pub fn interrupted() -> Self {
        Self::new("JOBGATE-INTERRUPTED", "the step was cut off when its gateway stopped or lost its lease")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.code, self.text)
    }
}

/// What started a task, in JobScheduler's words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    #[default]
    Order,
    Queue,
    QueueAt,
    PeriodOnce,
    PeriodSingle,
    PeriodRepeat,
    Directory,
    Wake,
    DelayAfterError,
}

impl Cause {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Order => "order",
            Self::Queue => "queue",
            Self::QueueAt => "queue_at",
            Self::PeriodOnce => "period_once",
            Self::PeriodSingle => "period_single",
            Self::PeriodRepeat => "period_repeat",
            Self::Directory => "directory",
            Self::Wake => "wake",
            Self::DelayAfterError => "delay_after_error",
        }
    }
}

/// What a running step is asked to do from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// A script that is called again and again is not called again. Other jobs finish as usual.
    End,
    Kill,
    /// SIGTERM, and SIGKILL that much later, if at all.
    Terminate {
        kill_after: Option<Duration>,
    },
    Pause,
    Continue,
}

/// Its serialised form is the stored one, as for an order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// Rises in the order in which entries become visible.
    pub id: i64,
    /// The id that `start_job` answered with, if the task had to wait and so has a later `id`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub promised_id: Option<i64>,
    pub job: ObjectPath,
    pub history_id: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub chain: Option<ObjectPath>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub state: String,
    /// The order's step before this one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: Cause,
    #[serde(with = "microsecond::required")]
    pub started: Timestamp,
    #[serde(default, skip_serializing_if = "is_default", with = "microsecond::optional")]
    pub ended: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exit_code: i32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<Failure>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub state_text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pid: Option<u32>,
    /// Where its log is, if that is too large for its row.
    #[serde(default, skip_serializing_if = "is_default")]
    pub log_apart: Option<Apart>,
    /// Set while it runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub claim: Option<Claim>,
}

impl Task {
    /// The id that callers and scripts know it by.
    pub fn public_id(&self) -> i64 {
        self.promised_id.unwrap_or(self.id)
    }
}

/// A node's hold on a running step, with all that another node must know to respect or recover it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub node: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub locks: Vec<LockUse>,
    #[serde(skip_serializing_if = "is_default")]
    pub process_class: Option<ObjectPath>,
    pub content_bytes: usize,
    pub has_effects: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub signal: Option<Signal>,
}
