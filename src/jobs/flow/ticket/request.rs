//! One request: what its job is given, and what comes back.

use foldhash::{HashMap, HashSet};

use super::check::job_for;
use super::items::HOLDS_OUTER_VALUE;
use super::parameter::{self, Allowance, Content};
use super::structure::{self, FROM, REQUEST};
use super::{failed, failed_at, one_by_one, parse};
use crate::document::xml::{self, Document, Node, NodeId};
use crate::jobs::step::Step;
use crate::model::contents::Payload;
use crate::model::flow::TicketRunner;
use crate::model::outcome::{ChildResult, Item, Split};
use crate::model::params::Params;
use crate::model::task::Failure;

pub fn start(
    ticket: &mut Document,
    request: NodeId,
    runner: &TicketRunner,
    step: &Step<'_>,
) -> Result<Split, Failure> {
    let mut allowance = Allowance::new(step.definitions.settings.limits.body_bytes);
    for parameter in ticket.node(request).children().map(Node::id).collect::<Vec<_>>() {
        if let Some(content) = referred_to(ticket.node(parameter))? {
            allowance.admit(content)?.put_into(ticket, parameter);
        }
    }
    let request = ticket.node(request);
    let title = structure::setting(request, "name").unwrap_or_default();
    let item = Item { title, payload: Some(Payload::xml(request.to_xml())), ..Item::default() };
    let mut split = one_by_one(job_for(request, runner, step)?, vec![item], step);
    // Given to the family, they are not among the child's results unless the job changes them.
    for parameter in request.children() {
        split.params.set(parameter.name(), parameter::value(parameter)?);
    }
    Ok(split)
}

fn referred_to(parameter: Node<'_>) -> Result<Option<Content>, Failure> {
    let Some(path) = structure::path(parameter, FROM)? else { return Ok(None) };
    let found = structure::look_up(&path, parameter, |node| *node != parameter)?;
    if found.is_empty() && parameter.attribute(HOLDS_OUTER_VALUE).is_some() {
        return Ok(None);
    }
    Content::selected(&found, &path, parameter).map(Some)
}

/// Return values are written last, and so win over the payload.
pub fn write_back(ticket: &mut Document, request: NodeId, result: &ChildResult) -> Result<(), Failure> {
    let payload = result.payload.as_ref().filter(|payload| payload.is_xml());
    let returned = payload.map(|payload| parse(&payload.bytes)).transpose()?;
    if let Some(returned) = returned.filter(|returned| returned.root().name() == REQUEST) {
        replace_children(ticket, request, returned.root());
    }
    write_values(ticket, request, &result.params)?;
    ticket.node(request).children().try_for_each(|parameter| parameter::value(parameter).map(drop))?;
    ticket.set_attribute(request, "order", &result.id);
    Ok(())
}

fn replace_children(ticket: &mut Document, request: NodeId, returned: Node<'_>) {
    let names: HashSet<_> = returned.children().map(Node::name).collect();
    let replaced = ticket.node(request).children().filter(|old| names.contains(old.name()));
    replaced.map(Node::id).collect::<Vec<_>>().into_iter().for_each(|old| ticket.remove(old));
    returned.children().for_each(|new| _ = ticket.append(request, new));
}

fn write_values(ticket: &mut Document, request: NodeId, values: &Params) -> Result<(), Failure> {
    let known = ticket.node(request).children().map(|known| (known.name().to_lowercase(), known.id()));
    let known: HashMap<_, _> = known.collect();
    for value in values.iter() {
        let name = &value.name;
        let parameter = match known.get(&name.to_lowercase()) {
            Some(parameter) => *parameter,
            None if xml::is_name(name) => {
                ticket.append_xml(request, &format!(r#"<{name} type="string"/>"#)).map_err(failed)?
            }
            None => {
                let cause = format_args!("the job returned `{name:.80}`, which cannot name an element");
                return Err(failed_at(ticket.node(request), cause));
            }
        };
        Content::returned(&value.value, ticket.node(parameter))?.put_into(ticket, parameter);
    }
    Ok(())
}
