//! Fills a configured request with a step's values.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use percent_encoding::percent_decode_str;
use url::Url;

use super::clients::Route;
use super::error::Error;
use super::oauth::Grant;
use crate::jobs::log::StepLog;
use crate::jobs::step::Step;
use crate::model::http::{Auth, Body, ClientCredentials, Field, Request, Rules, names_a_secret};
use crate::model::job::LogLevel;
use crate::model::params::MASK;
use crate::model::path::ObjectPath;
use crate::model::task::Failure;
use crate::model::template::{Filled, Landing, Template, Value};

const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

/// A request that is ready to be sent.
pub struct Message<'a> {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub route: Route,
    pub grant: Option<Grant>,
    pub rules: &'a Rules,
    /// Query fields that are secret whatever they are called.
    pub secret_fields: Vec<&'a str>,
    /// The level at which the body is logged.
    pub body_level: LogLevel,
}

impl<'a> Message<'a> {
    pub fn new(method: Method, url: Url, rules: &'a Rules) -> Self {
        Self {
            method,
            url,
            headers: HeaderMap::new(),
            body: Bytes::new(),
            route: Route::default(),
            grant: None,
            rules,
            secret_fields: Vec::new(),
            body_level: LogLevel::Debug,
        }
    }

    /// `round` counts the earlier tries that were answered, since asking anew is no repeat of those.
    pub fn prepare(request: &'a Request, step: &Step<'_>, round: u32) -> Result<Self, Error> {
        request.credentials.iter().for_each(|credential| step.log.hide(credential));
        let url = address(step, &request.url, &request.rules)?;
        if !request.method.is_safe() {
            refuse_empty_segments(step, &request.url)?;
        }
        let mut message = Self::new(request.method.clone(), url, &request.rules);
        message.add_query(step, &request.query)?;
        for Field { name, value, secret } in &request.headers {
            let filled = fill(step, value, Landing::Header)?;
            message.headers.append(name, header_value(name, &filled.text, *secret || filled.is_secret())?);
        }
        if let Some(body) = &request.body {
            message.set_body(step, body)?;
        }
        if let Some(auth) = &request.auth {
            message.authenticate(step, auth)?;
        }
        message.route.proxy = request.proxy.as_ref().map(|proxy| proxy_address(step, proxy)).transpose()?;
        message.route.authorities = request.authorities.clone();
        message.identify(step, round)?;
        Ok(message)
    }

    /// Adds the headers by which a receiver recognises a repeat and follows a trace.
    pub fn identify(&mut self, step: &Step<'_>, round: u32) -> Result<(), Error> {
        let key = step.order.step_key();
        self.default_header(IDEMPOTENCY_KEY, &if round == 0 { key } else { format!("{key}-{round}") })?;
        match &step.order.origin.traceparent {
            Some(traceparent) => self.default_header(TRACEPARENT, traceparent),
            None => Ok(()),
        }
    }

    /// A header that the configuration names wins.
    pub fn default_header(&mut self, name: HeaderName, text: &str) -> Result<(), Error> {
        let value = header_value(&name, text, false)?;
        self.headers.entry(name).or_insert(value);
        Ok(())
    }

    pub fn authorize(&mut self, scheme: &str, credentials: &str, log: &StepLog) -> Result<(), Error> {
        log.hide(credentials);
        let value = header_value(&AUTHORIZATION, &format!("{scheme} {credentials}"), true)?;
        self.headers.insert(AUTHORIZATION, value);
        Ok(())
    }

    /// The URL as a log may show it.
    pub fn shown_url(&self) -> String {
        let Some(query) = self.url.query() else { return self.url.to_string() };
        let shown = |field: &str| match form_urlencoded::parse(field.as_bytes()).next() {
            Some((name, _)) if names_a_secret(&name) || self.secret_fields.contains(&&*name) => {
                format!("{name}={MASK}")
            }
            _ => field.to_owned(),
        };
        let fields: Vec<String> = query.split('&').map(shown).collect();
        format!("{}?{}", &self.url[..url::Position::AfterPath], fields.join("&"))
    }

    fn add_query(&mut self, step: &Step<'_>, fields: &'a [Field<String>]) -> Result<(), Error> {
        for Field { name, value, secret } in fields {
            self.url.query_pairs_mut().append_pair(name, &fill(step, value, Landing::Text)?.text);
            self.secret_fields.extend(secret.then_some(name.as_str()));
        }
        Ok(())
    }

    fn set_body(&mut self, step: &Step<'_>, body: &Body) -> Result<(), Error> {
        let media_type = match body {
            Body::Text { media_type, text, landing } => {
                self.body = fill(step, text, *landing)?.text.into();
                self.body_level = LogLevel::Info;
                media_type
            }
            Body::Payload { media_type } => {
                let payload = step.contents.payload.as_ref();
                let payload = payload.ok_or_else(|| Error::setup("the order has no payload to send"))?;
                self.body = payload.bytes.clone();
                media_type.as_ref().unwrap_or(&payload.media_type)
            }
        };
        self.default_header(CONTENT_TYPE, media_type)
    }

