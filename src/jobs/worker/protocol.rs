//! The lines that a worker reads and writes.

use std::borrow::Cow;
use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::document::offload;
use crate::jobs::payload::payload_of;
use crate::jobs::step::Step;
use crate::model::contents::Payload;
use crate::model::outcome::{Outcome, Verdict};
use crate::model::task::Failure;

const CODE: &str = "JOBGATE-WORKER";

#[derive(Serialize)]
struct Request<'a> {
    id: &'a str,
    params: IndexMap<&'a str, &'a str>,
    payload: Option<Content<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload_base64: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    traceparent: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Json(&'a RawValue),
    Text(&'a str),
}

/// An unknown member is refused, since a line of a JSON log would otherwise pass for a success.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reply<'a> {
    id: Option<String>,
    #[serde(borrow)]
    params: Option<IndexMap<String, &'a RawValue>>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    payload: Option<&'a RawValue>,
    payload_base64: Option<String>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    /// So that a worker can send its request back, changed.
    #[serde(rename = "traceparent")]
    _traceparent: Option<String>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

pub fn request(step: &Step<'_>) -> Vec<u8> {
    let (params, payload) = (step.params(), step.contents.payload.as_ref());
    offload(step.order.progress.content_bytes, || {
        let content = payload.and_then(content);
        let request = Request {
            id: &step.order.id,
            params: params.iter().map(|param| (&*param.name, &*param.value)).collect(),
            payload_base64: payload
                .filter(|_| content.is_none())
                .map(|payload| BASE64_STANDARD.encode(&payload.bytes)),
            payload: content,
            traceparent: step.order.origin.traceparent.as_deref(),
        };
        let mut line = serde_json::to_vec(&request).expect("strings and checked JSON can be written");
        // In JSON they can only be space between tokens.
        line.iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
        line.push(b'\n');
        line
    })
}

/// `None` for bytes that are not text.
fn content(payload: &Payload) -> Option<Content<'_>> {
    let text = str::from_utf8(&payload.bytes).ok()?;
    let json = payload.is_json().then(|| serde_json::from_str(text).ok()).flatten();
    Some(json.map_or(Content::Text(text), Content::Json))
}

/// An error means that the worker cannot be trusted with another step.
pub fn outcome(line: &[u8], step: &Step<'_>) -> Result<Outcome, Failure> {
    offload(line.len(), || read_reply(line, step).inspect_err(|_| step.log.append(line)))
}

fn read_reply(line: &[u8], step: &Step<'_>) -> Result<Outcome, Failure> {
    if !line.trim_ascii_start().starts_with(b"{") {
        return Err(broken("wrote a line that is not a JSON object; other output belongs on stderr"));
    }
    let reply: Reply<'_> =
        serde_json::from_slice(line).map_err(|error| broken(format_args!("wrote a bad reply: {error}")))?;
    if reply.id.as_ref().is_some_and(|id| *id != step.order.id) {
        return Err(broken("answered with the `id` of another order"));
    }
    let mut outcome = Outcome { payload: payload(&reply, step)?, ..Outcome::default() };
    for (name, value) in reply.params.iter().flatten() {
        outcome.params.set(name, text(value)?);
    }
    if let Some(error) = reply.error {
        outcome.verdict = Verdict::Failed(Failure::new(CODE, text(error)?));
    }
    Ok(outcome)
}

fn payload(reply: &Reply<'_>, step: &Step<'_>) -> Result<Option<Option<Payload>>, Failure> {
    let bytes = match (&reply.payload_base64, reply.payload) {
        (Some(encoded), _) => BASE64_STANDARD
            .decode(encoded)
            .map_err(|error| broken(format_args!("wrote bad base64: {error}")))?,
        (None, Some(value)) if value.get() == "null" || value.get().starts_with('"') => {
            text(value)?.into_owned().into()
        }
        (None, Some(value)) => return Ok(Some(Some(Payload::json(value.get().to_owned())))),
        (None, None) => return Ok(None),
    };
    Ok(Some(payload_of(bytes, &step.definitions.settings.limits)))
}

/// A string's content, nothing for `null`, and any other value as it is written.
fn text(value: &RawValue) -> Result<Cow<'_, str>, Failure> {
    match value.get() {
        "null" => Ok(Cow::Borrowed("")),
        string if string.starts_with('"') => serde_json::from_str(string)
            .map(Cow::Owned)
            .map_err(|error| broken(format_args!("wrote a bad string: {error}"))),
        other => Ok(Cow::Borrowed(other)),
    }
}

pub fn broken(what: impl Display) -> Failure {
    Failure::new(CODE, format_args!("The worker {what}"))
}
