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

pub fn json_payload(body: &Bytes, limits: &Limits) -> Result<Payload, Rejection> {
    let text = json::to_utf8(body).map_err(malformed)?;
    json::check(&text, limits.depth).map_err(malformed)?;
    Ok(Payload::json(match text {
        Cow::Borrowed(text) => body.slice_ref(text.as_bytes()),
        Cow::Owned(text) => text.into(),
    }))
}

/// `label` is its media type.
pub fn file_payload(label: Option<&str>, bytes: Bytes, limits: &Limits) -> Result<Payload, Rejection> {
    let payload = Payload::new(label.unwrap_or("application/octet-stream"), bytes);
    if payload.is_json() {
        json_payload(&payload.bytes, limits)
    } else if payload.is_xml() {
        let document = Document::parse(&payload.bytes, label.and_then(media::charset), &limits.xml());
        Ok(Payload::xml(document.map_err(malformed)?.root().to_xml()))
    } else {
        Ok(payload)
    }
}
