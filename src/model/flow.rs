//! The jobs that hand work on and wait for it: `<split>`, `<exchange>` and `<run_ticket>`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::path::ObjectPath;
use super::template::Template;
use crate::document::query::Query;

#[derive(Clone, Debug)]
pub struct Splitter {
    pub query: Query,
    /// With none, the chain that the order is in.
    pub chain: Option<ObjectPath>,
    pub state: Option<String>,
    pub end_state: Option<String>,
    pub mode: Mode,
    pub wait: bool,
    pub keep_payload: bool,
    pub title: Option<Template>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Sequential,
    Concurrent { limit: Option<u32> },
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub send_to: Folder,
    pub collect_from: Folder,
    /// Of the file that is handed over. With none, it is made from the order's id.
    pub name: Option<Template>,
    /// Of the file that comes back. With none, it is `name`.
    pub result: Option<Template>,
    /// What is handed over in place of the payload.
    pub file: Option<Template>,
    pub timeout: Duration,
    pub interval: Duration,
    /// How long the result must stay unchanged.
    pub steady_for: Duration,
}

#[derive(Clone, Debug)]
pub struct Folder {
    /// Where `path` starts, if it is relative.
    pub base: PathBuf,
    pub path: Template,
}

#[derive(Clone, Debug)]
pub struct TicketRunner {
    /// The job for each name that a request may have.
    pub services: BTreeMap<String, ObjectPath>,
}
