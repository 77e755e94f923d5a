//! What a service says about itself: `?wsdl`, the files that this imports, and `?openapi`.

mod types;
mod wsdl;

use http::StatusCode;

pub(super) use self::wsdl::ACTION_PREFIX;
use crate::api::call::Call;
use crate::api::openapi;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::model::definitions::Definitions;
use crate::model::service::Service;
use crate::model::service::wsdl::MAIN_QUERY;

const XML: &str = "text/xml; charset=utf-8";

/// `None` if the call asks for no description.
pub(super) fn answer(service: &Service, call: &Call, definitions: &Definitions) -> Option<Reply> {
    if call.query("openapi").is_some() {
        return Some(openapi::of_service(service, call, definitions));
    }
    let (kind, name) = ["wsdl", "xsd"].into_iter().find_map(|kind| Some((kind, call.query(kind)?)))?;
    let query = if name.is_empty() { kind.to_owned() } else { format!("{kind}={name}") };
    Some(match service.published.iter().find(|file| file.query == query) {
        Some(file) => Reply::new(StatusCode::OK, XML, file.at(&call.url())),
        None if query == MAIN_QUERY => Reply::new(StatusCode::OK, XML, wsdl::write(service, &call.url())),
        None => Rejection::not_found("the service publishes no such file").to_problem(call.id),
    })
}
