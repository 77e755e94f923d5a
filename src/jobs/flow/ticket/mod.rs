//! `<run_ticket>`: runs the requests of a `<workflow>` ticket, each as a child.
//!
//! The ticket is its own record: what has run is marked in it, and committed with the start of what comes next.
//! Each run takes in the result of the part that the memo names, and starts the first that is not yet done.

mod check;
mod items;
mod parameter;
mod request;
mod structure;

use std::fmt::Display;

use self::structure::{Part, Repetition};
use super::check_children;
use crate::document::offload;
use crate::document::xml::{self, Document, NodeId};
use crate::jobs::step::Step;
use crate::model::contents::Payload;
use crate::model::flow::TicketRunner;
use crate::model::order::Target;
use crate::model::outcome::{Item, Outcome, Split, Verdict};
use crate::model::task::Failure;

pub fn run(runner: &TicketRunner, step: &Step<'_>) -> Result<Outcome, Failure> {
    let input = step.input()?;
    if !input.is_xml() {
        return Err(failed("the payload is not XML"));
    }
    let results = step.children.iter().flat_map(|child| &child.payload).map(|payload| payload.bytes.len());
    offload(input.size() + results.sum::<usize>(), || {
        let mut ticket = input.into_xml(step.bounds()).map_err(failed)?;
        let parts: Vec<_> = structure::parts(ticket.root()).into_iter().map(|part| part.id()).collect();
        match step.memo() {
            None => check::ticket(ticket.root(), runner, step)?,
            Some(memo) => {
                let awaited = memo.parse().ok().and_then(|index: usize| parts.get(index));
                awaited.map_or(Ok(()), |part| take_results(&mut ticket, *part, step))?;
            }
        }
        // What has been taken in is kept, even if the next part cannot start.
        let verdict = start_next(&mut ticket, &parts, runner, step).unwrap_or_else(Verdict::Failed);
        Ok(Outcome {
            verdict,
            payload: Some(Some(Payload::xml(ticket.root().to_xml()))),
            ..Outcome::default()
        })
    })
}

fn take_results(ticket: &mut Document, part: NodeId, step: &Step<'_>) -> Result<(), Failure> {
    if structure::is_done(ticket.node(part)) {
        return Ok(());
    }
    check_children(step.children)?;
    match Part::of(ticket.node(part))? {
        Part::Request => step.children.iter().try_for_each(|child| request::write_back(ticket, part, child)),
        Part::Loop(_) => items::write_back(ticket, part, step.children),
    }?;
    structure::mark_done(ticket, part);
    Ok(())
}

fn start_next(
    ticket: &mut Document,
    parts: &[NodeId],
    runner: &TicketRunner,
    step: &Step<'_>,
) -> Result<Verdict, Failure> {
    let Some(index) = parts.iter().position(|part| !structure::is_done(ticket.node(*part))) else {
        return Ok(Verdict::Succeeded);
    };
    let part = parts[index];
    let mut split = match Part::of(ticket.node(part))? {
        Part::Request => request::start(ticket, part, runner, step)?,
        Part::Loop(Repetition::Sequential) => {
            one_by_one(Target::Job(step.job.path.clone()), items::make(ticket.node(part), step)?, step)
        }
        Part::Loop(Repetition::Concurrent) => set_loose(ticket, part, step)?,
    };
    split.memo = index.to_string();
    Ok(Verdict::Split(Box::new(split)))
}

fn one_by_one(target: Target, items: Vec<Item>, step: &Step<'_>) -> Split {
    Split {
        target,
        state: None,
        end_state: None,
        params: step.order.params.clone(),
        items,
        limit: Some(1),
        stop_at_failure: true,
        wait: true,
        wants_payloads: true,
        memo: String::new(),
    }
}

/// The items become orders at this node, so that the chain's history and notifications show them.
fn set_loose(ticket: &mut Document, workflow: NodeId, step: &Step<'_>) -> Result<Split, Failure> {
    let items = items::make(ticket.node(workflow), step)?;
    items::note_orders(ticket, workflow, items.len(), step.order)?;
    structure::mark_done(ticket, workflow);
    let place = &step.order.place;
    let state = step.order.chain().map(|_| place.state.clone());
    Ok(Split {
        state: state.clone(),
        end_state: state,
        limit: None,
        stop_at_failure: false,
        wait: false,
        ..one_by_one(place.target.clone(), items, step)
    })
}

/// For XML that a job of this gateway has written, and that was held to the limits then.
fn parse(xml: &[u8]) -> Result<Document, Failure> {
    Document::parse(xml, Some("utf-8"), &xml::Limits::WIDEST).map_err(failed)
}

fn failed(cause: impl Display) -> Failure {
    Failure::new("JOBGATE-TICKET", format_args!("The ticket cannot be run: {cause}"))
}

/// A failure that names the element, and the request that it belongs to.
fn failed_at(element: xml::Node<'_>, cause: impl Display) -> Failure {
    let request =
        [Some(element), element.parent()].into_iter().flatten().find(|node| node.name() == "request");
    let label = request.and_then(|request| request.attribute("tag").or_else(|| request.attribute("name")));
    match label {
        Some(label) if request == Some(element) => failed(format_args!("in request `{label:.80}`, {cause}")),
        Some(label) => failed(format_args!("in <{}> of request `{label:.80}`, {cause}", element.name())),
        None => failed(format_args!("in <{}>, {cause}", element.name())),
    }
}
