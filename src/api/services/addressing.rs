//! WS-Addressing, in its versions of 2004/08 and 2005/08.

use serde::{Deserialize, Serialize};
use url::Url;
use uuid::Uuid;

use super::envelope::Envelope;
use super::fault::Fault;
use crate::document::xml::{Node, Writer};
use crate::model::service::Service;

const SUBMISSION: &str = "http://schemas.xmlsoap.org/ws/2004/08/addressing";
const STANDARD: &str = "http://www.w3.org/2005/08/addressing";
const ANONYMOUS_SUBMISSION: &str = "http://schemas.xmlsoap.org/ws/2004/08/addressing/role/anonymous";
const ANONYMOUS_STANDARD: &str = "http://www.w3.org/2005/08/addressing/anonymous";
const NOWHERE: &str = "http://www.w3.org/2005/08/addressing/none";
const DEFAULT_ACTION: &str = "http://www.sos-berlin.com/scheduler/addOrder";
/// These two are stored in the order's row, which each of its steps writes.
const URI_BYTES: usize = 4 << 10;
const REFERENCE_BYTES: usize = 16 << 10;

/// The request's headers. They are stored with an order that owes a callback.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Addressing {
    is_standard: bool,
    pub message_id: Option<String>,
    pub action: Option<String>,
    pub reply_to: Destination,
    fault_to: Destination,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Destination {
    /// The connection that the request came on.
    #[default]
    Anonymous,
    Nowhere,
    Endpoint(Endpoint),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Endpoint {
    pub address: String,
    /// Header blocks that the caller wants to get back, as XML.
    references: String,
}

impl Addressing {
    pub fn knows(namespace: &str) -> bool {
        namespace == STANDARD || namespace == SUBMISSION
    }

    pub fn read(envelope: Envelope<'_>) -> Result<Self, Fault> {
        let mut addressing = Self::default();
        for block in envelope.blocks().filter(|block| block.namespace().is_some_and(Self::knows)) {
            addressing.is_standard = block.namespace() == Some(STANDARD);
            match block.name() {
                "MessageID" => addressing.message_id = uri(block)?,
                "Action" => addressing.action = uri(block)?,
                "ReplyTo" => addressing.reply_to = Destination::read(block, addressing.is_standard)?,
                "FaultTo" => addressing.fault_to = Destination::read(block, addressing.is_standard)?,
                _ => {}
            }
        }
        Ok(addressing)
    }

    /// The result does not go back on the request's connection.
    pub fn is_decoupled(&self) -> bool {
        !matches!(self.reply_to, Destination::Anonymous)
    }

    /// Where the order's result is to be posted.
    pub fn callback(&self, is_fault: bool) -> Option<&Endpoint> {
        match (&self.reply_to, &self.fault_to) {
            (Destination::Endpoint(_), Destination::Endpoint(fault_to)) if is_fault => Some(fault_to),
            (Destination::Endpoint(reply_to), _) => Some(reply_to),
            _ => None,
        }
    }

    pub fn check_allowed(&self, service: &Service) -> Result<(), Fault> {
        let endpoints = [self.callback(false), self.callback(true)];
        endpoints.into_iter().flatten().try_for_each(|endpoint| endpoint.check_allowed(service))
    }

    /// The header blocks of a reply, which goes to `to` or else back on the connection.
    pub fn reply_blocks(&self, id: Uuid, to: Option<&Endpoint>, is_fault: bool) -> String {
        let namespace = if self.is_standard { STANDARD } else { SUBMISSION };
        let anonymous = if self.is_standard { ANONYMOUS_STANDARD } else { ANONYMOUS_SUBMISSION };
        let (action, message_id) = (self.reply_action(is_fault), id.urn().to_string());
        let blocks = [
            ("wsa:To", Some(to.map_or(anonymous, |endpoint| &endpoint.address))),
            ("wsa:Action", Some(action.as_str())),
            ("wsa:MessageID", Some(message_id.as_str())),
            ("wsa:RelatesTo", self.message_id.as_deref()),
        ];
        let mut writer = Writer::new();
        for (name, text) in blocks.into_iter().filter_map(|(name, text)| Some((name, text?))) {
            writer.open(name).attribute("xmlns:wsa", namespace).text(text).close();
        }
        writer.finish() + to.map_or("", |endpoint| &endpoint.references)
    }

    /// By the pattern that WSDL tools follow, `…/op` and `…/opRequest` are answered by `…/opResponse`.
    pub fn reply_action(&self, is_fault: bool) -> String {
        let action = self.action.as_deref().unwrap_or(DEFAULT_ACTION);
        match (is_fault, self.is_standard) {
            (true, true) => format!("{STANDARD}/soap/fault"),
            (true, false) => format!("{SUBMISSION}/fault"),
            (false, _) => format!("{}Response", action.strip_suffix("Request").unwrap_or(action)),
        }
    }
}

impl Destination {
    fn read(block: Node<'_>, is_standard: bool) -> Result<Self, Fault> {
        let no_address = || Fault::sender(format!("the header `{}` has no Address", block.name()));
        let address = uri(block.child("Address").ok_or_else(no_address)?)?;
        Ok(match address.as_deref().unwrap_or_default() {
            ANONYMOUS_STANDARD | ANONYMOUS_SUBMISSION | "" => Self::Anonymous,
            NOWHERE => Self::Nowhere,
            address => Self::Endpoint(Endpoint {
                address: address.into(),
                references: references(block, is_standard)?,
            }),
        })
    }
}

fn uri(element: Node<'_>) -> Result<Option<String>, Fault> {
    match element.text().trim() {
        "" => Ok(None),
        text if text.len() <= URI_BYTES => Ok(Some(text.to_owned())),
        _ => Err(Fault::sender(format!(
            "`{}` in the SOAP header takes at most {URI_BYTES} bytes",
            element.name()
        ))),
    }
}

fn references(endpoint: Node<'_>, is_standard: bool) -> Result<String, Fault> {
    let lists = ["ReferenceProperties", "ReferenceParameters"].map(|name| endpoint.child(name));
    let blocks = lists.into_iter().flatten().flat_map(|list| list.children());
    let mut references = String::new();
    for block in blocks {
        references += &if is_standard { marked(block) } else { block.to_xml() };
        if references.len() > REFERENCE_BYTES {
            return Err(Fault::sender(format!("reference parameters take at most {REFERENCE_BYTES} bytes")));
        }
    }
    Ok(references)
}

/// The standard has each reference parameter say that it is one.
fn marked(block: Node<'_>) -> String {
    let mut xml = block.to_xml();
    let is_marked = block.attribute_in(STANDARD, "IsReferenceParameter").is_some();
    if let Some(name_end) = xml.find([' ', '/', '>']).filter(|_| !is_marked) {
        let mark = format!(r#" xmlns:wsaMark="{STANDARD}" wsaMark:IsReferenceParameter="true""#);
        xml.insert_str(name_end, &mark);
    }
    xml
}

impl Endpoint {
    /// Without this, any caller could have the gateway post to addresses that only the gateway can reach.
    pub fn check_allowed(&self, service: &Service) -> Result<(), Fault> {
        let address = &self.address;
        let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.ok_or_else(|| Fault::sender(format!("the reply address `{address}` is no HTTP URL")))?;
        if service.callback_hosts.allow(&url) {
            return Ok(());
        }
        let host = url.host_str().unwrap_or_default();
        Err(Fault::forbidden(format!(
            "this service may not send replies to `{host}`, which its `allow_hosts` does not list"
        )))
    }
}
