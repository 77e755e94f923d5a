//! `<web_service>`.

mod contract;
pub mod jobs;
mod published;
mod stylesheet;
mod wsdl;

use std::sync::Arc;
use std::time::Duration;

use self::published::Publisher;
use super::{Code, Element, Kind, access};
use crate::model::params::Params;
use crate::model::path::ObjectPath;
use crate::model::service::stylesheet::{STOCK_REQUEST, STOCK_RESPONSE};
use crate::model::service::{Mode, Service};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

pub fn read(element: &Element<'_>) -> Option<Service> {
    let url_path = element.need("url_path", checked_url_path);
    let params = element.params();
    let mode = mode(element, &params);
    let request = stylesheet::read(element, "request_xslt_stylesheet");
    let response = stylesheet::read(element, "response_xslt_stylesheet");
    let forward = stylesheet::read(element, "forward_xslt_stylesheet");
    let name = element.parsed("name", name).unwrap_or_default();
    let mut publisher = Publisher::default();
    let contract = contract::read(element, [&name, url_path.as_deref().unwrap_or_default()], &mut publisher);
    let has_sides = contract.input.is_some() || contract.output.is_some();
    if has_sides && (matches!(mode, Mode::Generic) || element.has("wsdl")) {
        let remedy = "bind the service to one job chain and leave out `wsdl`, or remove them";
        element.error(Code::Conflict, format!("<input> and <output> cannot be used here; {remedy}"));
    }
    let is_stock = [&request, &response].into_iter().flatten().all(|stylesheet| stylesheet.is_stock);
    let mode = with_wsdl(element, mode, is_stock, &mut publisher);
    if matches!(mode, Mode::Synchronous(_) | Mode::Fixed(_)) {
        let remedy = "a synchronous order is not forwarded; remove it, and use <notify> in the chain";
        element.unsupported("forward_xslt_stylesheet", remedy);
    }
    let understands = element.text("understands").unwrap_or_default().split_whitespace();
    Some(Service {
        name,
        source: element.source(),
        mode,
        contract,
        published: publisher.files,
        params,
        request: request.unwrap_or_else(|| STOCK_REQUEST.stylesheet().clone()),
        response: response.unwrap_or_else(|| STOCK_RESPONSE.stylesheet().clone()),
        forward_stylesheet: forward,
        timeout: element.duration_above_zero("timeout").unwrap_or(DEFAULT_TIMEOUT),
        max_queued: element.integer_in("max_queued", 1..=usize::MAX >> 1),
        debug: element.boolean("debug").unwrap_or(false),
        callback_hosts: element.parsed("allow_hosts", str::parse).unwrap_or_default(),
        understands: understands.map(str::to_owned).collect(),
        authentication: access::read_authentication(element),
        url_path: url_path?,
    })
}

/// A path such as `/odata/$batch` names no variable that is set, and stays as it is written.
pub fn url_path(element: &Element<'_>) -> Option<String> {
    let written = element.text("url_path")?.trim();
    Some(element.expanded_path("url_path")?.unwrap_or_else(|cause| {
        element.warning(Code::Missing, cause);
        written.to_owned()
    }))
}

fn checked_url_path(element: &Element<'_>, name: &'static str) -> Option<String> {
    let path = url_path(element)?;
    if !path.starts_with('/') {
        element.bad_value(name, "begin it with `/`");
    } else if path.contains(['?', '#']) {
        element.bad_value(name, "give the path alone, without `?` or `#`");
    }
    Some(path)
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

/// A service with stylesheets of its own only publishes its WSDL, since they read and write its messages.
fn with_wsdl(element: &Element<'_>, mode: Mode, is_stock: bool, publisher: &mut Publisher) -> Mode {
    let file = element.file("wsdl").filter(|file| publisher.add_wsdl(element, file).is_some());
    let Some(file) = file.filter(|_| is_stock) else {
        element.ignore_children(&["operation"]);
        if element.has_child("operation") && !(is_stock && element.has("wsdl")) {
            element.error(
                Code::Conflict,
                "<operation> needs `wsdl`, and a service with no stylesheets of its own",
            );
        }
        return mode;
    };
    let fallback = match &mode {
        Mode::Asynchronous(_) => {
            element.error(
                Code::Conflict,
                "the WSDL says which operations are one-way; use `job_chain`, not `jobchain`",
            );
            return mode;
        }
        Mode::Synchronous(chain) => Some(chain),
        Mode::Generic | Mode::Fixed(_) => None,
    };
    wsdl::read(element, &file, &publisher.files, fallback).map_or(mode, |fixed| Mode::Fixed(Arc::new(fixed)))
}
