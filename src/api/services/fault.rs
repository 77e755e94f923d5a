//! A call's failure, and the one place where the gateway writes it as a SOAP Fault.

use std::borrow::Cow;

use http::StatusCode;

use super::SOS;
use super::envelope::Soap;
use super::security::WSSE;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::document::xml::{self, Writer};
use crate::engine;
use crate::model::service::contract::Violation;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Code {
    Sender,
    Receiver,
    /// The sender's, with a code of WS-Security.
    Security(&'static str),
    VersionMismatch,
    MustUnderstand {
        namespace: String,
        name: String,
    },
}

impl Code {
    fn name(&self, soap: Soap) -> &'static str {
        match (self, soap) {
            (Self::Sender | Self::Security(_), Soap::V11) => "Client",
            (Self::Sender | Self::Security(_), Soap::V12) => "Sender",
            (Self::Receiver, Soap::V11) => "Server",
            (Self::Receiver, Soap::V12) => "Receiver",
            (Self::VersionMismatch, _) => "VersionMismatch",
            (Self::MustUnderstand { .. }, _) => "MustUnderstand",
        }
    }
}

/// Boxed, since every stage returns a `Result` with it.
#[derive(Debug)]
pub(super) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    code: Code,
    subcode: Option<String>,
    /// Its status is the one for callers without SOAP.
    rejection: Rejection,
    /// The status holds for SOAP too, since it tells more than the binding's would.
    keeps_status: bool,
    order_id: Option<String>,
    /// An element, as XML.
    detail: Option<String>,
}

impl Fault {
    pub fn new(code: Code, text: impl Into<Cow<'static, str>>) -> Self {
        let status =
            if code == Code::Receiver { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::BAD_REQUEST };
        let rejection = Rejection::new(status, text);
        Self(Box::new(Details {
            code,
            subcode: None,
            rejection,
            keeps_status: false,
            order_id: None,
            detail: None,
        }))
    }

