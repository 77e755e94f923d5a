//! `<order>`.

use jiff::Timestamp;

use super::{Attributes, write_params};
use crate::document::offload;
use crate::document::xml::{Sink, Writer};
use crate::model::chain::Node;
use crate::model::contents::Payload;
use crate::model::definitions::Definitions;
use crate::model::order::{Ending, Order, Phase};
use crate::model::path::ObjectPath;

#[derive(Clone, Copy)]
pub struct OrderDocument<'a> {
    pub order: &'a Order,
    pub definitions: &'a Definitions,
    /// The task of the step that it is in, and when that began.
    pub step: Option<(i64, Timestamp)>,
}

impl OrderDocument<'_> {
    /// With its parameters and payload. The order need not have been masked.
    pub fn to_xml(self, payload: Option<&Payload>) -> String {
        let secrets = self.order.secrets();
        if secrets.is_empty() {
            return self.whole(payload);
        }
        let mut payload = payload.cloned();
        payload.iter_mut().for_each(|payload| secrets.mask_bytes(&mut payload.bytes));
        OrderDocument { order: &self.order.clone().masked(), ..self }.whole(payload.as_ref())
    }

    fn whole(self, payload: Option<&Payload>) -> String {
        let mut out = Writer::new();
        self.open(&mut out);
        self.write_payload(&mut out, payload);
        out.finish()
    }

    /// Writes its attributes, and leaves the element open.
    pub fn open(self, out: &mut impl Sink) {
        let order = self.order;
        let job = self.definitions.node_at(&order.place).and_then(Node::job);
        out.open("order").attribute("order", &order.id).attribute("id", &order.id);
        out.attribute("job_chain", order.chain().map_or("", ObjectPath::as_str))
            .attribute("state", &order.place.state)
            .attribute("status", order.status().as_str())
            .attribute("initial_state", &order.initial_state)
            .filled("end_state", order.end_state.as_deref().unwrap_or_default())
            .filled("title", &order.title)
            .filled("state_text", &order.state_text)
            .shown("priority", order.priority)
            .filled("job", job.map_or("", ObjectPath::as_str))
            .shown("history_id", order.history_id)
            .time("created", Some(order.created));
        self.write_origin(out);
        self.write_progress(out);
    }

    fn write_origin(self, out: &mut impl Sink) {
        let Order { origin, id, .. } = self.order;
        let source = match origin.permanent {
            Some(_) => "Permanent",
            None if origin.files.is_empty() => "AdHoc",
            None => "FileOrder",
        };
        out.attribute("order_source_type", source)
            .optional("web_service", origin.web_service.as_ref())
            .optional("parent", origin.parent.as_ref().map(|parent| &parent.id));
        if origin.permanent.is_some() {
            let chain = self.order.home().path();
            out.shown("path", format_args!("{chain},{id}"))
                .shown("name", format_args!("{},{id}", chain.name()));
        }
    }

    fn write_progress(self, out: &mut impl Sink) {
        let order = self.order;
        let progress = &order.progress;
        let setbacks = Some(progress.setbacks).filter(|count| *count > 0);
        let running = progress.last_task.filter(|_| order.phase == Phase::InStep);
        out.time("start_time", progress.started)
            .time("end_time", progress.ended)
            .time("next_start_time", order.wake_at())
            .time(if setbacks.is_some() { "setback" } else { "at" }, order.wake_at())
            .optional("setback_count", setbacks)
            .optional("task", self.step.map(|(task, _)| task).or(running))
            .time("in_process_since", self.step.map(|(_, since)| since))
            .optional("last_error", progress.error.as_ref())
            .flag("touched", progress.started.is_some())
            .flag("suspended", order.suspended)
            .flag("removed", matches!(progress.ending, Some(Ending::Removed | Ending::Replaced)));
    }

    pub fn write_payload(self, out: &mut impl Sink, payload: Option<&Payload>) {
        out.open("payload");
        write_params(out, &self.order.params);
        out.close();
        write_content(out, payload);
    }
}

/// What is not XML, whatever its label says, goes in `<data_payload>`.
pub(super) fn write_content(out: &mut impl Sink, payload: Option<&Payload>) {
    if let Some(payload) = payload {
        offload(payload.bytes.len(), || write_bytes(out, payload));
    }
}

fn write_bytes(out: &mut impl Sink, payload: &Payload) {
    match payload.xml_text() {
        Some(text) => _ = out.open("xml_payload").raw(text).close(),
        None => payload.write_as_data(out, "data_payload"),
    }
}
