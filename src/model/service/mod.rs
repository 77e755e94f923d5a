//! A `<web_service>`'s definition, and those of the jobs at the two ends of a synchronous chain.

pub mod contract;
pub mod jobs;
pub mod reserved;
pub mod stylesheet;
pub mod value;
pub mod wsdl;

use std::sync::Arc;
use std::time::Duration;

use self::contract::{Contract, Side, Violation};
use self::reserved::ReservedName;
use self::stylesheet::ServiceStylesheet;
use self::wsdl::{FixedContract, PublishedFile};
use super::access::Authentication;
use super::definitions::{Definitions, Source};
use super::http::hosts::AllowedHosts;
use super::params::Params;
use super::path::ObjectPath;

/// Each of those orders holds a connection open.
const DEFAULT_MAX_WAITING: usize = 1000;

#[derive(Clone, Debug)]
pub struct Service {
    /// May be empty.
    pub name: String,
    pub url_path: String,
    pub source: Source,
    pub mode: Mode,
    pub contract: Contract,
    pub published: Vec<PublishedFile>,
    /// For its stylesheets and for scripts. They do not become an order's parameters.
    pub params: Params,
    pub request: ServiceStylesheet,
    pub response: ServiceStylesheet,
    pub forward_stylesheet: Option<ServiceStylesheet>,
    /// The longest that a caller is kept waiting.
    pub timeout: Duration,
    /// The most orders that have not begun, if the configuration says so.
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

#[derive(Clone, Debug)]
pub enum Mode {
    /// The caller names the chain or job.
    Generic,
    Asynchronous(ObjectPath),
    Synchronous(ObjectPath),
    /// Each operation of a WSDL has its chain.
    Fixed(Arc<FixedContract>),
}

#[derive(Debug, thiserror::Error)]
pub enum BadParams {
    #[error(transparent)]
    Reserved(#[from] ReservedName),
    #[error(transparent)]
    Contract(#[from] Violation),
}

impl Service {
    /// The one chain that its callers can reach.
    pub fn chain(&self) -> Option<&ObjectPath> {
        match &self.mode {
            Mode::Generic | Mode::Fixed(_) => None,
            Mode::Asynchronous(chain) | Mode::Synchronous(chain) => Some(chain),
        }
    }

    /// All the chains that its callers can reach, if it is bound.
    pub fn chains(&self) -> impl Iterator<Item = &ObjectPath> {
        let operations = self.fixed_contract().into_iter().flat_map(|contract| &contract.operations);
        self.chain().into_iter().chain(operations.map(|operation| &operation.chain))
    }

    pub fn is_bound(&self) -> bool {
        !matches!(self.mode, Mode::Generic)
    }

    pub fn is_synchronous(&self) -> bool {
        matches!(self.mode, Mode::Synchronous(_) | Mode::Fixed(_))
    }

    pub fn queue_limit(&self, is_waited_for: bool) -> Option<usize> {
        self.max_queued.or(is_waited_for.then_some(DEFAULT_MAX_WAITING))
    }

    pub fn fixed_contract(&self) -> Option<&FixedContract> {
        if let Mode::Fixed(contract) = &self.mode { Some(contract) } else { None }
    }

    /// The input of its typed operation. Stylesheets of its own define other messages, so then it has none.
    pub fn typed_input(&self) -> Option<&Side> {
        self.contract.input.as_ref().filter(|_| self.request.is_stock && self.response.is_stock)
    }

    /// Checks parameters that came from a caller, and gives them their declared form. Unless they are the whole
    /// set, they only change some.
    pub fn accept(
        &self,
        params: &mut Params,
        is_whole: bool,
        definitions: &Definitions,
    ) -> Result<(), BadParams> {
        match &self.contract.input {
            Some(input) => *params = input.accept(params, is_whole)?,
            None => self.check_names(params, definitions)?,
        }
        Ok(())
    }

    pub fn forwards(&self) -> bool {
        self.forward_stylesheet.is_some()
    }

    /// A request stylesheet of its own may check or rename what comes in, so nothing gets past that one.
    pub fn takes_json(&self) -> bool {
        self.chain().is_some() && self.request.is_stock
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
