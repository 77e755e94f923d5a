//! A call that is answered in XML, from stage to stage.

use http::StatusCode;

use super::addressing::Addressing;
use super::body;
use super::envelope::{Envelope, Soap};
use super::exchange::Exchange;
use super::fault::Fault;
use super::outcome::{Outcome, job_reply};
use super::recipient::Recipient;
use super::request::is_status_query;
use super::response::{Responder, is_service_response};
use super::scope::Terms;
use crate::api::commands::{self, Answer, Session};
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::config::commands::{Instruction, read_document};
use crate::document::xml::{self, Document, ErrorKind};
use crate::engine;
use crate::model::access::Level;
use crate::model::command::{Command, NewOrder, Refusal};
use crate::model::contents::Payload;
use crate::model::media;
use crate::model::service::stylesheet::STOCK_RESPONSE;

struct XmlCall<'a> {
    exchange: &'a Exchange<'a>,
    recipient: Recipient,
    is_status_query: bool,
}

/// What the request comes to.
enum Plan {
    Run(Vec<Instruction>),
    /// The commands were not valid, which the response stylesheet gets to say.
    Report(commands::Error),
    /// The request stylesheet has answered by itself.
    Send(Reply),
}

pub(super) async fn answer(exchange: &Exchange<'_>) -> Reply {
    let mut call = XmlCall { exchange, recipient: Recipient::default(), is_status_query: false };
    let plan = call.read();
    call.finish(plan).await
}

/// For a body that is neither XML nor taken apart: it is the payload of a synchronous order.
pub(super) async fn answer_bytes(exchange: &Exchange<'_>) -> Reply {
    let call = XmlCall { exchange, recipient: Recipient::default(), is_status_query: false };
    let plan = body::as_payload(exchange).map_err(Fault::from).and_then(|payload| {
        let terms = Terms { key: exchange.key(None, || &exchange.call.body)?, callback: None };
        call.with_payload(payload, &terms)
    });
    call.finish(plan).await
}

