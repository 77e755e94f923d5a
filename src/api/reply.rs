//! What a protocol answers.

use std::io;

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http::header::{
    CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, IntoHeaderName, LOCATION,
    X_CONTENT_TYPE_OPTIONS,
};
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use http_body::Frame;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Either, Full, StreamBody};
use serde::Serialize;

/// Whole, or produced while it is sent.
pub type Body = Either<Full<Bytes>, UnsyncBoxBody<Bytes, io::Error>>;

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Body,
}

impl Reply {
    pub fn new(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self::untyped(status, body).with_header(CONTENT_TYPE, HeaderValue::from_static(content_type))
    }

    /// With no `Content-Type` yet.
    pub fn untyped(status: StatusCode, body: impl Into<Bytes>) -> Self {
        Self { status, headers: HeaderMap::new(), body: Either::Left(Full::new(body.into())) }
    }

    pub fn empty(status: StatusCode) -> Self {
        Self::untyped(status, Bytes::new())
    }

    pub fn text(status: StatusCode, text: impl Into<Bytes>) -> Self {
        Self::new(status, "text/plain; charset=utf-8", text)
    }

    pub fn json(status: StatusCode, value: &impl Serialize) -> Self {
        match serde_json::to_vec(value) {
            Ok(json) => Self::new(status, "application/json", json),
            Err(error) => {
                tracing::error!(%error, "an answer cannot be written as JSON");
                Self::empty(StatusCode::INTERNAL_SERVER_ERROR)
            }
        }
    }

    pub fn see_other(address: &str) -> Self {
        Self::empty(StatusCode::SEE_OTHER).with_header(LOCATION, address)
    }

    /// Bytes that a caller or a job wrote. Whatever they are, a browser saves them and runs nothing.
    pub fn download(name: &str, bytes: impl Into<Bytes>) -> Self {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-', "_");
        Self::new(StatusCode::OK, "application/octet-stream", bytes)
            .with_header(CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""))
            .with_header(X_CONTENT_TYPE_OPTIONS, "nosniff")
            .with_header(CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox")
    }

    /// 200, with no `Content-Type` yet.
    pub fn stream(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Self {
        let body = StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync();
        Self { status: StatusCode::OK, headers: HeaderMap::new(), body: Either::Right(body) }
    }

    /// Replaces a header of that name. A value that HTTP cannot carry, such as one with a line break, is left out.
    pub fn with_header(mut self, name: impl IntoHeaderName, value: impl TryInto<HeaderValue>) -> Self {
        if let Ok(value) = value.try_into() {
            self.headers.insert(name, value);
        }
        self
    }
}

impl From<Reply> for Response<Body> {
    fn from(reply: Reply) -> Self {
        let mut response = Self::new(reply.body);
        *response.status_mut() = reply.status;
        *response.headers_mut() = reply.headers;
        response
    }
}
