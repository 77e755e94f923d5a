//! Waits for an order, and tells what its caller is owed.

use std::time::{Duration, Instant};

use http::header::{CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderName, HeaderValue, StatusCode};

use super::described::Described;
use super::exchange::Exchange;
use super::fault::Fault;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::engine::{Until, Wait};
use crate::model::command::NewOrder;
use crate::model::contents::Response;
use crate::model::definitions::Definitions;
use crate::model::history::OrderDetail;
use crate::model::order::{Order, Status};

pub(super) enum Outcome<'a> {
    /// A job has answered.
    Responded(&'a Response),
    /// With the status that its end node asks for.
    Succeeded(StatusCode),
    /// The same, with the Body of a typed or fixed operation.
    Described(StatusCode, String),
    Failed(Fault),
    UnderWay,
}

impl<'a> Outcome<'a> {
    pub fn of(detail: &'a OrderDetail, definitions: &Definitions) -> Self {
        let order = &detail.order;
        if let Some(response) = &detail.contents.response {
            return Self::Responded(response);
        }
        let node = definitions.node_at(&order.place);
        let status = node.and_then(|node| StatusCode::from_u16(node.http_status?).ok());
        match order.status() {
            Status::Succeeded => Self::Succeeded(status.unwrap_or(StatusCode::OK)),
            Status::Failed => {
                let code = node.and_then(|node| node.fault_code.as_deref());
                Self::Failed(Fault::configured(failure_text(order), code, status).about(&order.id))
            }
            Status::Cancelled => {
                Self::Failed(Fault::receiver(format!("order `{}` was cancelled", order.id)).about(&order.id))
            }
            Status::Queued | Status::Running | Status::Suspended => Self::UnderWay,
        }
    }

    /// In the form that the operation's contract gives it.
    pub fn into_described(self, operation: Option<Described<'_>>, detail: &OrderDetail) -> Self {
        match (self, operation) {
            (Self::Succeeded(status), Some(operation)) => {
                operation.response(detail).map_or_else(Self::Failed, |body| Self::Described(status, body))
            }
            (Self::Failed(fault), Some(operation)) => Self::Failed(operation.explain(fault, detail)),
            (outcome, _) => outcome,
        }
    }
}

fn failure_text(order: &Order) -> String {
    let ending = match order.place.state.as_str() {
        "" => format!("order `{}` failed", order.id),
        state => format!("order `{}` failed, and ended in the state `{state}`", order.id),
    };
    match &order.progress.error {
        Some(error) => format!("{ending}: {error}"),
        None => ending,
    }
}

impl Exchange<'_> {
    /// Adds the order and waits until it is answered. If the service's time runs out first, or the caller hangs
    /// up, an order that has not begun is cancelled.
    pub async fn call_and_wait(&self, order: Box<NewOrder>) -> Result<OrderDetail, Fault> {
        let (started, timeout) = (Instant::now(), self.service.timeout);
        let wait = Wait { until: Until::Answered, timeout, cancel_unbegun: true };
        let detail = self.add_and_wait(order, wait).await?;
        let order = &detail.order;
        let was_dropped = order.status() == Status::Cancelled && order.progress.started.is_none();
        if was_dropped && self.gateway.is_stopping() {
            let text = format!("the gateway is stopping, and cancelled order `{}` before it began", order.id);
            return Err(Fault::from(Rejection::unavailable(text)).about(&order.id));
        }
        if !order.is_answered() || (was_dropped && started.elapsed() >= timeout) {
            return Err(timed_out(order, timeout.min(started.elapsed())));
        }
        Ok(detail)
    }
}

fn timed_out(order: &Order, waited: Duration) -> Fault {
    let fate = if order.has_ended() { "had not begun, and was cancelled" } else { "goes on" };
    let text = format!("timeout: no answer within {} s; order `{}` {fate}", waited.as_secs_f64(), order.id);
    Fault::from(Rejection::new(StatusCode::GATEWAY_TIMEOUT, text)).about(&order.id)
}

/// A job's own answer. How it travels is the server's business, so the headers on that are left out.
pub(super) fn job_reply(response: &Response) -> Reply {
    let status = StatusCode::from_u16(response.status).ok().filter(|status| !status.is_informational());
    let mut reply =
        Reply::untyped(status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), response.body.clone());
    for (name, value) in &response.headers {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
            && ![CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING].contains(&name)
        {
            reply.headers.append(name, value);
        }
    }
    reply
}
