//! Services: the list, and each with its contract and a form to try it.

use std::sync::Arc;

use askama::Template;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method, Uri};
use http_body_util::BodyExt;
use memchr::memmem;

use super::sample::Sample;
use super::{directory, orders};
use crate::api::call::Call;
use crate::api::console::excerpt::Excerpt;
use crate::api::console::page::Page;
use crate::api::console::parts::{Cell, Facts, Link, Table, Tone};
use crate::api::console::text::{address, brief, count, elapsed};
use crate::api::console::view::View;
use crate::api::operations::require;
use crate::api::rejection::Rejection;
use crate::api::services::{self, Stage, escaped_path};
use crate::engine;
use crate::model::access::Level;
use crate::model::command::Refusal;
use crate::model::history::OrderFilter;
use crate::model::order::Order;
use crate::model::secrets::Secrets;
use crate::model::service::contract::{Field, Side};
use crate::model::service::wsdl::{Operation, ReplyForm};
use crate::model::service::{Mode, Service};

const ORDERS_SEARCHED: usize = 20;

#[derive(Template)]
#[template(path = "service.html")]
struct Body {
    facts: Facts,
    contract: Vec<Table>,
    /// Without the rights to try it, there is no form.
    may_try: bool,
    action: String,
    /// Each with whether the form holds it.
    samples: Vec<(Link, bool)>,
    sample: Sample,
    curl: String,
    order: Option<Link>,
    stages: Vec<Excerpt>,
    recent: Table,
}

/// A call from the form, and what came of it.
#[derive(Default)]
struct Trial {
    sent: Option<Sample>,
    order: Option<Link>,
    stages: Vec<Excerpt>,
}

pub fn list(view: &View<'_>) -> Page {
    let listing = view.listing("services", view.definitions.services.values(), |service| &service.url_path);
    let row = |service: &&Arc<Service>| {
        vec![
            Cell::Noted(Link::service(&service.url_path), brief(&service.name), Tone::Quiet),
            Cell::text(mode(service)),
            service.chain().map_or_else(Cell::empty, |chain| Cell::Link(Link::chain(chain))),
            Cell::Link(wsdl(service)),
        ]
    };
    let columns = [("Service", "main"), ("Mode", ""), ("Chain", "wide"), ("Contract", "wide")];
    directory(view, "Services", listing, &columns, row)
}

fn mode(service: &Service) -> &'static str {
    match service.mode {
        Mode::Generic => "generic",
        Mode::Asynchronous(_) => "asynchronous",
        Mode::Synchronous(_) => "synchronous",
        Mode::Fixed(_) => "fixed WSDL",
    }
}

fn wsdl(service: &Service) -> Link {
    Link::new("WSDL", format!("..{}?wsdl", escaped_path(&service.url_path)))
}

fn asked_for<'a>(view: &'a View<'_>) -> Result<&'a Arc<Service>, engine::Error> {
    let path = view.text("path");
    Ok(view.definitions.services.get(&path).ok_or(Refusal::UnknownService(path))?)
}

pub async fn show(view: &View<'_>) -> Result<Page, Rejection> {
    page(view, asked_for(view)?, Trial::default()).await
}

async fn page(view: &View<'_>, service: &Service, trial: Trial) -> Result<Page, Rejection> {
    let Trial { sent, order, stages } = trial;
    let mut samples = Sample::all_for(service);
    let chosen = samples.iter().position(|sample| sample.name == view.text("sample")).unwrap_or(0);
    let at = |name: &str| address("service", &[("path", &service.url_path), ("sample", name)]);
    let link =
        |(index, sample): (usize, &Sample)| (Link::new(&sample.name, at(&sample.name)), index == chosen);
    let links = samples.iter().enumerate().map(link).collect();
    let sample = sent.or_else(|| samples.drain(..).nth(chosen)).unwrap_or_default();
    let url = format!("{}{}", view.call.base_url, escaped_path(&service.url_path));
    let authentication =
        service.authentication.as_ref().or(view.definitions.settings.access.authentication.as_ref());
    let body = Body {
        facts: facts(view, service, &url),
        contract: vec![
            side("Input", service.contract.input.as_ref()),
            side("Output", service.contract.output.as_ref()),
            operations(service),
        ],
        may_try: view.call.level >= Level::All,
        action: at(&view.text("sample")),
        samples: links,
        curl: sample.curl(&url, authentication),
        sample,
        order,
        stages,
        recent: match service.chain() {
            Some(chain) => orders::of_chain(view, chain).await?,
            None => Table::default(),
        },
    };
    let mut page = Page::new("Services", &service.url_path, &body);
    page.subtitle = brief(&service.name);
    Ok(page)
}

fn facts(view: &View<'_>, service: &Service, url: &str) -> Facts {
    let mut facts = Facts::default();
    facts.add("Address", Cell::code(url));
    facts.add("Mode", Cell::text(mode(service)));
    facts.add("Chain", service.chain().map(|chain| Cell::Link(Link::chain(chain))));
    let deadline = view.now.checked_add(service.timeout).ok().filter(|_| service.is_synchronous());
    facts.add("Timeout", deadline.map(|deadline| Cell::Text(elapsed(view.now, deadline))));
    facts.add("Most queued", service.max_queued.map(|most| Cell::Text(count(most))));
    facts.add("Contract", Cell::Link(wsdl(service)));
    facts.add("As JSON", service.takes_json().then(|| Cell::Link(Link::new("OpenAPI", "../openapi.json"))));
    facts
}

