//! `<spooler><answer>`, with one result for each command.

use jiff::Timestamp;

use super::error::Error;
use crate::document::xml::{self, Document, Sink, TreeWriter, Writer};
use crate::model::definitions::Definitions;
use crate::model::documents::{Attributes, OrderDocument, Precision, TaskDocument, open_history_entry};
use crate::model::history::OrderDetail;
use crate::model::order::{Kind, Order};
use crate::model::task::Failure;

/// Past this size, an answer gets no more logs, payloads, orders or history entries.
pub(super) const MAX_BYTES: usize = 64 << 20;

/// Text for a caller, or a tree for a stylesheet.
pub struct Answer<S = Writer>(S);

impl Answer {
    pub fn new() -> Self {
        Self::begin(Writer::new())
    }

    /// With no XML declaration.
    pub fn finish(mut self) -> String {
        self.0.finish()
    }
}

impl Default for Answer {
    fn default() -> Self {
        Self::new()
    }
}

impl Answer<TreeWriter> {
    pub fn tree() -> Self {
        Self::begin(TreeWriter::default())
    }

    /// A payload may stay one unescaped text node if it `is_only_copied`.
    pub fn into_document(self, is_only_copied: bool) -> Result<Document, xml::Error> {
        self.0.finish(is_only_copied.then_some("xml_payload"))
    }
}

impl<S: Sink> Answer<S> {
    fn begin(mut out: S) -> Self {
        out.open("spooler").open("answer").time("time", Some(Timestamp::now()));
        Self(out)
    }

    /// `<ok>` with the order or task that was made.
    pub fn added(&mut self, order: &Order, definitions: &Definitions) {
        self.0.open("ok");
        match order.origin.kind {
            Kind::Order => OrderDocument { order, definitions, step: None }.open(&mut self.0),
            Kind::Task | Kind::Delivery => TaskDocument::Queued(order).open(&mut self.0),
        }
        self.0.close().close();
    }

    /// `<order>` with its parameters, payload and steps.
    pub fn order(&mut self, detail: &OrderDetail, definitions: &Definitions) {
        let document = document_of(detail, definitions);
        document.open(&mut self.0);
        document.write_payload(&mut self.0, detail.contents.payload.as_ref());
        for step in &detail.steps {
            open_history_entry(&mut self.0, step, &definitions.settings.id, Precision::Milliseconds);
            self.0.close();
        }
        self.0.close();
    }

    pub fn error(&mut self, error: &Error) {
        let line = if let Error::Invalid(invalid) = error { invalid.line } else { None };
        self.failure(&error.to_failure(), line);
    }

    pub(super) fn failure(&mut self, failure: &Failure, line: Option<u32>) {
        self.0.open("ERROR").attribute("code", &failure.code).shown("text", failure);
        self.0.optional("line", line).close();
    }

    pub(super) fn ok(&mut self) {
        self.0.open("ok").close();
    }

    pub(super) fn append(&mut self, xml: &str) {
        self.0.raw(xml);
    }

    pub(super) fn room(&self) -> usize {
        MAX_BYTES.saturating_sub(self.size())
    }

    pub fn size(&self) -> usize {
        self.0.size()
    }
}

pub(super) fn document_of<'a>(detail: &'a OrderDetail, definitions: &'a Definitions) -> OrderDocument<'a> {
    let running = detail.steps.last().filter(|step| step.ended.is_none());
    OrderDocument { order: &detail.order, definitions, step: running.map(|step| (step.id, step.started)) }
}
