//! The bytes that travel with an order. They are kept apart from it, since most changes do not need them.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::media;
use super::secrets::Secrets;

/// A larger body is stored apart from its order, in pieces of this size.
pub const PIECE_BYTES: usize = 256 << 10;

/// Where a large body is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Apart {
    pub key: i64,
    pub size: usize,
}

/// Where a large parameter's value is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParamApart {
    pub name: String,
    pub apart: Apart,
    /// The value that lies there; see [`super::params::Params::shared_value`].
    #[serde(skip)]
    pub value: Bytes,
}

/// Bytes with a media type. An XML or JSON payload is always UTF-8, and XML has no declaration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload {
    pub media_type: String,
    #[serde(skip)]
    pub bytes: Bytes,
}

impl Payload {
    pub fn new(media_type: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Self { media_type: media_type.into(), bytes: bytes.into() }
    }

    pub fn xml(bytes: impl Into<Bytes>) -> Self {
        Self::new("application/xml", bytes)
    }

    pub fn json(bytes: impl Into<Bytes>) -> Self {
        Self::new("application/json", bytes)
    }

    pub fn is_xml(&self) -> bool {
        self.has_syntax("xml")
    }

    pub fn is_json(&self) -> bool {
        self.has_syntax("json")
    }

    fn has_syntax(&self, syntax: &str) -> bool {
        let last = media::essence(&self.media_type).rsplit(['/', '+']).next();
        last.is_some_and(|last| last.trim().eq_ignore_ascii_case(syntax))
    }
}

/// The call that made a synchronous order, without its credentials.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub url: String,
    pub peer: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    #[serde(skip)]
    pub body: Bytes,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }
}

/// A job's own answer to a synchronous call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    #[serde(skip)]
    pub body: Bytes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payload: Option<Payload>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Arc<Request>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response: Option<Response>,
}

impl Contents {
    pub fn with_payload(payload: Option<Payload>) -> Self {
        Self { payload, ..Self::default() }
    }

    /// The payload, the request's body and the response's body.
    pub fn bodies(&self) -> [Option<&Bytes>; 3] {
        [
            self.payload.as_ref().map(|payload| &payload.bytes),
            self.request.as_ref().map(|request| &request.body),
            self.response.as_ref().map(|response| &response.body),
        ]
    }

    pub fn bodies_mut(&mut self) -> [Option<&mut Bytes>; 3] {
        [
            self.payload.as_mut().map(|payload| &mut payload.bytes),
            self.request.as_mut().map(|request| &mut Arc::make_mut(request).body),
            self.response.as_mut().map(|response| &mut response.body),
        ]
    }

    /// The bytes that lie `apart` and have not been read.
    pub fn unread(&self, apart: &[Option<Apart>; 3]) -> usize {
        let unread =
            |(body, apart): (Option<&Bytes>, &Option<Apart>)| body.filter(|body| body.is_empty()).and(*apart);
        self.bodies().into_iter().zip(apart).filter_map(unread).map(|apart| apart.size).sum()
    }

    pub fn size(&self) -> usize {
        self.bodies().into_iter().flatten().map(Bytes::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.bodies().iter().all(Option::is_none)
    }

    pub fn mask(&mut self, secrets: &Secrets) {
        if let Some(payload) = &mut self.payload {
            secrets.mask_bytes(&mut payload.bytes);
        }
        if let Some(request) = &mut self.request {
            let request = Arc::make_mut(request);
            secrets.mask_bytes(&mut request.body);
            secrets.mask(&mut request.url);
            request.headers.iter_mut().for_each(|(_, value)| secrets.mask(value));
        }
        if let Some(response) = &mut self.response {
            secrets.mask_bytes(&mut response.body);
        }
    }
}

/// A named document that a step leaves with its order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub name: String,
    pub content: Payload,
}
