//! The operation that is named after a service with `<input>`: its request, and its answer.

use super::SOS;
use super::fault::Fault;
use crate::document::xml::{Node, Writer};
use crate::model::contents::Payload;
use crate::model::history::OrderDetail;
use crate::model::params::Params;
use crate::model::service::contract::{Contract, Side, XOP};

const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// Hand-written requests often have the stock namespace, or none.
pub(super) fn is_request(element: Node<'_>, contract: &Contract) -> bool {
    element.name() == contract.name
        && element.namespace().is_none_or(|namespace| namespace == contract.namespace || namespace == SOS)
}

/// The parameters, which are yet to be checked, and the payload, which has been.
pub(super) fn read(request: Node<'_>, input: &Side) -> Result<(Params, Option<Payload>), Fault> {
    let (mut params, mut payloads) = (Params::default(), Vec::new());
    for child in request.children().filter(|child| !is_nil(*child)) {
        let name = child.name();
        if input.payload_element().is_some_and(|payload| payload.name.local == name) {
            payloads.push(child);
        } else if name == "xml_payload" && input.field(name).is_none() {
            payloads.extend(child.children());
        } else {
            let field = input.declared(name)?;
            if child.children().any(|inner| !inner.is(XOP, "Include")) {
                return Err(field.wrong_type().into());
            }
            if params.find(name).is_some() {
                return Err(Fault::sender(format!("the parameter `{name}` is given twice")));
            }
            params.set(name, child.text());
        }
    }
    if payloads.len() > 1 {
        return Err(Fault::sender("the request has more than one payload"));
    }
    let payload = payloads.pop();
    input.check_element(payload)?;
    Ok((params, payload.map(|element| Payload::xml(element.to_xml()))))
}

fn is_nil(element: Node<'_>) -> bool {
    element.attribute_in(XSI, "nil").is_some_and(|nil| matches!(nil.trim(), "true" | "1"))
}

/// The answer of an asynchronous service.
pub(super) fn receipt(contract: &Contract, order_id: &str) -> String {
    open_response(contract).element("sos:orderId", order_id).finish()
}

/// `detail` holds only what may be shown.
pub(super) fn response(contract: &Contract, detail: &OrderDetail) -> String {
    let (order, mut out) = (&detail.order, open_response(contract));
    if contract.answers_order_id(true) {
        out.element("sos:orderId", &order.id);
    }
    if contract.output.is_some() {
        for param in order.params.iter() {
            out.element(&format!("tns:{}", param.name), param.shown());
        }
    } else {
        out.open("sos:params");
        for param in order.params.iter() {
            out.open("sos:param")
                .element("sos:name", &param.name)
                .element("sos:value", param.shown())
                .close();
        }
        out.close();
    }
    if let Some(payload) = &detail.contents.payload {
        let is_typed = contract.output.as_ref().and_then(Side::payload_element).is_some();
        match payload.xml_text() {
            Some(xml) if is_typed => _ = out.raw(xml),
            Some(xml) => _ = out.open("sos:xml_payload").raw(xml).close(),
            None => payload.write_as_data(&mut out, "sos:payload"),
        }
    }
    out.finish()
}

/// It declares no default namespace, which a payload without one would fall into.
fn open_response(contract: &Contract) -> Writer {
    let mut out = Writer::new();
    out.open(&format!("tns:{}Response", contract.name));
    out.attribute("xmlns:tns", &contract.namespace).attribute("xmlns:sos", SOS);
    out
}
