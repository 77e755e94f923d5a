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
    let mut reader = serde_json::Deserializer::from_str(object.map_or("{}", RawValue::get));
    let members = reader.deserialize_map(FirstMembers(limits.params + 1));
    let members = members.map_err(|_| Rejection::bad_request(format!("`{member}` must be a JSON object")))?;
    if members.len() > limits.params {
        return Err(Refusal::TooManyParams(limits.params).into());
    }
    members.into_iter().map(|(name, value)| read_param(name, value.get(), secret)).collect()
}

fn read_param(name: String, json: &str, secret: bool) -> Result<Param, Rejection> {
    let value = if json.starts_with('"') { serde_json::from_str(json).ok() } else { Some(json.to_owned()) };
    match value.filter(|value| !name.is_empty() && !name.contains('\0') && !value.contains('\0')) {
        Some(value) => Ok(Param { name, value, secret }),
        None => Err(Rejection::bad_request(format!(
            "the parameter `{}` needs a name and a value that are Unicode text with no NUL character",
            name.escape_debug()
        ))),
    }
}

/// Keeps this many of the members that are not `null`, so that an object past the limit takes no memory.
struct FirstMembers(usize);

impl<'de> Visitor<'de> for FirstMembers {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((name, value)) = object.next_entry::<String, Option<&RawValue>>()? {
            if let Some(value) = value.filter(|_| members.len() < self.0) {
                members.push((name, value));
            }
        }
        Ok(members)
    }
}

pub fn read_start(member: &str, text: Option<&str>, zone: &TimeZone) -> Result<Start, Rejection> {
    let start = text.map_or(Ok(Start::Unset), |text| parse_start(text, zone));
    start.map_err(|remedy| Rejection::bad_request(format!("`{member}`: {remedy}")))
}