impl XmlCall<'_> {
    /// Everything that comes before an order exists.
    fn read(&mut self) -> Result<Plan, Fault> {
        let exchange = self.exchange;
        let document = self.parse()?;
        self.recipient.soap = Soap::of(document.root());
        let envelope = Envelope::read(document.root()).inspect_err(|_| self.guess_version())?;
        let terms = self.read_headers(envelope)?;
        let operation = envelope.map_or(Some(document.root()), |envelope| envelope.body.children().next());
        self.is_status_query = operation.is_some_and(is_status_query);

        let may_be_payload = envelope.is_none() && !self.is_status_query && exchange.service.is_synchronous();
        let payload = may_be_payload.then(|| Payload::xml(document.root().to_xml()));
        if payload.is_some() && exchange.service.request.is_stock {
            return self.with_payload(payload, &terms);
        }
        let output = exchange.transform_request(document, self.is_status_query)?;
        match output.root() {
            Some(root) if is_service_response(root) => {
                Ok(Plan::Send(self.responder().deliver(output)?.into()))
            }
            Some(root) => match read_document(root, &exchange.gateway.config.current().context) {
                Ok(instructions) => self.confined(instructions, &terms),
                Err(invalid) => Ok(Plan::Report(invalid.into())),
            },
            None if payload.is_some() => self.with_payload(payload, &terms),
            None => Err(Fault::receiver("SCHEDULER-237 the service's request stylesheet gave no command")),
        }
    }

    fn parse(&mut self) -> Result<Document, Fault> {
        let call = self.exchange.call;
        let limits = self.exchange.definitions.settings.limits.xml();
        Document::parse(&call.body, call.content_type().and_then(media::charset), &limits).map_err(|error| {
            self.recipient.soap = Soap::guess(&call.headers, &call.body);
            unreadable(&error)
        })
    }

    /// An envelope of an unknown version is answered in SOAP 1.1, which every receiver can read.
    fn guess_version(&mut self) {
        let call = self.exchange.call;
        self.recipient.soap = self.recipient.soap.or(Soap::guess(&call.headers, &[])).or(Some(Soap::V11));
    }

    fn read_headers(&mut self, envelope: Option<Envelope<'_>>) -> Result<Terms, Fault> {
        let exchange = self.exchange;
        let Some(envelope) = envelope else {
            return Ok(Terms { key: exchange.key(None, || &exchange.call.body)?, callback: None });
        };
        self.recipient.addressing = Addressing::read(envelope)?;
        let addressing = &self.recipient.addressing;
        envelope.check_understood(exchange.service)?;
        addressing.check_allowed(exchange.service)?;
        // Headers such as a nonce change when a client sends the same message again.
        let key = exchange.key(addressing.message_id.as_deref(), || envelope.body.to_xml())?;
        let callback = addressing.callback(false).and_then(|_| serde_json::to_string(&self.recipient).ok());
        Ok(Terms { key, callback })
    }

    fn with_payload(&self, payload: Option<Payload>, terms: &Terms) -> Result<Plan, Fault> {
        let mut order = self.exchange.new_order();
        order.contents.payload = payload;
        self.confined(vec![Instruction::Change(Command::AddOrder(Box::new(order)))], terms)
    }

    fn confined(&self, mut instructions: Vec<Instruction>, terms: &Terms) -> Result<Plan, Fault> {
        self.exchange.confine_all(&mut instructions, terms)?;
        Ok(Plan::Run(instructions))
    }

    async fn finish(&self, plan: Result<Plan, Fault>) -> Reply {
        let reply = match plan {
            Ok(Plan::Run(instructions)) => self.run(instructions).await,
            Ok(Plan::Report(error)) => self.report(Answer::new(), error),
            Ok(Plan::Send(reply)) => Ok(reply),
            Err(fault) => Err(fault),
        };
        reply.unwrap_or_else(|fault| self.recipient.refuse(&fault))
    }

    async fn run(&self, instructions: Vec<Instruction>) -> Result<Reply, Fault> {
        let Exchange { gateway, service, call, .. } = *self.exchange;
        let is_decoupled = self.recipient.addressing.is_decoupled();
        // A bound service's commands are confined already.
        let (level, actor) =
            if service.is_bound() { (Level::All, None) } else { (call.level, Some(call.actor())) };
        let session = Session { gateway, level, actor };
        let (mut answer, mut status) = (Answer::new(), None);
        for instruction in instructions {
            let adds_order = matches!(instruction, Instruction::Change(Command::AddOrder(_)));
            match instruction {
                Instruction::Change(Command::AddOrder(order))
                    if service.is_synchronous() && !is_decoupled =>
                {
                    match Box::pin(self.wait(*order, &mut answer)).await? {
                        Waited::Reply(reply) => return Ok(reply),
                        Waited::Succeeded(asked) => status = Some(asked),
                    }
                }
                instruction => {
                    if let Err(error) = session.run(instruction, &mut answer).await {
                        return self.report(answer, error);
                    }
                    status = status.or((adds_order && is_decoupled).then_some(StatusCode::ACCEPTED));
                }
            }
        }
        self.respond(answer, status)
    }

    async fn wait(&self, order: NewOrder, answer: &mut Answer) -> Result<Waited, Fault> {
        let definitions = &self.exchange.definitions;
        let detail = self.exchange.call_and_wait(order).await?;
        match Outcome::of(&detail, definitions) {
            Outcome::Responded(response) => {
                let addressed =
                    self.recipient.addressed_response(response, &definitions.settings.limits.xml());
                Ok(Waited::Reply(addressed.map_or_else(|| job_reply(response), Reply::from)))
            }
            Outcome::Failed(fault) => Err(fault),
            Outcome::Succeeded(status) => {
                answer.order(&detail, definitions);
                Ok(Waited::Succeeded(status))
            }
            Outcome::UnderWay => Err(Fault::receiver("the order has not ended").about(&detail.order.id)),
        }
    }

    /// A refused command is for the response stylesheet to word, unless HTTP has a status that clients act on.
    fn report(&self, mut answer: Answer, error: commands::Error) -> Result<Reply, Fault> {
        use engine::Error::{Refused, Unavailable};
        match error {
            commands::Error::Engine(
                error @ (Unavailable | Refused(Refusal::QueueFull(_) | Refusal::KeyReused)),
            ) => Err(error.into()),
            commands::Error::Forbidden { .. } => Err(Rejection::from(error).into()),
            error => {
                answer.error(&error);
                self.respond(answer, None)
            }
        }
    }

    fn respond(&self, answer: Answer, status: Option<StatusCode>) -> Result<Reply, Fault> {
        let mut responder = self.responder();
        // The receipt for a result that comes later must not pass for that result.
        let unaddressed = Recipient { soap: self.recipient.soap, ..Recipient::default() };
        if self.recipient.addressing.is_decoupled() && status == Some(StatusCode::ACCEPTED) {
            responder.recipient = &unaddressed;
        }
        let mut message = responder.respond(&answer.finish())?;
        if message.status == StatusCode::OK {
            message.status = status.unwrap_or(StatusCode::OK);
        }
        Ok(message.into())
    }

    fn responder(&self) -> Responder<'_> {
        let Exchange { service, stages, .. } = self.exchange;
        let stylesheet = if self.is_status_query { STOCK_RESPONSE.stylesheet() } else { &service.response };
        Responder { service, stylesheet, recipient: &self.recipient, stages }
    }
}

enum Waited {
    Reply(Reply),
    /// The order is in the answer.
    Succeeded(StatusCode),
}

fn unreadable(error: &xml::Error) -> Fault {
    match error.kind {
        ErrorKind::Syntax => Fault::sender(format!("the request is not well-formed XML: {error}")),
        _ => Fault::sender(format!("the request's XML is refused: {error}")),
    }
}
