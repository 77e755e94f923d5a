//! `/health` and `/ready`. They need no credentials, and so tell nothing else.

use http::StatusCode;

use crate::api::gateway::Gateway;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;

pub fn alive() -> Reply {
    Reply::text(StatusCode::OK, "ok\n")
}

pub fn ready(gateway: &Gateway) -> Reply {
    match gateway.engine.is_ready() && !gateway.is_stopping() {
        true => Reply::text(StatusCode::OK, "ready\n"),
        false => Rejection::unavailable("not ready").to_text(),
    }
}
