//! Why an order is where it is, in words.

use crate::api::console::parts::{Link, Notice, Tone};
use crate::api::console::text::{counted, cut, elapsed};
use crate::api::console::view::View;
use crate::api::rejection::Rejection;
use crate::model::job::Job;
use crate::model::order::{Order, Phase, Status};
use crate::model::switches::{NodeAction, Switches};
use crate::model::task::Failure;

const LONGEST_ERROR: usize = 4000;

pub async fn explain(view: &View<'_>, order: &Order) -> Result<Vec<Notice>, Rejection> {
    let mut notices = Vec::from_iter(failure(order));
    notices.extend(wait(view, order));
    if !order.has_ended() && order.phase != Phase::InStep {
        notices.extend(obstacle(view, order, &view.engine.overview().await?.switches));
    }
    Ok(notices)
}

fn failure(order: &Order) -> Option<Notice> {
    let error = order.progress.error.as_ref().filter(|_| order.status() != Status::Succeeded);
    let state = order.progress.failed_at.as_ref().map_or(&order.place.state, |failed| &failed.place.state);
    let verb = if order.status() == Status::Failed { "Failed" } else { "A step failed" };
    let title = if state.is_empty() { verb.to_owned() } else { format!("{verb} at {state}") };
    match error {
        Some(error) => Some(Notice::new(Tone::Bad, title, describe(error))),
        None if order.status() == Status::Failed => {
            Some(Notice::new(Tone::Bad, title, "No step failed, but this end node counts as a failure."))
        }
        None => None,
    }
}

fn describe(failure: &Failure) -> String {
    format!("{} ({})", cut(&failure.text, LONGEST_ERROR), failure.code)
}

fn wait(view: &View<'_>, order: &Order) -> Option<Notice> {
    let quiet = |title: &str, text: &str| Some(Notice::new(Tone::Quiet, title, text));
    let is_retriable = matches!(order.status(), Status::Failed | Status::Cancelled);
    match order.phase {
        _ if is_retriable && order.progress.payload_masked => {
            quiet("It cannot be retried", "A secret was erased from its payload when it ended. Add it anew.")
        }
        _ if is_retriable && order.params.iter().any(|param| param.secret) => {
            quiet("A retry runs without its secret parameters", "They were erased when the order ended.")
        }
        Phase::Ended(_) => None,
        Phase::InStep if order.progress.ending.is_some() => quiet("Ending", "It ends when its step does."),
        _ if order.suspended => {
            Some(Notice::new(Tone::Held, "Suspended", "No step starts until it is resumed."))
        }
        Phase::Until(time) => {
            let what = if order.progress.setbacks > 0 { "The next try" } else { "Its next step" };
            quiet("Waiting", &format!("{what} is due in {}.", elapsed(view.now, time)))
        }
        Phase::Parked => quiet("Waiting", "It has no start time."),
        Phase::Children => {
            quiet("Waiting for its children", &format!("It has made {} so far.", children(order)))
        }
        Phase::Behind => quiet("Waiting", "The order that it replaces is still inside a step."),
        Phase::Ready | Phase::InStep => None,
    }
}

fn children(order: &Order) -> String {
    counted(order.progress.children as usize, "child order")
}

/// What keeps its next step from starting.
fn obstacle(view: &View<'_>, order: &Order, switches: &Switches) -> Option<Notice> {
    let place = &order.place;
    let held = |title: &str| {
        let notice = Notice::new(Tone::Held, title, "The order waits until it is started again.");
        Some(notice.with_link(Link::target(&place.target)))
    };
    let Some(job) = view.definitions.job_at(place) else {
        let notice =
            Notice::new(Tone::Bad, "Its chain, node or job is not loaded", "The order waits for it.");
        return order.is_ready().then(|| notice.with_link(Link::new("Configuration", "system")));
    };
    if order.chain().is_some_and(|chain| switches.stopped_chains.contains(chain)) {
        return held("Its chain is stopped");
    }
    if switches.action_at(place) == NodeAction::Stop {
        return held("Its node is stopped");
    }
    let busy = || Notice::new(Tone::Quiet, "Waiting", "It is ready, and its job cannot take it yet.");
    let of_job = job_hold(view, job, switches).or_else(|| order.is_ready().then(busy));
    pause(switches).or(of_job.map(|notice| notice.with_link(Link::job(&job.path))))
}

pub fn job_hold(view: &View<'_>, job: &Job, switches: &Switches) -> Option<Notice> {
    let switch = switches.jobs.get(&job.path);
    let paused_until = switch.and_then(|switch| switch.paused_until).filter(|until| *until > view.now);
    let title = match paused_until {
        _ if switches.is_stopped(job) => "The job is stopped".to_owned(),
        Some(until) => format!("The job pauses for another {}", elapsed(view.now, until)),
        None => return None,
    };
    let cause = switch.and_then(|switch| switch.error.as_ref()).map(describe);
    Some(Notice::new(Tone::Held, title, cause.unwrap_or_else(|| "Its orders wait.".to_owned())))
}

pub fn pause(switches: &Switches) -> Option<Notice> {
    let notice = Notice::new(Tone::Held, "The gateway is paused", "Orders are accepted, and no step starts.");
    switches.paused.then(|| notice.with_link(Link::new("System", "system")))
}
