//! One node of a chain.

use super::{States, return_codes};
use crate::config::{Code, Element, Kind, file_orders, when};
use crate::model::chain::{Node, OnError, Route, Work};

const JOB_NODE: &str = "job_chain_node";
const CHAIN_NODE: &str = "job_chain_node.job_chain";
const END_NODE: &str = "job_chain_node.end";
const FILE_SINK: &str = "file_order_sink";
pub const ELEMENTS: &[&str] = &[JOB_NODE, CHAIN_NODE, END_NODE, FILE_SINK];

const ORDER_ENDS: &str = "the order ends at this node; remove it";

/// `following` is the state of the next node in the file.
pub fn read(element: &Element<'_>, states: &States<'_>, following: &str) -> Node {
    match element.name() {
        JOB_NODE if element.has("job") => {
            let job = element.reference("job", Kind::Job);
            working_node(element, job.map(Work::Job), states, following)
        }
        CHAIN_NODE => {
            let chain = element.need_reference("job_chain", Kind::Chain);
            let node = working_node(element, chain.map(Work::Chain), states, following);
            if !node.delay.is_zero() || node.on_error != OnError::ErrorState || !node.return_codes.is_empty()
            {
                let cause = "`delay`, `on_error` and <on_return_codes> need a node that runs a job";
                element.error(Code::Unsupported, format!("{cause}; move them to one in the inner chain"));
            }
            node
        }
        FILE_SINK => {
            let job = file_orders::read_sink(element).map(|sink| element.hidden_job(sink));
            let delay = element.duration("delay").unwrap_or_default();
            Node { work: job.map_or(Work::End, Work::Job), delay, ..end_node(element) }
        }
        _ => {
            element.no_effect("delay", ORDER_ENDS);
            end_node(element)
        }
    }
}

fn working_node(element: &Element<'_>, work: Option<Work>, states: &States<'_>, following: &str) -> Node {
    let on_error = [("setback", OnError::Setback), ("suspend", OnError::Suspend)];
    Node {
        work: work.unwrap_or_default(),
        next_state: Some(states.named_by(element, "next_state").unwrap_or_else(|| following.to_owned())),
        error_state: states.named_by(element, "error_state"),
        on_error: element.choice("on_error", &on_error).unwrap_or_default(),
        delay: element.duration("delay").unwrap_or_default(),
        suspend: element.boolean("suspend").unwrap_or(false),
        return_codes: return_codes::read(element, states),
        routes: element.children("route").filter_map(|route| read_route(&route, states)).collect(),
        ..Node::default()
    }
}

fn read_route(element: &Element<'_>, states: &States<'_>) -> Option<Route> {
    let when = when::read(element);
    Some(Route { to: element.need("to", |route, name| states.named_by(route, name))?, when })
}

fn end_node(element: &Element<'_>) -> Node {
    for name in ["next_state", "error_state"] {
        if element.has(name) {
            let cause = format!("a node with no `job` ends the order, so it has no `{name}`");
            element.error(Code::Conflict, format!("{cause}; name a job, or remove `{name}`"));
        }
    }
    for name in ["suspend", "on_error"] {
        element.no_effect(name, ORDER_ENDS);
    }
    Node {
        succeeds: element.choice("outcome", &[("success", true), ("failure", false)]),
        http_status: element.integer_in("http_status", 200..=599),
        fault_code: element.text("fault_code").map(|code| code.trim().to_owned()),
        ..Node::default()
    }
}
