//! `<http>` and `<download>`.

mod auth;
mod credentials;
mod js7;
mod request;
pub mod source;

use std::sync::Arc;

use http::Method;

pub use self::js7::mark_secret_arguments;
use super::data::extract;
use super::{Element, parse_duration, when};
use crate::model::action::Action;
use crate::model::http::{Download, Http, Retry};
use crate::model::params::Params;
use crate::model::template::Template;

/// The `<http>` of a job, which JS7's arguments among the job's parameters may fill in.
pub fn read_job(element: &Element<'_>, job: &Element<'_>, params: &Params) -> Option<Action> {
    let start = js7::request(element, params);
    let returned = js7::return_variables(element, params);
    let mut http = read_from(element, start);
    let hosts = job.parsed("allow_hosts", str::parse);
    if let Some(http) = &mut http {
        http.extracts.extend(returned);
        http.request.rules.allow_hosts.extend(hosts);
    }
    http.map(|http| Action::Http(Arc::new(http)))
}

/// An `<http>` that tells someone something, so that its response is of no further use.
pub fn read_delivery(element: &Element<'_>) -> Option<Action> {
    let http = read_from(element, None)?;
    Some(Action::Http(Arc::new(Http { keep_payload: true, ..http })))
}

pub fn read_download(element: &Element<'_>, job: &Element<'_>, _params: &Params) -> Option<Action> {
    let to = element.need("to", Element::template);
    if element.text("to").is_some_and(|to| to.ends_with('/')) {
        element.bad_value("to", "add the file's name");
    }
    let (retry, hosts) = (read_retry(element), job.parsed("allow_hosts", str::parse));
    let mut request = request::read(element, None)?;
    request.rules.allow_hosts.extend(hosts);
    Some(Action::Download(Arc::new(Download { request, retry, to: to? })))
}

fn read_from(element: &Element<'_>, start: Option<request::Start>) -> Option<Http> {
    let extracts = extract::read_all(element);
    let retry = read_retry(element);
    let report = element.boolean("report").unwrap_or(false);
    let keep_payload = element.boolean("keep_payload").unwrap_or(false);
    let request = request::read(element, start)?;
    let limit = element.context().limits.body_bytes;
    if request.rules.max_size.is_some_and(|size| size > limit) {
        element.bad_value(
            "max_size",
            format!("a payload has at most {limit} bytes; raise <limits>, or use <download>"),
        );
    }
    Some(Http { request, extracts, retry, report, keep_payload })
}

fn read_retry(parent: &Element<'_>) -> Option<Retry> {
    let element = parent.child("retry")?;
    let count = setting(&element, "count", "3", Retry::parse_count);
    let interval = setting(&element, "interval", "10", parse_duration);
    Some(Retry { count, interval, until: when::read(&element) })
}

/// A value that may come from a parameter, and is checked now if it does not.
fn setting<T>(
    element: &Element<'_>,
    name: &'static str,
    default: &str,
    parse: fn(&str) -> Result<T, &'static str>,
) -> Template {
    let template = element.template(name).unwrap_or_else(|| Template::literal(default));
    if let Some(Err(remedy)) = template.as_literal().map(parse) {
        element.bad_value(name, remedy);
    }
    template
}

fn parse_method(text: &str) -> Result<Method, &'static str> {
    let known = [
        Method::GET,
        Method::POST,
        Method::PUT,
        Method::PATCH,
        Method::DELETE,
        Method::HEAD,
        Method::OPTIONS,
    ];
    let method = known.into_iter().find(|method| method.as_str().eq_ignore_ascii_case(text.trim()));
    method.ok_or("use GET, POST, PUT, PATCH, DELETE, HEAD or OPTIONS")
}
