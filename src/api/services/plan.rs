//! All that happens to a call in XML before an order exists.

use super::addressing::Addressing;
use super::describe::ACTION_PREFIX;
use super::described::Described;
use super::envelope::{Envelope, Soap};
use super::fault::Fault;
use super::lifted::{Lifted, sole_payload};
use super::request::is_status_query;
use super::response::is_service_response;
use super::scope::Terms;
use super::xml_call::XmlCall;
use super::{body, fixed};
use crate::api::commands;
use crate::api::reply::Reply;
use crate::config::commands::{Instruction, read_document};
use crate::document::xml::{Document, Node};
use crate::model::command::{Command, NewOrder};
use crate::model::contents::Payload;

/// What the request comes to.
pub(super) enum Plan {
    Run(Vec<Instruction>),
    /// The commands were not valid, which the response stylesheet gets to say.
    Report(commands::Error),
    /// The request stylesheet has answered by itself.
    Send(Reply),
}

impl XmlCall<'_> {
    pub fn plan(&mut self, document: Document) -> Result<Plan, Fault> {
        let (exchange, root) = (self.exchange, document.root());
        self.recipient.soap = Soap::of(root);
        let envelope = Envelope::read(root).inspect_err(|_| self.guess_version())?;
        envelope.map_or(Ok(()), |envelope| self.read_headers(envelope))?;
        let operation = envelope.map_or(Some(root), |envelope| envelope.body.children().next());
        self.identify(envelope, operation)?;
        let mut terms = self.terms(envelope)?;
        if let Some(described) = self.described {
            return self.with_order(described.order(exchange, operation)?, &terms);
        }

        let may_be_payload = envelope.is_none() && !self.is_status_query && exchange.service.is_synchronous();
        if let Some(input) = exchange.service.typed_input()
            && let Some(payload) = if may_be_payload { Some(root) } else { operation.and_then(sole_payload) }
        {
            input.check_element(Some(payload))?;
            terms.is_payload_checked = true;
        }
        let payload = may_be_payload.then(|| Payload::xml(root.to_xml()));
        if payload.is_some() && exchange.service.request.is_stock {
            return self.with_payload(payload, &terms);
        }
        self.by_stylesheet(document, payload, &terms)
    }

    /// The body is the payload of a synchronous order.
    pub fn plan_for_bytes(&self) -> Result<Plan, Fault> {
        self.with_payload(body::as_payload(self.exchange)?, &self.terms(None)?)
    }

    /// `payload` is for the order if the stylesheet makes nothing of the document.
    fn by_stylesheet(
        &self,
        mut document: Document,
        payload: Option<Payload>,
        terms: &Terms,
    ) -> Result<Plan, Fault> {
        let lifted = Lifted::out_of(&mut document, self.exchange);
        let output = self.exchange.transform_request(document, self.is_status_query)?;
        match output.root() {
            Some(root) if is_service_response(root) => {
                Ok(Plan::Send(self.responder().deliver(output)?.into()))
            }
            Some(root) => match read_document(root, &self.exchange.gateway.config.current().context) {
                Ok(mut instructions) => {
                    lifted.into_iter().for_each(|lifted| lifted.put_into(&mut instructions));
                    self.confined(instructions, terms)
                }
                Err(invalid) => Ok(Plan::Report(invalid.into())),
            },
            None if payload.is_some() => self.with_payload(payload, terms),
            None => Err(Fault::receiver("SCHEDULER-237 the service's request stylesheet gave no command")),
        }
    }

    /// An envelope of an unknown version is answered in SOAP 1.1, which every receiver can read.
    fn guess_version(&mut self) {
        let call = self.exchange.call;
        self.recipient.soap = self.recipient.soap.or(Soap::guess(&call.headers, &[])).or(Some(Soap::V11));
    }

    fn read_headers(&mut self, envelope: Envelope<'_>) -> Result<(), Fault> {
        self.recipient.addressing = Addressing::read(envelope)?;
        envelope.check_understood(self.exchange.service)?;
        self.recipient.addressing.check_allowed(self.exchange.service)
    }

    fn identify(&mut self, envelope: Option<Envelope<'_>>, operation: Option<Node<'_>>) -> Result<(), Fault> {
        let action =
            fixed::action(&self.exchange.call.headers).or(self.recipient.addressing.action.as_deref());
        let described = Described::find(self.exchange.service, envelope, operation, action)?;
        self.recipient.needs_envelope =
            described.is_some() || action.is_some_and(|action| action.starts_with(ACTION_PREFIX));
        self.recipient.operation =
            described.filter(|known| known.has_result()).map(|known| known.name().to_owned());
        self.is_status_query = described.is_none() && operation.is_some_and(is_status_query);
        self.described = described;
        Ok(())
    }

    fn terms(&self, envelope: Option<Envelope<'_>>) -> Result<Terms, Fault> {
        let (exchange, addressing) = (self.exchange, &self.recipient.addressing);
        let key = match envelope {
            // Headers such as a nonce change when a client sends the same message again.
            Some(envelope) => exchange.key(addressing.message_id.as_deref(), || envelope.body.to_xml())?,
            None => exchange.key(None, || &exchange.call.body)?,
        };
        let is_one_way = self.described.is_some_and(Described::is_one_way);
        let endpoint = addressing.callback(false).filter(|_| !is_one_way);
        let callback = endpoint.and_then(|_| serde_json::to_string(&self.recipient).ok());
        Ok(Terms { key, callback, is_one_way, is_payload_checked: self.described.is_some() })
    }

    fn with_payload(&self, payload: Option<Payload>, terms: &Terms) -> Result<Plan, Fault> {
        let mut order = self.exchange.new_order();
        order.contents.payload = payload;
        self.with_order(order, terms)
    }

    fn with_order(&self, order: NewOrder, terms: &Terms) -> Result<Plan, Fault> {
        self.confined(vec![Instruction::Change(Command::AddOrder(Box::new(order)))], terms)
    }

    fn confined(&self, mut instructions: Vec<Instruction>, terms: &Terms) -> Result<Plan, Fault> {
        self.exchange.confine_all(&mut instructions, terms)?;
        Ok(Plan::Run(instructions))
    }
}
