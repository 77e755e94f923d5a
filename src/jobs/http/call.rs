//! `<http>`: calls a service, and makes its response the payload.

use std::time::Duration;

use bytes::Bytes;

use super::error::Error;
use super::exchange::{Connections, log_body, within};
use super::prepare::Message;
use super::reply::Reply;
use super::response::{read_body, retry_after};
use super::retry::{self, Attempt};
use crate::jobs::extract;
use crate::jobs::step::Step;
use crate::model::http::{Http, Request, Rules};
use crate::model::job::LogLevel;
use crate::model::outcome::Outcome;
use crate::model::task::Failure;

/// A refusal of this size or less is kept as a report, since it usually says what was wrong.
const LARGEST_KEPT_REFUSAL: usize = 64 << 10;

pub async fn run(http: &Http, connections: &Connections, step: &Step<'_>) -> Result<Outcome, Failure> {
    let mut attempt = Attempt::begin(http.retry.as_ref(), step)?;
    let result = try_once(http, connections, step, &mut attempt).await;
    Ok(attempt.end(result, step))
}

/// One call with no retry and no extracts, which succeeds as a step's would.
pub async fn fetch(
    request: &Request,
    connections: &Connections,
    step: &Step<'_>,
    asked_wait: &mut Option<Duration>,
) -> Result<Reply, Error> {
    let reply = exchange(Message::prepare(request, step, 0)?, connections, step, asked_wait).await?;
    judge(&reply, &request.rules).map(|()| reply)
}

/// The payload is replaced only on success, so that a step that runs again sends the same request.
async fn try_once(
    http: &Http,
    connections: &Connections,
    step: &Step<'_>,
    attempt: &mut Attempt,
) -> Result<(), Error> {
    let message = Message::prepare(&http.request, step, attempt.round)?;
    let reply = exchange(message, connections, step, &mut attempt.asked_wait).await?;
    let judgement = judge(&reply, &http.request.rules);
    let is_small = reply.payload.as_ref().is_some_and(|payload| payload.bytes.len() <= LARGEST_KEPT_REFUSAL);
    let explains_failure = judgement.is_err() && attempt.is_last() && is_small;

    let outcome = &mut attempt.outcome;
    outcome.params.set(super::STATUS, reply.status.as_str());
    if http.report || explains_failure || step.log.is_on(LogLevel::Debug) {
        outcome.reports = reply.reports(step);
    }
    judgement?;
    let extracted = extract::apply(&http.extracts, &reply.source(), step, outcome).await;
    match http.retry.as_ref().filter(|retry| !retry.until.list.is_empty()) {
        Some(retry) => {
            // What is waited for may not be in the response yet.
            extracted.map_err(|failure| Error::Unmet(failure.text))?;
            retry::check(retry, &outcome.params, step)?;
        }
        None => extracted?,
    }
    if !http.keep_payload {
        outcome.payload = Some(reply.payload);
    }
    Ok(())
}

/// Sends the message and reads all of the response, within one time limit.
pub(super) async fn exchange(
    message: Message<'_>,
    connections: &Connections,
    step: &Step<'_>,
    asked_wait: &mut Option<Duration>,
) -> Result<Reply, Error> {
    let rules = message.rules;
    let limit = rules.max_size.unwrap_or(step.definitions.settings.limits.body_bytes);
    let (status, headers, body) = within(rules.timeout, async {
        let mut response = connections.send(message, step.log).await?;
        *asked_wait = retry_after(response.headers());
        let body = match read_body(&mut response, limit).await {
            // The status says more than the trouble with an error page.
            Err(_) if !rules.accept.contain(response.status()) => Bytes::new(),
            body => body?,
        };
        Ok((response.status(), std::mem::take(response.headers_mut()), body))
    })
    .await?;
    let reply = Reply::read(status, headers, body, step).await;
    let bodies = reply.payload.iter().chain(reply.parts.iter().skip(1).map(|part| &part.payload));
    bodies.for_each(|payload| log_body(step.log, LogLevel::Debug, &payload.bytes));
    Ok(reply)
}

pub(super) fn judge(reply: &Reply, rules: &Rules) -> Result<(), Error> {
    match &reply.fault {
        Some(fault) => Err(Error::Fault(fault.clone())),
        None if rules.accept.contain(reply.status) => Ok(()),
        None => Err(Error::Status(reply.status)),
    }
}
