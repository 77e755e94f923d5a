//! One run through a chain, or of a job on its own.

mod origin;
mod progress;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::fmt::serde::timestamp::microsecond;
use serde::{Deserialize, Serialize};

pub use self::origin::{Caller, Origin, Parent};
pub use self::progress::{Ending, FailedAt, Progress, Resume};
use super::is_default;
use super::params::Params;
use super::path::ObjectPath;
use super::run_time::RunTime;
use super::secrets::Secrets;

/// What an order runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Chain(ObjectPath),
    /// One step of this job, as for `start_job`. The order's state is empty.
    Job(ObjectPath),
}

impl Target {
    pub fn path(&self) -> &ObjectPath {
        match self {
            Self::Chain(path) | Self::Job(path) => path,
        }
    }

    pub fn chain(&self) -> Option<&ObjectPath> {
        match self {
            Self::Chain(path) => Some(path),
            Self::Job(_) => None,
        }
    }
}

/// Everything that is queued, retried and recovered is an order, so that each of those is written once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Order,
    /// A start of a job outside any chain. Callers know its history id as the task id.
    Task,
    /// A notification, callback, acknowledgement or forwarded result, retried with back-off.
    Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    Running,
    Suspended,
    Succeeded,
    Failed,
    Cancelled,
}

impl Status {
    pub const ALL: [Self; 6] =
        [Self::Queued, Self::Running, Self::Suspended, Self::Succeeded, Self::Failed, Self::Cancelled];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Suspended => "suspended",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|status| status.as_str().eq_ignore_ascii_case(word.trim()))
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Cancelled)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// What the order is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// A free task of its node's job.
    Ready,
    /// The end of its step, which is `last_task`.
    InStep,
    Until(#[serde(with = "microsecond::required")] Timestamp),
    /// Someone to give it a start time.
    Parked,
    /// The end of its children.
    Children,
    /// The end of the step of the order that it replaces.
    Behind,
    Ended(Status),
}

/// A node of a chain.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub target: Target,
    pub state: String,
}

/// Its serialised form is the stored one: a new field needs a default, and a changed one a migration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub history_id: i64,
    pub id: String,
    pub place: Place,
    /// The outer chain's node, while the order is inside a nested chain.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outer: Option<Place>,
    pub phase: Phase,
    #[serde(default, skip_serializing_if = "is_default")]
    pub suspended: bool,
    #[serde(with = "microsecond::required")]
    pub created: Timestamp,
    pub initial_state: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub end_state: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub state_text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub priority: i32,
    #[serde(default, skip_serializing_if = "Params::is_empty")]
    pub params: Params,
    #[serde(default, skip_serializing_if = "is_default")]
    pub run_time: Option<Arc<RunTime>>,
    pub origin: Origin,
    pub progress: Progress,
}

impl Order {
    pub fn status(&self) -> Status {
        match self.phase {
            Phase::Ended(status) => status,
            Phase::InStep => Status::Running,
            _ if self.suspended => Status::Suspended,
            _ if self.progress.resume.is_some() => Status::Running,
            _ => Status::Queued,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.status().has_ended()
    }

    /// A synchronous caller need wait no longer.
    pub fn is_answered(&self) -> bool {
        self.progress.responded || self.has_ended()
    }

    /// Its end may make a next run.
    pub fn repeats(&self) -> bool {
        self.run_time.is_some() || self.origin.permanent.is_some()
    }

    pub fn is_ready(&self) -> bool {
        self.phase == Phase::Ready && !self.suspended
    }

    pub fn wake_at(&self) -> Option<Timestamp> {
        match self.phase {
            Phase::Until(time) => Some(time),
            _ => None,
        }
    }

    /// The chain that it is in now.
    pub fn chain(&self) -> Option<&ObjectPath> {
        self.place.target.chain()
    }

    /// What it was added to: the outer chain, if chains are nested.
    pub fn home(&self) -> &Target {
        &self.outer.as_ref().unwrap_or(&self.place).target
    }

    /// How many generations of parents it has.
    pub fn depth(&self) -> u32 {
        self.origin.parent.as_ref().map_or(0, |parent| parent.depth)
    }

    /// The name of its folder among the orders' folders.
    pub fn folder(&self) -> Cow<'_, str> {
        self.origin.folder.as_deref().map_or_else(|| self.history_id.to_string().into(), Cow::Borrowed)
    }

    /// The same for each repeat of the present step, and different for every other step anywhere.
    pub fn step_key(&self) -> String {
        format!("{:x}-{}-{}", self.created.as_microsecond(), self.history_id, self.progress.visit)
    }

    /// The value of `order.NAME`. In a notification those are of the order that it reports on.
    pub fn property(&self, name: &str) -> Option<Cow<'_, str>> {
        if self.origin.subject.is_some()
            && let Some(value) = self.params.get(&format!("order.{name}"))
        {
            return Some(value.into());
        }
        Some(Cow::Borrowed(match name {
            "id" => &self.id,
            "parent" => self.origin.parent.as_ref().map_or("", |parent| &parent.id),
            "job_chain" => self.chain().map_or("", ObjectPath::relative),
            "state" => &self.place.state,
            "status" => self.status().as_str(),
            "error" => self.progress.error.as_ref().map_or("", |error| &error.text),
            "title" => &self.title,
            _ => return None,
        }))
    }

    /// A parameter, or `order.NAME`.
    pub fn variable(&self, name: &str) -> Option<Cow<'_, str>> {
        match name.strip_prefix("order.") {
            Some(property) => self.property(property),
            None => self.params.get(name).map(Cow::Borrowed),
        }
    }

    pub fn secrets(&self) -> Secrets {
        self.params.secrets().chain(self.origin.loose_secrets.iter().map(String::as_str)).collect()
    }

    /// As it may be shown.
    pub fn masked(mut self) -> Self {
        let secrets = self.secrets();
        if !secrets.is_empty() {
            self.mask(&secrets);
        }
        self
    }

    /// Replaces each secret, wherever in the order it stands.
    pub fn mask(&mut self, secrets: &Secrets) {
        self.params.mask(secrets);
        self.origin.loose_secrets.clear();
        secrets.mask(&mut self.title);
        secrets.mask(&mut self.state_text);
        if let Some(error) = &mut self.progress.error {
            secrets.mask(&mut error.text);
        }
    }
}
