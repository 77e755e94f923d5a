//! A call without SOAP: a JSON object or a form comes in, and the order goes out as JSON.

use std::time::Duration;

use http::header::{CONTENT_TYPE, LOCATION};
use http::{HeaderName, Method, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::exchange::Exchange;
use super::fault::Fault;
use super::fields::{Fields, Format};
use super::outcome::{Outcome, job_reply};
use super::scope::Terms;
use super::shown::Shown;
use super::typed_json;
use crate::api::call::Call;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::engine::{Until, Wait};
use crate::model::command::{Command, NewOrder, OrderRef};
use crate::model::contents::Contents;
use crate::model::history::OrderDetail;
use crate::model::params::Params;

const PREFERENCE_APPLIED: HeaderName = HeaderName::from_static("preference-applied");
const ESCAPED_IN_ID: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED_IN_ID.remove(b'/');
/// For the step of a cancelled order to be killed.
const CANCEL_PATIENCE: Duration = Duration::from_secs(5);

/// What `Prefer` (RFC 7240) asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Preference {
    Wait(Duration),
    RespondAsync,
}

impl Preference {
    /// With both, the caller waits that long and then takes a 202, which is what a wait gives anyway.
    fn of(call: &Call) -> Option<Self> {
        let lists = call.headers.get_all("prefer").into_iter().filter_map(|list| list.to_str().ok());
        let mut preference = None;
        for item in lists.flat_map(|list| list.split([',', ';'])) {
            let (name, value) = item.split_once('=').unwrap_or((item, ""));
            if name.trim().eq_ignore_ascii_case("respond-async") {
                preference = Some(Self::RespondAsync);
            } else if name.trim().eq_ignore_ascii_case("wait")
                && let Ok(seconds) = value.trim().trim_matches('"').parse()
            {
                return Some(Self::Wait(Duration::from_secs(seconds)));
            }
        }
        preference
    }
}

pub(super) async fn answer(exchange: &Exchange<'_>, format: Format) -> Reply {
    run(exchange, format).await.unwrap_or_else(|fault| problem(exchange, &fault, None))
}

async fn run(exchange: &Exchange<'_>, format: Format) -> Result<Reply, Fault> {
    let call = exchange.call;
    let limits = &exchange.definitions.settings.limits;
    let Fields { params, payload } = match &exchange.service.contract.input {
        Some(input) => typed_json::read(call, format, input, limits).await?,
        None => Fields::read(call, format, limits).await?,
    };
    let key = exchange.key(None, || match format {
        // Its boundary differs each time that a client sends it.
        Format::Multipart => {
            multipart_content(&params, payload.as_ref().map(|payload| &payload.bytes[..])).into()
        }
        Format::Json | Format::Form => call.body.clone(),
    })?;
    let mut order = Box::new(exchange.new_order());
    (order.params, order.contents) = (params, Contents::with_payload(payload));
    exchange.admit(&mut order, &Terms { key, is_payload_checked: true, ..Terms::default() })?;

    let detail = match Preference::of(call) {
        Some(Preference::Wait(time)) => exchange.gateway.engine.call(order, patient(exchange, time)).await?,
        Some(Preference::RespondAsync) => {
            return Ok(accept(exchange, order).await?.with_header(PREFERENCE_APPLIED, "respond-async"));
        }
        None if exchange.service.is_synchronous() => exchange.call_and_wait(order).await?,
        None => return accept(exchange, order).await,
    };
    Ok(result(exchange, detail))
}

fn multipart_content(params: &Params, file: Option<&[u8]>) -> Vec<u8> {
    [json!(params).to_string().as_bytes(), file.unwrap_or_default()].concat()
}

/// A wait that the caller asked for. It was promised a 202 at the end, so the order goes on.
fn patient(exchange: &Exchange<'_>, time: Duration) -> Wait {
    Wait { until: Until::Answered, timeout: time.min(exchange.service.timeout), cancel_unbegun: false }
}

