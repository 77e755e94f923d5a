//! `/joc/api/`: adding and listing orders as the REST API of JS7 does. A workflow is a job chain.

mod add;
mod list;

use http::{Method, StatusCode};
use jiff::Timestamp;
use jiff::tz::Offset;

use super::call::Call;
use super::gateway::Gateway;
use super::rejection::Rejection;
use super::reply::Reply;

pub async fn answer(gateway: &Gateway, call: &Call) -> Result<Reply, Rejection> {
    let answer = match (call.path.trim_end_matches('/'), &call.method) {
        ("/joc/api/orders/add", &Method::POST) => add::orders(gateway, call).await?,
        ("/joc/api/orders", &Method::POST) => list::orders(gateway, call).await?,
        ("/joc/api/orders/add" | "/joc/api/orders", _) => return Err(Rejection::wrong_method("POST")),
        _ => return Err(Rejection::not_found("of JS7's API, there are only /orders/add and /orders")),
    };
    Ok(Reply::json(StatusCode::OK, &answer))
}

/// A request for another controller has come to the wrong place.
fn check_controller(gateway: &Gateway, wanted: &str) -> Result<(), Rejection> {
    let own = &gateway.engine.definitions().settings.id;
    if wanted.is_empty() || own == wanted {
        return Ok(());
    }
    Err(Rejection::bad_request(format!("`controllerId` is `{wanted}`, but this gateway's id is `{own}`")))
}

fn now() -> String {
    format!("{:.3}", Timestamp::now().display_with_offset(Offset::UTC))
}
