//! A refusal that no protocol owns. Each renders it in its own form.

use std::borrow::Cow;

use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderName, HeaderValue, StatusCode};
use serde_json::json;
use uuid::Uuid;

use super::reply::Reply;
use crate::engine;
use crate::model::command::Refusal;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Rejection {
    pub status: StatusCode,
    /// Names the cause, and is fit for a remote caller.
    pub message: Cow<'static, str>,
    /// Such as `WWW-Authenticate` and `Allow`. [`Self::finish`] adds them to a reply.
    headers: Vec<(HeaderName, HeaderValue)>,
}

impl Rejection {
    pub fn new(status: StatusCode, message: impl Into<Cow<'static, str>>) -> Self {
        Self { status, message: message.into(), headers: Vec::new() }
    }

    pub fn bad_request(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// `allowed` is a list such as `GET, HEAD`.
    pub fn wrong_method(allowed: &'static str) -> Self {
        Self::new(StatusCode::METHOD_NOT_ALLOWED, format!("this address takes only {allowed}"))
            .with_header(http::header::ALLOW, allowed)
    }

    /// 503: nothing was accepted, and the same call may work later.
    pub fn unavailable(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message).with_header(RETRY_AFTER, "1")
    }

    pub fn with_header(mut self, name: HeaderName, value: &'static str) -> Self {
        self.headers.push((name, HeaderValue::from_static(value)));
        self
    }

    /// Completes a protocol's rendering of it.
    pub fn finish(&self, mut reply: Reply) -> Reply {
        for (name, value) in &self.headers {
            reply.headers.append(name, value.clone());
        }
        reply
    }

    /// As RFC 9457 has it.
    pub fn problem(&self, request_id: Uuid) -> serde_json::Value {
        json!({
            "title": self.status.canonical_reason(),
            "status": self.status.as_u16(),
            "detail": self.message,
            "request_id": request_id.to_string(),
        })
    }

    pub fn to_problem(&self, request_id: Uuid) -> Reply {
        let reply = Reply::json(self.status, &self.problem(request_id));
        self.finish(reply.with_header(CONTENT_TYPE, "application/problem+json"))
    }

    pub fn to_text(&self) -> Reply {
        self.finish(Reply::text(self.status, format!("{}\n", self.message)))
    }
}

impl From<engine::Error> for Rejection {
    fn from(error: engine::Error) -> Self {
        match error {
            engine::Error::Refused(refusal) => refusal.into(),
            error => Self::unavailable(error.to_string()),
        }
    }
}

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        use Refusal::*;
        let message = refusal.to_string();
        match refusal {
            QueueFull(_) => Self::unavailable(message),
            UnknownChain(_) | UnknownJob(_) | UnknownOrder(_) | UnknownService(_) => Self::not_found(message),
            IdInUse(_) | InStep(_) | Ended(_) | NothingToRetry(_) => Self::new(StatusCode::CONFLICT, message),
            KeyReused => Self::new(StatusCode::UNPROCESSABLE_ENTITY, message),
            _ => Self::bad_request(message),
        }
    }
}
