//! The key that makes a call safe to repeat.

use ring::digest::{Context, SHA256};

use super::call::Call;
use super::rejection::Rejection;
use crate::document::offload;
use crate::model::command::OrderKey;

const LONGEST_KEY: usize = 1024;

/// `Idempotency-Key`, or else the message's own id. It holds for one `address` and user. `content` feeds the
/// digest with all that a repeat must have in common with the first call.
pub fn order_key(
    call: &Call,
    address: &str,
    message_id: Option<&str>,
    content: impl FnOnce(&mut Context),
) -> Result<Option<OrderKey>, Rejection> {
    let header = call.headers.get("idempotency-key").map(|key| key.as_bytes().escape_ascii().to_string());
    let header = header.as_deref().map(|key| key.trim_start_matches("\\\"").trim_end_matches("\\\""));
    let Some(key) = header.filter(|key| !key.is_empty()).or(message_id) else { return Ok(None) };
    if key.len() > LONGEST_KEY {
        let cause = format!("a message id or idempotency key has at most {LONGEST_KEY} bytes");
        return Err(Rejection::bad_request(cause));
    }
    let scoped = serde_json::json!([address, call.user, key]).to_string();
    let mut digest = Context::new(&SHA256);
    offload(call.body.len(), || content(&mut digest));
    Ok(Some(OrderKey { key: scoped, digest: hex::encode(digest.finish()), outlives_order: false }))
}
