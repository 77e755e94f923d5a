//! Tells what kind of body a call has. Its content counts for more than its label, which clients get wrong.

use http::StatusCode;

use super::exchange::Exchange;
use super::fields::{self, Format};
use crate::api::call::Call;
use crate::api::rejection::Rejection;
use crate::model::contents::Payload;
use crate::model::media;

const FORM: &str = "application/x-www-form-urlencoded";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BodyKind {
    Xml,
    Fields(Format),
    Other,
}

impl BodyKind {
    pub fn of(call: &Call) -> Self {
        let first = media::first_character(&call.body);
        if first == Some(b'<') {
            return Self::Xml;
        }
        let label = media::essence(call.content_type().unwrap_or_default()).to_ascii_lowercase();
        // What curl and browsers send when nobody chose a label.
        let is_vague = matches!(label.as_str(), "" | FORM);
        let looks_like_json = matches!(first, Some(b'{' | b'['));
        match label.rsplit(['/', '+']).next() {
            Some("xml") => Self::Xml,
            Some("json") => Self::Fields(Format::Json),
            _ if is_vague && looks_like_json => Self::Fields(Format::Json),
            _ if is_vague && fields::is_form(&call.body) => Self::Fields(Format::Form),
            _ if label == "multipart/form-data" => Self::Fields(Format::Multipart),
            _ => Self::Other,
        }
    }
}

/// A body that the service does not read, for its chain. An empty one is no payload.
pub(super) fn as_payload(exchange: &Exchange<'_>) -> Result<Option<Payload>, Rejection> {
    let call = exchange.call;
    if !exchange.service.is_synchronous() || exchange.service.fixed_contract().is_some() {
        let takes = if exchange.service.takes_json() { "XML, JSON or a form" } else { "only XML" };
        let text = format!("the body is not XML, and this service takes {takes}");
        return Err(Rejection::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, text));
    }
    if BodyKind::of(call) == BodyKind::Fields(Format::Json) {
        return fields::json_payload(&call.body, &exchange.definitions.settings.limits).map(Some);
    }
    let label = call.content_type().unwrap_or("application/octet-stream");
    Ok((!call.body.is_empty()).then(|| Payload::new(label, call.body.clone())))
}
