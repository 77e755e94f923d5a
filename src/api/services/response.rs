//! The response stylesheet's stage: from the engine's answer to the message for the caller.

use http::StatusCode;

use super::envelope::{Envelope, Soap};
use super::fault::Fault;
use super::recipient::{Message, Recipient};
use super::request::{asked_status, refusal, stylesheet_failed};
use super::stages::{Stage, Stages};
use crate::api::commands;
use crate::document::xml::{Node, Output, TreeWriter};
use crate::model::service::Service;
use crate::model::service::stylesheet::ServiceStylesheet;

pub(super) type Answer = commands::Answer<TreeWriter>;

pub(super) struct Responder<'a> {
    pub service: &'a Service,
    pub stylesheet: &'a ServiceStylesheet,
    pub recipient: &'a Recipient,
    pub stages: &'a Stages,
}

impl Responder<'_> {
    pub fn respond(&self, answer: Answer) -> Result<Message, Fault> {
        let failed = |error| stylesheet_failed("response", &self.service.url_path, &error);
        let mut document = answer.into_document(self.stylesheet.is_stock).map_err(failed)?;
        self.stages.record(Stage::Answer, || document.to_xml());
        let output = self.stylesheet.transform(&mut document, &self.params()).map_err(failed);
        let message = output.and_then(|output| {
            self.stages.record(Stage::Response, || output.text().unwrap_or_default());
            self.deliver(output)
        });
        // The order exists by now, so the caller must learn its id.
        message.map_err(|fault| match order_id(document.root()) {
            Some(id) => fault.about(&id),
            None => fault,
        })
    }

    fn params(&self) -> Vec<(&str, &str)> {
        let mut params = if self.stylesheet.is_stock { Vec::new() } else { self.service.stylesheet_params() };
        params.push(("soap_version", self.recipient.soap.map_or("none", Soap::number)));
        params
    }

    /// The message that a stylesheet's result stands for: the element in `<service_response>`, or else the
    /// result itself.
    pub fn deliver(&self, output: Output) -> Result<Message, Fault> {
        let failed = |error| stylesheet_failed("response", &self.service.url_path, &error);
        if output.is_text() {
            let text = output.serialize().map_err(failed)?;
            let content_type = text.content_type();
            return Ok(Message {
                status: StatusCode::OK,
                content_type,
                body: text.bytes.into(),
                is_fault: false,
            });
        }
        let root = output.root().ok_or_else(|| no_element("SCHEDULER-237"))?;
        let wrapper = Some(root).filter(|root| is_service_response(*root));
        wrapper.and_then(refusal).map_or(Ok(()), Err)?;
        let element = wrapper.map_or(Ok(root), content)?;

        let envelope = Soap::of(element).and_then(|_| Envelope::read(element).ok()?);
        let status =
            wrapper.and_then(asked_status).or(envelope.map(|envelope| self.recipient.status_of(envelope)));
        let status = status.unwrap_or(StatusCode::OK);
        if let Some(message) = envelope.and_then(|envelope| self.recipient.addressed(envelope, status)) {
            return Ok(message);
        }
        let is_fault = envelope.and_then(Envelope::fault).is_some();
        let soap = envelope.map(|envelope| envelope.soap);
        let (is_whole, id) = (wrapper.is_none(), element.id());
        let written =
            if is_whole { output.serialize() } else { output.serialize_element(id) }.map_err(failed)?;
        let media_type = soap.map_or(written.media_type.as_str(), |soap| soap.media_type());
        let content_type = [media_type, "; charset=", &written.charset].concat();
        Ok(Message { status, content_type, body: written.bytes.into(), is_fault })
    }
}

pub(super) fn is_service_response(root: Node<'_>) -> bool {
    root.name() == "service_response"
}

fn content(wrapper: Node<'_>) -> Result<Node<'_>, Fault> {
    let mut elements = wrapper.child("content").into_iter().flat_map(|content| content.children());
    match (elements.next(), elements.next()) {
        (Some(element), None) => Ok(element),
        (None, _) => Err(no_element("SCHEDULER-244")),
        _ => Err(Fault::receiver(
            "SCHEDULER-245 the service's stylesheet put more than one element in <content>",
        )),
    }
}

fn no_element(code: &str) -> Fault {
    Fault::receiver(format!("{code} the service's stylesheet gave no element to answer with"))
}

fn order_id(spooler: Node<'_>) -> Option<String> {
    let result = spooler.child("answer")?.children().next()?;
    let order = if result.name() == "order" { result } else { result.child("order")? };
    Some(order.attribute("id")?.into_owned())
}
