//! Reaches the gateway.

use std::error::Error as _;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, iter};

use reqwest::{Certificate, Method, RequestBuilder, StatusCode, redirect};
use serde::de::DeserializeOwned;
use url::{Host, Url};

use super::Error;
use super::answers::{Order, Problem, Received};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than any wait that the client asks for.
const SILENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Connection")]
pub struct Args {
    /// The gateway's address
    #[arg(long, global = true, env = "JOBGATE_URL", hide_env_values = true)]
    #[arg(default_value = "http://127.0.0.1:4444")]
    url: String,
    /// A user for Basic authentication
    #[arg(long, global = true, value_name = "NAME", env = "JOBGATE_USER")]
    user: Option<String>,
    /// That user's password; prefer the variable, since other users can read arguments
    #[arg(long, global = true, env = "JOBGATE_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// A bearer token, used unless there is a user; prefer the variable
    #[arg(long, global = true, env = "JOBGATE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// PEM certificates to trust instead of the system's
    #[arg(long, global = true, value_name = "FILE", env = "JOBGATE_CA_FILE")]
    ca_file: Option<PathBuf>,
}

/// One run of an order.
#[derive(clap::Args)]
pub struct Which {
    /// The order's id
    #[arg(value_parser = order_id)]
    id: String,
    /// Its job chain, if several have an order with this id
    #[arg(long, value_name = "CHAIN")]
    chain: Option<String>,
    /// A run other than the latest with this id
    #[arg(long, value_name = "N")]
    history_id: Option<i64>,
}

impl Which {
    /// This very run, whatever takes its id later.
    pub fn of(order: &Order) -> Self {
        Self { id: order.id.clone(), chain: None, history_id: Some(order.history_id) }
    }
}

/// In a URL these would name another address.
pub fn order_id(text: &str) -> Result<String, &'static str> {
    if matches!(text, "" | "." | "..") { Err("this cannot stand for an order") } else { Ok(text.to_owned()) }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("no answer from {0}: {1}; start a gateway there, or name another with --url")]
    Unreachable(String, String),
    #[error("no answer from {0}: {1}; the request may have been carried out all the same")]
    CutOff(String, String),
    #[error("{1} (HTTP {status})", status = .0.as_u16())]
    Refused(StatusCode, String),
    #[error("the answer from {0} is not that of a jobgate API: {1}")]
    Foreign(String, String),
}

impl Failure {
    /// A gateway that is restarting looks like this, also from behind a proxy.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Unreachable(..) | Self::CutOff(..) => true,
            Self::Refused(status, _) => matches!(status.as_u16(), 502..=504),
            Self::Foreign(..) => false,
        }
    }
}

pub struct Client {
    http: reqwest::Client,
    base: Url,
    args: Args,
}

impl Client {
    pub fn new(args: Args) -> Result<Self, Error> {
        let address = args.url.trim();
        let address = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
        let base = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.ok_or("--url: use an address such as http://127.0.0.1:4444")?;
        let authorities =
            if base.scheme() == "https" { authorities(args.ca_file.as_deref())? } else { Vec::new() };
        let builder = reqwest::Client::builder()
            .tls_certs_only(authorities)
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(SILENCE);
        let builder = if is_loopback(&base) { builder.no_proxy() } else { builder };
        Ok(Self { http: builder.build()?, base, args })
    }

    /// For `/api/orders`, followed by these segments.
    pub fn orders(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(["api", "orders"]).extend(segments);
        }
        let request = self.http.request(method, url);
        match (&self.args.user, &self.args.token) {
            (Some(user), _) if !user.is_empty() => request.basic_auth(user, self.args.password.as_ref()),
            (_, Some(token)) if !token.is_empty() => request.bearer_auth(token.trim()),
            _ => request,
        }
    }

    pub fn about(&self, which: &Which, method: Method, segments: &[&str]) -> RequestBuilder {
        let request = self.orders(method, &[&[which.id.as_str()], segments].concat());
        request.query(&[("job_chain", &which.chain)]).query(&[("history_id", which.history_id)])
    }

    pub async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<Received<T>, Failure> {
        // The origin alone, since the URL may hold a password.
        let origin = self.base.origin().ascii_serialization();
        let unanswered = |error: reqwest::Error| match error.is_connect() || error.is_builder() {
            true => Failure::Unreachable(origin.clone(), root_cause(error)),
            false => Failure::CutOff(origin.clone(), root_cause(error)),
        };
        let response = request.send().await.map_err(unanswered)?;
        let status = response.status();
        let body = response.text().await.map_err(unanswered)?;
        if status.is_success() {
            return Received::parse(body).map_err(|error| Failure::Foreign(origin, error.to_string()));
        }
        let mut cause = match serde_json::from_str::<Problem>(&body) {
            Ok(problem) => problem.detail,
            Err(_) => format!("{origin} answered, but not as a jobgate API"),
        };
        if status == StatusCode::UNAUTHORIZED {
            cause.push_str("; set JOBGATE_USER and JOBGATE_PASSWORD, or JOBGATE_TOKEN");
        }
        Err(Failure::Refused(status, cause))
    }
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let root = iter::successors(error.source(), |&cause| cause.source()).last();
    root.map_or_else(|| error.to_string(), ToString::to_string)
}

fn authorities(file: Option<&Path>) -> Result<Vec<Certificate>, Error> {
    let Some(file) = file else {
        let system = rustls_native_certs::load_native_certs().certs;
        return Ok(system.iter().filter_map(|der| Certificate::from_der(der).ok()).collect());
    };
    let pem = fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
    let found = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
    Ok(found.ok_or_else(|| format!("{} holds no PEM certificate", file.display()))?)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}
