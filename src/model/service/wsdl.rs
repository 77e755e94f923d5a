//! A contract that is already fixed, and the files that a service publishes.

use std::sync::Arc;

use super::contract::ElementName;
use crate::document::xml::{Document, Node, NodeId, Schema};
use crate::model::path::ObjectPath;

pub const WSDL: &str = "http://schemas.xmlsoap.org/wsdl/";
pub const XS: &str = "http://www.w3.org/2001/XMLSchema";
pub const SOAP_11_BINDING: &str = "http://schemas.xmlsoap.org/wsdl/soap/";
pub const SOAP_12_BINDING: &str = "http://schemas.xmlsoap.org/wsdl/soap12/";
/// The query of the WSDL itself.
pub const MAIN_QUERY: &str = "wsdl";

#[derive(Debug)]
pub struct FixedContract {
    pub schema: Schema,
    pub operations: Vec<Operation>,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub name: String,
    pub chain: ObjectPath,
    /// Its `soapAction` in each binding.
    pub actions: Vec<String>,
    /// `None` for an empty Body.
    pub input: Option<ElementName>,
    pub reply: ReplyForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyForm {
    /// The operation is one-way.
    None,
    EmptyBody,
    Element,
}

/// A WSDL or schema, read with the configuration. Nothing else can be fetched from a service.
#[derive(Clone, Debug)]
pub struct PublishedFile {
    /// Such as `xsd=common.xsd`.
    pub query: String,
    /// Each of its [`references`] holds the query of another published file.
    pub document: Arc<Document>,
}

impl PublishedFile {
    /// As the service at this address serves it.
    pub fn at(&self, url: &str) -> String {
        let mut document = Document::clone(&self.document);
        for (element, attribute, query) in references(&document) {
            document.set_attribute(element, attribute, &format!("{url}?{query}"));
        }
        let addresses = document.root().descendants().filter(|node| is_soap_extension(*node, "address"));
        for address in addresses.map(Node::id).collect::<Vec<_>>() {
            document.set_attribute(address, "location", url);
        }
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", document.to_xml())
    }
}

pub fn is_soap_extension(node: Node<'_>, name: &str) -> bool {
    node.is(SOAP_11_BINDING, name) || node.is(SOAP_12_BINDING, name)
}

/// The element, attribute and value of each place where the document names another file.
pub fn references(document: &Document) -> Vec<(NodeId, &'static str, String)> {
    let reference = |node: Node<'_>| {
        let attribute = match (node.namespace()?, node.name()) {
            (WSDL, "import") => "location",
            (XS, "import" | "include" | "redefine") => "schemaLocation",
            _ => return None,
        };
        let location = node.attribute(attribute).filter(|location| !location.trim().is_empty())?;
        Some((node.id(), attribute, location.trim().to_owned()))
    };
    document.root().descendants().filter_map(reference).collect()
}
