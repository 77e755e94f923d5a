//! Orders and tasks as JobScheduler's XML, which answers, stylesheets and scripts all see.

mod order;
mod payload;
mod task;

use std::fmt::Display;

use jiff::Timestamp;

pub use self::order::OrderDocument;
pub use self::task::{Precision, TaskDocument, open_history_entry};
use super::params::Params;
use super::task::Failure;
use crate::document::xml::Sink;

/// Attributes as these documents write them.
pub trait Attributes: Sink {
    /// Left out if it is empty.
    fn filled(&mut self, name: &str, value: &str) -> &mut Self {
        if value.is_empty() { self } else { self.attribute(name, value) }
    }

    fn optional(&mut self, name: &str, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.shown(name, value),
            None => self,
        }
    }

    /// In UTC, to the millisecond.
    fn time(&mut self, name: &str, time: Option<Timestamp>) -> &mut Self {
        match time {
            Some(time) => self.shown(name, format_args!("{time:.3}")),
            None => self,
        }
    }

    /// Written only as `yes`.
    fn flag(&mut self, name: &str, is_set: bool) -> &mut Self {
        self.filled(name, if is_set { "yes" } else { "" })
    }

    fn yes_or_no(&mut self, name: &str, is_set: bool) -> &mut Self {
        self.filled(name, if is_set { "yes" } else { "no" })
    }
}

impl<S: Sink> Attributes for S {}

pub fn write_params(out: &mut impl Sink, params: &Params) {
    out.open("params").shown("count", params.len());
    for param in params.iter() {
        out.open("param").attribute("name", &param.name).attribute("value", param.shown()).close();
    }
    out.close();
}

pub fn write_error(out: &mut impl Sink, failure: &Failure) {
    out.open("ERROR").attribute("code", &failure.code).shown("text", failure).close();
}
