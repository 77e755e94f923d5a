//! A `<web_service>`'s definition, and those of the jobs at the two ends of a synchronous chain.

pub mod jobs;
pub mod reserved;
pub mod stylesheet;

use std::time::Duration;

use self::stylesheet::ServiceStylesheet;
use super::access::Authentication;
use super::definitions::Source;
use super::http::hosts::AllowedHosts;
use super::params::Params;
use super::path::ObjectPath;

#[derive(Clone, Debug)]
pub struct Service {
    /// May be empty.
    pub name: String,
    pub url_path: String,
    pub source: Source,
    pub mode: Mode,
    /// For its stylesheets and for scripts. They do not become an order's parameters.
    pub params: Params,
    pub request: ServiceStylesheet,
    pub response: ServiceStylesheet,
    pub forward_stylesheet: Option<ServiceStylesheet>,
    /// The longest that a caller is kept waiting.
    pub timeout: Duration,
    /// The most orders that have not begun.
    pub max_queued: Option<usize>,
    /// Each stage of each call is left in the log folder.
    pub debug: bool,
    /// Where a caller may have its result sent.
    pub callback_hosts: AllowedHosts,
    /// The namespaces of the SOAP headers that its stylesheets or jobs act on.
    pub understands: Vec<String>,
    /// Replaces the gateway's.
    pub authentication: Option<Authentication>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The caller names the chain or job.
    Generic,
    Asynchronous(ObjectPath),
    Synchronous(ObjectPath),
}

impl Service {
    /// The one chain that its callers can reach.
    pub fn chain(&self) -> Option<&ObjectPath> {
        match &self.mode {
            Mode::Generic => None,
            Mode::Asynchronous(chain) | Mode::Synchronous(chain) => Some(chain),
        }
    }

    pub fn is_bound(&self) -> bool {
        self.chain().is_some()
    }

    pub fn is_synchronous(&self) -> bool {
        matches!(self.mode, Mode::Synchronous(_))
    }

    pub fn forwards(&self) -> bool {
        self.forward_stylesheet.is_some()
    }

    /// A request stylesheet of its own may check or rename what comes in, so nothing gets past that one.
    pub fn takes_json(&self) -> bool {
        self.is_bound() && self.request.is_stock
    }

    /// What a stylesheet gets as `xsl:param`s.
    pub fn stylesheet_params(&self) -> Vec<(&str, &str)> {
        self.params.iter().map(|param| (param.name.as_str(), param.value.as_str())).collect()
    }

    /// Those of its `<web_service>` element in JobScheduler's documents.
    pub fn attributes(&self) -> Vec<(&'static str, &str)> {
        let attributes = [
            ("name", Some(self.name.as_str())),
            ("url_path", Some(self.url_path.as_str())),
            ("job_chain", self.chain().filter(|_| self.is_synchronous()).map(ObjectPath::as_str)),
            ("request_xslt_stylesheet", self.request.path.as_deref()),
            ("response_xslt_stylesheet", self.response.path.as_deref()),
            (
                "forward_xslt_stylesheet",
                self.forward_stylesheet.as_ref().and_then(|forward| forward.path.as_deref()),
            ),
            ("debug", self.debug.then_some("yes")),
        ];
        attributes.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}
