//! Locks and process classes.

use super::element::Element;
use super::problem::Code;
use crate::model::definitions::{Lock, ProcessClass};

pub const DEFAULT_MAX_PROCESSES: usize = 30;

const NO_AGENTS: &str =
    "jobs run where jobgate runs, so remove it, and reach the other host with `ssh` in the script";

pub fn read_lock(element: &Element<'_>) -> Lock {
    Lock { max_non_exclusive: element.integer("max_non_exclusive"), source: element.source() }
}

pub fn read_process_class(element: &Element<'_>) -> ProcessClass {
    element.ignore(&["replace", "spooler_id"]);
    element.unsupported("remote_scheduler", NO_AGENTS);
    element.no_effect("timeout", "there are no agents to wait for");
    for agents in element.children("remote_schedulers") {
        agents.opaque();
        if agents.has_child("remote_scheduler") {
            agents.error(Code::Unsupported, format!("<remote_schedulers> is not supported; {NO_AGENTS}"));
        }
    }
    let max_processes = element.integer("max_processes").unwrap_or(DEFAULT_MAX_PROCESSES);
    element.finish();
    ProcessClass { max_processes, source: element.source() }
}
