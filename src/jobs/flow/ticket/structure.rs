//! The parts of a ticket, and the references between them.

use std::iter::successors;

use super::failed_at;
use crate::document::xml::{Document, Node, NodeId, XPath};
use crate::model::task::Failure;

pub const WORKFLOW: &str = "workflow";
pub const REQUEST: &str = "request";
/// One item's copy of a nested workflow.
pub const ITEM: &str = "item";
pub const FOR_EACH_ITEM: &str = "for-each-item";
pub const FROM: &str = "from";
pub const FROM_ITEM: &str = "from-item";

#[derive(Clone, Copy)]
pub enum Part {
    Request,
    Loop(Repetition),
}

#[derive(Clone, Copy)]
pub enum Repetition {
    Sequential,
    Concurrent,
}

impl Part {
    pub fn of(element: Node<'_>) -> Result<Self, Failure> {
        if element.name() == REQUEST {
            return Ok(Self::Request);
        }
        match setting(element, "for-each").map(|word| word.to_ascii_lowercase()).as_deref() {
            None | Some("do-sequential") => Ok(Self::Loop(Repetition::Sequential)),
            Some("do-concurrent") => Ok(Self::Loop(Repetition::Concurrent)),
            Some(word) => Err(failed_at(
                element,
                format_args!("for-each=\"{word:.80}\" is not known; use `do-sequential` or `do-concurrent`"),
            )),
        }
    }
}

/// An attribute without the spaces around it. A blank one counts as absent.
pub fn setting(element: Node<'_>, name: &str) -> Option<String> {
    element.attribute(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn is_loop(element: Node<'_>) -> bool {
    element.name() == WORKFLOW
        && [FOR_EACH_ITEM, "for-each"].iter().any(|name| setting(element, name).is_some())
}

/// The requests and repeated workflows in `scope`, in the order in which they run. It enters neither.
pub fn parts(scope: Node<'_>) -> Vec<Node<'_>> {
    let is_part = |element: Node<'_>| element.name() == REQUEST || is_loop(element);
    scope.children().flat_map(|child| if is_part(child) { vec![child] } else { parts(child) }).collect()
}

/// The requests in `scope`, and in the workflows that it repeats.
pub fn all_requests(scope: Node<'_>) -> Vec<Node<'_>> {
    let requests = |part| if is_loop(part) { all_requests(part) } else { vec![part] };
    parts(scope).into_iter().flat_map(requests).collect()
}

pub fn is_done(part: Node<'_>) -> bool {
    part.attribute("status").is_some_and(|status| status == "done")
}

pub fn mark_done(ticket: &mut Document, part: NodeId) {
    ticket.set_attribute(part, "status", "done");
}

/// The XPath in that attribute, if the element has it.
pub fn path(element: Node<'_>, attribute: &str) -> Result<Option<XPath>, Failure> {
    let compile = |source: String| XPath::compile(&source, &element.namespaces());
    setting(element, attribute).map(compile).transpose().map_err(|error| failed_at(element, error))
}

/// What `path` selects from the nearest workflow around `element` from which it selects anything `wanted`.
pub fn look_up<'a>(
    path: &XPath,
    element: Node<'a>,
    wanted: impl Fn(&Node<'a>) -> bool,
) -> Result<Vec<Node<'a>>, Failure> {
    let is_scope = |node: &Node<'a>| node.name() == WORKFLOW || node.parent().is_none();
    for scope in ancestors(element).filter(is_scope) {
        let mut found = path.nodes(scope).map_err(|error| failed_at(element, error))?;
        found.retain(&wanted);
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    successors(node.parent(), |node| node.parent())
}
