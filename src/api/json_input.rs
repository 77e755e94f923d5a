//! What the JSON APIs read alike: a request's object, and an order's parameters and start.

use indexmap::IndexMap;
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::call::Call;
use super::payloads::{json_payload, malformed};
use super::rejection::Rejection;
use crate::config::run_time::times::parse_start;
use crate::document::offload;
use crate::model::command::Start;
use crate::model::media;
use crate::model::params::{Param, Params};
use crate::model::settings::Limits;

/// Parameters as a JSON object holds them.
pub type Members = IndexMap<String, Box<RawValue>>;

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

/// A value that is no string is kept as its JSON text, and `null` sets nothing.
pub fn read_params(members: Members, secret: bool) -> Result<Params, Rejection> {
    let read = |(name, value): (String, Box<RawValue>)| {
        let value = match value.get().starts_with('"') {
            true => serde_json::from_str(value.get()).ok(),
            false => Some(value.get().to_owned()),
        };
        match value.filter(|value| !name.is_empty() && !name.contains('\0') && !value.contains('\0')) {
            Some(value) => Ok(Param { name, value, secret }),
            None => Err(Rejection::bad_request(format!(
                "the parameter `{}` needs a name and a value that are Unicode text with no NUL character",
                name.escape_debug()
            ))),
        }
    };
    members.into_iter().filter(|(_, value)| value.get() != "null").map(read).collect()
}

pub fn read_start(member: &str, text: Option<&str>, zone: &TimeZone) -> Result<Start, Rejection> {
    let start = text.map_or(Ok(Start::Unset), |text| parse_start(text, zone));
    start.map_err(|remedy| Rejection::bad_request(format!("`{member}`: {remedy}")))
}
