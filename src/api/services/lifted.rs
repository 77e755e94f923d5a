//! Carries a large payload around the stock request stylesheet.
//!
//! That stylesheet only copies a payload, and the copy would double the call's memory. So it gets the payload's
//! root with nothing in it, and the order that it makes gets the whole.

use super::SOS;
use super::envelope::Envelope;
use super::exchange::Exchange;
use crate::config::commands::Instruction;
use crate::document::LARGE;
use crate::document::offload;
use crate::document::xml::{Document, Node};
use crate::model::command::Command;
use crate::model::contents::Payload;

pub(super) struct Lifted(Payload);

impl Lifted {
    /// Stages that are kept must show the real documents.
    pub fn out_of(document: &mut Document, exchange: &Exchange<'_>) -> Option<Self> {
        if document.size() < LARGE || !exchange.service.request.is_stock || exchange.stages.are_kept() {
            return None;
        }
        let payload = payload_in(document.root())?;
        let (id, whole) = (payload.id(), payload.to_xml());
        offload(whole.len(), || document.set_text(id, ""));
        Some(Self(Payload::xml(whole)))
    }

    pub fn put_into(self, instructions: &mut [Instruction]) {
        if let [Instruction::Change(Command::AddOrder(order))] = instructions {
            order.contents.payload = Some(self.0);
        }
    }
}

/// What the stock stylesheet makes the payload, unless it refuses the request.
fn payload_in(root: Node<'_>) -> Option<Node<'_>> {
    let operation = match Envelope::read(root).ok()? {
        Some(envelope) => only(envelope.body.children())?,
        None => root,
    };
    match operation.namespace() {
        None | Some(SOS) => sole_payload(operation).filter(|_| operation.name() == "addOrder"),
        // The stylesheet would open an envelope or a Body that stands in a Body.
        Some(_) => Some(operation).filter(|_| !matches!(operation.name(), "Envelope" | "Body")),
    }
}

/// The element that the stock stylesheet will make the payload, where there is no doubt about it.
pub(super) fn sole_payload(operation: Node<'_>) -> Option<Node<'_>> {
    only(only(operation.children().filter(|child| child.name() == "xml_payload"))?.children())
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
