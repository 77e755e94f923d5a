//! Whom an XML reply is for, and what that makes of its envelope, status and media type.

use bytes::Bytes;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::addressing::Addressing;
use super::envelope::{Envelope, Soap};
use super::fault::{Fault, binding_status};
use crate::api::reply::Reply;
use crate::document::xml::{Document, Limits, Node, Writer};
use crate::model::contents::Response;
use crate::model::media;

/// Its serialised form is stored with an order that owes a callback.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Recipient {
    /// The request's version, if it had an envelope.
    pub soap: Option<Soap>,
    pub addressing: Addressing,
    /// The typed or fixed operation whose result it is owed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// It goes by a WSDL, and so cannot read an answer with no envelope.
    #[serde(skip)]
    pub needs_envelope: bool,
    /// Set while a callback is written: its message id.
    #[serde(skip)]
    pub callback: Option<Uuid>,
}

/// A reply before it is sent back or posted.
pub(super) struct Message {
    pub status: StatusCode,
    pub content_type: String,
    pub body: Bytes,
    pub is_fault: bool,
}

impl From<Message> for Reply {
    fn from(message: Message) -> Self {
        Self::untyped(message.status, message.body).with_header(CONTENT_TYPE, message.content_type)
    }
}

impl Recipient {
    /// The addressing headers of the reply. One that goes back on the connection has them only if it can name
    /// the message that it answers.
    pub fn blocks(&self, is_fault: bool) -> Option<String> {
        let addressing = &self.addressing;
        match self.callback {
            Some(id) => Some(addressing.reply_blocks(id, addressing.callback(is_fault), is_fault)),
            None => addressing
                .message_id
                .as_ref()
                .map(|_| addressing.reply_blocks(Uuid::new_v4(), None, is_fault)),
        }
    }

    pub fn refuse(&self, fault: &Fault) -> Reply {
        fault.to_reply(self.soap, &self.blocks(true).unwrap_or_default())
    }

    /// A message whose Body holds this XML. A caller who sent no envelope gets none.
    pub fn message(&self, status: StatusCode, body: &str) -> Message {
        let mut writer = Writer::with_declaration();
        if let Some(soap) = self.soap {
            soap.open_envelope(&mut writer);
            if let Some(blocks) = self.blocks(false) {
                writer.open("soapenv:Header").raw(&blocks).close();
            }
            writer.open("soapenv:Body");
        }
        let content_type = self.soap.unwrap_or(Soap::V11).content_type().to_owned();
        Message { status, content_type, body: writer.raw(body).finish().into(), is_fault: false }
    }

    /// The status of an envelope that a stylesheet or a job wrote.
    pub fn status_of(&self, envelope: Envelope<'_>) -> StatusCode {
        let Some(fault) = envelope.fault() else { return StatusCode::OK };
        // A caller without SOAP is served best by the statuses of 1.2, which tell whose fault it is.
        let binding = self.soap.map_or(Soap::V12, |_| envelope.soap);
        binding_status(binding, blames_sender(fault))
    }

    /// The envelope with addressing headers, if this recipient gets any.
    pub fn addressed(&self, envelope: Envelope<'_>, status: StatusCode) -> Option<Message> {
        let is_fault = envelope.fault().is_some();
        let body = envelope.with_blocks(&self.blocks(is_fault)?).into();
        Some(Message { status, content_type: envelope.soap.content_type().to_owned(), body, is_fault })
    }

    /// A job's own answer with addressing headers, if it is XML that can carry them. A bare element gets an
    /// envelope if the recipient needs one, as a callback does to say what it answers.
    pub fn addressed_response(&self, response: &Response, limits: &Limits) -> Option<Message> {
        let needs_envelope = self.needs_envelope || self.callback.is_some();
        self.soap.filter(|_| needs_envelope || self.addressing.message_id.is_some())?;
        let status = StatusCode::from_u16(response.status).ok()?;
        let charset = content_type(response).and_then(media::charset);
        let document = Document::parse(&response.body, charset, limits).ok()?;
        if needs_envelope && Soap::of(document.root()).is_none() {
            return Some(self.message(status, &document.root().to_xml()));
        }
        self.addressed(Envelope::read(document.root()).ok()??, status)
    }
}

pub(super) fn content_type(response: &Response) -> Option<&str> {
    let header = response.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(CONTENT_TYPE.as_str()));
    header.map(|(_, value)| value.as_str())
}

fn blames_sender(fault: Node<'_>) -> bool {
    let code = fault.child("faultcode").or_else(|| fault.child("Code")?.child("Value"));
    code.is_some_and(|code| {
        let text = code.text();
        let name = text.trim().rsplit(':').next().unwrap_or_default();
        matches!(name.split('.').next(), Some("Client" | "Sender"))
    })
}
