//! What the client reads of the API's answers.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::model::order::Status;
use crate::model::task::Failure;

/// A value with the JSON that it was read from, which `--json` passes on untouched.
pub struct Received<T> {
    pub value: T,
    pub json: String,
}

impl<T: DeserializeOwned> Received<T> {
    pub fn parse(json: String) -> serde_json::Result<Self> {
        Ok(Self { value: serde_json::from_str(&json)?, json })
    }
}

#[derive(Deserialize)]
pub struct Order {
    pub id: String,
    pub history_id: i64,
    pub status: Status,
    pub state: String,
    pub job_chain: Option<String>,
    pub job: Option<String>,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub state_text: String,
    pub created: Timestamp,
    pub next_start: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub error: Option<Failure>,
    pub params: IndexMap<String, String>,
    pub payload: Option<Box<RawValue>>,
    pub payload_type: Option<String>,
    pub payload_encoding: Option<String>,
    #[serde(default)]
    pub steps: Vec<Step>,
    pub children: Option<Page<Order>>,
    #[serde(default)]
    pub reports: Vec<Report>,
}

#[derive(Deserialize)]
pub struct Step {
    pub task: i64,
    pub job: String,
    pub state: String,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub error: Option<Failure>,
}

#[derive(Deserialize)]
pub struct Report {
    pub task: i64,
    pub name: String,
    pub size: u64,
}

#[derive(Deserialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<i64>,
}

#[derive(Deserialize)]
pub struct Log {
    pub parts: Vec<Box<RawValue>>,
    pub next: String,
    pub more: bool,
    pub complete: bool,
}

#[derive(Deserialize)]
pub struct LogPart {
    pub task: i64,
    pub job: String,
    pub offset: u64,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Problem {
    pub detail: String,
}
