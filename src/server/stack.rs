//! The layers of an HTTP request, in the order in which it meets them.

use std::mem;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Request, StatusCode};
use http_body::Body;
use hyper::body::Incoming;
use percent_encoding::percent_decode_str;
use tracing::Instrument;
use uuid::Uuid;

use super::body::Upload;
use super::budget::{SMALL_ANSWER, Share};
use super::connection::Connection;
use super::origin::Origin;
use super::route::Route;
use super::sending::reply_holding;
use super::{Server, access, background, files, health, refuse};
use crate::api::call::Call;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::api::{commands, console, joc, openapi, rest, services};
use crate::engine::Loan;
use crate::model::definitions::Definitions;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");
/// What an answer that is made while it is sent, such as a file, has in memory.
const STREAMED_BYTES: usize = 64 << 10;

/// If the caller hangs up, this future is dropped, and with it the protocol's wait for an order.
pub async fn answer(connection: &Connection, request: Request<Incoming>) -> Reply {
    let (began, id, server) = (Instant::now(), Uuid::new_v4(), &*connection.server);
    let mut id_text = Uuid::encode_buffer();
    let id_text = &*id.hyphenated().encode_lower(&mut id_text);
    let (head, incoming) = request.into_parts();
    let (method, uri) = (head.method.clone(), head.uri.clone());
    let content_type = head.headers.get(CONTENT_TYPE).cloned();
    let definitions = server.gateway.engine.definitions();
    let path = percent_decode_str(uri.path()).decode_utf8_lossy();
    let route = Route::of(&path, &definitions);

    let span = tracing::info_span!("request", id = %id_text);
    let exchange = Exchange { connection, definitions: &definitions, id, path: &path, route, head };
    let reply = AssertUnwindSafe(exchange.run(incoming)).catch_unwind().instrument(span).await;
    let reply = reply.unwrap_or_else(|_| failure(route, content_type, id));

    let (status, took) = (reply.status.as_u16(), began.elapsed());
    server.metrics.observe(route.name(), status, took);
    tracing::debug!(request = id_text, peer = %connection.peer, %method, route = route.name(), status, ?took, "answered");
    reply.with_header(REQUEST_ID, id_text)
}

struct Exchange<'a> {
    connection: &'a Connection,
    definitions: &'a Arc<Definitions>,
    id: Uuid,
    path: &'a str,
    route: Route<'a>,
    head: Parts,
}

impl Exchange<'_> {
    async fn run(mut self, incoming: Incoming) -> Reply {
        let mut upload = Upload::new(incoming, &self.head.headers, &self.definitions.settings.limits);
        match self.admit(&mut upload).await {
            Ok((call, share)) if background::takes(&call.body, self.route.service()) => {
                Box::pin(self.in_background(call, share)).await
            }
            Ok((call, share)) => carry_out(&self.connection.server, self.route, call, share).await,
            // Every refusal of the layers takes its form here, and only here.
            Err(rejection) => {
                let (peer, status) = (self.connection.peer, rejection.status.as_u16());
                tracing::info!(%peer, route = self.route.name(), status, "refused: {rejection}");
                refuse::render(&rejection, self.route, &self.head.headers, &upload.abandon().await, self.id)
            }
        }
    }

    async fn admit(&mut self, upload: &mut Upload) -> Result<(Call, Share), Rejection> {
        let Self { connection, definitions, route, head, .. } = self;
        let (server, settings) = (&connection.server, &definitions.settings);

        connection.check_limit()?;
        let origin = Origin::of(head, connection, &settings.access)?;
        // Before the budget and the body, so that strangers can use up neither.
        let caller = access::admit(&server.gateway, &settings.access, *route, &origin, head).await?;
        let share = server.budget.admit(route.name(), &settings.limits)?;
        let (body, share) = upload.read(&mut head.headers, share, &settings.limits).await?;

        let call = Call {
            id: self.id,
            method: mem::take(&mut head.method),
            uri: mem::take(&mut head.uri),
            path: self.path.to_owned(),
            traceparent: traceparent(&head.headers),
            headers: mem::take(&mut head.headers),
            body,
            peer: origin.client,
            proxied: origin.proxied,
            level: caller.level,
            user: caller.user,
            base_url: origin.base_url,
        };
        Ok((call, share))
    }

    async fn in_background(&self, call: Call, share: Share) -> Reply {
        let (server, definitions) = (self.connection.server.clone(), self.definitions.clone());
        let path = self.path.to_owned();
        background::run(async move { carry_out(&server, Route::of(&path, &definitions), call, share).await })
            .await
    }
}

