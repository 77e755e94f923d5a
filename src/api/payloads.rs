//! A caller's bytes as a payload: JSON and XML are checked against the limits, and become UTF-8.

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;

use super::rejection::Rejection;
use crate::document::json;
use crate::document::xml::Document;
use crate::model::contents::Payload;
use crate::model::media;
use crate::model::settings::Limits;

pub fn malformed(error: impl fmt::Display) -> Rejection {
    Rejection::bad_request(format!("the request cannot be read: {error}"))
}

/// The request's whole body.
pub fn json_payload(body: &Bytes, limits: &Limits) -> Result<Payload, Rejection> {
    checked_json(body, limits).map_err(malformed)
}

/// A part of a request. `label` is its media type.
pub fn file_payload(label: Option<&str>, bytes: Bytes, limits: &Limits) -> Result<Payload, Rejection> {
    let payload = Payload::new(label.unwrap_or("application/octet-stream"), bytes);
    let unreadable = |cause: &dyn fmt::Display| {
        let media_type = media::essence(&payload.media_type);
        Rejection::bad_request(format!("the payload, of type `{media_type}`, cannot be read: {cause}"))
    };
    if payload.is_json() {
        checked_json(&payload.bytes, limits).map_err(|error| unreadable(&error))
    } else if payload.is_xml() {
        let document = Document::parse(&payload.bytes, label.and_then(media::charset), &limits.xml());
        Ok(Payload::xml(document.map_err(|error| unreadable(&error))?.root().to_xml()))
    } else {
        Ok(payload)
    }
}

fn checked_json(bytes: &Bytes, limits: &Limits) -> Result<Payload, json::Error> {
    let text = json::to_utf8(bytes)?;
    json::check(&text, limits.depth)?;
    Ok(Payload::json(match text {
        Cow::Borrowed(text) => bytes.slice_ref(text.as_bytes()),
        Cow::Owned(text) => text.into(),
    }))
}
