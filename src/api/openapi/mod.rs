//! `/openapi.json`: the JSON side of the gateway, as OpenAPI 3.0.

mod schemas;
mod services;

use http::StatusCode;
use serde_json::{Value, json};

use super::call::Call;
use super::rejection::Rejection;
use super::reply::Reply;
use crate::model::access::Level;
use crate::model::definitions::Definitions;
use crate::model::service::Service;

const COMPONENTS: &str = include_str!("components.json");
/// The `paths` and `components` of the built-in APIs, for callers who may use them.
const FRAGMENTS: &[&str] = &[
    include_str!("../rest/openapi.json"),
    include_str!("../rest/components.json"),
    include_str!("../joc/openapi.json"),
];

/// A service with users of its own is none of the business of other services' callers.
pub fn answer(call: &Call, definitions: &Definitions) -> Reply {
    if !call.only_reads() {
        return Rejection::wrong_method("GET, HEAD").to_problem(call.id);
    }
    let is_operator = call.level >= Level::Info;
    let is_open =
        |service: &Service| service.authentication.as_ref().is_none_or(|own| own.schemes.is_empty());
    let mut services: Vec<&Service> = definitions.services.values().map(|service| &**service).collect();
    services.retain(|service| is_operator || is_open(service));
    services.sort_by_key(|service| &service.url_path);
    let mut document = describe("jobgate", &services, call, definitions);
    for fragment in FRAGMENTS.iter().filter(|_| is_operator) {
        merge(&mut document, parse(fragment));
    }
    Reply::json(StatusCode::OK, &document)
}

pub(super) fn of_service(service: &Service, call: &Call, definitions: &Definitions) -> Reply {
    Reply::json(StatusCode::OK, &describe(&service.contract.name, &[service], call, definitions))
}

fn describe(title: &str, services: &[&Service], call: &Call, definitions: &Definitions) -> Value {
    let mut document = json!({
        "openapi": "3.0.3",
        "info": { "title": title, "version": env!("CARGO_PKG_VERSION") },
        "servers": [{ "url": call.base_url }],
        "paths": {},
    });
    if let Some(authentication) = &definitions.settings.access.authentication {
        document["security"] = services::security(authentication);
    }
    merge(&mut document, parse(COMPONENTS));
    for service in services.iter().filter(|service| service.takes_json()) {
        services::add(&mut document, service, definitions);
    }
    document
}

fn parse(fragment: &str) -> Value {
    serde_json::from_str(fragment).expect("the built-in descriptions are JSON")
}

/// What is there already stays, as the configuration's paths hide the built-in ones.
fn merge(target: &mut Value, addition: Value) {
    match (target, addition) {
        (Value::Object(target), Value::Object(addition)) => {
            for (name, value) in addition {
                merge(target.entry(name).or_insert(Value::Null), value);
            }
        }
        (target @ Value::Null, addition) => *target = addition,
        _ => {}
    }
}
