//! What a step gives back.

use std::time::Duration;

use bytes::Bytes;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::command::{Command, Refusal, Start};
use super::contents::{Payload, Report, Response};
use super::definitions::Definitions;
use super::order::{Order, Status, Target};
use super::params::{Param, Params};
use super::secrets::Secrets;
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
    /// The results are to hold the children's payloads.
    pub wants_payloads: bool,
    /// A step that does not wait runs again only if it leaves one, and then at once.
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

impl Item {
    pub fn holds(&self, secrets: &Secrets) -> bool {
        let values = self.params.iter().map(|param| param.value.as_bytes());
        let payload = self.payload.as_ref().map(|payload| &payload.bytes[..]);
        values.chain(payload).any(|text| secrets.occur_in(text))
    }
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
    /// Replaces the order's; see [`Self::note_loose_secrets`].
    pub loose_secrets: Option<Vec<String>>,
}

impl Outcome {
    pub fn failed(failure: Failure) -> Self {
        Self { verdict: Verdict::Failed(failure), ..Self::default() }
    }

    /// All that may be too large for a row.
    pub fn bodies(&self) -> impl Iterator<Item = Bytes> {
        let payloads = self.payload.iter().flatten().chain(self.reports.iter().map(|report| &report.content));
        let bodies =
            payloads.map(|payload| &payload.bytes).chain(self.response.iter().map(|response| &response.body));
        bodies.cloned().chain(self.params.large_values().map(|(_, value)| value))
    }

    /// Gives the order the values that the step has set. Where the order goes next is for `advance` to say.
    pub fn write_values(&self, order: &mut Order) {
        if self.clear_params {
            order.params = Params::default();
        }
        order.params.merge(&self.params);
        self.title.iter().for_each(|title| order.title.clone_from(title));
        self.state_text.iter().for_each(|text| order.state_text.clone_from(text));
        self.end_state.iter().for_each(|state| order.end_state.clone_from(state));
        order.priority = self.priority.unwrap_or(order.priority);
        order.progress.responded |= self.response.is_some();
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

    /// Whether the order can take the way that the step chose.
    pub fn check(&self, order: &Order, definitions: &Definitions) -> Result<(), Failure> {
        let limits = &definitions.settings.limits;
        let over = |what: &str, limit: usize| {
            Err(Failure::new("JOBGATE-LIMIT", format!("{what} is past the limit of {limit}")))
        };
        match (&self.verdict, &self.jump) {
            (Verdict::Split(split), _) if split.items.len() > limits.children => {
                over("the number of children", limits.children)
            }
            (Verdict::Split(split), _) if order.depth() >= limits.split_depth && !split.items.is_empty() => {
                over("the number of generations of children", limits.split_depth as usize)
            }
            (_, Some(Jump::State(state))) => match definitions.chain_of(&order.place.target) {
                Some(chain) if !chain.nodes.contains_key(state) => Err(Failure::new(
                    "SCHEDULER-149",
                    Refusal::UnknownState(chain.path.clone(), state.clone()),
                )),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// Takes secrets out of all that will be shown, and marks each parameter that holds one as secret itself.
    pub fn mask(&mut self, secrets: &Secrets) {
        if secrets.is_empty() {
            return;
        }
        let failure = match &mut self.verdict {
            Verdict::Declined(failure) | Verdict::Failed(failure) => Some(failure),
            _ => None,
        };
        let errors = failure.into_iter().chain(&mut self.task_error).map(|failure| &mut failure.text);
        errors.chain(&mut self.title).chain(&mut self.state_text).for_each(|text| secrets.mask(text));
        self.reports.iter_mut().for_each(|report| secrets.mask_bytes(&mut report.content.bytes));
        self.response.iter_mut().for_each(|response| secrets.mask_bytes(&mut response.body));
        self.params.mark_secrets(secrets);
    }

    /// Finds the step's `known` secrets that will stand in the payload, with no parameter to say so.
    pub fn note_loose_secrets(&mut self, order: &Order, before: Option<&Payload>, known: &Secrets) {
        if known.is_empty() {
            return;
        }
        let stays = |param: &&Param| !self.clear_params && self.params.find(&param.name).is_none();
        let params = order.params.iter().filter(stays).chain(self.params.iter());
        let held: HashSet<_> =
            params.filter(|param| param.secret).map(|param| param.value.as_str()).collect();
        let own = order.secrets();
        let own: HashSet<_> = own.values().collect();
        let holds = |payload: Option<&Payload>, secret: &str| {
            payload.is_some_and(|payload| Secrets::is_in(secret, &payload.bytes))
        };
        let is_loose = |secret: &str| match &self.payload {
            // A large payload looks empty to a step that runs on the writer.
            None => {
                own.contains(secret)
                    && (holds(before, secret) || before.is_some_and(|unread| unread.bytes.is_empty()))
            }
            // To mask what a caller sent would tell it that it had guessed a job's secret.
            Some(after) => holds(after.as_ref(), secret) && (own.contains(secret) || !holds(before, secret)),
        };
        let loose = known.values().filter(|secret| !held.contains(secret) && is_loose(secret));
        self.loose_secrets = Some(loose.map(str::to_owned).collect());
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
