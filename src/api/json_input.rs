//! What the JSON APIs read alike: a request's object, and an order's parameters and start.

use std::fmt;

use jiff::tz::TimeZone;
use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::call::Call;
use super::payloads::{json_payload, malformed};
use super::rejection::Rejection;
use crate::config::run_time::times::parse_start;
use crate::document::offload;
use crate::model::command::{Refusal, Start};
use crate::model::media;
use crate::model::params::{Param, Params};
use crate::model::settings::Limits;

/// The body must be an object. No body counts as an empty one.
pub fn read_body<T: DeserializeOwned>(call: &Call, limits: &Limits) -> Result<T, Rejection> {
    let body = if call.body.is_empty() { "{}".into() } else { call.body.clone() };
    offload(body.len(), || {
        let json = json_payload(&body, limits)?.bytes;
        if media::first_character(&json) != Some(b'{') {
            return Err(Rejection::bad_request("the request must be a JSON object"));
        }
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(&json)).map_err(malformed)
    })
}

/// From the object that a request has as `member`. A value that is no string is kept as its JSON text, and
/// `null` sets nothing.
pub fn read_params(
    member: &str,
    object: Option<&RawValue>,
    secret: bool,
    limits: &Limits,
) -> Result<Params, Rejection> {
    let (object, mut params) = (object.map_or("{}", RawValue::get), Params::default());
    if !object.starts_with('{') {
        return Err(Rejection::bad_request(format!("`{member}` must be a JSON object")));
    }
    each_member(object.as_bytes(), |name, json| {
        if name.is_empty() {
            return Err(Rejection::bad_request(format!("a parameter in `{member}` needs a name")));
        }
        add_param(&mut params, Param { value: member_text(&name, json)?, name, secret }, limits)
    })?;
    Ok(params)
}

pub fn add_param(params: &mut Params, param: Param, limits: &Limits) -> Result<(), Rejection> {
    if param.name.contains('\0') || param.value.contains('\0') {
        let name = param.name.escape_debug();
        return Err(Rejection::bad_request(format!("the parameter `{name}` holds a NUL character")));
    }
    if !param.name.is_empty() {
        params.insert(param);
    }
    if params.len() > limits.params { Err(Refusal::TooManyParams(limits.params).into()) } else { Ok(()) }
}

/// A string's content, and the JSON text of anything else.
pub fn member_text(name: &str, json: &str) -> Result<String, Rejection> {
    let text = if json.starts_with('"') { serde_json::from_str(json) } else { Ok(json.to_owned()) };
    text.map_err(|_| {
        Rejection::bad_request(format!("the parameter `{}` is not Unicode text", name.escape_debug()))
    })
}

/// Gives the name and the JSON text of each member that is not `null`, and builds no tree.
pub fn each_member(
    object: &[u8],
    each: impl FnMut(String, &str) -> Result<(), Rejection>,
) -> Result<(), Rejection> {
    serde_json::Deserializer::from_slice(object).deserialize_map(Members(each)).map_err(malformed)?
}

struct Members<F>(F);

impl<'de, F: FnMut(String, &str) -> Result<(), Rejection>> Visitor<'de> for Members<F> {
    type Value = Result<(), Rejection>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut result = Ok(());
        // After a refusal too, since the reader insists on reaching the object's end.
        while let Some((name, value)) = object.next_entry::<String, Option<&RawValue>>()? {
            result = result.and_then(|()| value.map_or(Ok(()), |value| self.0(name, value.get())));
        }
        Ok(result)
    }
}

pub fn read_start(member: &str, text: Option<&str>, zone: &TimeZone) -> Result<Start, Rejection> {
    let start = text.map_or(Ok(Start::Unset), |text| parse_start(text, zone));
    start.map_err(|remedy| Rejection::bad_request(format!("`{member}`: {remedy}")))
}
