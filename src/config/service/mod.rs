//! `<web_service>`.

pub mod jobs;
mod stylesheet;

use std::time::Duration;

use super::{Code, Element, Kind, access};
use crate::model::params::Params;
use crate::model::path::ObjectPath;
use crate::model::service::stylesheet::{STOCK_REQUEST, STOCK_RESPONSE};
use crate::model::service::{Mode, Service};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
/// Each of those orders holds a connection open.
const DEFAULT_MAX_WAITING: usize = 1000;

pub fn read(element: &Element<'_>) -> Option<Service> {
    let url_path = element.need("url_path", |element, name| element.parsed(name, url_path));
    let params = element.params();
    let mode = mode(element, &params);
    let is_synchronous = matches!(mode, Mode::Synchronous(_));
    let request = stylesheet::read(element, "request_xslt_stylesheet");
    let response = stylesheet::read(element, "response_xslt_stylesheet");
    let forward = stylesheet::read(element, "forward_xslt_stylesheet");
    if is_synchronous {
        let remedy = "a synchronous order is not forwarded; remove it, and use <notify> in the chain";
        element.unsupported("forward_xslt_stylesheet", remedy);
    }
    let max_queued = element.integer_in("max_queued", 1..=usize::MAX >> 1);
    let understands = element.text("understands").unwrap_or_default().split_whitespace();
    Some(Service {
        name: element.parsed("name", name).unwrap_or_default(),
        source: element.source(),
        mode,
        params,
        request: request.unwrap_or_else(|| STOCK_REQUEST.stylesheet().clone()),
        response: response.unwrap_or_else(|| STOCK_RESPONSE.stylesheet().clone()),
        forward_stylesheet: forward,
        timeout: timeout(element),
        max_queued: max_queued.or(is_synchronous.then_some(DEFAULT_MAX_WAITING)),
        debug: element.boolean("debug").unwrap_or(false),
        callback_hosts: element.parsed("allow_hosts", str::parse).unwrap_or_default(),
        understands: understands.map(str::to_owned).collect(),
        authentication: access::read_authentication(element),
        url_path: url_path?,
    })
}

fn url_path(text: &str) -> Result<String, &'static str> {
    if !text.starts_with('/') {
        Err("begin it with `/`")
    } else if text.contains(['?', '#']) {
        Err("give the path alone, without `?` or `#`")
    } else {
        Ok(text.to_owned())
    }
}

fn name(text: &str) -> Result<String, &'static str> {
    if text.contains('/') { Err("use a name without `/`") } else { Ok(text.to_owned()) }
}

fn mode(element: &Element<'_>, params: &Params) -> Mode {
    match (element.reference("job_chain", Kind::Chain), params.get("jobchain")) {
        (Some(chain), Some(other)) if ObjectPath::new(other) != chain => {
            let text = format!("`job_chain` names `{chain}`, and the parameter `jobchain` names `{other}`");
            element.error(Code::Conflict, format!("{text}; keep the attribute for a synchronous service"));
            Mode::Synchronous(chain)
        }
        (Some(chain), _) => Mode::Synchronous(chain),
        (None, Some(chain)) if chain.trim().is_empty() => {
            element
                .error(Code::BadValue, "the parameter `jobchain` is empty; name a job chain, or remove it");
            Mode::Generic
        }
        (None, Some(chain)) => {
            let chain = ObjectPath::new(chain);
            element.refer_to(Kind::Chain, &chain);
            Mode::Asynchronous(chain)
        }
        (None, None) => Mode::Generic,
    }
}

fn timeout(element: &Element<'_>) -> Duration {
    let timeout = element.duration("timeout").unwrap_or(DEFAULT_TIMEOUT);
    if timeout.is_zero() {
        element.bad_value("timeout", "use a time above 0");
    }
    timeout
}
