//! Where an order came from.

use serde::{Deserialize, Serialize};

use super::Kind;
use crate::model::addressee::Addressee;
use crate::model::is_default;
use crate::model::task::Cause;

/// What is settled when an order is made, and passed on to its next run if it repeats.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Kind,
    #[serde(skip_serializing_if = "is_default")]
    pub cause: Cause,
    #[serde(skip_serializing_if = "is_default")]
    pub caller: Option<Caller>,
    /// A caller caused it, if only through a parent, so by default its failure stops no job.
    #[serde(skip_serializing_if = "is_default")]
    pub from_service: bool,
    /// The name of the service whose `forward_xslt_stylesheet` gets the result.
    #[serde(skip_serializing_if = "is_default")]
    pub web_service: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<Parent>,
    /// The history id of the order that this one reports on.
    #[serde(skip_serializing_if = "is_default")]
    pub subject: Option<i64>,
    /// Whom a notification or an acknowledgement is for.
    #[serde(skip_serializing_if = "is_default")]
    pub addressee: Option<Box<Addressee>>,
    /// Set if the configuration defines it; changes when that definition does.
    #[serde(skip_serializing_if = "is_default")]
    pub permanent: Option<String>,
    /// The file of a file order, or those that triggered a start.
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<String>,
    /// What a file order's file was like when it was taken, so that a sink knows it again.
    #[serde(skip_serializing_if = "is_default")]
    pub file_version: Option<u64>,
    /// Its content's digest, if it was taken again because it had changed under the order before.
    #[serde(skip_serializing_if = "is_default")]
    pub file_digest: Option<String>,
    /// Secrets that its payload may hold, though no parameter does: one that was replaced, or a job's own.
    #[serde(skip_serializing_if = "is_default")]
    pub loose_secrets: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub environment: Vec<(String, String)>,
    #[serde(skip_serializing_if = "is_default")]
    pub traceparent: Option<String>,
    /// The name of its folder, if that had to be filled before the order had a history id.
    #[serde(skip_serializing_if = "is_default")]
    pub folder: Option<String>,
}

impl Origin {
    /// Takes over what holds for every order that another has caused.
    pub fn follow(&mut self, cause: &Self) {
        self.from_service = cause.from_service;
        self.traceparent.clone_from(&cause.traceparent);
    }
}

/// The service call that made an order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    /// The service's `url_path`, which is unique where its name may be empty.
    pub service: String,
    #[serde(skip_serializing_if = "is_default")]
    pub user: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub synchronous: bool,
    /// Where and how to send the result when the order ends. Only the protocol that wrote it reads it.
    #[serde(skip_serializing_if = "is_default")]
    pub callback: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    pub history_id: i64,
    pub id: String,
    /// The split that made this child.
    pub family: i64,
    /// 1 for a child, 2 for a grandchild.
    pub depth: u32,
}