fn side(title: &'static str, side: Option<&Side>) -> Table {
    let Some(side) = side else { return Table::default() };
    let need = |is_required| Cell::text(if is_required { "required" } else { "optional" });
    let fields = side.fields.iter().map(|field| {
        vec![Cell::code(&field.name), Cell::text(field.kind.name()), need(field.required), remarks(field)]
    });
    let payload = side.payload.iter().map(|rule| {
        let element = rule.element.as_ref().map(|element| &element.name);
        let element = element.map(|name| format!("The element {} of {}", name.local, name.namespace));
        vec![
            Cell::text("payload"),
            Cell::empty(),
            need(rule.required),
            Cell::text(element.unwrap_or_default()),
        ]
    });
    let columns = [("Name", ""), ("Type", ""), ("Use", ""), ("Remarks", "main wrap")];
    Table::new(title, &columns, fields.chain(payload)).or_else("Nothing.")
}

fn remarks(field: &Field) -> Cell {
    let remarks = [
        field.description.clone(),
        field.secret.then(|| "secret".to_owned()),
        field.default.as_ref().filter(|_| !field.secret).map(|default| format!("default {default}")),
        field.pattern.as_ref().map(|pattern| format!("matches {}", pattern.written)),
    ];
    Cell::text(Vec::from_iter(remarks.into_iter().flatten()).join(" · "))
}

fn operations(service: &Service) -> Table {
    let row = |operation: &Operation| {
        let mode = if operation.reply == ReplyForm::None { "one-way" } else { "synchronous" };
        vec![Cell::code(&operation.name), Cell::text(mode), Cell::Link(Link::chain(&operation.chain))]
    };
    let operations = service.fixed_contract().into_iter().flat_map(|contract| &contract.operations);
    Table::new("Operations", &[("Name", "main"), ("Mode", ""), ("Chain", "")], operations.map(row))
}

/// A real call. It passes the service's own users by, so it takes the rights that could add the order anyway.
pub async fn try_out(view: &View<'_>) -> Result<Page, Rejection> {
    require(view.call, Level::All)?;
    let service = asked_for(view)?;
    let sent = Sample { name: String::new(), media_type: view.field("type"), body: view.field("body") };
    tracing::info!(
        actor = view.call.actor(),
        service = service.url_path,
        "a service is tried from the console"
    );
    let (reply, stages) = services::trace(view.gateway, service, call(view, service, &sent)?).await;
    let media_type =
        reply.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or("no body");
    let summary = format!("{} · {media_type} · {}", reply.status, elapsed(view.now, jiff::Timestamp::now()));
    let body =
        reply.body.collect().await.map_err(|_| Rejection::unavailable("the reply was cut off"))?.to_bytes();
    let documents = stages.iter().map(|(_, document)| document.as_bytes());
    let order = order_named_in(view, &Vec::from_iter(documents.chain([&body[..]]))).await?;

    // The stages in between are not for callers, and so may hold what a stylesheet was given.
    let secrets: Secrets = service.params.secrets().collect();
    let excerpt = |title, document: &[u8]| Excerpt::document(title, &secrets.masked(document));
    let mut excerpts = vec![excerpt("Reply", &body).noting(&summary)];
    excerpts.extend(stages.iter().map(|(stage, document)| {
        let (title, note) = caption(*stage);
        excerpt(title, document.as_bytes()).noting(note)
    }));
    page(view, service, Trial { sent: Some(sent), order, stages: excerpts }).await
}

/// Other callers add orders meanwhile, so the time alone does not tell which is this call's.
async fn order_named_in(view: &View<'_>, documents: &[&[u8]]) -> Result<Option<Link>, Rejection> {
    let filter = OrderFilter { limit: ORDERS_SEARCHED, ..OrderFilter::default() };
    let is_named = |order: &&Order| {
        documents.iter().any(|document| memmem::find(document, order.id.as_bytes()).is_some())
    };
    let found = view.engine.orders(filter).await?.orders;
    let mut called = found.iter().filter(|order| order.origin.caller.is_some() && order.created >= view.now);
    Ok(called.find(is_named).map(|order| Link::order(&order.id, order.history_id)))
}

fn caption(stage: Stage) -> (&'static str, &'static str) {
    match stage {
        Stage::Request => ("1. Request", "what the request stylesheet gets"),
        Stage::Command => ("2. Command", "what it makes of that"),
        Stage::Answer => ("3. Answer", "what the response stylesheet gets"),
        Stage::Response => ("4. Response", "what it makes of that"),
    }
}

fn call(view: &View<'_>, service: &Service, sent: &Sample) -> Result<Call, Rejection> {
    let media_type = HeaderValue::from_str(sent.media_type.trim());
    let media_type =
        media_type.map_err(|_| Rejection::bad_request("the content type cannot stand in a header"))?;
    let uri = escaped_path(&service.url_path).parse::<Uri>();
    Ok(Call {
        method: Method::POST,
        uri: uri.map_err(|_| Rejection::bad_request("the service's path is not an address"))?,
        path: service.url_path.clone(),
        headers: HeaderMap::from_iter([(CONTENT_TYPE, media_type)]),
        body: sent.body.clone().into(),
        user: view.call.user.clone(),
        base_url: view.call.base_url.clone(),
        traceparent: None,
        ..*view.call
    })
}