/// Makes the answer, and counts it until it has been sent.
async fn carry_out(server: &Server, route: Route<'_>, call: Call, mut share: Share) -> Reply {
    let (id, only_reads) = (call.id, call.method.is_safe());
    let (reply, loan) = Loan::during(dispatch(server, route, call)).await;
    let size = reply.body.size_hint().exact().map_or(STREAMED_BYTES, |size| size as usize);
    if size <= SMALL_ANSWER {
        return reply;
    }
    match share.exchange_for(size) {
        Ok(()) => reply_holding(reply, share),
        Err(rejection) if only_reads => refuse::render(&rejection, route, &HeaderMap::new(), &[], id),
        // The work is done, so its answer must go out. Keeping the loan holds back those that would follow.
        Err(_) => reply_holding(reply, (share, loan)),
    }
}

/// Each protocol's future is boxed, so that no request pays for moving the largest of them.
async fn dispatch(server: &Server, route: Route<'_>, call: Call) -> Reply {
    let gateway = &server.gateway;
    match route {
        Route::Service(service) => Box::pin(services::answer(gateway, service, call)).await,
        Route::Order(service, id) => Box::pin(services::answer_order(gateway, service, id, call)).await,
        Route::Directory(folder) => Box::pin(files::serve(folder, call)).await,
        Route::Api | Route::Joc => Box::pin(json_api(server, route, call)).await,
        Route::Health => health::alive(),
        Route::Ready => health::ready(gateway),
        Route::Metrics => Box::pin(server.metrics.scrape(server)).await,
        Route::OpenApi => openapi::answer(&call, &gateway.engine.definitions()),
        Route::Console => Box::pin(console::answer(gateway, call)).await,
        Route::Commands => match refuse::unless_command(gateway, &call) {
            Some(reply) => reply,
            None => Box::pin(commands::handle(gateway, call)).await,
        },
    }
}

async fn json_api(server: &Server, route: Route<'_>, call: Call) -> Reply {
    let answer = match (refuse::broken_service(&server.gateway, &call), route) {
        (Some(rejection), _) => Err(rejection),
        (None, Route::Joc) => joc::answer(&server.gateway, &call).await,
        (None, _) => rest::answer(&server.gateway, &call).await,
    };
    answer.unwrap_or_else(|rejection| refuse::render(&rejection, route, &call.headers, &call.body, call.id))
}

fn failure(route: Route, content_type: Option<HeaderValue>, id: Uuid) -> Reply {
    tracing::error!(request = %id, route = route.name(), "a request's handler panicked");
    let message = format!("the gateway failed; its log has the cause under the request id {id}");
    let headers = content_type.into_iter().map(|value| (CONTENT_TYPE, value)).collect();
    refuse::render(&Rejection::new(StatusCode::INTERNAL_SERVER_ERROR, message), route, &headers, &[], id)
}

/// W3C Trace Context: a version, a trace id, a parent id and flags. Later versions may add to them.
fn traceparent(headers: &HeaderMap) -> Option<String> {
    let value = headers.get(TRACEPARENT)?.to_str().ok()?;
    let fields: Vec<&str> = value.splitn(5, '-').collect();
    let [version, trace, parent, flags, ref rest @ ..] = fields[..] else { return None };
    let is_hex = |field: &str, length| {
        field.len() == length && field.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    };
    let is_id = |field: &str, length| is_hex(field, length) && field.bytes().any(|digit| digit != b'0');
    let version_fits = is_hex(version, 2) && version != "ff" && (version != "00" || rest.is_empty());
    (version_fits && is_id(trace, 32) && is_id(parent, 16) && is_hex(flags, 2))
        .then(|| format!("00-{trace}-{parent}-{flags}"))
}
