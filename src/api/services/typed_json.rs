//! JSON and forms for a service with `<input>`.

use bytes::Bytes;
use indexmap::IndexMap;
use memchr::memmem;
use serde_json::value::RawValue;

use super::fault::Fault;
use super::fields::{Fields, Format, json_payload};
use crate::api::call::Call;
use crate::document::offload;
use crate::document::xml::Document;
use crate::model::contents::Payload;
use crate::model::service::contract::{Field, Side, Violation, XOP};
use crate::model::settings::Limits;

/// The member or field that holds an XML payload as text.
const PAYLOAD: &str = "payload";

/// The parameters are yet to be checked, and the payload has been.
pub(super) async fn read(
    call: &Call,
    format: Format,
    input: &Side,
    limits: &Limits,
) -> Result<Fields, Fault> {
    let mut fields = match format {
        Format::Json => offload(call.body.len(), || from_json(&call.body, input, limits))?,
        Format::Form | Format::Multipart => Fields::read(call, format, limits).await?,
    };
    if input.payload_element().is_some()
        && let Some(text) = fields.params.get(PAYLOAD)
    {
        let document = Document::parse_str(text, &limits.xml());
        let document = document.map_err(|error| Violation::InvalidPayload(error.to_string()))?;
        input.check_element(Some(document.root()))?;
        fields.params.remove(PAYLOAD);
        fields.payload = Some(Payload::xml(document.root().to_xml()));
    } else if format != Format::Json || input.payload.is_some() {
        input.check_payload(fields.payload.as_ref())?;
    }
    let validated = fields.payload.as_ref().filter(|_| input.payload_element().is_some());
    if validated.is_some_and(|payload| memmem::find(&payload.bytes, XOP.as_bytes()).is_some()) {
        return Err(Fault::sender("the payload uses XOP, and only a SOAP request can have attachments"));
    }
    Ok(fields)
}

fn from_json(body: &Bytes, input: &Side, limits: &Limits) -> Result<Fields, Fault> {
    let whole = json_payload(body, limits)?;
    let members: IndexMap<String, &RawValue> = serde_json::from_slice(&whole.bytes)
        .map_err(|_| Fault::sender("the request must be a JSON object"))?;
    let takes_any_payload = input.payload.as_ref().is_some_and(|rule| rule.element.is_none());
    let takes_xml = input.payload_element().is_some();
    let mut fields = Fields::default();
    for (name, value) in members {
        let text = if takes_xml && name == PAYLOAD {
            let not_text = |_| Fault::sender("the member `payload` must be XML in a string");
            serde_json::from_str(value.get()).map_err(not_text)?
        } else if takes_any_payload && input.field(&name).is_none() {
            None
        } else {
            scalar(input.declared(&name)?, value.get())?
        };
        if let Some(text) = text {
            fields.set(name, text, limits)?;
        }
    }
    if !takes_xml {
        fields.payload = Some(if input.has_secrets() { respelt(&whole) } else { whole });
    }
    Ok(fields)
}

/// The text of a value that has the field's JSON type. `null` counts as absent.
fn scalar(field: &Field, json: &str) -> Result<Option<String>, Violation> {
    let text = match (json.as_bytes().first(), field.kind.json_name()) {
        (Some(b'n'), _) => return Ok(None),
        (Some(b'"'), "string") => serde_json::from_str(json).ok(),
        (Some(b't' | b'f'), "boolean") | (Some(b'-' | b'0'..=b'9'), "integer" | "number") => {
            Some(json.to_owned())
        }
        _ => None,
    };
    // Only a form has a reason to send an empty date.
    text.filter(|text| field.kind.canonical(text).is_some()).map(Some).ok_or_else(|| field.wrong_type())
}

/// A secret is found by its usual spelling, which a client's own escapes, such as `\u00e9`, would hide.
fn respelt(payload: &Payload) -> Payload {
    let value = serde_json::from_slice::<serde_json::Value>(&payload.bytes);
    value.map_or_else(|_| payload.clone(), |value| Payload::json(value.to_string()))
}
