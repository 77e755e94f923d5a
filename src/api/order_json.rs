//! An order as JSON, wherever one is shown.

use std::borrow::Cow;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::model::contents::Payload;
use crate::model::history::OrderDetail;
use crate::model::order::{Order, Status};
use crate::model::params::Params;
use crate::model::path::ObjectPath;
use crate::model::service::contract::Side;
use crate::model::task::{Failure, Task};

#[derive(Serialize)]
pub struct OrderJson<'a> {
    id: &'a str,
    status: Status,
    state: &'a str,
    job_chain: Option<&'a str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    title: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    state_text: &'a str,
    created: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    started: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Failure>,
    params: ParamsJson<'a>,
    #[serde(flatten)]
    details: Option<Details<'a>>,
}

struct ParamsJson<'a> {
    params: &'a Params,
    types: Option<&'a Side>,
}

#[derive(Serialize)]
struct Details<'a> {
    payload: Option<ValueOrText<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload_encoding: Option<&'static str>,
    steps: Vec<StepJson<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ValueOrText<'a> {
    Value(&'a RawValue),
    Text(Cow<'a, str>),
}

#[derive(Serialize)]
pub struct StepJson<'a> {
    task: i64,
    job: &'a str,
    state: &'a str,
    started: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Failure>,
}

impl<'a> OrderJson<'a> {
    /// Without its payload and steps, as a listing shows it.
    pub fn brief(order: &'a Order) -> Self {
        Self {
            id: &order.id,
            status: order.status(),
            state: &order.place.state,
            job_chain: order.chain().map(ObjectPath::relative),
            title: &order.title,
            state_text: &order.state_text,
            created: order.created,
            started: order.progress.started,
            ended: order.progress.ended,
            error: order.progress.error.as_ref(),
            params: ParamsJson { params: &order.params, types: None },
            details: None,
        }
    }

    /// Parameters that are declared as numbers or booleans are not strings.
    pub fn typed_by(mut self, output: Option<&'a Side>) -> Self {
        self.params.types = output;
        self
    }

    pub fn full(detail: &'a OrderDetail) -> Self {
        let payload = detail.contents.payload.as_ref();
        let (value, payload_encoding) = payload.map(payload_json).unzip();
        let details = Details {
            payload: value,
            payload_type: payload.map(|payload| payload.media_type.as_str()),
            payload_encoding: payload_encoding.flatten(),
            steps: detail.steps.iter().map(StepJson::of).collect(),
        };
        Self { details: Some(details), ..Self::brief(&detail.order) }
    }
}

impl<'a> StepJson<'a> {
    pub fn of(task: &'a Task) -> Self {
        Self {
            task: task.public_id(),
            job: task.job.relative(),
            state: &task.state,
            started: task.started,
            ended: task.ended,
            exit_code: task.ended.map(|_| task.exit_code),
            error: task.error.as_ref(),
        }
    }
}

/// JSON is a value and other text a string. Any other bytes are base64, and then the encoding is named.
fn payload_json(payload: &Payload) -> (ValueOrText<'_>, Option<&'static str>) {
    let Ok(text) = str::from_utf8(&payload.bytes) else {
        return (ValueOrText::Text(STANDARD.encode(&payload.bytes).into()), Some("base64"));
    };
    let value = payload.is_json().then(|| serde_json::from_str(text).ok()).flatten();
    (value.map_or(ValueOrText::Text(text.into()), ValueOrText::Value), None)
}

impl Serialize for ParamsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.params.iter().map(|param| {
            let field = self.types.and_then(|types| types.field(&param.name));
            let literal = field.filter(|field| !field.kind.is_json_string());
            let literal = literal.and_then(|_| serde_json::from_str(param.shown()).ok());
            (&param.name, literal.map_or(ValueOrText::Text(param.shown().into()), ValueOrText::Value))
        }))
    }
}
