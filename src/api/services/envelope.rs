//! SOAP envelopes of both versions: telling them apart, checking their headers, and writing them.

use http::HeaderMap;
use http::header::CONTENT_TYPE;
use quick_xml::NsReader;
use quick_xml::events::Event;
use quick_xml::name::ResolveResult;
use serde::{Deserialize, Serialize};

use super::addressing::Addressing;
use super::fault::{Code, Fault};
use crate::document::xml::{Node, Writer};
use crate::model::media;
use crate::model::service::Service;

/// An envelope's namespace stands this near the start of a request.
const START_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::api) enum Soap {
    #[serde(rename = "1.1")]
    V11,
    #[serde(rename = "1.2")]
    V12,
}

impl Soap {
    pub const ALL: [Self; 2] = [Self::V12, Self::V11];

    pub fn namespace(self) -> &'static str {
        match self {
            Self::V11 => "http://schemas.xmlsoap.org/soap/envelope/",
            Self::V12 => "http://www.w3.org/2003/05/soap-envelope",
        }
    }

    pub fn number(self) -> &'static str {
        match self {
            Self::V11 => "1.1",
            Self::V12 => "1.2",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::V11 => "text/xml",
            Self::V12 => "application/soap+xml",
        }
    }

    pub fn content_type(self) -> &'static str {
        match self {
            Self::V11 => "text/xml; charset=utf-8",
            Self::V12 => "application/soap+xml; charset=utf-8",
        }
    }

    /// The version of an `Envelope` element. Its namespace decides, whatever the request's label says.
    pub fn of(element: Node<'_>) -> Option<Self> {
        Self::ALL.into_iter().find(|soap| element.is(soap.namespace(), "Envelope"))
    }

    /// For a request that could not be parsed, or was not read. Its root decides if there is one.
    pub fn guess(headers: &HeaderMap, body: &[u8]) -> Option<Self> {
        let label = headers.get(CONTENT_TYPE).and_then(|label| label.to_str().ok()).unwrap_or_default();
        let is_labelled = |soap: Self| media::essence(label).eq_ignore_ascii_case(soap.media_type());
        let labelled = if is_labelled(Self::V12) { Self::V12 } else { Self::V11 };
        match root_of(&body[..body.len().min(START_BYTES)]) {
            Some(Root::Envelope(soap)) => Some(soap.unwrap_or(labelled)),
            Some(Root::Other) => None,
            None => {
                let looks_like_11 =
                    headers.contains_key("soapaction") || (body.is_empty() && is_labelled(Self::V11));
                (labelled == Self::V12 || looks_like_11).then_some(labelled)
            }
        }
    }

    /// Leaves `writer` inside the envelope, whose prefix is `soapenv`.
    pub fn open_envelope(self, writer: &mut Writer) {
        writer.open("soapenv:Envelope").attribute("xmlns:soapenv", self.namespace());
    }

    /// A header block is for us unless it names some other party.
    fn is_for_us(self, block: Node<'_>) -> bool {
        let (attribute, ours): (_, &[&str]) = match self {
            Self::V11 => ("actor", &["http://schemas.xmlsoap.org/soap/actor/next"]),
            Self::V12 => (
                "role",
                &[
                    "http://www.w3.org/2003/05/soap-envelope/role/next",
                    "http://www.w3.org/2003/05/soap-envelope/role/ultimateReceiver",
                ],
            ),
        };
        let party = block.attribute_in(self.namespace(), attribute);
        party.is_none_or(|party| party.trim().is_empty() || ours.contains(&party.trim()))
    }

    fn must_understand(self, block: Node<'_>) -> bool {
        let flag = block.attribute_in(self.namespace(), "mustUnderstand");
        flag.is_some_and(|flag| !matches!(flag.trim(), "0" | "false"))
    }
}

enum Root {
    Envelope(Option<Soap>),
    Other,
}

/// The first start tag of a text that may be malformed or cut short.
fn root_of(start: &[u8]) -> Option<Root> {
    let text = String::from_utf8_lossy(start);
    let mut reader = NsReader::from_str(&text);
    loop {
        match reader.read_resolved_event().ok()? {
            (namespace, Event::Start(tag) | Event::Empty(tag)) if tag.local_name().as_ref() == "Envelope" => {
                let is_it = |soap: &Soap| matches!(&namespace, ResolveResult::Bound(uri) if uri.as_ref() == soap.namespace());
                return Some(Root::Envelope(Soap::ALL.into_iter().find(is_it)));
            }
            (_, Event::Start(_) | Event::Empty(_)) => return Some(Root::Other),
            (_, Event::Eof) => return None,
            _ => {}
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Envelope<'a> {
    pub soap: Soap,
    pub header: Option<Node<'a>>,
    pub body: Node<'a>,
}

impl<'a> Envelope<'a> {
    /// `None` for XML that is not SOAP.
    pub fn read(root: Node<'a>) -> Result<Option<Self>, Fault> {
        let Some(soap) = Soap::of(root) else {
            return if is_other_version(root) { Err(version_mismatch(root)) } else { Ok(None) };
        };
        let part = |name| {
            let mut parts = root.children().filter(|child| child.is(soap.namespace(), name));
            match (parts.next(), parts.next()) {
                (part, None) => Ok(part),
                _ => Err(Fault::sender(format!("the SOAP envelope has more than one {name}"))),
            }
        };
        let body = part("Body")?.ok_or_else(|| Fault::sender("the SOAP envelope has no Body"))?;
        Ok(Some(Self { soap, header: part("Header")?, body }))
    }

    /// The header blocks that are addressed to this gateway.
    pub fn blocks(self) -> impl Iterator<Item = Node<'a>> {
        let blocks = self.header.into_iter().flat_map(|header| header.children());
        blocks.filter(move |block| self.soap.is_for_us(*block))
    }

    /// Refuses a call that insists on a header which nothing here would act on.
    pub fn check_understood(self, service: &Service) -> Result<(), Fault> {
        for block in self.blocks().filter(|block| self.soap.must_understand(*block)) {
            let (namespace, name) = (block.namespace().unwrap_or_default(), block.name());
            if !Addressing::knows(namespace) && !service.understands.iter().any(|known| known == namespace) {
                let text = format!("this service does not understand the header `{name}` in `{namespace}`");
                let code = Code::MustUnderstand { namespace: namespace.into(), name: name.into() };
                return Err(Fault::new(code, text));
            }
        }
        Ok(())
    }

    /// The envelope with these header blocks before its own.
    pub fn with_blocks(self, blocks: &str) -> String {
        let mut writer = Writer::with_declaration();
        self.soap.open_envelope(&mut writer);
        writer.open("soapenv:Header").raw(blocks);
        for block in self.header.into_iter().flat_map(|header| header.children()) {
            writer.node(block);
        }
        writer.close().node(self.body);
        writer.finish()
    }

    pub fn fault(self) -> Option<Node<'a>> {
        self.body.children().next().filter(|first| first.is(self.soap.namespace(), "Fault"))
    }
}

/// Other vocabularies have an `Envelope` too, but none with a `Body`.
fn is_other_version(root: Node<'_>) -> bool {
    root.name() == "Envelope" && root.child("Body").is_some()
}

fn version_mismatch(root: Node<'_>) -> Fault {
    let (found, old, new) =
        (root.namespace().unwrap_or_default(), Soap::V11.namespace(), Soap::V12.namespace());
    let text = format!("the envelope's namespace is `{found}`; use `{old}` (SOAP 1.1) or `{new}` (SOAP 1.2)");
    Fault::new(Code::VersionMismatch, text)
}
