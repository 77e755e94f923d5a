//! A response's bytes as payloads: split into parts, turned into UTF-8, and searched for a SOAP Fault.

use std::borrow::Cow;
use std::convert::Infallible;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use futures_util::stream;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};

use super::error::Error;
use crate::document::xml::{Document, Node};
use crate::document::{json, offload};
use crate::jobs::extract::{Part, Source};
use crate::jobs::step::Step;
use crate::model::contents::{Payload, Report};
use crate::model::http::RESPONSE_REPORT;
use crate::model::job::LogLevel;
use crate::model::media;

const BYTES: &str = "application/octet-stream";
const ENVELOPES: [&str; 2] =
    ["http://schemas.xmlsoap.org/soap/envelope/", "http://www.w3.org/2003/05/soap-envelope"];
const MOST_PARTS: usize = 1000;

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Of a multipart response, the first part.
    pub payload: Option<Payload>,
    pub parts: Vec<Part>,
    /// The code and reason of a SOAP Fault.
    pub fault: Option<String>,
}

impl Reply {
    /// A body that is not what its label says stays as it came, since the call has had its effect.
    pub(super) async fn read(status: StatusCode, headers: HeaderMap, body: Bytes, step: &Step<'_>) -> Self {
        let mut reply = Self { status, headers, payload: None, parts: Vec::new(), fault: None };
        if body.is_empty() {
            return reply;
        }
        let label = label(&reply.headers);
        let Some(boundary) = media::parameter(&label, "boundary") else {
            reply.payload = Some(reply.decode(&label, body, step));
            return reply;
        };
        if let Err(cause) = reply.read_parts(body.clone(), boundary, step).await {
            (reply.parts, reply.payload) = (Vec::new(), Some(as_it_came(body, cause, step)));
        }
        reply
    }

    pub fn source(&self) -> Source<'_> {
        Source { payload: self.payload.as_ref(), headers: Some(&self.headers), parts: &self.parts }
    }

    /// The payload and each part, with JSON and XML indented.
    pub(super) fn reports(&self, step: &Step<'_>) -> Vec<Report> {
        let report = |name, payload| Report { name, content: indented(payload, step) };
        let name = |index: usize, part: &Part| match part.name.as_str() {
            "" => format!("{RESPONSE_REPORT}.Part_{}", index + 1),
            name => format!("{RESPONSE_REPORT}.{}", name.replace([' ', '/', '\\'], "_")),
        };
        let mut reports: Vec<_> =
            self.payload.iter().map(|payload| report(RESPONSE_REPORT.to_owned(), payload)).collect();
        for (index, part) in self.parts.iter().enumerate() {
            let mut name = name(index, part);
            if reports.iter().any(|earlier| earlier.name == name) {
                name = format!("{name}_{}", index + 1);
            }
            reports.push(report(name, &part.payload));
        }
        reports
    }

    async fn read_parts(&mut self, body: Bytes, boundary: &str, step: &Step<'_>) -> Result<(), Error> {
        let mut multipart = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
        while let Some(field) = multipart.next_field().await.map_err(Error::response)? {
            if self.parts.len() == MOST_PARTS {
                return Err(Error::response(format_args!("it has more than {MOST_PARTS} parts")));
            }
            let id = field.headers().get("content-id").and_then(|id| id.to_str().ok());
            let name = field.name().or(field.file_name()).or(id.map(|id| id.trim_matches(['<', '>'])));
            let name = name.unwrap_or_default().to_owned();
            let (label, headers) = (label(field.headers()), field.headers().clone());
            let payload = self.decode(&label, field.bytes().await.map_err(Error::response)?, step);
            self.parts.push(Part { name, headers, payload });
        }
        self.payload = self.parts.first().map(|part| part.payload.clone());
        Ok(())
    }

    fn decode(&mut self, label: &str, body: Bytes, step: &Step<'_>) -> Payload {
        let decoded = offload(body.len(), || self.normalize(label, body.clone(), step));
        decoded.unwrap_or_else(|cause| as_it_came(body, cause, step))
    }

    /// Makes text UTF-8, and notes a Fault in the first document.
    fn normalize(&mut self, label: &str, body: Bytes, step: &Step<'_>) -> Result<Payload, Error> {
        let charset = media::charset(label);
        let limits = &step.definitions.settings.limits;
        let payload = Payload::new(media::essence(label).to_ascii_lowercase(), body);
        if payload.is_xml() {
            let document =
                Document::parse(&payload.bytes, charset, &limits.xml()).map_err(Error::response)?;
            self.fault =
                self.fault.take().or_else(|| fault(document.root()).filter(|_| self.parts.is_empty()));
            return Ok(Payload { bytes: document.root().to_xml().into(), ..payload });
        }
        if payload.is_json() {
            let bytes = as_utf8(&payload.bytes, charset)?;
            json::check(str::from_utf8(&bytes).map_err(Error::response)?, limits.depth)
                .map_err(Error::response)?;
            return Ok(Payload { bytes, ..payload });
        }
        Ok(match charset.filter(|_| payload.media_type.starts_with("text/")) {
            Some(_) => Payload::new(
                format!("{}; charset=utf-8", payload.media_type),
                as_utf8(&payload.bytes, charset)?,
            ),
            None => Payload { media_type: label.to_owned(), ..payload },
        })
    }
}

