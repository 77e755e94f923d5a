//! The WSDL 1.1 of a service that has none of its own: document/literal, with a port for each SOAP version.

use super::types;
use crate::api::services::SOS;
use crate::document::xml::{Document, Limits, Writer};
use crate::model::service::Service;
use crate::model::service::wsdl::{SOAP_11_BINDING, SOAP_12_BINDING, WSDL, XS};

/// Begins each `soapAction`, and so marks a caller who goes by this description.
pub(in crate::api::services) const ACTION_PREFIX: &str = "urn:jobgate:operation:";
const HTTP_TRANSPORT: &str = "http://schemas.xmlsoap.org/soap/http";
const STOCK_TYPES: &str = include_str!("stock.xsd");
/// The prefix of each binding's extensions, and the suffix of its name.
const BINDINGS: [(&str, &str); 2] = [("soap", "Soap11"), ("soap12", "Soap12")];

struct Operation<'a> {
    name: &'a str,
    /// The elements of its request and its response.
    elements: [String; 2],
}

impl<'a> Operation<'a> {
    fn stock(name: &'a str, response: &str) -> Self {
        Self { name, elements: [format!("sos:{name}"), format!("sos:{response}")] }
    }
}

fn operations(service: &Service) -> Vec<Operation<'_>> {
    let name = &service.contract.name;
    let elements = [format!("tns:{name}"), format!("tns:{name}Response")];
    let typed = service.typed_input().map(|_| Operation { name, elements });
    let operations = [
        typed,
        Some(Operation::stock("addOrder", if service.is_synchronous() { "order" } else { "orderId" })),
        Some(Operation::stock("showHistory", "order")),
        (!service.is_bound()).then(|| Operation::stock("startJob", "taskId")),
    ];
    operations.into_iter().flatten().collect()
}

pub(super) fn write(service: &Service, url: &str) -> String {
    let (contract, operations) = (&service.contract, operations(service));
    let mut out = Writer::new();
    out.open("wsdl:definitions").attribute("name", &contract.name);
    out.attribute("targetNamespace", &contract.namespace).attribute("xmlns:tns", &contract.namespace);
    out.attribute("xmlns:wsdl", WSDL).attribute("xmlns:xs", XS).attribute("xmlns:sos", SOS);
    out.attribute("xmlns:soap", SOAP_11_BINDING).attribute("xmlns:soap12", SOAP_12_BINDING);
    out.open("wsdl:types").raw(STOCK_TYPES);
    types::write(&mut out, service, url);
    out.close();
    write_messages(&mut out, &operations);
    write_port_type(&mut out, &contract.name, &operations);
    for binding in BINDINGS {
        write_binding(&mut out, &contract.name, binding, &operations);
    }
    write_ports(&mut out, &contract.name, url);

    let text = out.finish();
    let indented =
        Document::parse_str(&text, &Limits::WIDEST).map_or(text, |document| document.to_pretty_xml());
    Writer::with_declaration().raw(&indented).finish()
}

fn write_messages(out: &mut Writer, operations: &[Operation<'_>]) {
    for operation in operations {
        for (suffix, element) in ["Request", "Response"].iter().zip(&operation.elements) {
            out.open("wsdl:message").attribute("name", &format!("{}{suffix}", operation.name));
            out.open("wsdl:part").attribute("name", "parameters").attribute("element", element);
            out.close().close();
        }
    }
}

fn write_port_type(out: &mut Writer, service: &str, operations: &[Operation<'_>]) {
    out.open("wsdl:portType").attribute("name", &format!("{service}PortType"));
    for Operation { name, .. } in operations {
        out.open("wsdl:operation").attribute("name", name);
        out.open("wsdl:input").attribute("message", &format!("tns:{name}Request")).close();
        out.open("wsdl:output").attribute("message", &format!("tns:{name}Response")).close();
        out.close();
    }
    out.close();
}

fn write_binding(
    out: &mut Writer,
    service: &str,
    (prefix, suffix): (&str, &str),
    operations: &[Operation<'_>],
) {
    out.open("wsdl:binding").attribute("name", &format!("{service}{suffix}Binding"));
    out.attribute("type", &format!("tns:{service}PortType"));
    out.open(&format!("{prefix}:binding")).attribute("style", "document");
    out.attribute("transport", HTTP_TRANSPORT).close();
    for Operation { name, .. } in operations {
        out.open("wsdl:operation").attribute("name", name);
        out.open(&format!("{prefix}:operation"));
        out.attribute("soapAction", &format!("{ACTION_PREFIX}{name}")).close();
        for direction in ["wsdl:input", "wsdl:output"] {
            out.open(direction).open(&format!("{prefix}:body")).attribute("use", "literal").close().close();
        }
        out.close();
    }
    out.close();
}

fn write_ports(out: &mut Writer, service: &str, url: &str) {
    out.open("wsdl:service").attribute("name", &format!("{service}Service"));
    for (prefix, suffix) in BINDINGS {
        out.open("wsdl:port").attribute("name", &format!("{service}{suffix}"));
        out.attribute("binding", &format!("tns:{service}{suffix}Binding"));
        out.open(&format!("{prefix}:address")).attribute("location", url).close().close();
    }
    out.close();
}
