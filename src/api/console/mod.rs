//! The web console. Pages are rendered here; its script only keeps them fresh.
//!
//! All pages lie side by side and link to each other by relative addresses, so they work behind any proxy.

mod actions;
mod charts;
mod excerpt;
mod graph;
mod page;
mod pages;
mod parts;
mod text;
mod view;

use http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use http::{Method, StatusCode};

use self::page::Page;
use self::pages::{chains, expressions, jobs, order, orders, overview, services, system};
use self::view::View;
use super::call::Call;
use super::gateway::Gateway;
use super::rejection::Rejection;
use super::reply::Reply;

const PATH: &str = "/console";
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// Names, media types and contents.
const ASSETS: [(&str, &str, &str); 3] = [
    ("console.css", "text/css; charset=utf-8", include_str!("assets/console.css")),
    ("console.js", "text/javascript; charset=utf-8", include_str!("assets/console.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

pub fn owns(path: &str) -> bool {
    path.strip_prefix(PATH).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A GET of it shows something, and neither changes nor saves anything.
pub fn is_page(path: &str) -> bool {
    owns(path) && !path.ends_with("/download")
}

pub async fn answer(gateway: &Gateway, call: Call) -> Reply {
    let view = View::new(gateway, &call);
    let mut reply = match route(&view).await {
        Ok(reply) => reply,
        Err(rejection) => rejection.finish(Page::refusal(&rejection).reply(&view)),
    };
    if !reply.headers.contains_key(CONTENT_SECURITY_POLICY) {
        reply = reply.with_header(CONTENT_SECURITY_POLICY, POLICY);
    }
    if !reply.headers.contains_key(CACHE_CONTROL) {
        reply = reply.with_header(CACHE_CONTROL, "no-store");
    }
    reply.with_header(X_CONTENT_TYPE_OPTIONS, "nosniff").with_header(REFERRER_POLICY, "same-origin")
}

async fn route(view: &View<'_>) -> Result<Reply, Rejection> {
    let Some(name) = view.call.path[PATH.len()..].strip_prefix('/') else {
        return Ok(Reply::see_other("console/"));
    };
    let page = match (&view.call.method, name) {
        (&Method::POST, "act") => return actions::perform(view).await,
        (&Method::POST, "service") => services::try_out(view).await?,
        (&Method::POST, "expressions") => expressions::evaluate(view).await?,
        (_, "act") => return Err(Rejection::wrong_method("POST")),
        (&Method::GET | &Method::HEAD, _) => return get(view, name).await,
        _ => return Err(Rejection::wrong_method("GET, HEAD")),
    };
    Ok(page.reply(view))
}

async fn get(view: &View<'_>, name: &str) -> Result<Reply, Rejection> {
    let page = match name {
        "" => overview::show(view).await?,
        "orders" => orders::list(view).await?,
        "order" => order::show(view).await?,
        "deliveries" => orders::deliveries(view).await?,
        "starts" => orders::starts(view).await?,
        "chains" => chains::list(view).await?,
        "chain" => chains::show(view).await?,
        "jobs" => jobs::list(view).await?,
        "job" => jobs::show(view).await?,
        "services" => services::list(view),
        "service" => services::show(view).await?,
        "expressions" => expressions::show(view)?,
        "system" => system::show(view).await?,
        "find" => return orders::find(view).await,
        "download" => return order::download(view).await,
        _ => return asset(name),
    };
    Ok(page.reply(view))
}

fn asset(name: &str) -> Result<Reply, Rejection> {
    let found = ASSETS.into_iter().find(|(known, ..)| *known == name);
    let (_, media_type, text) = found.ok_or_else(|| Rejection::not_found("the console has no such page"))?;
    Ok(Reply::new(StatusCode::OK, media_type, text).with_header(CACHE_CONTROL, "private, max-age=3600"))
}
