//! Parameters from a JSON object or a form.

use std::borrow::Cow;
use std::convert::Infallible;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use percent_encoding::percent_decode;

use crate::api::call::Call;
use crate::api::json_input::{add_param, each_member, member_text};
pub(super) use crate::api::payloads::json_payload;
use crate::api::payloads::{file_payload, malformed};
use crate::api::rejection::Rejection;
use crate::document::offload;
use crate::model::contents::Payload;
use crate::model::media;
use crate::model::params::{Param, Params};
use crate::model::settings::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    Form,
    Multipart,
}

#[derive(Debug, Default)]
pub(super) struct Fields {
    pub params: Params,
    pub payload: Option<Payload>,
}

impl Fields {
    pub async fn read(call: &Call, format: Format, limits: &Limits) -> Result<Self, Rejection> {
        match format {
            Format::Json => offload(call.body.len(), || from_json(&call.body, limits)),
            Format::Form => offload(call.body.len(), || from_form(call, limits)),
            Format::Multipart => Box::pin(from_multipart(call, limits)).await,
        }
    }

    pub fn set(&mut self, name: String, value: String, limits: &Limits) -> Result<(), Rejection> {
        add_param(&mut self.params, Param { name, value, secret: false }, limits)
    }
}

fn from_json(body: &Bytes, limits: &Limits) -> Result<Fields, Rejection> {
    let payload = json_payload(body, limits)?;
    let mut fields = Fields::default();
    if payload.bytes.trim_ascii_start().starts_with(b"{") {
        each_member(&payload.bytes, |name, json| match json.starts_with(['{', '[']) {
            true => Ok(()),
            false => member_text(&name, json).and_then(|value| fields.set(name, value, limits)),
        })?;
    }
    Ok(Fields { payload: Some(payload), ..fields })
}

/// curl labels every body as a form, so the content must agree: one line of `name=value` pairs.
pub(super) fn is_form(body: &[u8]) -> bool {
    pairs(body).all(|pair| {
        let name = pair.iter().position(|byte| *byte == b'=').map(|end| &pair[..end]);
        name.is_some_and(|name| !name.iter().any(u8::is_ascii_control)) && !pair.contains(&0)
    })
}

/// A form that was saved as a file may have a byte-order mark and blank lines at its end.
fn pairs(body: &[u8]) -> impl Iterator<Item = &[u8]> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start();
    let blank = body.trim_ascii_end().len();
    let end = memchr::memchr2(b'\r', b'\n', &body[blank..]).map_or(body.len(), |line_end| blank + line_end);
    body[..end].split(|byte| *byte == b'&').filter(|pair| !pair.is_empty())
}

fn from_form(call: &Call, limits: &Limits) -> Result<Fields, Rejection> {
    let unescape = |escaped: &[u8]| {
        let spaced: Vec<u8> = escaped.iter().map(|byte| if *byte == b'+' { b' ' } else { *byte }).collect();
        decode(&percent_decode(&spaced).collect::<Vec<_>>(), call.content_type())
    };
    let mut fields = Fields::default();
    for pair in pairs(&call.body) {
        let mut parts = pair.splitn(2, |byte| *byte == b'=');
        let name = unescape(parts.next().unwrap_or_default())?;
        fields.set(name, unescape(parts.next().unwrap_or_default())?, limits)?;
    }
    Ok(fields)
}

/// Bytes that are not of the charset are refused rather than replaced.
fn decode(bytes: &[u8], content_type: Option<&str>) -> Result<String, Rejection> {
    let encoding = match content_type.and_then(media::charset) {
        Some(label) => Encoding::for_label(label.as_bytes())
            .ok_or_else(|| malformed(format_args!("the charset `{label}` is not known")))?,
        None => UTF_8,
    };
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    let name = encoding.name();
    let wrong = || malformed(format_args!("a field is not {name}; name its `charset` in Content-Type"));
    text.map(Cow::into_owned).ok_or_else(wrong)
}

/// Its fields become parameters, and its file the payload. With several files, the whole body is the payload.
async fn from_multipart(call: &Call, limits: &Limits) -> Result<Fields, Rejection> {
    let content_type = call.content_type().unwrap_or_default();
    let boundary = multer::parse_boundary(content_type).map_err(malformed)?;
    let body = futures_util::stream::iter([Ok::<_, Infallible>(call.body.clone())]);
    let mut parts = multer::Multipart::new(body, boundary);
    let mut fields = Fields::default();
    while let Some(part) = parts.next_field().await.map_err(malformed)? {
        tokio::task::consume_budget().await;
        let (name, is_file) = (part.name().unwrap_or_default().to_owned(), part.file_name().is_some());
        let label = part.content_type().map(ToString::to_string);
        let bytes = part.bytes().await.map_err(malformed)?;
        if !is_file {
            fields.set(name, decode(&bytes, label.as_deref())?, limits)?;
        } else if fields.payload.is_some() {
            fields.payload = Some(Payload::new(content_type, call.body.clone()));
        } else if !bytes.is_empty() {
            fields.payload = Some(file_payload(label.as_deref(), bytes, limits)?);
        }
    }
    Ok(fields)
}
