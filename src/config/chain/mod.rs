//! `<job_chain>`.

mod node;
pub mod node_params;
mod return_codes;

use std::collections::BTreeSet;

use super::element::Element;
use super::job;
use super::problem::{Code, nearest};
use super::reading::Kind;
use crate::model::chain::Chain;
use crate::model::path::ObjectPath;

/// The end node that follows a last node that has work to do.
const IMPLICIT_END: &str = "<END_STATE>";

/// The states of a chain, for checking what refers to them.
pub struct States<'a>(BTreeSet<&'a str>);

impl States<'_> {
    /// The state that an attribute names, which must be one of these.
    pub fn named_by(&self, element: &Element<'_>, name: &'static str) -> Option<String> {
        let state = element.text(name)?;
        if !self.0.contains(state) {
            let remedy = match nearest(state, self.0.iter().copied()) {
                Some(nearest) => format!("use `{nearest}`, or add the node"),
                None => format!("add <job_chain_node state=\"{state}\"/>"),
            };
            element
                .error(Code::Missing, format!("`{name}` is `{state}`, but no node has that state; {remedy}"));
        }
        Some(state.to_owned())
    }
}

pub fn read(element: &Element<'_>, path: ObjectPath) -> Chain {
    let mut chain = Chain::new(path);
    read_attributes(element, &mut chain);
    element.ignore_children(&["note"]);

    let nodes: Vec<_> = element.children_among(node::ELEMENTS).collect();
    let states = States(nodes.iter().filter_map(|node| node.text("state")).collect());
    read_nodes(&nodes, &states, &mut chain);
    if nodes.is_empty() {
        element.error(Code::Syntax, "the job chain has no nodes; add a <job_chain_node>");
    }

    chain.file_sources = super::file_orders::read_sources(element, &chain.nodes);
    chain.http_sources = super::http::source::read_all(element, &chain.path);
    chain.notify = super::notify::read_all(element);
    element.finish();
    chain.source = element.source();
    chain
}

fn read_attributes(element: &Element<'_>, chain: &mut Chain) {
    chain.title = element.text("title").unwrap_or_default().to_owned();
    chain.visible = job::visible(element).unwrap_or(true);
    chain.max_orders = element.integer("max_orders");
    chain.process_class = element.reference("process_class", Kind::ProcessClass);
    // Every chain is shared by the nodes of a cluster.
    element.boolean("distributed");
    if element.boolean("orders_recoverable") == Some(false) {
        element.no_effect("orders_recoverable", "every order survives a restart; remove it");
    }
    element.unsupported("file_watching_process_class", "mount the folder where jobgate runs, and remove it");
}

fn read_nodes(elements: &[Element<'_>], states: &States<'_>, chain: &mut Chain) {
    for (index, element) in elements.iter().enumerate() {
        let following = elements.get(index + 1).and_then(|next| next.text("state")).unwrap_or(IMPLICIT_END);
        let state = element.required("state");
        let node = node::read(element, states, following);
        let mut added = node.return_codes.iter().flat_map(|rule| &rule.add_orders);
        if added.any(|order| order.target.chain() == Some(&chain.path)) {
            let cause = "an <add_order> for the node's own chain would replace the order that adds it";
            element.error(Code::Conflict, format!("{cause}; name another chain, or use <to_state>"));
        }
        if let Some(state) = state
            && chain.nodes.insert(state.to_owned(), node).is_some()
        {
            element.error(Code::Conflict, format!("two nodes have the state `{state}`; rename one"));
        }
        element.finish();
    }
    if chain.nodes.values().any(|node| node.next_state.as_deref() == Some(IMPLICIT_END)) {
        chain.nodes.entry(IMPLICIT_END.to_owned()).or_default();
    }
}
