//! What is refused before any request of a ticket runs.

use super::structure::{self, FROM, FROM_ITEM, ITEM, Part, WORKFLOW};
use super::{failed, failed_at, items, parameter};
use crate::document::xml::{Node, XPath};
use crate::jobs::step::Step;
use crate::model::flow::TicketRunner;
use crate::model::order::Target;
use crate::model::params::Params;
use crate::model::service::reserved::check_names;
use crate::model::task::Failure;

/// The ticket is stored again after each, so their cost grows with the square of their number.
const MOST_PARTS: usize = 1000;

pub fn ticket(root: Node<'_>, runner: &TicketRunner, step: &Step<'_>) -> Result<(), Failure> {
    let is_item = root.name() == ITEM && step.order.origin.parent.is_some();
    if root.name() != WORKFLOW && !is_item {
        return Err(failed(format_args!("it is a <{}>, not a <workflow>", root.name())));
    }
    if structure::is_loop(root) {
        return Err(failed("only a workflow inside another can be repeated"));
    }
    Checker { runner, step, parts: 0 }.workflow(root, is_item)
}

struct Checker<'a> {
    runner: &'a TicketRunner,
    step: &'a Step<'a>,
    parts: usize,
}

impl Checker<'_> {
    fn workflow(&mut self, workflow: Node<'_>, has_item: bool) -> Result<(), Failure> {
        for part in structure::parts(workflow).into_iter().filter(|part| !structure::is_done(*part)) {
            self.parts += 1;
            if self.parts > MOST_PARTS {
                return Err(failed(format_args!(
                    "it has more than {MOST_PARTS} requests and workflows; repeat them with `for-each-item`"
                )));
            }
            match Part::of(part)? {
                Part::Request => {
                    job_for(part, self.runner, self.step)?;
                    part.children().try_for_each(|parameter| check_parameter(parameter, has_item))?;
                }
                Part::Loop(_) => {
                    check_gives_nodes(&items::list_path(part)?, part)?;
                    self.workflow(part, true)?;
                }
            }
        }
        Ok(())
    }
}

fn check_parameter(parameter: Node<'_>, has_item: bool) -> Result<(), Failure> {
    match (structure::path(parameter, FROM)?, structure::path(parameter, FROM_ITEM)?) {
        (Some(_), Some(_)) => Err(failed_at(parameter, "`from` and `from-item` are both given; remove one")),
        (Some(path), None) => check_gives_nodes(&path, parameter),
        (None, Some(_)) if has_item => Ok(()),
        (None, Some(_)) => Err(failed_at(parameter, "`from-item` needs a workflow with `for-each-item`")),
        (None, None) => parameter::value(parameter).map(drop),
    }
}

/// The type of an XPath's result does not depend on the document.
fn check_gives_nodes(path: &XPath, element: Node<'_>) -> Result<(), Failure> {
    path.nodes(super::parse(b"<trial/>")?.root()).map(drop).map_err(|error| failed_at(element, error))
}

/// The request's job, if it is listed and the request sets nothing that it may not.
pub fn job_for(request: Node<'_>, runner: &TicketRunner, step: &Step<'_>) -> Result<Target, Failure> {
    let name = structure::setting(request, "name").ok_or_else(|| failed_at(request, "`name` is missing"))?;
    let unlisted = || failed_at(request, format_args!("no service is named `{name:.80}`"));
    let job = Target::Job(runner.services.get(&name).ok_or_else(unlisted)?.clone());

    let limit = step.definitions.settings.limits.params;
    if request.children().count() + step.order.params.len() > limit {
        return Err(failed_at(request, format_args!("there are more than {limit} parameters")));
    }
    let names: Params = request.children().map(|parameter| (parameter.name(), "")).collect();
    check_names(&names, job.clone(), &step.order.params, step.definitions)
        .map_err(|reserved| failed_at(request, reserved))?;
    Ok(job)
}