    pub fn sender(text: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::Sender, text)
    }

    pub fn receiver(text: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::Receiver, text)
    }

    /// The request asks for more than the service offers. Other credentials would not help.
    pub fn forbidden(text: impl Into<Cow<'static, str>>) -> Self {
        Self::of_content(Rejection::forbidden(text))
    }

    /// A refusal of what the message says, for which SOAP's binding sets the status.
    pub fn of_content(rejection: Rejection) -> Self {
        let mut fault = Self::from(rejection);
        fault.0.keeps_status = fault.0.code == Code::Receiver;
        fault
    }

    pub fn of_security(rejection: Rejection, code: &'static str) -> Self {
        let mut fault = Self::from(rejection);
        fault.0.code = Code::Security(code);
        fault
    }

    /// As an end node or a stylesheet words it. The code is `Client` or `Server` in either version's spelling,
    /// with a name of its own after a dot, or such a name alone.
    pub fn configured(text: String, code: Option<&str>, status: Option<StatusCode>) -> Self {
        let written = code.map(|code| code.rsplit(':').next().unwrap_or_default().trim());
        let (class, rest) = written.map_or(("", ""), |code| code.split_once('.').unwrap_or((code, "")));
        let is_sender = status.map_or(written.is_some(), |status| status.is_client_error());
        let (code, subcode) = match class.to_ascii_lowercase().as_str() {
            "client" | "sender" => (Code::Sender, rest),
            "server" | "receiver" => (Code::Receiver, rest),
            _ => (if is_sender { Code::Sender } else { Code::Receiver }, written.unwrap_or_default()),
        };
        let mut fault = Self::new(code, text);
        fault.0.subcode = xml::is_name(subcode).then(|| subcode.to_owned());
        if let Some(status) = status {
            (fault.0.rejection.status, fault.0.keeps_status) = (status, true);
        }
        fault
    }

    pub fn about(mut self, order_id: &str) -> Self {
        self.0.order_id = Some(order_id.to_owned());
        self
    }

    pub fn with_detail(mut self, element: Option<&str>) -> Self {
        self.0.detail = element.map(str::to_owned);
        self
    }

    pub fn rejection(&self) -> &Rejection {
        &self.0.rejection
    }

    pub fn order_id(&self) -> Option<&str> {
        self.0.order_id.as_deref()
    }

    pub fn subcode(&self) -> Option<&str> {
        self.0.subcode.as_deref()
    }

    /// A caller without an envelope gets one of SOAP 1.1, and the status that the cause has in plain HTTP.
    pub fn to_reply(&self, soap: Option<Soap>, blocks: &str) -> Reply {
        self.0.rejection.finish(self.to_bare_reply(soap, blocks))
    }

    /// Without the headers of its rejection.
    pub fn to_bare_reply(&self, soap: Option<Soap>, blocks: &str) -> Reply {
        let status = match soap {
            Some(soap) if !self.0.keeps_status => binding_status(soap, self.0.code == Code::Sender),
            _ => self.0.rejection.status,
        };
        let soap = soap.unwrap_or(Soap::V11);
        Reply::new(status, soap.content_type(), self.to_xml(soap, blocks))
    }

    /// `blocks` is XML for its header.
    pub fn to_xml(&self, soap: Soap, blocks: &str) -> String {
        let mut writer = Writer::with_declaration();
        soap.open_envelope(&mut writer);
        writer.attribute("xmlns:sos", SOS);
        if matches!(self.0.code, Code::Security(_)) {
            writer.attribute("xmlns:wsse", WSSE);
        }
        let mut header = Writer::new();
        self.write_blocks(&mut header, soap);
        let header = header.finish() + blocks;
        if !header.is_empty() {
            writer.open("soapenv:Header").raw(&header).close();
        }
        writer.open("soapenv:Body").open("soapenv:Fault");
        match soap {
            Soap::V11 => self.write_11(&mut writer),
            Soap::V12 => self.write_12(&mut writer),
        }
        if let Some(id) = &self.0.order_id {
            writer.open(if soap == Soap::V11 { "detail" } else { "soapenv:Detail" });
            // Toolkits tell a declared fault by the first element.
            writer.raw(self.0.detail.as_deref().unwrap_or_default()).element("sos:orderId", id);
        }
        writer.finish()
    }

    fn write_11(&self, writer: &mut Writer) {
        let subcode = self.subcode().map(|subcode| format!(".{subcode}")).unwrap_or_default();
        let code = match &self.0.code {
            Code::Security(code) => format!("wsse:{code}"),
            code => format!("soapenv:{}{subcode}", code.name(Soap::V11)),
        };
        writer.element("faultcode", &code);
        writer.element("faultstring", &self.0.rejection.message);
    }

    fn write_12(&self, writer: &mut Writer) {
        writer
            .open("soapenv:Code")
            .element("soapenv:Value", &format!("soapenv:{}", self.0.code.name(Soap::V12)));
        let subcode = match self.0.code {
            Code::Security(code) => Some(format!("wsse:{code}")),
            _ => self.subcode().map(|subcode| format!("sos:{subcode}")),
        };
        if let Some(subcode) = subcode {
            writer.open("soapenv:Subcode").element("soapenv:Value", &subcode).close();
        }
        writer.close().open("soapenv:Reason").open("soapenv:Text").attribute("xml:lang", "en");
        writer.text(&self.0.rejection.message).close().close();
    }

    /// The header blocks that SOAP 1.2 asks for with two of its codes.
    fn write_blocks(&self, writer: &mut Writer, soap: Soap) {
        match &self.0.code {
            Code::VersionMismatch => {
                writer.open("upgrade:Upgrade").attribute("xmlns:upgrade", Soap::V12.namespace());
                for known in Soap::ALL {
                    writer.open("upgrade:SupportedEnvelope").attribute("qname", "known:Envelope");
                    writer.attribute("xmlns:known", known.namespace()).close();
                }
                writer.close();
            }
            Code::MustUnderstand { namespace, name } if soap == Soap::V12 && !namespace.is_empty() => {
                writer.open("soapenv:NotUnderstood").attribute("qname", &format!("header:{name}"));
                writer.attribute("xmlns:header", namespace).close();
            }
            _ => {}
        }
    }
}

/// The status of a Fault in the HTTP binding of each version.
pub(super) fn binding_status(soap: Soap, blames_sender: bool) -> StatusCode {
    if soap == Soap::V12 && blames_sender {
        StatusCode::BAD_REQUEST
    } else {
        StatusCode::INTERNAL_SERVER_ERROR
    }
}

/// A refusal by HTTP's own rules keeps its status, such as 401, 413 or 503.
impl From<Rejection> for Fault {
    fn from(rejection: Rejection) -> Self {
        let code = if rejection.status.is_client_error() { Code::Sender } else { Code::Receiver };
        Self(Box::new(Details {
            code,
            subcode: None,
            rejection,
            keeps_status: true,
            order_id: None,
            detail: None,
        }))
    }
}

impl From<Violation> for Fault {
    fn from(violation: Violation) -> Self {
        Self::sender(violation.to_string())
    }
}

impl From<engine::Error> for Fault {
    fn from(error: engine::Error) -> Self {
        Self::of_content(error.into())
    }
}
