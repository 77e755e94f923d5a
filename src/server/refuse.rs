//! Puts a refusal in the form that the caller will understand.

use http::HeaderMap;
use http::header::{ACCEPT, CONTENT_TYPE};
use uuid::Uuid;

use super::route::Route;
use crate::api::call::Call;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::api::{commands, services};

pub fn render(rejection: &Rejection, route: Route, headers: &HeaderMap, body_start: &[u8], id: Uuid) -> Reply {
    if let Some(fault) = services::fault_for(rejection, headers, body_start) {
        return rejection.finish(fault);
    }
    let mentions = |name, word| headers.get(name).is_some_and(|value| value.to_str().is_ok_and(|value| value.contains(word)));
    match (route, first_mark(body_start)) {
        (Route::Commands, Some(b'<')) => commands::rejected(rejection),
        (Route::Commands, None) if mentions(CONTENT_TYPE, "xml") => commands::rejected(rejection),
        (Route::Service(_) | Route::Order(..), _) | (_, Some(b'{' | b'[')) => rejection.to_problem(id),
        _ if mentions(CONTENT_TYPE, "json") || mentions(ACCEPT, "json") => rejection.to_problem(id),
        _ => rejection.to_text(),
    }
}

/// Commands answer 200 whatever happens, which a caller who meant a service would take for success.
pub fn misdirected(call: &Call) -> Option<Reply> {
    let first = first_mark(&call.body)?;
    let rejection = Rejection::not_found(format!("there is no working service at `{}`", call.uri.path()));
    match first {
        b'{' | b'[' => Some(rejection.to_problem(call.id)),
        _ => services::fault_for(&rejection, &call.headers, &call.body),
    }
}

fn first_mark(body: &[u8]) -> Option<u8> {
    body.iter().copied().find(u8::is_ascii_graphic)
}
