//! A chain's `<http_order_source>` elements.

use std::sync::Arc;
use std::time::Duration;

use crate::config::{Code, Element};
use crate::document::query::{Language, Query};
use crate::model::action::Action;
use crate::model::http::source::HttpSource;
use crate::model::job::Job;
use crate::model::path::ObjectPath;

const USUAL_INTERVAL: Duration = Duration::from_secs(30);

pub fn read_all(parent: &Element<'_>, chain: &ObjectPath) -> Vec<Arc<HttpSource>> {
    let mut sources: Vec<Arc<HttpSource>> = Vec::new();
    for element in parent.children("http_order_source") {
        let Some(source) = read(&element, chain) else { continue };
        if sources.iter().any(|other| other.duty == source.duty) {
            element
                .error(Code::Conflict, "each <http_order_source> of a chain needs its own `name`; add one");
        }
        sources.push(Arc::new(source));
    }
    sources
}

fn read(element: &Element<'_>, chain: &ObjectPath) -> Option<HttpSource> {
    let duty = format!("http:{}#{}", chain.key(), element.text("name").unwrap_or_default().trim());
    let interval = element.duration_above_zero("interval").unwrap_or(USUAL_INTERVAL);
    let items = element.query();
    let key = expression(element, "key", items.as_ref()).and_then(|key| from_item(element, key));
    let cursor = expression(element, "cursor", items.as_ref());
    let consumes = element.boolean("consumes").unwrap_or(false);
    if !consumes && !element.has("key") {
        let remedy = "add `key`, or `consumes=\"yes\"` if the service hands each order out once";
        element.error(
            Code::Syntax,
            format!("<http_order_source> would make the same orders at each poll; {remedy}"),
        );
    }
    let ack = element.child("ack").and_then(|ack| {
        let action = super::read_delivery(&ack.required_child("http")?)?;
        Some(ack.hidden_job(action))
    });

    let call = element.required_child("http")?;
    let http = Arc::new(super::read_from(&call, None)?);
    if call.has_child("retry") {
        call.error(Code::Conflict, "a source asks again after its `interval`; remove <retry>");
    }
    let job = Arc::new(Job::new(chain.clone(), Action::Http(http.clone())));
    Some(HttpSource { chain: chain.clone(), duty, interval, http, job, items, key, cursor, consumes, ack })
}

/// Its beginning shows its language, or else it has that of the source's own expression.
fn expression(element: &Element<'_>, name: &'static str, items: Option<&Query>) -> Option<Query> {
    let language = match (element.text(name)?.trim().as_bytes(), items.map(Query::language)) {
        ([b'$', ..], _) => Language::JsonPath,
        ([b'/' | b'@', ..] | [b'.', b'/', ..], _) => Language::XPath,
        ([b'.', _, ..], _) | (_, None | Some(Language::JsonPath)) => Language::Jq,
        (_, Some(language)) => language,
    };
    element.expression(name, language)
}

/// An item is a document of its own, but a relative path such as `@id` is meant to start at its element.
fn from_item(element: &Element<'_>, key: Query) -> Option<Query> {
    let path = element.text("key")?.trim();
    let first_step = path.split(['/', '[']).next().unwrap_or_default();
    if key.language() != Language::XPath || first_step.is_empty() || first_step.contains('(') {
        return Some(key);
    }
    element.compile("key", Language::XPath, &format!("/*/{path}"))
}
