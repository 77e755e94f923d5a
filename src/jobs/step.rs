//! What a job is given.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use tokio::sync::watch;

use super::log::StepLog;
use crate::model::command::Command;
use crate::model::contents::Contents;
use crate::model::definitions::Definitions;
use crate::model::job::Job;
use crate::model::order::Order;
use crate::model::outcome::ChildResult;
use crate::model::params::{Param, Params};
use crate::model::task::{Failure, Signal};

pub struct Step<'a> {
    /// As callers and scripts know it.
    pub task_id: i64,
    pub started: Timestamp,
    pub order: &'a Order,
    pub contents: &'a Contents,
    pub job: &'a Arc<Job>,
    pub definitions: &'a Arc<Definitions>,
    /// The results of the children that it waited for, in item order.
    pub children: &'a [ChildResult],
    pub log: &'a StepLog,
    /// The latest signal from an operator. A step that runs before its order's first commit gets none.
    pub signals: Option<watch::Receiver<Option<Signal>>>,
    pub instance: &'a Instance,
}

impl Step<'_> {
    /// The note that this step left when it paused.
    pub fn memo(&self) -> Option<&str> {
        self.order.progress.resume.as_ref().map(|resume| resume.memo.as_str())
    }

    /// Global, job, node and order parameters, the weakest first.
    fn layers(&self) -> impl DoubleEndedIterator<Item = &Params> {
        let node = self.definitions.node_at(&self.order.place).map(|node| &node.params);
        [Some(&self.definitions.params), Some(&self.job.params), node, Some(&self.order.params)]
            .into_iter()
            .flatten()
    }

    /// The value that the step sees. The order's `STATE/name` beats every plain `name`.
    pub fn param(&self, name: &str) -> Option<&Param> {
        let for_node = self.order.params.find(&format!("{}/{name}", self.order.place.state));
        for_node.or_else(|| self.layers().rev().find_map(|params| params.find(name)))
    }

    /// All values that the step sees.
    pub fn params(&self) -> Params {
        let prefix = format!("{}/", self.order.place.state);
        let for_node = self.order.params.iter().filter_map(|param| {
            Some(Param { name: param.name.strip_prefix(&prefix)?.to_owned(), ..param.clone() })
        });
        let mut params = Params::default();
        self.layers().for_each(|layer| params.merge(layer));
        params.extend(for_node);
        params
    }

    /// `${order.dir}`. Whoever writes to it makes it, and syncs it before the step ends.
    pub fn order_dir(&self) -> PathBuf {
        self.instance.orders_folder.join(&*self.order.folder())
    }
}

/// The running gateway.
#[derive(Clone, Debug)]
pub struct Instance {
    pub host: String,
    pub port: u16,
    /// This node's own.
    pub data_folder: PathBuf,
    /// Holds a folder for each order that has files.
    pub orders_folder: PathBuf,
}

/// A message for someone outside.
#[derive(Clone, Debug)]
pub struct Outgoing {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

/// What jobs need from the protocols above them.
pub trait Host: Send + Sync {
    /// Runs XML commands with full rights, and returns the answer, errors included.
    fn execute_xml(&self, commands: String) -> BoxFuture<'_, String>;

    /// Commits a command at once. The error says why it was refused.
    fn execute(&self, command: Command) -> BoxFuture<'_, Result<(), String>>;

    /// The ended order or task with this history id in full detail, as a forward stylesheet gets it.
    fn ended_xml(&self, history_id: i64) -> BoxFuture<'_, Result<(Order, String), Failure>>;

    /// The result of the ended order with this history id, for its caller's reply address.
    fn callback(&self, history_id: i64) -> BoxFuture<'_, Result<Outgoing, Failure>>;
}
