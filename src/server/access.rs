//! Who the caller is, and whether they may use the route.

use std::net::IpAddr;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use http::header::{AUTHORIZATION, COOKIE, PROXY_AUTHORIZATION, WWW_AUTHENTICATE};
use http::request::Parts;

use super::browser;
use super::origin::Origin;
use super::route::Route;
use crate::api::credentials::challenge_of;
use crate::api::gateway::Gateway;
use crate::api::rejection::Rejection;
use crate::model::access::{Access, Authentication, Level, Scheme, User};

pub struct Caller {
    pub level: Level,
    pub user: Option<String>,
}

/// Takes the credentials out of the headers, so that nothing further in can store or show them.
pub async fn admit(
    gateway: &Gateway,
    access: &Access,
    route: Route<'_>,
    origin: &Origin,
    head: &mut Parts,
) -> Result<Caller, Rejection> {
    let is_link = matches!(route, Route::Console) && browser::is_link_to_console_page(head);
    let headers = &mut head.headers;
    let authorization = headers.remove(AUTHORIZATION);
    headers.remove(PROXY_AUTHORIZATION);
    headers.remove(COOKIE);
    if matches!(route, Route::Health | Route::Ready) {
        return Ok(Caller { level: Level::None, user: None });
    }
    if !is_link {
        browser::refuse_other_sites(headers, origin)?;
    }

    let of_address = access.level_of(origin.client);
    // With no <security>, the clients of a trusted proxy are as welcome as those of any other.
    let of_address = if access.security.is_none() && origin.vouched_for { Level::All } else { of_address };
    if of_address == Level::None {
        return Err(Rejection::forbidden(format!("the address {} has no access", origin.client)));
    }

    let own = route.service().and_then(|service| service.authentication.as_ref());
    let (ceiling, user) = match own.or(access.authentication.as_ref()).filter(|own| !own.schemes.is_empty()) {
        Some(authentication) if authorization.is_none() && is_left_to_service(authentication, route) => {
            (Level::All, None)
        }
        Some(authentication) => {
            let header = authorization.as_ref().map(|header| header.as_bytes());
            let user =
                authenticate(gateway, authentication, header.unwrap_or_default(), origin.client).await?;
            (user.level, Some(user.name.clone()))
        }
        None => (ceiling_of_anonymous(gateway, access, origin)?, None),
    };
    authorize(route, [of_address, ceiling], origin)?;
    Ok(Caller { level: of_address.min(ceiling), user })
}

/// A UsernameToken is in the body, so the service itself turns away a call that has no user by then.
fn is_left_to_service(authentication: &Authentication, route: Route<'_>) -> bool {
    matches!(route, Route::Service(_)) && authentication.schemes.contains(&Scheme::UsernameToken)
}

/// Loopback's rights are for this machine's own programs, not for whoever reaches a proxy that runs here.
fn ceiling_of_anonymous(gateway: &Gateway, access: &Access, origin: &Origin) -> Result<Level, Rejection> {
    let is_local = origin.client.is_loopback();
    if is_local && !origin.host_is_known {
        browser::refuse_foreign_host(origin, access, &gateway.engine.instance().host)?;
    }
    let keeps_its_level = match is_local {
        true => !origin.proxied,
        false => access.security.is_some(),
    };
    Ok(if keeps_its_level { Level::All } else { Level::Services })
}

/// Each of the levels must allow it. The lowest alone does not tell, since `services` reaches what `info` does not.
fn authorize(route: Route, levels: [Level; 2], origin: &Origin) -> Result<(), Rejection> {
    let bound = route.service().filter(|service| service.is_bound());
    let allows = |level: &Level| match (bound, route) {
        (Some(service), _) => level.reaches_bound_service(service.is_synchronous()),
        // It may be a call to a service that is not there, which only its body can tell.
        (None, Route::Commands) => *level >= Level::Services,
        (None, Route::OpenApi) => *level >= Level::Services,
        (None, _) => *level >= Level::Info,
    };
    match levels.into_iter().find(|level| !allows(level)) {
        Some(level) => Err(too_low(level, origin.proxied)),
        None => Ok(()),
    }
}

pub fn too_low(level: Level, proxied: bool) -> Rejection {
    match level {
        Level::Services if proxied => {
            Rejection::forbidden("a request that came through a proxy reaches only bound services")
        }
        _ => Rejection::forbidden(format!("the access level `{level}` does not reach this address")),
    }
}

async fn authenticate<'a>(
    gateway: &Gateway,
    authentication: &'a Authentication,
    header: &[u8],
    client: IpAddr,
) -> Result<&'a Arc<User>, Rejection> {
    let (word, given) = split_at_first(header, b' ').unwrap_or_default();
    let named = |scheme: &&Scheme| {
        challenge_of(**scheme)
            .split(' ')
            .next()
            .is_some_and(|name| word.eq_ignore_ascii_case(name.as_bytes()))
    };
    let user = match authentication.schemes.iter().find(named) {
        None | Some(Scheme::UsernameToken) => {
            return Err(challenge(authentication, "this address needs credentials"));
        }
        Some(Scheme::Bearer) => gateway.credentials.by_token(authentication, given.trim_ascii()).await,
        Some(Scheme::Basic) => {
            let decoded = BASE64_STANDARD.decode(given.trim_ascii()).unwrap_or_default();
            let (name, password) = split_at_first(&decoded, b':').unwrap_or_default();
            gateway
                .credentials
                .by_password(authentication, &String::from_utf8_lossy(name), password, client)
                .await?
        }
    };
    user.ok_or_else(|| challenge(authentication, "the credentials are wrong"))
}

fn split_at_first(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, bytes).map(|at| (&bytes[..at], &bytes[at + 1..]))
}

fn challenge(authentication: &Authentication, message: &'static str) -> Rejection {
    let challenges = authentication.schemes.iter().map(|scheme| challenge_of(*scheme));
    let rejection = Rejection::new(StatusCode::UNAUTHORIZED, message);
    challenges.fold(rejection, |rejection, challenge| rejection.with_header(WWW_AUTHENTICATE, challenge))
}

/// Raw TCP carries no credentials and no headers, so the address is all there is to go by.
pub fn admit_raw(access: &Access, peer: IpAddr) -> Result<Level, Rejection> {
    if access.authentication.is_some() && !access.raw_tcp_without_credentials {
        return Err(Rejection::forbidden(
            "raw TCP cannot carry credentials; use HTTP, or set `allow_raw_tcp`",
        ));
    }
    if peer.is_loopback() && access.public_url.is_some() && !access.raw_tcp_without_credentials {
        return Err(Rejection::forbidden("with a `public_url`, loopback reaches only bound services"));
    }
    match access.level_of(peer) {
        level if level >= Level::Info && (peer.is_loopback() || access.security.is_some()) => Ok(level),
        _ => Err(Rejection::forbidden(format!("the address {peer} may not send commands"))),
    }
}
