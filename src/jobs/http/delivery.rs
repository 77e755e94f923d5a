//! The gateway's own jobs: notifying, forwarding a result, and calling a caller back. The engine retries them.

use http::{HeaderName, Method};

use super::call::{self, exchange, judge};
use super::error::Error;
use super::exchange::{Connections, log_body};
use super::prepare::{Message, header_value, parse_url};
use super::reply::Reply;
use crate::document::xml::{Document, Limits};
use crate::jobs::step::{Host, Outgoing, Step};
use crate::model::action::Action;
use crate::model::http::Rules;
use crate::model::http::statuses::Statuses;
use crate::model::job::LogLevel;
use crate::model::outcome::Outcome;
use crate::model::task::Failure;

pub async fn notify(connections: &Connections, step: &Step<'_>) -> Result<Outcome, Failure> {
    let path = step.order.origin.addressee.as_ref().and_then(|addressee| addressee.job(step.definitions));
    let Some(Action::Http(http)) =
        path.and_then(|path| step.definitions.jobs.get(path)).map(|job| &job.action)
    else {
        let cause = "The <notify> or <ack> that this was made for is no longer in the configuration";
        return Err(Failure::new("JOBGATE-NOTIFY", cause));
    };
    call::run(http, connections, step).await
}

pub async fn forward(
    host: &dyn Host,
    connections: &Connections,
    step: &Step<'_>,
) -> Result<Outcome, Failure> {
    let request = match (step.order.origin.subject, &step.contents.payload) {
        (Some(subject), _) => transformed(host, subject, step).await?,
        (None, Some(payload)) => {
            Document::parse(&payload.bytes, None, &Limits::WIDEST).map_err(unforwardable)?
        }
        (None, None) => return Err(unforwardable("the order has no <service_request> as its payload")),
    };
    let reply = post(outgoing(&request)?, Statuses::only(&[200, 202]), connections, step)
        .await
        .map_err(Error::into_failure)?;
    if let Some(payload) = reply.payload.filter(|_| !step.log.is_on(LogLevel::Debug)) {
        log_body(step.log, LogLevel::Info, &payload.bytes);
    }
    Ok(Outcome::default())
}

pub async fn call_back(
    host: &dyn Host,
    connections: &Connections,
    step: &Step<'_>,
) -> Result<Outcome, Failure> {
    let no_subject =
        || Failure::new("JOBGATE-CALLBACK", "only the gateway starts this job, when an order ends");
    let outgoing = host.callback(step.order.origin.subject.ok_or_else(no_subject)?).await?;
    post(outgoing, Statuses::default(), connections, step).await.map_err(Error::into_failure)?;
    Ok(Outcome::default())
}

async fn transformed(host: &dyn Host, subject: i64, step: &Step<'_>) -> Result<Document, Failure> {
    let (order, text) = host.ended_xml(subject).await?;
    let name = order.origin.web_service.unwrap_or_default();
    let gone = || unforwardable(format_args!("no web service `{name}` has a `forward_xslt_stylesheet`"));
    let service = step.definitions.service_named(&name).ok_or_else(gone)?;
    let stylesheet = service.forward_stylesheet.as_ref().ok_or_else(gone)?;
    let mut ended = Document::parse_str(&text, &Limits::WIDEST).map_err(unforwardable)?;
    let output = stylesheet.transform(&mut ended, &service.stylesheet_params());
    output.and_then(|output| output.into_document()).map_err(unforwardable)
}

fn outgoing(request: &Document) -> Result<Outgoing, Failure> {
    let root = request.root();
    if root.name() != "service_request" {
        let cause = format_args!("The forward stylesheet made <{}>, not <service_request>", root.name());
        return Err(Failure::new("SCHEDULER-242", cause));
    }
    let url = root.attribute("url").ok_or_else(|| unforwardable("<service_request> has no `url`"))?;
    let content: Vec<_> = root.child("content").into_iter().flat_map(|content| content.children()).collect();
    let [element] = content[..] else {
        return Err(unforwardable("<service_request> needs a <content> with one element"));
    };
    let headers = vec![("content-type".to_owned(), "text/xml; charset=utf-8".to_owned())];
    Ok(Outgoing { url: url.to_string(), headers, body: element.to_xml().into() })
}

/// The address was checked or chosen when the delivery was made, so a redirect may not change it.
async fn post(
    outgoing: Outgoing,
    accept: Statuses,
    connections: &Connections,
    step: &Step<'_>,
) -> Result<Reply, Error> {
    let rules = Rules { accept, follow_redirects: false, ..Rules::default() };
    let mut message = Message::new(Method::POST, parse_url(&outgoing.url, step.log)?, &rules);
    for (name, value) in &outgoing.headers {
        let name = HeaderName::try_from(name).map_err(Error::setup)?;
        message.headers.append(&name, header_value(&name, value, false)?);
    }
    message.body = outgoing.body;
    message.identify(step, 0)?;
    let reply = exchange(message, connections, step, &mut None).await?;
    if !rules.accept.contain(reply.status) {
        judge(&reply, &rules)?;
    }
    Ok(reply)
}

fn unforwardable(cause: impl std::fmt::Display) -> Failure {
    Failure::new("JOBGATE-FORWARD", format_args!("The result cannot be forwarded: {cause}"))
}
