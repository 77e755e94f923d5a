//! Everything that the configuration defines, as one value that a reload replaces.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;

use super::chain::{Chain, Node};
use super::command::NewOrder;
use super::job::Job;
use super::notify::Notify;
use super::order::{Place, Target};
use super::params::Params;
use super::path::ObjectPath;
use super::service::Service;
use super::settings::Settings;

/// Where an object is defined.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub file: PathBuf,
    pub line: u32,
    pub modified: Option<Timestamp>,
    /// Its element as written, with secrets masked.
    pub xml: Arc<str>,
}

#[derive(Clone, Debug, Default)]
pub struct Lock {
    pub source: Source,
    pub max_non_exclusive: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct ProcessClass {
    pub source: Source,
    /// On each node.
    pub max_processes: usize,
}

/// An object that cannot run is left out, and work that needs it waits.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    pub settings: Settings,
    pub params: Params,
    pub jobs: HashMap<ObjectPath, Arc<Job>>,
    pub chains: HashMap<ObjectPath, Arc<Chain>>,
    pub locks: HashMap<ObjectPath, Lock>,
    /// The default class is at `ObjectPath::root()`.
    pub process_classes: HashMap<ObjectPath, ProcessClass>,
    /// By `url_path`.
    pub services: HashMap<String, Arc<Service>>,
    /// From `CHAIN,ID.order.xml` files. Each has an id and `origin.permanent`.
    pub permanent_orders: Vec<Arc<NewOrder>>,
    pub notify: Vec<Notify>,
}

impl Definitions {
    pub fn has(&self, target: &Target) -> bool {
        match target {
            Target::Chain(chain) => self.chains.contains_key(chain),
            Target::Job(job) => self.jobs.contains_key(job),
        }
    }

    pub fn chain_of(&self, target: &Target) -> Option<&Arc<Chain>> {
        self.chains.get(target.chain()?)
    }

    pub fn node_at(&self, place: &Place) -> Option<&Node> {
        self.chain_of(&place.target)?.nodes.get(&place.state)
    }

    pub fn job_at(&self, place: &Place) -> Option<&Arc<Job>> {
        match &place.target {
            Target::Job(job) => self.jobs.get(job),
            Target::Chain(_) => self.jobs.get(self.node_at(place)?.job()?),
        }
    }

    /// For each chain that nests or is nested, all the chains with which it shares its orders' ids.
    pub fn connected_chains(&self) -> HashMap<ObjectPath, Arc<BTreeSet<ObjectPath>>> {
        let mut groups: HashMap<ObjectPath, Arc<BTreeSet<ObjectPath>>> = HashMap::default();
        for outer in self.chains.values() {
            let mut group: BTreeSet<ObjectPath> = outer.nested().cloned().collect();
            if group.is_empty() {
                continue;
            }
            group.insert(outer.path.clone());
            let joined: Vec<_> = group.iter().filter_map(|chain| groups.get(chain)).cloned().collect();
            group.extend(joined.iter().flat_map(|other| other.iter().cloned()));
            let group = Arc::new(group);
            groups.extend(group.iter().map(|chain| (chain.clone(), group.clone())));
        }
        groups
    }

    pub fn service_named(&self, name: &str) -> Option<&Arc<Service>> {
        self.services.values().find(|service| service.name == name)
    }
}
