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
    #[serde(serialize_with = "as_object")]
    params: &'a Params,
    #[serde(flatten)]
    details: Option<Details<'a>>,
}

#[derive(Serialize)]
struct Details<'a> {
    payload: Option<PayloadJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload_encoding: Option<&'static str>,
    steps: Vec<StepJson<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum PayloadJson<'a> {
    Value(&'a RawValue),
    Text(Cow<'a, str>),
}

#[derive(Serialize)]
struct StepJson<'a> {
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
            params: &order.params,
            details: None,
        }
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
    fn of(task: &'a Task) -> Self {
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
fn payload_json(payload: &Payload) -> (PayloadJson<'_>, Option<&'static str>) {
    let Ok(text) = str::from_utf8(&payload.bytes) else {
        return (PayloadJson::Text(STANDARD.encode(&payload.bytes).into()), Some("base64"));
    };
    let value = payload.is_json().then(|| serde_json::from_str(text).ok()).flatten();
    (value.map_or(PayloadJson::Text(text.into()), PayloadJson::Value), None)
}

fn as_object<S: Serializer>(params: &Params, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(params.iter().map(|param| (&param.name, param.shown())))
}
