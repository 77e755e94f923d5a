//! Web services: one pipeline for every mode and every kind of body.
//!
//! ```text
//! XML ──── envelope, headers ─ request stylesheet ─ scope ─ engine ─ response stylesheet ─ reply
//!                          └ typed or fixed operation ─ scope ─ engine ─ its own answer ─ reply
//! JSON, forms ───────────────────────────────────── scope ─ engine ─ order as JSON ─────── reply
//! ```

mod addressing;
mod attachments;
mod body;
mod callback;
mod describe;
mod described;
mod envelope;
mod exchange;
mod fault;
mod fields;
mod fixed;
mod intake;
mod json_call;
mod lifted;
mod outcome;
mod plan;
mod recipient;
mod related;
mod request;
mod response;
mod scope;
mod security;
mod shown;
mod stages;
mod typed;
mod typed_json;
mod xml_call;

use std::sync::Arc;

use http::{HeaderMap, Method};

use self::body::BodyKind;
pub use self::callback::callback;
pub(super) use self::envelope::Soap;
use self::exchange::Exchange;
use self::fault::Fault;
pub use self::fixed::may_be_one_way;
use self::intake::Intake;
pub(super) use self::json_call::escaped_path;
use self::security::Guard;
pub use self::stages::Stage;
use self::stages::Stages;
use super::call::Call;
use super::gateway::Gateway;
use super::rejection::Rejection;
use super::reply::Reply;
use crate::model::service::Service;
use crate::model::service::contract::Side;

/// The namespace of the stock operations and their answers.
pub(super) const SOS: &str = "http://www.sos-berlin.com/scheduler";

/// Answers a request for a service's `url_path`.
pub async fn answer(gateway: &Gateway, service: &Arc<Service>, call: Call) -> Reply {
    run(gateway, service, call, &Stages::new(service.debug)).await
}

/// Answers as [`answer`] does, and also gives the documents that the call passed through.
pub async fn trace(gateway: &Gateway, service: &Arc<Service>, call: Call) -> (Reply, Vec<(Stage, String)>) {
    let stages = Stages::new(true);
    (run(gateway, service, call, &stages).await, stages.documents())
}

async fn run(gateway: &Gateway, service: &Service, mut call: Call, stages: &Stages) -> Reply {
    if service.contract.input.as_ref().is_some_and(Side::has_secrets) {
        stages.withhold_input();
    }
    let definitions = gateway.engine.definitions();
    // Crawlers and browsers send GET unasked, and it must not make an order.
    if call.method != Method::POST && call.method != Method::PUT {
        let description = call.only_reads().then(|| describe::answer(service, &call, &definitions)).flatten();
        return description.unwrap_or_else(|| Rejection::wrong_method("POST, PUT").to_problem(call.id));
    }
    let guard = Guard::new(gateway, service, &definitions.settings.access);
    let intake = Intake::of(&mut call, service, &guard, &definitions.settings.limits).await;
    let mut exchange = Exchange::new(gateway, service, &call, stages, definitions);
    let reply = match intake {
        Err(fault) => intake::refuse(&fault, &call),
        Ok(Intake { document: Some((document, room)), attachments, .. }) => {
            exchange.attachments = attachments;
            xml_call::answer(&exchange, document, room).await
        }
        Ok(Intake { kind: BodyKind::Fields(format), .. }) if service.takes_json() => {
            Box::pin(json_call::answer(&exchange, format)).await
        }
        Ok(_) => Box::pin(xml_call::answer_bytes(&exchange)).await,
    };
    if service.debug {
        Box::pin(stages.save(&exchange)).await;
    }
    reply
}

/// Answers a request for `URL_PATH/orders/ID`.
pub async fn answer_order(gateway: &Gateway, service: &Arc<Service>, id: &str, call: Call) -> Reply {
    let stages = Stages::new(false);
    let exchange = Exchange::new(gateway, service, &call, &stages, gateway.engine.definitions());
    json_call::answer_order(&exchange, id).await.unwrap_or_else(|rejection| rejection.to_problem(call.id))
}

/// The rejection as a Fault of the request's version, if the request is SOAP. The body may be cut short.
pub fn fault_for(rejection: &Rejection, headers: &HeaderMap, body_start: &[u8]) -> Option<Reply> {
    let soap = Soap::guess(headers, body_start)?;
    Some(Fault::from(rejection.clone()).to_bare_reply(Some(soap), ""))
}
