//! Services: the list, and each with its contract and a form to try it.

use std::sync::Arc;

use askama::Template;

use super::sample::Sample;
use super::trial::Trial;
use super::{directory, orders};
use crate::api::console::excerpt::Excerpt;
use crate::api::console::page::Page;
use crate::api::console::parts::{Cell, Facts, Link, Table, Tone};
use crate::api::console::text::{address, brief, count, elapsed};
use crate::api::console::view::View;
use crate::api::operations::require;
use crate::api::rejection::Rejection;
use crate::api::services::escaped_path;
use crate::model::access::Level;
use crate::model::command::Refusal;
use crate::model::service::contract::{Field, Side};
use crate::model::service::wsdl::{Operation, ReplyForm};
use crate::model::service::{Mode, Service};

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
    is_untraced: bool,
    recent: Table,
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

fn asked_for<'a>(view: &'a View<'_>) -> Result<&'a Arc<Service>, Refusal> {
    let path = view.text("path");
    view.definitions.services.get(&path).ok_or(Refusal::UnknownService(path))
}

pub async fn show(view: &View<'_>) -> Result<Page, Rejection> {
    page(view, asked_for(view)?, Trial::default()).await
}

async fn page(view: &View<'_>, service: &Service, trial: Trial) -> Result<Page, Rejection> {
    let Trial { sent, order, stages, is_untraced } = trial;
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
        is_untraced,
        recent: match service.chain() {
            Some(chain) => orders::of_chain(view, chain).await?,
            None => Table::default(),
        },
    };
    let mut page = Page::new("Services", &service.url_path, body);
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

pub async fn try_out(view: &View<'_>) -> Result<Page, Rejection> {
    // The call passes the service's own users by, so it takes the rights that could add the order anyway.
    require(view.call, Level::All)?;
    let service = asked_for(view)?;
    page(view, service, Trial::run(view, service).await?).await
}
