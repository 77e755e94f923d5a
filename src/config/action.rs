//! The one place that maps the child of a `<job>` that says what it does to its reader.

use super::data;
use super::element::Element;
use super::service;
use crate::model::action::Action;
use crate::model::params::Params;

/// Reads the action from its element, the `<job>` around it and the job's parameters.
pub type Reader = fn(&Element<'_>, &Element<'_>, &Params) -> Option<Action>;

/// By element name. Only the first such child of a job is passed to its reader; a reader that takes several,
/// as `<extract>` does, finds them in the job, and is listed in [`REPEATABLE`].
pub const READERS: &[(&str, Reader)] = &[
    ("script", super::script::read),
    ("process", |element, job, _| super::process::read(element, job)),
    ("worker", |element, _, _| super::process::read_worker(element)),
    ("set", |element, _, _| Some(Action::Set(data::set::read(element)))),
    ("read_request", |element, _, _| Some(service::jobs::read_request(element))),
    ("send_response", |element, _, _| Some(service::jobs::send_response(element))),
    ("extract", |first, job, _| Some(Action::Extract(data::extract::read_job(first, job)))),
    ("http", super::http::read_job),
    ("download", super::http::read_download),
    ("convert", |element, _, _| data::transform::read_convert(element).map(Action::Convert)),
    ("transform", |element, _, _| data::transform::read(element).map(Action::Transform)),
    ("split", |element, _, _| super::flow::read_split(element)),
    ("exchange", |element, _, _| super::flow::read_exchange(element)),
    ("run_ticket", |element, _, _| super::flow::read_ticket_runner(element)),
];

pub const REPEATABLE: &[&str] = &["extract"];
