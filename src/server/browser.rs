//! Keeps web pages from using the rights of the machine that shows them.

use std::net::IpAddr;

use http::header::ORIGIN;
use http::request::Parts;
use http::{HeaderMap, HeaderName, Method};
use percent_encoding::percent_decode_str;
use url::Url;

use super::origin::Origin;
use crate::api::console;
use crate::api::rejection::Rejection;
use crate::model::access::Access;

const SEC_FETCH_SITE: HeaderName = HeaderName::from_static("sec-fetch-site");

/// Browsers send `Sec-Fetch-Site` to HTTPS and loopback, and `Origin` with every POST.
pub fn refuse_other_sites(headers: &HeaderMap, origin: &Origin) -> Result<(), Rejection> {
    let is_own = match (headers.get(SEC_FETCH_SITE), headers.get(ORIGIN)) {
        (Some(site), _) => site == "same-origin" || site == "none",
        (None, Some(page)) => page.to_str().is_ok_and(|page| same_origin(page, &origin.base_url)),
        (None, None) => true,
    };
    if is_own {
        Ok(())
    } else {
        Err(Rejection::forbidden("a page of another site may not call this gateway"))
    }
}

/// A link in a mail or a ticket. The page that it opens changes nothing, and the other site cannot read it.
pub fn is_link_to_console_page(head: &Parts) -> bool {
    let says = |name: &str, word: &str| head.headers.get(name).is_some_and(|value| value == word);
    head.method == Method::GET
        && says("sec-fetch-mode", "navigate")
        && says("sec-fetch-dest", "document")
        && console::is_page(&percent_decode_str(head.uri.path()).decode_utf8_lossy())
}

fn same_origin(page: &str, base_url: &str) -> bool {
    matches!((Url::parse(page), Url::parse(base_url)), (Ok(page), Ok(base)) if page.origin() == base.origin())
}

/// A site can point its own name at loopback, and its pages then count as ours. The name gives them away.
pub fn refuse_foreign_host(origin: &Origin, access: &Access, machine: &str) -> Result<(), Rejection> {
    let Some(host) = &origin.host else { return Ok(()) };
    let name = host.host().trim_end_matches('.');
    let mut own_names = [machine].into_iter().chain(access.host_names.iter().map(String::as_str));
    let is_own = name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || name.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case("localhost"))
        || own_names.any(|own| own.eq_ignore_ascii_case(name));
    if is_own {
        return Ok(());
    }
    Err(Rejection::forbidden(format!(
        "the Host `{name}` is not this gateway's; if it is, set `public_url` or `host_names` on <http_server>"
    )))
}
