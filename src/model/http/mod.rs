//! Outgoing calls as they are configured: `<http>`, `<download>` and `<http_order_source>`.

pub mod hosts;
pub mod source;
pub mod statuses;

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderName, Method};
use rustls::pki_types::CertificateDer;

use self::hosts::AllowedHosts;
use self::statuses::Statuses;
use super::condition::Conditions;
use super::extract::Extract;
use super::template::{Landing, Template};

/// The report in which a response is kept, for expressions to be tried on.
pub const RESPONSE_REPORT: &str = "response";

#[derive(Clone, Debug)]
pub struct Http {
    pub request: Request,
    pub extracts: Vec<Extract>,
    pub retry: Option<Retry>,
    /// The response is also kept as a report.
    pub report: bool,
    /// The order's payload stays as it is.
    pub keep_payload: bool,
}

#[derive(Clone, Debug)]
pub struct Download {
    pub request: Request,
    pub retry: Option<Retry>,
    pub to: Template,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    pub url: Template,
    pub query: Vec<Field<String>>,
    pub headers: Vec<Field<HeaderName>>,
    pub body: Option<Body>,
    pub auth: Option<Auth>,
    pub proxy: Option<Template>,
    /// Trusted beside the system's.
    pub authorities: Arc<[CertificateDer<'static>]>,
    pub rules: Rules,
    /// Those that its URL, headers and body have written out.
    pub credentials: Vec<String>,
}

/// What a call may do, and what counts as its success.
#[derive(Clone, Debug)]
pub struct Rules {
    pub accept: Statuses,
    pub timeout: Duration,
    /// Of the response, after decompression.
    pub max_size: Option<usize>,
    pub allow_hosts: AllowedHosts,
    pub follow_redirects: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            accept: Statuses::default(),
            timeout: Duration::from_secs(60),
            max_size: None,
            allow_hosts: AllowedHosts::default(),
            follow_redirects: true,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field<Name> {
    pub name: Name,
    pub value: Template,
    /// No log shows its value.
    pub secret: bool,
}

#[derive(Clone, Debug)]
pub enum Body {
    Text {
        media_type: String,
        text: Template,
        landing: Landing,
    },
    /// With no media type, the payload's own.
    Payload {
        media_type: Option<String>,
    },
}

#[derive(Clone, Debug)]
pub enum Auth {
    Basic { user: Template, password: Template },
    Bearer(Template),
    OAuth2(Box<ClientCredentials>),
}

#[derive(Clone, Debug)]
pub struct ClientCredentials {
    pub token_url: Template,
    pub client_id: Template,
    pub client_secret: Template,
    /// They go in the form, not in a header.
    pub in_body: bool,
    /// Such as `scope`.
    pub fields: Vec<(&'static str, Template)>,
}

#[derive(Clone, Debug)]
pub struct Retry {
    /// The most calls, the first included.
    pub count: Template,
    pub interval: Template,
    /// The tries stop when these hold.
    pub until: Conditions,
}

impl Retry {
    pub fn parse_count(text: &str) -> Result<u32, &'static str> {
        text.trim().parse().ok().filter(|count| *count > 0).ok_or("use a whole number from 1 up")
    }
}

/// Whether a header, query field or variable of this name is likely to hold a credential.
pub fn names_a_secret(name: &str) -> bool {
    const ENDINGS: [&str; 10] =
        ["authorization", "auth", "cookie", "key", "pass", "password", "secret", "sig", "signature", "token"];
    let name = name.to_ascii_lowercase();
    name != "idempotency-key" && ENDINGS.iter().any(|ending| name.ends_with(ending))
}
