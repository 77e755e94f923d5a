//! Sends a message, with its token and through its redirects, and logs what was sent.

use std::fmt::Write;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use reqwest::{Client, Response};
use url::Url;

use super::clients::Clients;
use super::error::Error;
use super::oauth::Tokens;
use super::prepare::{Message, parse_url};
use crate::jobs::log::StepLog;
use crate::model::http::names_a_secret;
use crate::model::job::LogLevel;
use crate::model::params::MASK;

const MOST_REDIRECTS: usize = 10;

/// What calls keep between steps.
#[derive(Default)]
pub struct Connections {
    clients: Clients,
    tokens: Tokens,
}

impl Connections {
    /// Returns the last response, whatever its status, with its body unread.
    pub(super) async fn send(&self, mut message: Message<'_>, log: &StepLog) -> Result<Response, Error> {
        let client = self.clients.get(&message.route).await?;
        let home = message.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send_with_token(&client, &mut message, log).await?;
            let Some(location) = redirection(&message, &response) else { return Ok(response) };
            let target =
                message.url.join(&location).map_err(|_| Error::response("its `Location` is no URL"))?;
            let target = parse_url(target.as_str(), log)?;
            redirect(&mut message, response.status(), target, &home, log)?;
        }
        Err(Error::response(format_args!("it redirects more than {MOST_REDIRECTS} times")))
    }

    async fn send_with_token(
        &self,
        client: &Client,
        message: &mut Message<'_>,
        log: &StepLog,
    ) -> Result<Response, Error> {
        let Some(grant) = message.grant.clone() else { return send_once(client, message, log).await };
        let token = self.tokens.get(client, &grant, None).await?;
        message.authorize("Bearer", &token, log)?;
        let response = send_once(client, message, log).await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        let fresh = self.tokens.get(client, &grant, Some(&token)).await?;
        message.authorize("Bearer", &fresh, log)?;
        send_once(client, message, log).await
    }
}

/// It is no `async fn`, which would keep room for two copies of `work`.
pub fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Error>>,
) -> impl Future<Output = Result<T, Error>> {
    tokio::time::timeout(limit, work).map(move |result| result.unwrap_or(Err(Error::Timeout(limit))))
}

async fn send_once(client: &Client, message: &Message<'_>, log: &StepLog) -> Result<Response, Error> {
    if log.is_on(LogLevel::Info) {
        log.info(format_args!("{} {}{}", message.method, message.shown_url(), shown(&message.headers)));
        log_body(log, message.body_level, &message.body);
    }
    let mut request = client.request(message.method.clone(), message.url.clone());
    // Some servers answer 411 to these without a length, even if there is nothing to send.
    if message.body.is_empty() && matches!(message.method, Method::POST | Method::PUT | Method::PATCH) {
        request = request.header(CONTENT_LENGTH, HeaderValue::from_static("0"));
    }
    let sent = Instant::now();
    let response = request.headers(message.headers.clone()).body(message.body.clone()).send().await?;
    let headers = if log.is_on(LogLevel::Debug) { shown(response.headers()) } else { String::new() };
    log.info(format_args!("{} after {} ms{headers}", response.status(), sent.elapsed().as_millis()));
    Ok(response)
}

pub fn log_body(log: &StepLog, level: LogLevel, body: &[u8]) {
    if !body.is_empty() && log.is_on(level) {
        match str::from_utf8(body) {
            Ok(text) => log.write(level, text),
            Err(_) => log.write(level, format_args!("{} bytes that are not UTF-8 text", body.len())),
        }
    }
}

fn shown(headers: &HeaderMap) -> String {
    let mut lines = String::new();
    for (name, value) in headers {
        let is_secret = value.is_sensitive() || names_a_secret(name.as_str());
        let value = if is_secret { MASK.into() } else { String::from_utf8_lossy(value.as_bytes()) };
        _ = write!(lines, "\n  {name}: {value}");
    }
    lines
}

fn redirection(message: &Message<'_>, response: &Response) -> Option<String> {
    let is_followed = match response.status().as_u16() {
        // Browsers turn these into a GET, which would report success for a change that was never made.
        301 | 302 => message.method.is_safe(),
        303 | 307 | 308 => true,
        _ => false,
    };
    let is_wanted = message.rules.follow_redirects && !message.rules.accept.contain(response.status());
    let location = response.headers().get(LOCATION).filter(|_| is_followed && is_wanted)?;
    Some(String::from_utf8_lossy(location.as_bytes()).into_owned())
}

fn redirect(
    message: &mut Message<'_>,
    status: StatusCode,
    target: Url,
    home: &Url,
    log: &StepLog,
) -> Result<(), Error> {
    if status == StatusCode::SEE_OTHER && message.method != Method::HEAD {
        message.method = Method::GET;
        message.body = Bytes::new();
        message.headers.remove(CONTENT_TYPE);
    }
    if target.origin() != message.url.origin() {
        check_departure(message, &target, home, log)?;
        message.grant = None;
        // Any header that the configuration wrote may be a credential.
        let kept = [ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE].into_iter();
        message.headers =
            kept.filter_map(|name| Some((name.clone(), message.headers.remove(name)?))).collect();
    }
    message.url = target;
    Ok(())
}

/// Where the order chose the first host, `allow_hosts` is not empty, or the call would not have begun.
fn check_departure(message: &Message<'_>, target: &Url, home: &Url, log: &StepLog) -> Result<(), Error> {
    let hosts = &message.rules.allow_hosts;
    let is_listed = hosts.allow(target) || target.origin() == home.origin();
    let objection = if message.url.scheme() == "https" && target.scheme() == "http" {
        "which would drop TLS"
    } else if !is_listed && !hosts.is_empty() {
        "which is not in `allow_hosts`"
    } else if !is_listed && !message.body.is_empty() {
        "which gets the request's body only if it is in `allow_hosts`"
    } else if log.secrets().occur_in(&message.body) {
        "and the request's body holds a secret"
    } else {
        return Ok(());
    };
    let origin = target.origin().ascii_serialization();
    Err(Error::Forbidden(format!("the service redirects to `{origin}`, {objection}")))
}
