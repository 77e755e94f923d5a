//! Keeps something counted for as long as a client takes to read its answer.

use bytes::Bytes;
use http_body_util::{BodyExt, Either, Full};

use crate::api::reply::{Body, Reply};

/// `held` is dropped when the body has been sent, or its client is gone.
pub fn reply_holding(reply: Reply, held: impl Send + 'static) -> Reply {
    let body: Body = match reply.body {
        Either::Left(whole) => {
            Either::Left(Full::new(bytes_holding(whole.into_inner().unwrap_or_default(), held)))
        }
        Either::Right(stream) => {
            let holding = stream.map_err(move |error| {
                let _held = &held;
                error
            });
            Either::Right(holding.boxed_unsync())
        }
    };
    Reply { body, ..reply }
}

/// hyper drops a body as soon as it has queued its bytes, so it is they that must hold on.
pub fn bytes_holding(bytes: Bytes, held: impl Send + 'static) -> Bytes {
    Bytes::from_owner(Holding { bytes, _held: held })
}

struct Holding<T> {
    bytes: Bytes,
    _held: T,
}

impl<T> AsRef<[u8]> for Holding<T> {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
