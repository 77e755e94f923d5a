//! What the configuration defines: jobs, chains and services, each with its present state.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::{Answer, Request, ok};
use crate::api::backlog::Backlog;
use crate::api::order_json::StepJson;
use crate::api::rejection::Rejection;
use crate::engine::Engine;
use crate::model::chain::{Chain, Node, Work};
use crate::model::command::Refusal;
use crate::model::definitions::Definitions;
use crate::model::history::TaskRange;
use crate::model::job::Job;
use crate::model::order::{Place, Target};
use crate::model::path::ObjectPath;
use crate::model::service::{Mode, Service};
use crate::model::switches::Switches;

/// The overview, arranged to be looked up by job and by node.
struct Workload {
    definitions: Arc<Definitions>,
    switches: Arc<Switches>,
    at_job: HashMap<ObjectPath, Backlog>,
    at_node: HashMap<Place, Backlog>,
}

impl Workload {
    async fn read(engine: &Engine) -> Result<Self, Rejection> {
        let (definitions, overview) = (engine.definitions(), engine.overview().await?);
        Ok(Self {
            at_job: Backlog::by_job(&overview, &definitions),
            at_node: Backlog::by(&overview, |group| Some(group.place.clone())),
            switches: overview.switches,
            definitions,
        })
    }

    fn job(&self, job: &Job) -> Value {
        let switch = self.switches.jobs.get(&job.path);
        json!({
            "name": job.path.relative(),
            "title": job.title,
            "for_orders": job.for_orders,
            "tasks": job.tasks,
            "stopped": self.switches.is_stopped(job),
            "error": switch.and_then(|switch| switch.error.as_ref()),
            "paused_until": switch.and_then(|switch| switch.paused_until),
            "orders": self.at_job.get(&job.path).copied().unwrap_or_default(),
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
            "stopped": self.switches.stopped_chains.contains(&chain.path),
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
            "action": self.switches.action_at(place),
            "orders": self.at_node.get(place).copied().unwrap_or_default(),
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
    pub(super) async fn jobs(self) -> Answer {
        let workload = Workload::read(&self.gateway.engine).await?;
        let mut jobs: Vec<_> = workload.definitions.jobs.values().filter(|job| job.visible).collect();
        jobs.sort_by_key(|job| &job.path);
        ok(&self.page(jobs, |job| workload.job(job))?)
    }

    /// With a page of its history, newest first.
    pub(super) async fn job(self, path: ObjectPath) -> Answer {
        self.takes(&["limit", "cursor"])?;
        let (workload, limit) = (Workload::read(&self.gateway.engine).await?, self.limit()?);
        let job = workload.definitions.jobs.get(&path).ok_or_else(|| Refusal::UnknownJob(path.clone()))?;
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
        let workload = Workload::read(&self.gateway.engine).await?;
        let mut chains: Vec<_> = workload.definitions.chains.values().filter(|chain| chain.visible).collect();
        chains.sort_by_key(|chain| &chain.path);
        ok(&self.page(chains, |chain| workload.chain(chain))?)
    }

    pub(super) async fn chain(self, path: ObjectPath) -> Answer {
        self.takes(&[])?;
        let workload = Workload::read(&self.gateway.engine).await?;
        let chain = workload.definitions.chains.get(&path).ok_or(Refusal::UnknownChain(path))?;
        ok(&workload.chain(chain))
    }

    pub(super) fn services(self) -> Answer {
        let definitions = self.gateway.engine.definitions();
        let mut services: Vec<_> = definitions.services.values().collect();
        services.sort_by_key(|service| &service.url_path);
        ok(&self.page(services, |found| service(found, &self.call.base_url))?)
    }
}
