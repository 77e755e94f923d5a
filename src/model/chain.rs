//! A job chain's definition.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

use super::command::NewOrder;
use super::condition::Conditions;
use super::definitions::Source;
use super::file_orders::FileOrderSource;
use super::http::source::HttpSource;
use super::notify::Notify;
use super::order::Order;
use super::params::Params;
use super::path::ObjectPath;

#[derive(Clone, Debug)]
pub struct Chain {
    pub path: ObjectPath,
    pub source: Source,
    pub title: String,
    pub visible: bool,
    pub process_class: Option<ObjectPath>,
    /// The most orders that have begun and not ended, in the whole cluster.
    pub max_orders: Option<usize>,
    /// By state, in the file's order.
    pub nodes: IndexMap<String, Node>,
    pub file_sources: Vec<Arc<FileOrderSource>>,
    pub http_sources: Vec<Arc<HttpSource>>,
    pub notify: Vec<Notify>,
}

impl Chain {
    pub fn new(path: ObjectPath) -> Self {
        Self {
            path,
            source: Source::default(),
            title: String::new(),
            visible: true,
            process_class: None,
            max_orders: None,
            nodes: IndexMap::new(),
            file_sources: Vec::new(),
            http_sources: Vec::new(),
            notify: Vec::new(),
        }
    }

    pub fn first_state(&self) -> Option<&str> {
        self.nodes.keys().next().map(String::as_str)
    }

    /// The chains that its nodes lead through.
    pub fn nested(&self) -> impl Iterator<Item = &ObjectPath> {
        self.nodes.values().filter_map(|node| match &node.work {
            Work::Chain(inner) => Some(inner),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, Default)]
pub enum Work {
    Job(ObjectPath),
    Chain(ObjectPath),
    #[default]
    End,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnError {
    #[default]
    ErrorState,
    Setback,
    Suspend,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub work: Work,
    /// With none, the order ends at this node after its step, as at a file sink.
    pub next_state: Option<String>,
    pub error_state: Option<String>,
    pub on_error: OnError,
    pub delay: Duration,
    pub suspend: bool,
    pub return_codes: Vec<ReturnCodeRule>,
    pub routes: Vec<Route>,
    /// From `CHAIN.config.xml`.
    pub params: Params,
    /// `outcome="success"` or `"failure"` on the node where an order ends.
    pub succeeds: Option<bool>,
    pub http_status: Option<u16>,
    pub fault_code: Option<String>,
}

impl Node {
    pub fn job(&self) -> Option<&ObjectPath> {
        match &self.work {
            Work::Job(job) => Some(job),
            _ => None,
        }
    }

    /// That of the first route that holds, or else `next_state`.
    pub fn state_after_success(&self, order: &Order) -> Option<String> {
        let route = self.routes.iter().find(|route| route.when.hold(|name| order.variable(name)));
        route.map(|route| &route.to).or(self.next_state.as_ref()).cloned()
    }
}

/// `<on_return_code>`.
#[derive(Clone, Debug)]
pub struct ReturnCodeRule {
    pub codes: Vec<RangeInclusive<i32>>,
    pub to_state: Option<String>,
    /// Each inherits the order's parameters, and its id unless it has one.
    pub add_orders: Vec<NewOrder>,
}

#[derive(Clone, Debug)]
pub struct Route {
    pub to: String,
    pub when: Conditions,
}
