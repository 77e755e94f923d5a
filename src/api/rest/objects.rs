//! What the configuration defines: jobs, chains and services, each with its present state.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::{Answer, Request, ok};
use crate::api::order_json::StepJson;
use crate::api::rejection::Rejection;
use crate::engine::{self, Overview};
use crate::model::chain::{Chain, Node, Work};
use crate::model::command::Refusal;
use crate::model::definitions::Definitions;
use crate::model::history::TaskRange;
use crate::model::job::Job;
use crate::model::order::{Place, Status, Target};
use crate::model::path::ObjectPath;
use crate::model::service::{Mode, Service};

/// Live orders by their status.
pub(super) type Counts = BTreeMap<Status, usize>;

/// The overview, arranged to be looked up by job and by node.
struct Workload {
    definitions: Arc<Definitions>,
    overview: Overview,
    at_job: HashMap<ObjectPath, Counts>,
    at_node: HashMap<Place, Counts>,
}

impl Workload {
    fn new(definitions: Arc<Definitions>, overview: Overview) -> Self {
        let (mut at_job, mut at_node) = (HashMap::default(), HashMap::default());
        for (group, count) in &overview.groups {
            let add = |counts: &mut Counts| *counts.entry(group.status).or_default() += count;
            add(at_node.entry(group.place.clone()).or_default());
            if let Some(job) = definitions.job_at(&group.place) {
                add(at_job.entry(job.path.clone()).or_default());
            }
        }
        Self { definitions, overview, at_job, at_node }
    }

    fn job(&self, job: &Job) -> Value {
        let switch = self.overview.switches.jobs.get(&job.path);
        json!({
            "name": job.path.relative(),
            "title": job.title,
            "for_orders": job.for_orders,
            "tasks": job.tasks,
            "stopped": self.overview.switches.is_stopped(job),
            "error": switch.and_then(|switch| switch.error.as_ref()),
            "paused_until": switch.and_then(|switch| switch.paused_until),
            "orders": self.at_job.get(&job.path).cloned().unwrap_or_default(),
        })
    }

    fn chain(&self, chain: &Chain) -> Value {
        let nodes = chain.nodes.iter().map(|(state, node)| {
            self.node(&Place { target: Target::Chain(chain.path.clone()), state: state.clone() }, node)
        });
        json!({
            "name": chain.path.relative(),
            "title": chain.title,
            "max_orders": chain.max_orders,
            "stopped": self.overview.switches.stopped_chains.contains(&chain.path),
            "nodes": nodes.collect::<Vec<_>>(),
        })
    }

    fn node(&self, place: &Place, node: &Node) -> Value {
        let nested = match &node.work {
            Work::Chain(chain) => Some(chain.relative()),
            Work::Job(_) | Work::End => None,
        };
        json!({
            "state": place.state,
            "job": node.job().map(ObjectPath::relative),
            "job_chain": nested,
            "next_state": node.next_state,
            "error_state": node.error_state,
            "routes": node.routes.iter().map(|route| &route.to).collect::<Vec<_>>(),
            "action": self.overview.switches.action_at(place),
            "orders": self.at_node.get(place).cloned().unwrap_or_default(),
        })
    }
}

fn service(service: &Service, base_url: &str) -> Value {
    let mode = match service.mode {
        Mode::Generic => "generic",
        Mode::Asynchronous(_) => "asynchronous",
        Mode::Synchronous(_) => "synchronous",
        Mode::Fixed(_) => "fixed",
    };
    json!({
        "name": service.name,
        "url_path": service.url_path,
        "url": format!("{base_url}{}", service.url_path),
        "mode": mode,
        "job_chain": service.chain().map(ObjectPath::relative),
        "takes_json": service.takes_json(),
    })
}

impl Request<'_> {
    async fn workload(self) -> Result<Workload, Rejection> {
        let engine = &self.gateway.engine;
        Ok(Workload::new(engine.definitions(), engine.overview().await?))
    }

    pub(super) async fn jobs(self) -> Answer {
        let workload = self.workload().await?;
        let mut jobs: Vec<_> = workload.definitions.jobs.values().filter(|job| job.visible).collect();
        jobs.sort_by_key(|job| &job.path);
        ok(&self.page(jobs, |job| workload.job(job))?)
    }

    /// With a page of its history, newest first.
    pub(super) async fn job(self, path: ObjectPath) -> Answer {
        self.takes(&["limit", "cursor"])?;
        let (workload, limit) = (self.workload().await?, self.limit()?);
        let job = workload.definitions.jobs.get(&path);
        let job = job.ok_or_else(|| engine::Error::from(Refusal::UnknownJob(path.clone())))?;
        let range = TaskRange::Before(self.number("cursor", 0..=i64::MAX)?, limit);
        let tasks = self.gateway.engine.tasks(path, range).await?;
        let entries = tasks.iter().map(|task| {
            let mut entry = json!(StepJson::of(task));
            entry["history_id"] = task.history_id.into();
            entry
        });
        let next = tasks.get(limit - 1).map(|last| last.id);
        let mut shown = workload.job(job);
        shown["history"] = json!({ "items": entries.collect::<Vec<_>>(), "next": next });
        ok(&shown)
    }

    pub(super) async fn chains(self) -> Answer {
        let workload = self.workload().await?;
        let mut chains: Vec<_> = workload.definitions.chains.values().filter(|chain| chain.visible).collect();
        chains.sort_by_key(|chain| &chain.path);
        ok(&self.page(chains, |chain| workload.chain(chain))?)
    }

    pub(super) async fn chain(self, path: ObjectPath) -> Answer {
        self.takes(&[])?;
        let workload = self.workload().await?;
        let chain = workload.definitions.chains.get(&path);
        ok(&workload.chain(chain.ok_or_else(|| engine::Error::from(Refusal::UnknownChain(path)))?))
    }

    pub(super) fn services(self) -> Answer {
        let definitions = self.gateway.engine.definitions();
        let mut services: Vec<_> = definitions.services.values().collect();
        services.sort_by_key(|service| &service.url_path);
        ok(&self.page(services, |found| service(found, &self.call.base_url))?)
    }
}
