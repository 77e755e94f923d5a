//! Brings a request to the form that every later stage sees: no attachments, no credentials, and a known user.

use http::HeaderValue;
use http::header::CONTENT_TYPE;

use super::attachments::Attachments;
use super::body::BodyKind;
use super::envelope::Soap;
use super::fault::Fault;
use super::security::Guard;
use crate::api::call::Call;
use crate::api::reply::Reply;
use crate::api::room::Room;
use crate::document::xml::{self, Document, ErrorKind};
use crate::model::media;
use crate::model::service::Service;
use crate::model::settings::Limits;

pub(super) struct Intake {
    pub kind: BodyKind,
    /// Of a body that is XML.
    pub document: Option<(Document, Room)>,
    pub attachments: Attachments,
}

impl Intake {
    pub async fn of(
        call: &mut Call,
        service: &Service,
        guard: &Guard<'_>,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        let attachments = Attachments::take_from(call).map_err(Fault::of_content)?;
        let kind = BodyKind::of(call);
        if kind != BodyKind::Xml && !attachments.is_empty() {
            return Err(Fault::sender("the root part of a request with attachments must be XML"));
        }
        let is_xml = kind == BodyKind::Xml;
        let room = Room::for_text(if is_xml { call.body.len() } else { 0 }).await;
        let mut document = is_xml.then(|| parse(call, limits)).transpose()?;
        guard.admit(call, document.as_ref()).await?;
        if let Some(document) = &mut document {
            // Validation looks past an `xop:Include`, so there each one must stand for an attachment.
            let is_validated = service.contract.input.is_some() || service.fixed_contract().is_some();
            let is_linked = (is_validated || !attachments.is_empty()) && attachments.link(document)?;
            if guard.remove_tokens(document) || is_linked {
                restate(call, document);
            }
        }
        Ok(Self { kind, document: document.map(|document| (document, room)), attachments })
    }
}

/// In the caller's own protocol, as far as that can be told.
pub(super) fn refuse(fault: &Fault, call: &Call) -> Reply {
    match (Soap::guess(&call.headers, &call.body), BodyKind::of(call)) {
        (None, BodyKind::Fields(_)) => fault.rejection().to_problem(call.id),
        (soap, _) => fault.to_reply(soap, ""),
    }
}

fn parse(call: &Call, limits: &Limits) -> Result<Document, Fault> {
    let charset = call.content_type().and_then(media::charset);
    Document::parse(&call.body, charset, &limits.xml()).map_err(|error| unreadable(&error))
}

fn unreadable(error: &xml::Error) -> Fault {
    match error.kind {
        ErrorKind::Syntax => Fault::sender(format!("the request is not well-formed XML: {error}")),
        _ => Fault::sender(format!("the request's XML is refused: {error}")),
    }
}

/// The body is what gets stored, so it must follow the document.
fn restate(call: &mut Call, document: &Document) {
    let action = call.content_type().and_then(|label| media::parameter(label, "action"));
    let action = action.map(|action| format!("; action=\"{action}\"")).unwrap_or_default();
    let plain = Soap::of(document.root()).unwrap_or(Soap::V11).content_type();
    let label = HeaderValue::try_from(format!("{plain}{action}")).unwrap_or(HeaderValue::from_static(plain));
    call.headers.insert(CONTENT_TYPE, label);
    call.replace_body(document.to_xml().into());
}
