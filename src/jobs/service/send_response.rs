//! `<send_response>`: answers the order's caller, while the order goes on through its chain.

use std::fmt::Display;

use bytes::Bytes;

use crate::document::offload;
use crate::document::xml::{Document, Limits, Stylesheet, Writer};
use crate::jobs::step::Step;
use crate::model::contents::{Payload, Response};
use crate::model::documents::{OrderDocument, write_params};
use crate::model::history::OrderDetail;
use crate::model::media;
use crate::model::outcome::Outcome;
use crate::model::service::jobs::{ResponseBody, SendResponse};
use crate::model::task::Failure;

/// A body, with what its label must say about it.
struct Content {
    bytes: Bytes,
    media_type: String,
    /// Known for what the gateway has encoded itself.
    charset: Option<String>,
}

pub fn run(job: &SendResponse, step: &Step<'_>) -> Result<Outcome, Failure> {
    if step.order.progress.responded {
        return Err(super::already_sent());
    }
    let restricted = restricted(step);
    let (order, contents) =
        restricted.as_ref().map_or((step.order, step.contents), |shown| (&shown.order, &shown.contents));
    let step = &Step { order, contents, signals: None, ..*step };
    let content = offload(step.contents.size(), || match (&job.body, &step.contents.payload) {
        (ResponseBody::Transformed(stylesheet), _) => transformed(stylesheet, step),
        (ResponseBody::Payload, Some(payload)) => Ok(of_payload(payload)),
        (ResponseBody::Payload | ResponseBody::Params, _) => Ok(of_params(step)),
    })?;
    let headers = vec![("Content-Type".to_owned(), label(job.content_type.as_deref(), &content))];
    let response = Response { status: 200, headers, body: content.bytes };
    Ok(Outcome { response: Some(response), ..Outcome::default() })
}

/// The order with only what its service's `<output>` declares, if there is one.
fn restricted(step: &Step<'_>) -> Option<OrderDetail> {
    let output = step.service()?.contract.output.as_ref()?;
    let whole = OrderDetail { order: step.order.clone(), contents: step.contents.clone(), steps: Vec::new() };
    let mut shown = whole.masked();
    output.restrict(&mut shown.order.params, &mut shown.contents.payload, true);
    Some(shown)
}

/// The job may choose the media type, but not a charset that the bytes do not have.
fn label(chosen: Option<&str>, content: &Content) -> String {
    let label = chosen.unwrap_or(&content.media_type);
    let Some(charset) = &content.charset else { return label.to_owned() };
    let is_text = label.starts_with("text/") || media::essence(label).ends_with("xml");
    let is_charset = |part: &&str| part.trim().to_ascii_lowercase().starts_with("charset=");
    let others = label.split(';').filter(|part| !is_charset(part)).collect::<Vec<_>>().join(";");
    if is_text || chosen.is_none() { format!("{others}; charset={charset}") } else { others }
}

fn transformed(stylesheet: &Stylesheet, step: &Step<'_>) -> Result<Content, Failure> {
    let (order, definitions) = (step.order, &**step.definitions);
    let document = OrderDocument { order, definitions, step: Some((step.task_id, step.started)) };
    let text = document.to_xml(step.contents.payload.as_ref());
    let mut document = Document::parse_str(&text, &Limits::WIDEST).map_err(failed)?;
    let written = super::transform(stylesheet, &mut document, step).and_then(|output| output.serialize());
    let written = written.map_err(failed)?;
    Ok(Content {
        bytes: written.bytes.into(),
        media_type: written.media_type,
        charset: Some(written.charset),
    })
}

fn of_payload(payload: &Payload) -> Content {
    let is_text = payload.is_xml() || payload.media_type.starts_with("text/");
    let is_utf8 =
        is_text && media::charset(&payload.media_type).is_none() && str::from_utf8(&payload.bytes).is_ok();
    let charset = is_utf8.then(|| "UTF-8".to_owned());
    Content { bytes: payload.bytes.clone(), media_type: payload.media_type.clone(), charset }
}

fn of_params(step: &Step<'_>) -> Content {
    let mut writer = Writer::with_declaration();
    writer.open("response").attribute("state", "success");
    write_params(&mut writer, &step.order.clone().masked().params);
    Content { bytes: writer.finish().into(), media_type: "text/xml".into(), charset: Some("UTF-8".into()) }
}

fn failed(cause: impl Display) -> Failure {
    Failure::new("JOBGATE-RESPONSE", format_args!("The response cannot be written: {cause}"))
}
