//! What a job does.

use std::sync::Arc;

use super::extract::Extract;
use super::file_orders::FileSink;
use super::flow::{Exchange, Splitter, TicketRunner};
use super::http::{Download, Http};
use super::javascript::JavaScript;
use super::order::Target;
use super::process::{Program, Worker};
use super::service::jobs::{ReadRequest, SendResponse, is_in_process};
use super::set::Set;
use super::transform::{Format, Transform};

/// The built-in job that posts a result through `forward_xslt_stylesheet`, or a `<service_request>`.
pub const FORWARDER: &str = "/scheduler_service_forwarder";
/// The built-in job that posts a result to the caller's reply address.
pub const CALLBACK: &str = "/scheduler_service_callback";
/// The built-in job that makes the call of a `<notify>` or an `<ack>`.
pub const NOTIFIER: &str = "/scheduler_notifier";

#[derive(Clone, Debug)]
pub enum Action {
    Program(Program),
    JavaScript(Arc<JavaScript>),
    Worker(Worker),
    FileSink(FileSink),
    Set(Set),
    Extract(Vec<Extract>),
    Convert(Format),
    Transform(Transform),
    ReadRequest(ReadRequest),
    SendResponse(SendResponse),
    Http(Arc<Http>),
    Download(Arc<Download>),
    Split(Arc<Splitter>),
    Exchange(Arc<Exchange>),
    RunTicket(Arc<TicketRunner>),
    Forward,
    Callback,
    Notify,
}

impl Action {
    /// It may change something outside the process, so all before it must be committed when it starts.
    pub fn has_effects(&self) -> bool {
        match self {
            Self::Set(_) | Self::Convert(_) | Self::Transform(_) => false,
            Self::ReadRequest(_) | Self::SendResponse(_) => false,
            Self::Split(_) | Self::RunTicket(_) => false,
            Self::Extract(extracts) => extracts.iter().any(Extract::has_effects),
            _ => true,
        }
    }

    /// It has no effects, waits for nothing and takes little time on a small order, so it can run before
    /// the order's first commit.
    pub fn is_instant(&self) -> bool {
        match self {
            Self::Set(_) | Self::Convert(_) => true,
            Self::ReadRequest(job) => is_in_process(job.stylesheet.as_ref()),
            Self::SendResponse(job) => is_in_process(job.stylesheet()),
            Self::Extract(extracts) => extracts.iter().all(Extract::is_instant),
            Self::Transform(transform) => transform.stylesheet.is_in_process(),
            _ => false,
        }
    }

    /// It is instant and costs less than a row in the store, so the writer runs it between two statements.
    pub fn is_trivial(&self) -> bool {
        matches!(self, Self::Set(_))
    }

    /// Where its children run, other than in its order's own chain.
    pub fn targets(&self) -> Vec<Target> {
        match self {
            Self::Split(splitter) => splitter.chain.iter().cloned().map(Target::Chain).collect(),
            Self::RunTicket(runner) => runner.services.values().cloned().map(Target::Job).collect(),
            _ => Vec::new(),
        }
    }

    /// It belongs to the default process class unless it or its chain names another.
    pub fn takes_process(&self) -> bool {
        matches!(self, Self::Program(_) | Self::Worker(_))
    }
}
