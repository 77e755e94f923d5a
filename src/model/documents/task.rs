//! `<task>` and `<history.entry>`.

use jiff::Timestamp;

use super::order::write_content;
use super::{Attributes, write_error, write_params};
use crate::document::xml::Sink;
use crate::model::contents::Payload;
use crate::model::order::Order;
use crate::model::task::{Signal, Task};

#[derive(Clone, Copy)]
pub enum TaskDocument<'a> {
    /// It has not begun, and so is still the order that stands for it.
    Queued(&'a Order),
    /// With the order that stood for it, where that is at hand.
    Begun(&'a Task, Option<&'a Order>),
}

impl TaskDocument<'_> {
    /// Leaves the element open, and past its attributes.
    pub fn open(self, out: &mut impl Sink) {
        out.open("task");
        match self {
            Self::Queued(order) => {
                out.shown("id", order.history_id).shown("task", order.history_id);
                out.attribute("job", order.place.target.path().as_str())
                    .attribute("state", if order.has_ended() { "closed" } else { "none" })
                    .attribute("cause", order.origin.cause.as_str());
                write_request(out, order);
            }
            Self::Begun(task, order) => {
                order.iter().for_each(|order| write_request(out, order));
                write_run(out, task);
            }
        }
    }

    pub fn write_payload(out: &mut impl Sink, order: &Order, payload: Option<&Payload>) {
        write_params(out, &order.params);
        write_content(out, payload);
    }
}

fn write_request(out: &mut impl Sink, order: &Order) {
    out.filled("name", &order.title)
        .time("enqueued", Some(order.created))
        .time("start_at", order.wake_at())
        .optional("web_service", order.origin.web_service.as_ref());
}

fn write_run(out: &mut impl Sink, task: &Task) {
    let is_ending = |signal| matches!(signal, Signal::End | Signal::Kill | Signal::Terminate { .. });
    let state = match task.claim.as_ref().and_then(|claim| claim.signal) {
        _ if task.ended.is_some() => "closed",
        Some(Signal::Pause) => "suspended",
        Some(signal) if is_ending(signal) => "ending",
        _ if task.pid.is_some() => "running_process",
        _ => "running",
    };
    out.shown("id", task.public_id()).shown("task", task.public_id());
    out.attribute("job", task.job.as_str())
        .attribute("state", state)
        .attribute("cause", task.cause.as_str())
        .time("running_since", Some(task.started))
        .time("start_time", Some(task.started))
        .time("end_time", task.ended)
        .shown("steps", u8::from(task.ended.is_some()))
        .optional("exit_code", task.ended.map(|_| task.exit_code))
        .optional("pid", task.pid);
    task.error.iter().for_each(|error| write_error(out, error));
}

#[derive(Clone, Copy)]
pub enum Precision {
    /// Clients match the times of a job's history against a literal `.000Z`.
    Seconds,
    Milliseconds,
}

impl Precision {
    fn cut(self, time: Timestamp) -> Timestamp {
        match self {
            Self::Seconds => Timestamp::from_second(time.as_second()).unwrap_or(time),
            Self::Milliseconds => time,
        }
    }
}

/// Leaves the element open. `task` is the id that callers know, and `id` the one that pages count by; they
/// differ for a task that had to wait.
pub fn open_history_entry(out: &mut impl Sink, task: &Task, spooler_id: &str, precision: Precision) {
    out.open("history.entry").shown("task", task.public_id()).shown("id", task.id);
    out.filled("spooler_id", spooler_id)
        .attribute("job_name", task.job.relative())
        .optional("job_chain", task.chain.as_ref())
        .filled("state", &task.state)
        .filled("state_text", &task.state_text)
        .time("start_time", Some(precision.cut(task.started)))
        .time("end_time", task.ended.map(|ended| precision.cut(ended)))
        .attribute("cause", task.cause.as_str())
        .shown("steps", u8::from(task.ended.is_some()))
        .shown("error", u8::from(task.error.is_some()))
        .optional("error_code", task.error.as_ref().map(|error| &error.code))
        .optional("error_text", task.error.as_ref())
        .optional("exit_code", task.ended.map(|_| task.exit_code))
        .optional("pid", task.pid);
}
