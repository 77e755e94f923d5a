//! A request as the protocols get it: within the limits, decoded, and from a caller whose rights are known.

use std::borrow::Cow;
use std::net::IpAddr;

use bytes::Bytes;
use http::header::{AsHeaderName, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, Method, Uri};
use uuid::Uuid;

use crate::model::access::Level;
use crate::model::contents::Request;

#[derive(Debug)]
pub struct Call {
    /// In the log, in refusals and in the reply's `X-Request-Id`.
    pub id: Uuid,
    pub method: Method,
    pub uri: Uri,
    /// The path, percent-decoded.
    pub path: String,
    /// Without credentials and cookies.
    pub headers: HeaderMap,
    /// Whole, with its content coding undone.
    pub body: Bytes,
    /// The client; behind a trusted proxy, the one that the proxy names.
    pub peer: IpAddr,
    pub proxied: bool,
    pub level: Level,
    pub user: Option<String>,
    /// Where callers reach the gateway, such as `https://gw.example/jobs`, with no final slash.
    pub base_url: String,
    /// The W3C trace context, if the caller sent a valid one.
    pub traceparent: Option<String>,
}

impl Call {
    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    pub fn content_type(&self) -> Option<&str> {
        self.header(CONTENT_TYPE)
    }

    pub fn replace_body(&mut self, body: Bytes) {
        self.headers.insert(CONTENT_LENGTH, body.len().into());
        self.body = body;
    }

    pub fn only_reads(&self) -> bool {
        self.method == Method::GET || self.method == Method::HEAD
    }

    /// The names and values of the query string.
    pub fn queries(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes())
    }

    /// The first query parameter of this name in any letter case; that of `?wsdl` is empty.
    pub fn query(&self, name: &str) -> Option<Cow<'_, str>> {
        self.queries().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// The public address that was called, without its query.
    pub fn url(&self) -> String {
        [&self.base_url, self.uri.path()].concat()
    }

    /// Who is calling, for the record of who did what.
    pub fn actor(&self) -> String {
        match &self.user {
            Some(user) => format!("{user} ({})", self.peer),
            None => self.peer.to_string(),
        }
    }

    /// What is kept with a synchronous order.
    pub fn to_request(&self) -> Request {
        let target = self.uri.path_and_query().map_or("/", |target| target.as_str());
        let headers = self.headers.iter().map(|(name, value)| {
            (name.as_str().to_owned(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        Request {
            url: [&self.base_url, target].concat(),
            peer: self.peer.to_string(),
            headers: headers.collect(),
            body: self.body.clone(),
        }
    }
}
