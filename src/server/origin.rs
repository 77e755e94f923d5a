//! Where a request comes from, and at which address it was aimed.

use std::net::{IpAddr, SocketAddr};

use http::header::{FORWARDED, HOST, VIA};
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderMap, HeaderName};

use super::connection::Connection;
use crate::api::rejection::Rejection;
use crate::model::access::{Access, ProxyHeaders};

pub struct Origin {
    /// The peer, or the client that a trusted proxy names.
    pub client: IpAddr,
    pub proxied: bool,
    /// A trusted proxy has named the client.
    pub vouched_for: bool,
    /// A trusted proxy or the configuration stands for the host name.
    pub host_is_known: bool,
    /// As the request names it.
    pub host: Option<Authority>,
    pub base_url: String,
}

/// What trusted proxies say.
#[derive(Default)]
struct Forwarded<'a> {
    client: Option<IpAddr>,
    scheme: Option<&'a str>,
    host: Option<&'a str>,
    prefix: Option<&'a str>,
}

impl Origin {
    pub fn of(head: &Parts, connection: &Connection, access: &Access) -> Result<Self, Rejection> {
        let host = host_of(head)?;
        let announced = head.headers.keys().any(is_proxy_header);
        let proxy = access.trusted_proxy(connection.peer).filter(|_| announced);
        let forwarded = match proxy.map(|proxy| proxy.headers) {
            Some(ProxyHeaders::XForwarded) => Forwarded::from_x_headers(&head.headers, access),
            Some(ProxyHeaders::Forwarded) => Forwarded::from_standard_header(&head.headers, access),
            None => Forwarded::default(),
        };
        Ok(Self {
            client: forwarded.client.unwrap_or(connection.peer),
            proxied: announced || access.public_url.is_some(),
            vouched_for: forwarded.client.is_some(),
            host_is_known: proxy.is_some() || access.public_url.is_some(),
            base_url: access
                .public_url
                .clone()
                .unwrap_or_else(|| forwarded.base_url(host.as_ref(), connection)),
            host,
        })
    }
}

fn is_proxy_header(name: &HeaderName) -> bool {
    name == FORWARDED
        || name == VIA
        || name.as_str().starts_with("x-forwarded-")
        || name.as_str() == "x-real-ip"
}

fn host_of(head: &Parts) -> Result<Option<Authority>, Rejection> {
    let header = || head.headers.get(HOST).map(|host| host.as_bytes()).filter(|host| !host.is_empty());
    let Some(host) = head.uri.authority().map(|host| host.as_str().as_bytes()).or_else(header) else {
        return Ok(None);
    };
    parse_host(host).map(Some).ok_or_else(|| Rejection::bad_request("the Host header is not a host and port"))
}

fn parse_host(host: &[u8]) -> Option<Authority> {
    let is_plain = host.iter().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(byte));
    Authority::try_from(host).ok().filter(|_| is_plain)
}

impl<'a> Forwarded<'a> {
    fn from_x_headers(headers: &'a HeaderMap, access: &Access) -> Self {
        Self {
            client: first_stranger(items(headers, "x-forwarded-for"), access, parse_node)
                .and_then(parse_node),
            scheme: items(headers, "x-forwarded-proto").next(),
            host: items(headers, "x-forwarded-host").next(),
            prefix: items(headers, "x-forwarded-prefix").next(),
        }
    }

    fn from_standard_header(headers: &'a HeaderMap, access: &Access) -> Self {
        let client_of = |hop| field(hop, "for").and_then(parse_node);
        let hop = first_stranger(items(headers, "forwarded"), access, client_of).unwrap_or_default();
        Self { client: client_of(hop), scheme: field(hop, "proto"), host: field(hop, "host"), prefix: None }
    }

    fn base_url(&self, host: Option<&Authority>, connection: &Connection) -> String {
        let encrypted =
            self.scheme.map_or(connection.encrypted, |scheme| scheme.eq_ignore_ascii_case("https"));
        let scheme = if encrypted { "https://" } else { "http://" };
        let is_path = |prefix: &&str| {
            prefix.starts_with('/')
                && prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/.-_~%".contains(&byte))
        };
        let prefix = self.prefix.filter(is_path).unwrap_or_default().trim_end_matches('/');
        match self.host.and_then(|host| parse_host(host.as_bytes())).as_ref().or(host) {
            Some(host) => [scheme, host.as_str(), prefix].concat(),
            None => format!("{scheme}{}{prefix}", connection.local),
        }
    }
}

/// An item that is not text is kept, as an empty one, so that it cannot uncover those before it.
fn items<'a>(headers: &'a HeaderMap, name: &'static str) -> impl DoubleEndedIterator<Item = &'a str> {
    let items =
        headers.get_all(name).into_iter().flat_map(|value| value.as_bytes().split(|&byte| byte == b','));
    items.map(|item| str::from_utf8(item).unwrap_or_default().trim())
}

/// Each proxy appends its peer. What stands before the last hop that we do not trust, the client wrote.
fn first_stranger<'a>(
    hops: impl DoubleEndedIterator<Item = &'a str>,
    access: &Access,
    address_of: impl Fn(&'a str) -> Option<IpAddr>,
) -> Option<&'a str> {
    let mut farthest = None;
    for hop in hops.rev() {
        farthest = Some(hop);
        if address_of(hop).is_none_or(|address| access.trusted_proxy(address).is_none()) {
            break;
        }
    }
    farthest
}

fn field<'a>(hop: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = hop.split(';').filter_map(|field| field.split_once('='));
    fields
        .find(|(known, _)| known.trim().eq_ignore_ascii_case(name))
        .map(|(_, value)| value.trim_matches([' ', '"']))
}

fn parse_node(node: &str) -> Option<IpAddr> {
    let with_port = || node.parse::<SocketAddr>().ok().map(|address| address.ip());
    node.trim_matches(['[', ']'])
        .parse()
        .ok()
        .or_else(with_port)
        .map(|address: IpAddr| address.to_canonical())
}
