//! A contract as XML Schema: the two elements of the typed operation.

use crate::api::services::SOS;
use crate::document::xml::Writer;
use crate::model::service::Service;
use crate::model::service::contract::{Field, PayloadElement, PayloadRule, Side};
use crate::model::service::wsdl::XS;

pub(super) fn write(out: &mut Writer, service: &Service, url: &str) {
    let Some(input) = service.typed_input() else { return };
    let contract = &service.contract;
    let output = contract.output.as_ref().filter(|_| service.is_synchronous());
    let payloads = [("in", input.payload_element()), ("out", output.and_then(Side::payload_element))];
    open_schema(out, &contract.namespace, &payloads, url);

    open_wrapper(out, &contract.name);
    write_side(out, input, "in");
    close_wrapper(out);

    open_wrapper(out, &format!("{}Response", contract.name));
    if contract.answers_order_id(service.is_synchronous()) {
        write_reference(out, "sos:orderId", true);
    }
    match output {
        Some(output) => write_side(out, output, "out"),
        None if service.is_synchronous() => write_reference(out, "sos:params", true),
        None => {}
    }
    let is_untyped = |rule: &PayloadRule| rule.element.is_none();
    if service.is_synchronous() && output.is_none_or(|output| output.payload.as_ref().is_some_and(is_untyped))
    {
        if output.is_none() {
            write_reference(out, "sos:xml_payload", false);
        }
        write_reference(out, "sos:payload", false);
    }
    close_wrapper(out);
    out.close();
}

/// Each payload comes with the prefix for its namespace.
fn open_schema(out: &mut Writer, namespace: &str, payloads: &[(&str, Option<&PayloadElement>)], url: &str) {
    let mut payloads: Vec<_> =
        payloads.iter().filter_map(|(prefix, payload)| Some((prefix, (*payload)?))).collect();
    out.open("xs:schema").attribute("xmlns:xs", XS).attribute("xmlns:sos", SOS);
    out.attribute("targetNamespace", namespace).attribute("elementFormDefault", "qualified");
    for (prefix, payload) in payloads.iter().filter(|(_, payload)| !payload.name.namespace.is_empty()) {
        out.attribute(&format!("xmlns:{prefix}"), &payload.name.namespace);
    }
    if namespace != SOS {
        out.open("xs:import").attribute("namespace", SOS).close();
    }
    payloads.dedup_by_key(|(_, payload)| payload.query.clone());
    for (_, payload) in payloads {
        match payload.name.namespace.as_str() {
            "" => out.open("xs:import"),
            same if same == namespace => out.open("xs:include"),
            other => out.open("xs:import").attribute("namespace", other),
        };
        out.attribute("schemaLocation", &format!("{url}?{}", payload.query)).close();
    }
}

fn open_wrapper(out: &mut Writer, name: &str) {
    out.open("xs:element").attribute("name", name).open("xs:complexType").open("xs:sequence");
}

fn close_wrapper(out: &mut Writer) {
    out.close().close().close();
}

fn write_side(out: &mut Writer, side: &Side, prefix: &str) {
    side.fields.iter().for_each(|field| write_field(out, field));
    let Some(rule) = &side.payload else { return };
    match rule.element.as_ref().map(|element| &element.name) {
        Some(name) if name.namespace.is_empty() => write_reference(out, &name.local, rule.required),
        Some(name) => write_reference(out, &format!("{prefix}:{}", name.local), rule.required),
        None => write_reference(out, "sos:xml_payload", false),
    }
}

fn write_reference(out: &mut Writer, element: &str, is_required: bool) {
    out.open("xs:element").attribute("ref", element);
    if !is_required {
        out.attribute("minOccurs", "0");
    }
    out.close();
}

fn write_field(out: &mut Writer, field: &Field) {
    let kind = format!("xs:{}", field.kind.name());
    let facet = field.pattern.as_ref().and_then(|pattern| pattern.facet.as_deref());
    out.open("xs:element").attribute("name", &field.name);
    if facet.is_none() {
        out.attribute("type", &kind);
    }
    if !field.required {
        out.attribute("minOccurs", "0");
    }
    if let Some(default) = &field.default {
        out.attribute("default", default);
    }
    if let Some(description) = &field.description {
        out.open("xs:annotation").element("xs:documentation", description).close();
    }
    if let Some(facet) = facet {
        out.open("xs:simpleType").open("xs:restriction").attribute("base", &kind);
        out.open("xs:pattern").attribute("value", facet).close().close().close();
    }
    out.close();
}
