//! Web services: one pipeline for every mode and every kind of body.
//!
//! ```text
//! XML ──── envelope, headers ─ request stylesheet ─ scope ─ engine ─ response stylesheet ─ reply
//! JSON, forms ───────────────────────────────────── scope ─ engine ─ order as JSON ─────── reply
//! ```

mod addressing;
mod body;
mod callback;
mod envelope;
mod exchange;
mod fault;
mod fields;
mod json_call;
mod outcome;
mod recipient;
mod request;
mod response;
mod scope;
mod stages;
mod xml_call;

use std::sync::Arc;

use http::{HeaderMap, Method};

use self::body::BodyKind;
pub use self::callback::callback;
use self::envelope::Soap;
use self::exchange::Exchange;
use self::fault::Fault;
use super::call::Call;
use super::gateway::Gateway;
use super::rejection::Rejection;
use super::reply::Reply;
use crate::model::service::Service;

/// The namespace of the stock operations and their answers.
const SOS: &str = "http://www.sos-berlin.com/scheduler";

/// Answers a request for a service's `url_path`.
pub async fn answer(gateway: &Gateway, service: &Arc<Service>, call: Call) -> Reply {
    // Crawlers and browsers send GET unasked, and it must not make an order.
    if call.method != Method::POST && call.method != Method::PUT {
        return Rejection::wrong_method("POST, PUT").to_problem(call.id);
    }
    let exchange = Exchange::new(gateway, service, &call);
    let reply = match BodyKind::of(&call) {
        BodyKind::Xml => xml_call::answer(&exchange).await,
        BodyKind::Fields(format) if service.takes_json() => json_call::answer(&exchange, format).await,
        BodyKind::Fields(_) | BodyKind::Other => xml_call::answer_bytes(&exchange).await,
    };
    exchange.stages.save(&exchange).await;
    reply
}

/// Answers a request for `URL_PATH/orders/ID`.
pub async fn answer_order(gateway: &Gateway, service: &Arc<Service>, id: &str, call: Call) -> Reply {
    let exchange = Exchange::new(gateway, service, &call);
    json_call::answer_order(&exchange, id).await.unwrap_or_else(|rejection| rejection.to_problem(call.id))
}

/// The rejection as a Fault of the request's version, if the request is SOAP. The body may be cut short.
pub fn fault_for(rejection: &Rejection, headers: &HeaderMap, body_start: &[u8]) -> Option<Reply> {
    let soap = Soap::guess(headers, body_start)?;
    Some(Fault::from(rejection.clone()).to_bare_reply(Some(soap), ""))
}