async fn accept(exchange: &Exchange<'_>, order: Box<NewOrder>) -> Result<Reply, Fault> {
    let engine = &exchange.gateway.engine;
    let mut contents = Contents::with_payload(order.contents.payload.clone());
    contents.mask(&order.params.secrets().collect());
    let added = engine.add(order).await?;
    if added.repeated {
        return Ok(result(exchange, engine.order(OrderRef::History(added.order.history_id)).await?));
    }
    let detail = OrderDetail { order: added.order, contents, steps: Vec::new() };
    Ok(located(exchange, StatusCode::ACCEPTED, &Shown::new(detail, exchange.service)))
}

fn result(exchange: &Exchange<'_>, detail: OrderDetail) -> Reply {
    let shown = Shown::new(detail, exchange.service);
    match shown.outcome(&exchange.definitions) {
        Outcome::Responded(response) => job_reply(response),
        Outcome::Succeeded(status) | Outcome::Described(status, _) => located(exchange, status, &shown),
        Outcome::Failed(fault) => problem(exchange, &fault, Some(&shown)),
        Outcome::UnderWay => located(exchange, StatusCode::ACCEPTED, &shown),
    }
}

fn located(exchange: &Exchange<'_>, status: StatusCode, shown: &Shown<'_>) -> Reply {
    Reply::json(status, &shown.json()).with_header(LOCATION, location(exchange, &shown.detail.order.id))
}

/// A service's `url_path` as it stands in a URL.
pub fn escaped_path(url_path: &str) -> String {
    utf8_percent_encode(url_path, ESCAPED_IN_PATH).to_string()
}

/// A path, so that it holds whatever name the caller knows the gateway by.
pub(super) fn location(exchange: &Exchange<'_>, id: &str) -> String {
    let after_scheme = exchange.call.base_url.split_once("://").map_or("", |(_, rest)| rest);
    let prefix = after_scheme.find('/').map_or("", |start| &after_scheme[start..]);
    let service = escaped_path(exchange.service.url_path.trim_end_matches('/'));
    format!("{prefix}{service}/orders/{}", utf8_percent_encode(id, ESCAPED_IN_ID))
}

/// As RFC 9457 has it, with the order if there is one.
fn problem(exchange: &Exchange<'_>, fault: &Fault, shown: Option<&Shown<'_>>) -> Reply {
    let rejection = fault.rejection();
    let Some(id) = fault.order_id() else { return rejection.to_problem(exchange.call.id) };
    let mut problem = rejection.problem(exchange.call.id);
    problem["order_id"] = id.into();
    if let Some(code) = fault.subcode() {
        problem["code"] = code.into();
    }
    if let Some(shown) = shown {
        problem["order"] = json!(shown.json());
    }
    let reply = Reply::json(rejection.status, &problem).with_header(CONTENT_TYPE, "application/problem+json");
    rejection.finish(reply.with_header(LOCATION, location(exchange, id)))
}

/// `GET` shows one of the caller's own orders, and `DELETE` cancels it.
pub(super) async fn answer_order(exchange: &Exchange<'_>, id: &str) -> Result<Reply, Rejection> {
    if !exchange.service.is_bound() {
        return Err(Rejection::not_found("only a service that is bound to a job chain lists its orders"));
    }
    let (engine, order) = (&exchange.gateway.engine, exchange.own_order(id));
    let until_ended = |time| Wait { until: Until::Ended, ..patient(exchange, time) };
    let detail = match (&exchange.call.method, Preference::of(exchange.call)) {
        (&Method::GET, Some(Preference::Wait(time))) => engine.wait(order, until_ended(time)).await?,
        (&Method::GET | &Method::HEAD, _) => engine.order(order).await?,
        (&Method::DELETE, _) => {
            let cancelled =
                engine.execute(Command::CancelOrder(order.clone()), Some(exchange.call.actor())).await?;
            let order = cancelled.map_or(order, |order| OrderRef::History(order.history_id));
            engine.wait(order, until_ended(CANCEL_PATIENCE)).await?
        }
        _ => return Err(Rejection::wrong_method("GET, HEAD, DELETE")),
    };
    let is_pending = exchange.call.method == Method::DELETE && !detail.order.has_ended();
    let status = if is_pending { StatusCode::ACCEPTED } else { StatusCode::OK };
    Ok(Reply::json(status, &Shown::new(detail, exchange.service).json()))
}
