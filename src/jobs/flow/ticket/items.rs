//! A repeated workflow. Each item gets a ticket of its own, which holds the workflow's steps and the values that
//! they take from outside, so that its size does not depend on the number of items.

use super::parameter::{Allowance, Content};
use super::structure::{self, FOR_EACH_ITEM, FROM, FROM_ITEM, ITEM, REQUEST};
use super::{failed, failed_at, parse};
use crate::document::leave_reactor;
use crate::document::xml::{Document, Node, NodeId, Value, Writer, XPath};
use crate::jobs::step::Step;
use crate::model::contents::Payload;
use crate::model::order::Order;
use crate::model::outcome::{ChildResult, Item};
use crate::model::task::Failure;

/// Marks a parameter that keeps its value unless its `from` finds something within the item.
pub const HOLDS_OUTER_VALUE: &str = "outer";

pub fn make(workflow: Node<'_>, step: &Step<'_>) -> Result<Vec<Item>, Failure> {
    let limits = &step.definitions.settings.limits;
    let entries = entries(workflow)?;
    if entries.len() > limits.children {
        let text = format!("The list has {} items; the limit is {}", entries.len(), limits.children);
        return Err(Failure::new("JOBGATE-LIMIT", text));
    }
    leave_reactor(|| {
        let mut allowance = Allowance::new(limits.body_bytes);
        let pattern = Pattern::of(workflow, &mut allowance)?;
        let item = |(number, entry): (usize, Node<'_>)| {
            let ticket = pattern.fill(number, entry, &mut allowance).map_err(|failure| Failure {
                text: format!("{} (item {number})", failure.text),
                ..failure
            })?;
            let title = format!("Item {number}");
            Ok(Item { title, payload: Some(Payload::xml(ticket)), ..Item::default() })
        };
        (1..).zip(entries).map(item).collect()
    })
}

fn entries(workflow: Node<'_>) -> Result<Vec<Node<'_>>, Failure> {
    let path = list_path(workflow)?;
    let lists = structure::look_up(&path, workflow, |_| true)?;
    if lists.is_empty() {
        return Err(failed_at(workflow, format_args!("`{}` selects no list", path.source())));
    }
    Ok(lists.into_iter().flat_map(Node::children).collect())
}

pub fn list_path(workflow: Node<'_>) -> Result<XPath, Failure> {
    let missing = || failed_at(workflow, "`for-each` has nothing to repeat; add `for-each-item`");
    structure::path(workflow, FOR_EACH_ITEM)?.ok_or_else(missing)
}

/// What all items' tickets have in common.
struct Pattern {
    steps: Document,
    size: usize,
    /// The `from-item` of each of its own parameters.
    paths: Vec<Option<XPath>>,
}

impl Pattern {
    fn of(workflow: Node<'_>, allowance: &mut Allowance) -> Result<Self, Failure> {
        let mut steps = workflow.to_document();
        let copies: Vec<_> = all_parameters(steps.root()).map(Node::id).collect();
        let is_outside = |node: &Node<'_>| structure::ancestors(*node).all(|above| above != workflow);
        for (parameter, copy) in all_parameters(workflow).zip(copies) {
            let Some(path) = structure::path(parameter, FROM)? else { continue };
            // Several matches may yet be settled by a single one within the item.
            if let found @ [_] = &structure::look_up(&path, parameter, is_outside)?[..] {
                allowance.admit(Content::selected(found, &path, parameter)?)?.put_into(&mut steps, copy);
                steps.set_attribute(copy, HOLDS_OUTER_VALUE, "yes");
            }
        }
        let paths = own_parameters(workflow).map(|parameter| structure::path(parameter, FROM_ITEM));
        Ok(Self { size: steps.root().inner_xml().len(), steps, paths: paths.collect::<Result<_, _>>()? })
    }

    fn fill(&self, number: usize, entry: Node<'_>, allowance: &mut Allowance) -> Result<String, Failure> {
        allowance.spend(self.size)?;
        let mut steps = self.steps.clone();
        let parameters: Vec<_> = own_parameters(steps.root()).map(Node::id).collect();
        for (parameter, path) in parameters.into_iter().zip(&self.paths) {
            if let Some(path) = path {
                allowance
                    .admit(taken_from(entry, path, steps.node(parameter))?)?
                    .put_into(&mut steps, parameter);
            }
        }
        let steps = steps.root().inner_xml();
        Ok(Writer::new().open(ITEM).attribute("number", &number.to_string()).raw(&steps).finish())
    }
}

fn taken_from(entry: Node<'_>, path: &XPath, parameter: Node<'_>) -> Result<Content, Failure> {
    match path.evaluate(entry).map_err(|error| failed_at(parameter, error))? {
        Value::Nodes(found) => Content::selected(&found, path, parameter),
        value => Ok(Content::Text(value.into_string())),
    }
}

fn all_parameters(workflow: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    structure::all_requests(workflow).into_iter().flat_map(Node::children)
}

/// Those of a workflow that is repeated inside this one take their values from its items.
fn own_parameters(workflow: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    structure::parts(workflow).into_iter().filter(|part| part.name() == REQUEST).flat_map(Node::children)
}

/// The items' finished tickets take the place of the workflow's steps.
pub fn write_back(ticket: &mut Document, workflow: NodeId, results: &[ChildResult]) -> Result<(), Failure> {
    ticket.set_text(workflow, "");
    for result in results {
        let lost = || failed(format_args!("order {} has left no ticket", result.id));
        let finished = parse(&result.payload.as_ref().ok_or_else(lost)?.bytes)?;
        let item = ticket.append(workflow, finished.root());
        ticket.set_attribute(item, "order", &result.id);
    }
    Ok(())
}

/// In place of the workflow's steps, says which order has each item.
pub fn note_orders(
    ticket: &mut Document,
    workflow: NodeId,
    count: usize,
    parent: &Order,
) -> Result<(), Failure> {
    let empty = parse(Writer::new().open(ITEM).finish().as_bytes())?;
    ticket.set_text(workflow, "");
    for number in 1..=count {
        let item = ticket.append(workflow, empty.root());
        ticket.set_attribute(item, "number", &number.to_string());
        ticket.set_attribute(
            item,
            "order",
            &format!("{}.{}", parent.id, parent.progress.children as usize + number),
        );
    }
    Ok(())
}
