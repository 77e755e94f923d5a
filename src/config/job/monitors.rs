//! `<monitor>` and `<monitor.use>`.

use super::read_action;
use crate::config::{Code, Element, Kind};
use crate::model::action::Action;
use crate::model::job::{Job, Monitor};
use crate::model::params::Params;
use crate::model::path::ObjectPath;

/// In JobScheduler, this monitor is what reads `CHAIN.config.xml`. Here every chain does.
const NODE_PARAMS_MONITOR: &str = "sos.scheduler.managed.configuration.ConfigurationOrderMonitor";

#[derive(Clone, Debug)]
pub struct MonitorUse {
    pub monitor: ObjectPath,
    /// Overrides the monitor's own.
    pub ordering: Option<i32>,
}

/// Reads a `<monitor>`, for a job with these parameters.
pub fn read(element: &Element<'_>, name: &str, params: &Params) -> Option<Monitor> {
    let ordering = element.integer("ordering").unwrap_or(1);
    let action = read_action(&element.required_child("script")?, element, params)?;
    if let Action::Program(_) = action {
        let remedy = "write it in JavaScript, or make it a step of its own";
        element.error(Code::Unsupported, format!("a monitor cannot be a shell script; {remedy}"));
        return None;
    }
    Some(Monitor { name: name.to_owned(), ordering, action })
}

/// Reads a monitor that jobs name in `<monitor.use>`.
pub fn read_shared(element: &Element<'_>, name: &str) -> Option<Monitor> {
    let monitor = read(element, name, &Params::default())?;
    if !matches!(monitor.action, Action::JavaScript(_)) {
        let cause = "this class takes its stylesheet from the parameters of its job";
        element.error(Code::Unsupported, format!("{cause}; move the <monitor> into each job that uses it"));
        return None;
    }
    Some(monitor)
}

pub(super) fn read_own(job_element: &Element<'_>, job: &mut Job) {
    for element in job_element.children("monitor") {
        let mut classes = element.node().children().filter_map(|script| script.attribute("java_class"));
        if classes.any(|class| class.trim() == NODE_PARAMS_MONITOR) {
            element.opaque();
        } else if let Some(monitor) = read(&element, element.text("name").unwrap_or_default(), &job.params) {
            add(job, monitor);
        }
    }
}

pub(super) fn read_uses(job: &Element<'_>) -> Vec<MonitorUse> {
    let read_use = |element: Element<'_>| {
        let ordering = element.integer("ordering");
        let monitor = element.need_reference("monitor", Kind::Monitor)?;
        Some(MonitorUse { monitor, ordering })
    };
    job.children("monitor.use").filter_map(read_use).collect()
}

/// Keeps a job's monitors in the order in which they run. One with a name replaces another of that name.
pub fn add(job: &mut Job, monitor: Monitor) {
    job.monitors.retain(|other| other.name.is_empty() || other.name != monitor.name);
    let place = job.monitors.partition_point(|other| other.ordering <= monitor.ordering);
    job.monitors.insert(place, monitor);
}
