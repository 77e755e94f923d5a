//! Puts a refusal in the form that the caller will understand.

use http::HeaderMap;
use http::header::{ACCEPT, CONTENT_TYPE};
use uuid::Uuid;

use super::access::too_low;
use super::route::Route;
use crate::api::call::Call;
use crate::api::gateway::Gateway;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::api::{commands, services};
use crate::config::{Key, Kind};
use crate::model::access::Level;
use crate::model::media::first_character;
use crate::model::path::ObjectPath;

pub fn render(
    rejection: &Rejection,
    route: Route,
    headers: &HeaderMap,
    body_start: &[u8],
    id: Uuid,
) -> Reply {
    if let Some(fault) = services::fault_for(rejection, headers, body_start) {
        return rejection.finish(fault);
    }
    let mentions = |name, word| {
        headers.get(name).is_some_and(|value| value.to_str().is_ok_and(|value| value.contains(word)))
    };
    match (route, first_character(body_start)) {
        (Route::Commands, Some(b'<')) => commands::rejected(rejection),
        (Route::Commands, None) if mentions(CONTENT_TYPE, "xml") => commands::rejected(rejection),
        (Route::Service(_) | Route::Order(..) | Route::Api | Route::Joc, _) | (_, Some(b'{' | b'[')) => {
            rejection.to_problem(id)
        }
        _ if mentions(CONTENT_TYPE, "json") || mentions(ACCEPT, "json") => rejection.to_problem(id),
        _ => rejection.to_text(),
    }
}

/// Commands answer 200 whatever happens, which a caller who meant a service would take for success.
pub fn unless_command(gateway: &Gateway, call: &Call) -> Option<Reply> {
    let refuse = |rejection| Some(render(&rejection, Route::Commands, &call.headers, &call.body, call.id));
    let path = call.uri.path();
    if let Some(rejection) = broken_service(gateway, call) {
        return refuse(rejection);
    }
    let absent = Rejection::not_found(format!("there is no service at `{path}`"));
    let misdirected = match first_character(&call.body) {
        Some(b'{' | b'[') => Some(absent.to_problem(call.id)),
        Some(b'<') => services::fault_for(&absent, &call.headers, &call.body),
        _ => None,
    };
    match misdirected {
        None if call.level < Level::Info => refuse(too_low(call.level, call.proxied)),
        misdirected => misdirected,
    }
}

/// A service that is defined but cannot run still has its path.
pub fn broken_service(gateway: &Gateway, call: &Call) -> Option<Rejection> {
    let key = Key { id: call.path.clone(), ..Key::new(Kind::Service, ObjectPath::root()) };
    let is_defined = gateway.config.current().objects.contains_key(&key);
    is_defined.then(|| Rejection::unavailable(format!("the service at `{}` is not working", call.uri.path())))
}