    fn authenticate(&mut self, step: &Step<'_>, auth: &Auth) -> Result<(), Error> {
        match auth {
            Auth::Basic { user, password } => {
                let user = fill(step, user, Landing::Text)?.text;
                if user.contains(':') {
                    return Err(Error::setup("a user name for Basic authentication cannot hold `:`"));
                }
                let pair = format!("{user}:{}", fill(step, password, Landing::Text)?.text);
                self.authorize("Basic", &BASE64_STANDARD.encode(pair), step.log)
            }
            Auth::Bearer(token) => {
                self.authorize("Bearer", fill(step, token, Landing::Header)?.text.trim(), step.log)
            }
            Auth::OAuth2(credentials) => {
                self.grant = Some(grant(step, credentials, self.rules)?);
                Ok(())
            }
        }
    }
}

fn grant(step: &Step<'_>, credentials: &ClientCredentials, rules: &Rules) -> Result<Grant, Error> {
    let text = |template| fill(step, template, Landing::Text).map(|filled| filled.text);
    let fields = credentials.fields.iter().map(|(name, value)| Ok((*name, text(value)?)));
    Ok(Grant {
        token_url: address(step, &credentials.token_url, rules)?,
        client_id: text(&credentials.client_id)?,
        client_secret: text(&credentials.client_secret)?,
        in_body: credentials.in_body,
        fields: fields.collect::<Result<_, Failure>>()?,
    })
}

pub fn fill(step: &Step<'_>, template: &Template, landing: Landing) -> Result<Filled, Failure> {
    step.fill_with(template, landing, |name| value(step, name))
}

/// Knows JS7's two built-in variables and the gateway's own address, beside the names of every job.
fn value<'s>(step: &'s Step<'_>, name: &str) -> Option<Value<'s>> {
    match name {
        "js7ControllerId" => Some(Value::configured(&step.definitions.settings.id)),
        "js7WorkflowPath" => Some(Value::configured(step.order.chain().map_or("", ObjectPath::as_str))),
        "gateway.url" => Some(Value::configured(format!("http://127.0.0.1:{}", step.instance.port))),
        _ if name.starts_with("env.") => {
            step.value(name).map(|value| Value { secret: names_a_secret(name), ..value })
        }
        _ => step.value(name),
    }
}

/// With an empty id, a change that is meant for `/orders/${id}` would reach all of `/orders/`.
fn refuse_empty_segments(step: &Step<'_>, template: &Template) -> Result<(), Error> {
    let empty_segments = |filled: Filled| {
        let path = filled.text.split(['?', '#']).next().unwrap_or_default();
        path.split('/').filter(|segment| segment.is_empty()).count()
    };
    let is_empty =
        |name: &&str| value(step, name).is_some_and(|value| value.from_order && value.text.is_empty());
    for empty in template.names().filter(is_empty) {
        let padded = |name: &str| if name == empty { Some(Value::of_order("x")) } else { value(step, name) };
        let padded = template.fill(Landing::Url, padded)?;
        if empty_segments(padded) < empty_segments(fill(step, template, Landing::Url)?) {
            return Err(Error::setup(format_args!(
                "${{{empty}}} is empty, which would change the URL's path"
            )));
        }
    }
    Ok(())
}

fn address(step: &Step<'_>, template: &Template, rules: &Rules) -> Result<Url, Error> {
    let filled = fill(step, template, Landing::Url)?;
    let url = parse_url(&filled.text, step.log)?;
    if filled.host_from_order && !rules.allow_hosts.allow(&url) {
        let host = url.host_str().unwrap_or_default();
        return Err(Error::Forbidden(format!(
            "the order names the host `{host}`, which is not in `allow_hosts`"
        )));
    }
    Ok(url)
}

fn proxy_address(step: &Step<'_>, template: &Template) -> Result<Url, Error> {
    let filled = fill(step, template, Landing::Url)?;
    if filled.host_from_order {
        return Err(Error::Forbidden("an order cannot choose the proxy".to_owned()));
    }
    parse_url(&filled.text, step.log)
}

pub fn parse_url(text: &str, log: &StepLog) -> Result<Url, Error> {
    let not_http = || Error::setup("the URL must begin with `http://` or `https://`");
    let url = Url::parse(text).map_err(|error| match error {
        url::ParseError::RelativeUrlWithoutBase => not_http(),
        other => Error::setup(format_args!("the URL is not valid: {other}")),
    })?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(not_http());
    }
    if let Some(password) = url.password() {
        log.hide(password);
        log.hide(&percent_decode_str(password).decode_utf8_lossy());
    }
    Ok(url)
}

pub fn header_value(name: &HeaderName, text: &str, secret: bool) -> Result<HeaderValue, Error> {
    let refused = |_| Error::setup(format_args!("the header `{name}` cannot hold control characters"));
    let mut value = HeaderValue::from_bytes(text.as_bytes()).map_err(refused)?;
    value.set_sensitive(secret);
    Ok(value)
}
