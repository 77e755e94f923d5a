//! What operators and failures have stopped. It is stored, and holds for all nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::order::Place;
use super::path::ObjectPath;
use super::run_time::RunTime;
use super::task::Failure;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeAction {
    #[default]
    Process,
    Stop,
    NextState,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobSwitch {
    /// Overrides the definition's `enabled`.
    pub stopped: Option<bool>,
    /// The failure that stopped or paused it.
    pub error: Option<Failure>,
    /// Counted only where the job has `<delay_after_error>`.
    pub failures_in_a_row: u32,
    pub paused_until: Option<Timestamp>,
    /// Set by `modify_job`; overrides the definition's.
    pub run_time: Option<Arc<RunTime>>,
}

impl JobSwitch {
    /// Running, with its failures forgotten.
    pub fn restarted(self, job: &Job) -> Self {
        Self { stopped: (!job.enabled).then_some(false), run_time: self.run_time, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Switches {
    pub paused: bool,
    pub jobs: BTreeMap<ObjectPath, JobSwitch>,
    pub stopped_chains: BTreeSet<ObjectPath>,
    pub nodes: BTreeMap<ObjectPath, BTreeMap<String, NodeAction>>,
}

impl Switches {
    pub fn is_stopped(&self, job: &Job) -> bool {
        self.jobs.get(&job.path).and_then(|switch| switch.stopped).unwrap_or(!job.enabled)
    }

    pub fn run_time<'a>(&'a self, job: &'a Job) -> Option<&'a Arc<RunTime>> {
        self.jobs.get(&job.path).and_then(|switch| switch.run_time.as_ref()).or(job.run_time.as_ref())
    }

    pub fn action_at(&self, place: &Place) -> NodeAction {
        let nodes = place.target.chain().and_then(|chain| self.nodes.get(chain));
        nodes.and_then(|nodes| nodes.get(&place.state)).copied().unwrap_or_default()
    }

    pub fn set_node(&mut self, chain: ObjectPath, state: String, action: NodeAction) {
        let nodes = self.nodes.entry(chain).or_default();
        if action == NodeAction::Process {
            nodes.remove(&state)
        } else {
            nodes.insert(state, action)
        };
        self.nodes.retain(|_, nodes| !nodes.is_empty());
    }

    pub fn set_job(&mut self, job: &ObjectPath, switch: JobSwitch) {
        if switch == JobSwitch::default() {
            self.jobs.remove(job)
        } else {
            self.jobs.insert(job.clone(), switch)
        };
    }
}
