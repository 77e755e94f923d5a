//! Requests for a service's form to start from.

use serde_json::Value;

use crate::api::console::excerpt::indent;
use crate::api::services::{SOS, Soap};
use crate::document::xml::Writer;
use crate::model::access::{Authentication, Scheme};
use crate::model::service::Service;
use crate::model::service::contract::{ElementName, Field, Side};
use crate::model::service::value::ValueType;

/// Linux starts no program with an argument of twice this length.
const LONGEST_ARGUMENT: usize = 64 << 10;

#[derive(Default)]
pub struct Sample {
    pub name: String,
    pub media_type: String,
    pub body: String,
}

impl Sample {
    pub fn all_for(service: &Service) -> Vec<Self> {
        if let Some(contract) = service.fixed_contract() {
            let samples = contract.operations.iter().map(|operation| {
                Self::soap(&operation.name, |out| {
                    operation.input.iter().for_each(|name| empty_element(out, name))
                })
            });
            return samples.collect();
        }
        let soap = Self::soap("SOAP", |out| match service.typed_input() {
            Some(input) => typed_operation(out, service, input),
            None => stock_operation(out, service),
        });
        [soap].into_iter().chain(service.takes_json().then(|| Self::json(service))).collect()
    }

    fn soap(name: &str, write_body: impl FnOnce(&mut Writer)) -> Self {
        let mut out = Writer::new();
        write_body(
            out.open("soap:Envelope").attribute("xmlns:soap", Soap::V11.namespace()).open("soap:Body"),
        );
        Self::indented(name, Soap::V11.media_type(), out.finish())
    }

    fn json(service: &Service) -> Self {
        let value = |(name, text, kind): (&str, &str, ValueType)| {
            let typed = text.parse().ok().filter(|_| !kind.is_json_string());
            (name.to_owned(), typed.unwrap_or_else(|| Value::from(text)))
        };
        let object = Value::Object(values(service).into_iter().map(value).collect());
        Self::indented("JSON", "application/json", object.to_string())
    }

    fn indented(name: &str, media_type: &str, body: String) -> Self {
        let body = indent(body.as_bytes()).unwrap_or(body);
        Self { name: name.to_owned(), media_type: media_type.to_owned(), body: body.trim_end().to_owned() }
    }

    /// The same request, for a shell.
    pub fn curl(&self, url: &str, authentication: Option<&Authentication>) -> String {
        let schemes = authentication.map_or(&[][..], |authentication| &authentication.schemes);
        let credentials = match (schemes.contains(&Scheme::Basic), schemes.contains(&Scheme::Bearer)) {
            (true, _) => " --user NAME",
            (false, true) => " --oauth2-bearer TOKEN",
            (false, false) => "",
        };
        let header = format!("Content-Type: {}", self.media_type);
        let [url, header] = [url, &header].map(shell_words::quote);
        let data = match self.body.len() {
            ..=LONGEST_ARGUMENT => format!("--data-raw {}", shell_words::quote(&self.body)),
            _ => "--data-binary @FILE".to_owned(),
        };
        format!("curl {url}{credentials} \\\n  --header {header} \\\n  {data}")
    }
}

/// The name, a fitting value and the type of each parameter.
fn values(service: &Service) -> Vec<(&str, &str, ValueType)> {
    match &service.contract.input {
        Some(input) => {
            input.fields.iter().filter_map(|field| Some((&*field.name, value(field)?, field.kind))).collect()
        }
        None => vec![("hello", "world", ValueType::String)],
    }
}

/// An optional field for which no valid value is known is left out.
fn value(field: &Field) -> Option<&str> {
    let value = field.default.as_deref().filter(|_| !field.secret).unwrap_or(match field.kind {
        ValueType::String => "text",
        ValueType::Integer => "1",
        ValueType::Decimal => "1.5",
        ValueType::Boolean => "true",
        ValueType::Date => "2030-12-31",
        ValueType::DateTime => "2030-12-31T23:59:00Z",
    });
    let is_replaced_secret = field.secret && field.default.is_some();
    (field.required || (field.accept(value).is_ok() && !is_replaced_secret)).then_some(value)
}

fn typed_operation(out: &mut Writer, service: &Service, input: &Side) {
    out.open(&service.contract.name).attribute("xmlns", &service.contract.namespace);
    for (name, value, _) in values(service) {
        out.element(name, value);
    }
    input.payload_element().iter().for_each(|element| empty_element(out, &element.name));
}

fn stock_operation(out: &mut Writer, service: &Service) {
    out.open("addOrder").attribute("xmlns", SOS);
    if !service.is_bound() {
        out.element("jobchain", "CHAIN");
    }
    for (name, value, _) in values(service) {
        out.open("param").element("name", name).element("value", value).close();
    }
}

fn empty_element(out: &mut Writer, name: &ElementName) {
    out.open(&name.local).attribute("xmlns", &name.namespace).close();
}