fn label(headers: &HeaderMap) -> String {
    let written = headers.get(CONTENT_TYPE).and_then(|label| label.to_str().ok());
    written.filter(|label| label.contains('/')).unwrap_or(BYTES).to_owned()
}

/// Bytes that are plain UTF-8 already are not copied.
fn as_utf8(bytes: &Bytes, charset: Option<&str>) -> Result<Bytes, Error> {
    let encoding = charset.map_or(Some(UTF_8), |charset| Encoding::for_label(charset.as_bytes()));
    let charset = charset.unwrap_or("utf-8");
    let unknown = || Error::response(format_args!("the charset `{charset}` is not known"));
    match encoding.ok_or_else(unknown)?.decode(bytes) {
        (Cow::Borrowed(text), _, false) => Ok(bytes.slice_ref(text.as_bytes())),
        (Cow::Owned(text), _, false) => Ok(text.into()),
        _ => Err(Error::response(format_args!("it is not {charset} text"))),
    }
}

fn as_it_came(body: Bytes, cause: Error, step: &Step<'_>) -> Payload {
    step.log.write(LogLevel::Warn, format_args!("Kept as {BYTES}, since {cause}"));
    Payload::new(BYTES, body)
}

fn fault(envelope: Node<'_>) -> Option<String> {
    let soap = ENVELOPES.into_iter().find(|namespace| envelope.is(namespace, "Envelope"))?;
    let fault = envelope.child("Body")?.children().find(|child| child.is(soap, "Fault"))?;
    let code = fault.child("faultcode").or_else(|| fault.child("Code")?.child("Value"));
    let reason = fault.child("faultstring").or_else(|| fault.child("Reason")?.child("Text"));
    let [code, reason] = [code, reason].map(|node| node.map(|node| node.text()).unwrap_or_default());
    Some(format!("{:.2000} ({:.200})", reason.trim(), code.trim()))
}

fn indented(payload: &Payload, step: &Step<'_>) -> Payload {
    let limits = &step.definitions.settings.limits;
    let text = offload(payload.bytes.len(), || {
        if payload.is_xml() {
            Document::parse(&payload.bytes, None, &limits.xml()).ok().map(|document| document.to_pretty_xml())
        } else {
            payload.is_json().then(|| json::pretty(&payload.bytes, limits.depth).ok()).flatten()
        }
    });
    let bytes = text.filter(|text| text.len() <= limits.body_bytes).map(Bytes::from);
    Payload::new(&payload.media_type, bytes.unwrap_or_else(|| payload.bytes.clone()))
}
