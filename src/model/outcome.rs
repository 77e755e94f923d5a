//! What a step gives back.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::command::{Command, Start};
use super::contents::{Payload, Report, Response};
use super::order::{Status, Target};
use super::params::Params;
use super::task::Failure;

#[derive(Clone, Debug, Default)]
pub enum Verdict {
    #[default]
    Succeeded,
    /// The order takes the error path, but the job is sound: a script returned false.
    Declined(Failure),
    /// The order takes the error path, unless the failure stops the job.
    Failed(Failure),
    /// The step runs again later, with `memo`. The order is a row with a timer until then.
    Again { after: Duration, memo: String, leaves_entry: bool },
    /// Makes children. If it waits, the step runs again when they have ended, with `memo` and their results.
    Split(Box<Split>),
}

#[derive(Clone, Debug)]
pub struct Split {
    pub target: Target,
    pub state: Option<String>,
    pub end_state: Option<String>,
    /// For every child, beneath its own.
    pub params: Params,
    pub items: Vec<Item>,
    /// The most children under way at once; 1 is sequential.
    pub limit: Option<u32>,
    /// Once a child has failed, no more are made.
    pub stop_at_failure: bool,
    pub wait: bool,
    pub memo: String,
}

/// A child before it is made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Item {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "Params::is_empty")]
    pub params: Params,
    pub payload: Option<Payload>,
}

#[derive(Clone, Debug)]
pub struct ChildResult {
    pub id: String,
    pub status: Status,
    pub error: Option<Failure>,
    /// Those that it has in addition to its split's, or with other values.
    pub params: Params,
    pub payload: Option<Payload>,
}

/// Where a script sends its order, whatever the verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Jump {
    State(String),
    Setback,
    Remove,
}

/// All of it is committed together, also after a failure.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub verdict: Verdict,
    /// A signal is its negative number. A failure with none counts as 1.
    pub exit_code: Option<i32>,
    /// An error of the task that leaves the order's way to the verdict.
    pub task_error: Option<Failure>,
    /// The order's parameters are dropped before `params` is merged.
    pub clear_params: bool,
    pub params: Params,
    /// `Some(None)` clears the payload.
    pub payload: Option<Option<Payload>>,
    pub response: Option<Response>,
    pub reports: Vec<Report>,
    pub title: Option<String>,
    pub state_text: Option<String>,
    pub priority: Option<i32>,
    pub end_state: Option<Option<String>>,
    pub jump: Option<Jump>,
    /// Of the next step.
    pub start: Start,
    pub suspend: bool,
    pub commands: Vec<Command>,
}

impl Outcome {
    pub fn failed(failure: Failure) -> Self {
        Self { verdict: Verdict::Failed(failure), ..Self::default() }
    }

    /// Why the order takes the error path.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.verdict {
            Verdict::Declined(failure) | Verdict::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// What counts against the job.
    pub fn job_error(&self) -> Option<&Failure> {
        match &self.verdict {
            Verdict::Failed(failure) => Some(failure),
            _ => self.task_error.as_ref(),
        }
    }

    pub fn exit_code(&self) -> i32 {
        self.exit_code.unwrap_or(i32::from(self.failure().or(self.job_error()).is_some()))
    }
}

impl From<Result<Self, Failure>> for Outcome {
    fn from(result: Result<Self, Failure>) -> Self {
        result.unwrap_or_else(Self::failed)
    }
}
