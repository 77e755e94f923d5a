//! Bounds the memory of HTTP/2's streams, which the limit on connections does not.
//!
//! A stream counts from its head to the end of its answer, whoever sent it and whether or not it is refused.

use std::sync::Arc;

use http::header::RETRY_AFTER;
use http::{Request, StatusCode};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::api::reply::Reply;

/// Enough for more than 10,000 usual ones.
const ALL_BYTES: usize = 64 << 20;
const STREAM_BYTES: usize = 4 << 10;
/// What a header takes in a map, however short it is.
const HEADER_BYTES: usize = 128;

pub struct Streams(Arc<Semaphore>);

impl Default for Streams {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(ALL_BYTES)))
    }
}

impl Streams {
    pub fn admit<B>(&self, request: &Request<B>) -> Option<OwnedSemaphorePermit> {
        let headers = request.headers().iter();
        let headers: usize =
            headers.map(|(name, value)| HEADER_BYTES + name.as_str().len() + value.len()).sum();
        let target = request.uri().path_and_query().map_or(0, |target| target.as_str().len());
        self.0.clone().try_acquire_many_owned((STREAM_BYTES + target + headers) as u32).ok()
    }
}

/// It has no body, since a client could leave that unread and so keep the stream.
pub fn refusal() -> Reply {
    Reply::empty(StatusCode::SERVICE_UNAVAILABLE).with_header(RETRY_AFTER, "1")
}
