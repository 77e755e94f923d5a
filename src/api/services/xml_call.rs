//! A call that is answered in XML: runs its plan, and words the result.

use http::StatusCode;
use http::header::LOCATION;

use super::described::Described;
use super::exchange::Exchange;
use super::fault::Fault;
use super::json_call::location;
use super::outcome::{Outcome, job_reply};
use super::plan::Plan;
use super::recipient::Recipient;
use super::response::{Answer, Responder};
use super::shown::Shown;
use crate::api::commands::{self, Session};
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::api::room::Room;
use crate::config::commands::{Instruction, Show};
use crate::document::xml::Document;
use crate::engine;
use crate::model::access::Level;
use crate::model::command::{Command, NewOrder, Refusal};
use crate::model::service::stylesheet::STOCK_RESPONSE;

pub(super) struct XmlCall<'a> {
    pub exchange: &'a Exchange<'a>,
    pub recipient: Recipient,
    pub is_status_query: bool,
    pub described: Option<Described<'a>>,
}

pub(super) async fn answer(exchange: &Exchange<'_>, document: Document, room: Room) -> Reply {
    let mut call = XmlCall::new(exchange);
    let plan = call.plan(document);
    drop(room);
    call.finish(plan).await
}

/// For a body that is neither XML nor taken apart.
pub(super) async fn answer_bytes(exchange: &Exchange<'_>) -> Reply {
    let call = XmlCall::new(exchange);
    call.finish(call.plan_for_bytes()).await
}

impl<'a> XmlCall<'a> {
    fn new(exchange: &'a Exchange<'a>) -> Self {
        Self { exchange, recipient: Recipient::default(), is_status_query: false, described: None }
    }

    async fn finish(&self, plan: Result<Plan, Fault>) -> Reply {
        let reply = match plan {
            Ok(Plan::Run(instructions)) => self.run(instructions).await,
            Ok(Plan::Report(error)) => Box::pin(self.report(Answer::tree(), error)).await,
            Ok(Plan::Send(reply)) => Ok(reply),
            Err(fault) => Err(fault),
        };
        reply.unwrap_or_else(|fault| self.recipient.refuse(&fault))
    }

    async fn run(&self, instructions: Vec<Instruction>) -> Result<Reply, Fault> {
        let is_decoupled = self.recipient.addressing.is_decoupled();
        let has_result = self.described.map_or(self.exchange.service.is_synchronous(), Described::has_result);
        let (mut answer, mut status) = (Answer::tree(), None);
        for instruction in instructions {
            let adds_order = matches!(instruction, Instruction::Change(Command::AddOrder(_)));
            match (instruction, self.described) {
                (Instruction::Change(Command::AddOrder(order)), _) if has_result && !is_decoupled => {
                    match Box::pin(self.wait(order, &mut answer)).await? {
                        Waited::Reply(reply) => return Ok(reply),
                        Waited::Succeeded(asked) => status = Some(asked),
                    }
                }
                (Instruction::Change(Command::AddOrder(order)), Some(operation)) => {
                    return Box::pin(self.accept(order, operation)).await;
                }
                (instruction, _) => {
                    if let Err(error) = self.execute(instruction, &mut answer).await {
                        return Box::pin(self.report(answer, error)).await;
                    }
                    status = status.or((adds_order && is_decoupled).then_some(StatusCode::ACCEPTED));
                }
            }
        }
        self.respond(answer, status).await
    }

    async fn execute(&self, instruction: Instruction, answer: &mut Answer) -> Result<(), commands::Error> {
        let Exchange { gateway, service, call, ref definitions, ref attachments, .. } = *self.exchange;
        // A bound service's commands are confined already.
        let (level, actor) =
            if service.is_bound() { (Level::All, None) } else { (call.level, Some(call.actor())) };
        let is_allowed = level >= instruction.level();
        let has_contract = service.contract.output.is_some() || service.fixed_contract().is_some();
        match instruction {
            Instruction::Change(Command::AddOrder(order)) if is_allowed && !attachments.is_empty() => {
                answer.added(&Box::pin(self.exchange.add(order)).await?.order, definitions);
            }
            Instruction::Show(Show::Order { order, .. } | Show::OrderHistory { order, .. })
                if has_contract =>
            {
                let detail = Box::pin(gateway.engine.order(order)).await?;
                answer.order(&Shown::new(detail, service).detail, definitions);
            }
            instruction => Session { gateway, level, actor }.run(instruction, answer).await?,
        }
        Ok(())
    }

    /// Adds the order of a typed or fixed operation whose caller does not wait.
    async fn accept(&self, order: Box<NewOrder>, operation: Described<'_>) -> Result<Reply, Fault> {
        let id = self.exchange.add(order).await?.order.id;
        Ok(match operation.receipt(&id) {
            None => Reply::empty(StatusCode::ACCEPTED).with_header(LOCATION, location(self.exchange, &id)),
            Some(receipt) if self.recipient.addressing.is_decoupled() => {
                self.unaddressed().message(StatusCode::ACCEPTED, &receipt).into()
            }
            Some(receipt) => self.recipient.message(StatusCode::OK, &receipt).into(),
        })
    }

    async fn wait(&self, order: Box<NewOrder>, answer: &mut Answer) -> Result<Waited, Fault> {
        let definitions = &self.exchange.definitions;
        let shown = Shown::new(self.exchange.call_and_wait(order).await?, self.exchange.service);
        let detail = &shown.detail;
        match shown.outcome(definitions).into_described(self.described, detail) {
            Outcome::Responded(response) => {
                let addressed =
                    self.recipient.addressed_response(response, &definitions.settings.limits.xml());
                Ok(Waited::Reply(addressed.map_or_else(|| job_reply(response), Reply::from)))
            }
            Outcome::Described(status, body) => {
                Ok(Waited::Reply(self.recipient.message(status, &body).into()))
            }
            Outcome::Failed(fault) => Err(fault),
            Outcome::Succeeded(status) => {
                answer.order(detail, definitions);
                Ok(Waited::Succeeded(status))
            }
            Outcome::UnderWay => Err(Fault::receiver("the order has not ended").about(&detail.order.id)),
        }
    }

    /// The receipt for a result that comes later must not pass for that result.
    fn unaddressed(&self) -> Recipient {
        Recipient { soap: self.recipient.soap, ..Recipient::default() }
    }

    /// A refused command is for the response stylesheet to word, unless HTTP has a status that clients act on.
    async fn report(&self, mut answer: Answer, error: commands::Error) -> Result<Reply, Fault> {
        use engine::Error::{Refused, Unavailable};
        match error {
            commands::Error::Engine(
                error @ (Unavailable | Refused(Refusal::QueueFull(_) | Refusal::KeyReused)),
            ) => Err(error.into()),
            commands::Error::Forbidden { .. } => Err(Rejection::from(error).into()),
            error => {
                answer.error(&error);
                self.respond(answer, None).await
            }
        }
    }

    async fn respond(&self, answer: Answer, status: Option<StatusCode>) -> Result<Reply, Fault> {
        let _room = Room::for_answer(answer.size()).await;
        let mut responder = self.responder();
        let unaddressed = self.unaddressed();
        if self.recipient.addressing.is_decoupled() && status == Some(StatusCode::ACCEPTED) {
            responder.recipient = &unaddressed;
        }
        let mut message = responder.respond(answer)?;
        if message.status == StatusCode::OK {
            message.status = status.unwrap_or(StatusCode::OK);
        }
        Ok(message.into())
    }

    pub fn responder(&self) -> Responder<'_> {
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
