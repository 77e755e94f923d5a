//! One order: why it is where it is, its steps and their logs, and all that it holds.

use askama::Template;

use super::{orders, standing, steps, system};
use crate::api::console::actions::buttons;
use crate::api::console::excerpt::Excerpt;
use crate::api::console::page::Page;
use crate::api::console::parts::{Cell, Facts, Link, Table};
use crate::api::console::text::{address, brief, count, elapsed, size};
use crate::api::console::view::View;
use crate::api::operations::Subject;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::model::command::OrderRef;
use crate::model::contents::Contents;
use crate::model::history::{OrderDetail, OrderFilter};
use crate::model::order::{Kind, Order, Phase, Status};

/// Larger contents are read only for a download.
const MOST_BYTES_READ: usize = 4 << 20;
const MOST_PARAMS: usize = 100;
const MOST_ROWS: usize = 20;
/// In the order of [`Contents::bodies`].
const BODIES: [(&str, &str); 3] = [("payload", "Payload"), ("request", "Request"), ("response", "Response")];

#[derive(Template)]
#[template(path = "order.html")]
struct Body {
    facts: Facts,
    steps: Table,
    log: Option<Excerpt>,
    children: Table,
    params: Table,
    documents: Vec<Excerpt>,
    details: Vec<Table>,
}

pub async fn show(view: &View<'_>) -> Result<Page, Rejection> {
    let run = view.number("run")?;
    let OrderDetail { order, contents, steps } =
        view.engine.order_within(OrderRef::History(run), MOST_BYTES_READ).await?;
    let mut body = Body {
        facts: facts(view, &order),
        steps: Table::new("Steps", &[], []).or_else("No step has begun."),
        log: None,
        children: children(view, &order).await?,
        documents: documents(&order, &contents),
        params: params(&order),
        details: vec![
            unread_contents(&order, &contents),
            reports(view, run).await?,
            system::audit(view, Some(run)).await?,
        ],
    };
    if let Some(chosen) = steps::chosen(view, &steps, order.status()) {
        let step = &steps[chosen];
        let title = format!("Log of {}", if step.state.is_empty() { step.job.name() } else { &step.state });
        let log = Excerpt::log(&title, &view.engine.log(step.id).await?);
        body.log = Some(log.with_download(download_address(run, "log", &[("step", &step.id.to_string())])));
        body.steps = steps::timeline(view, &steps, chosen);
    }
    let mut page = Page::new("Orders", &order.id, body);
    page.subtitle = brief(&order.title);
    page.badge = Some(Cell::status(order.status()));
    page.buttons = Some(buttons(view, &Subject::Order(OrderRef::History(run)), &actions(&order)));
    page.notices = standing::explain(view, &order).await?;
    Ok(match order.phase {
        Phase::Ended(_) => page,
        Phase::InStep | Phase::Ready => page.refreshed_every(1),
        _ => page.refreshed_every(3),
    })
}

fn actions(order: &Order) -> Vec<(&'static str, &'static str)> {
    let cancel = ("cancel", "Cancel");
    match (order.status(), order.phase) {
        (Status::Succeeded, _) => Vec::new(),
        _ if order.progress.payload_masked => Vec::new(),
        (_, Phase::Ended(_)) if order.origin.kind == Kind::Delivery => vec![("retry", "Send again")],
        (Status::Failed, _) => vec![("retry", "Retry from the failed step")],
        (Status::Cancelled, _) => vec![("retry", "Retry")],
        _ if order.suspended => vec![("resume", "Resume"), cancel],
        (_, Phase::Until(_) | Phase::Parked) => vec![("start", "Start now"), ("suspend", "Suspend"), cancel],
        _ => vec![("suspend", "Suspend"), cancel],
    }
}

fn facts(view: &View<'_>, order: &Order) -> Facts {
    let (origin, progress, mut facts) = (&order.origin, &order.progress, Facts::default());
    let text = |text: &str| (!text.is_empty()).then(|| Cell::text(text));
    let kind = if order.chain().is_some() { "Chain" } else { "Job" };
    facts.add(kind, Cell::Link(Link::target(&order.place.target)));
    facts.add("Inside", order.outer.as_ref().map(|outer| Cell::Link(Link::target(&outer.target))));
    facts.add("State", text(&order.place.state));
    facts.add("Note", text(&order.state_text));
    facts.add("Added", view.time(order.created));
    facts.add("Due", order.wake_at().map(|time| view.time(time)));
    facts.add("Ended", progress.ended.map(|time| view.time(time)));
    facts.add("Took", progress.started.zip(progress.ended).map(|(from, to)| Cell::Text(elapsed(from, to))));
    facts.add("Priority", (order.priority != 0).then(|| Cell::Text(order.priority.to_string())));
    if let Some(caller) = &origin.caller {
        facts.add("Service", Cell::Link(Link::service(&caller.service)));
        facts.add("Caller", caller.user.as_deref().and_then(text));
    }
    let parent = origin.parent.as_ref().map(|parent| Link::order(&parent.id, parent.history_id));
    facts.add("Parent", parent.map(Cell::Link));
    facts.add("About", origin.subject.map(|run| Cell::Link(Link::order(&format!("run {run}"), run))));
    let runs = Link::new(&order.history_id.to_string(), address("orders", &[("id", &order.id)]));
    facts.add("Run", Cell::Link(runs));
    facts
}

async fn children(view: &View<'_>, order: &Order) -> Result<Table, Rejection> {
    let run = order.history_id;
    let filter =
        OrderFilter { parent: Some(run), oldest_first: true, limit: MOST_ROWS, ..Default::default() };
    let table = orders::table(view, "Children", &view.engine.orders(filter).await?.orders)
        .with_link("Those that failed", format!("orders?parent={run}&status=failed"))
        .with_link("All children", format!("orders?parent={run}&sort=oldest"));
    Ok(Table { summary: count(order.progress.children as usize), ..table })
}

fn params(order: &Order) -> Table {
    let shown = order.params.iter().take(MOST_PARAMS);
    let rows = shown.map(|param| vec![Cell::text(&param.name), Cell::code(param.shown())]);
    let table = Table::new("Parameters", &[("Name", ""), ("Value", "main wrap")], rows);
    let summary = match order.params.len() {
        ..=MOST_PARAMS => String::new(),
        all => format!("the first {MOST_PARAMS} of {}", count(all)),
    };
    Table { summary, ..table }.with_link("Download", download_address(order.history_id, "params", &[]))
}

fn documents(order: &Order, contents: &Contents) -> Vec<Excerpt> {
    let bodies = BODIES.into_iter().zip(contents.bodies()).filter_map(|((part, title), bytes)| {
        let excerpt = Excerpt::document(title, bytes?);
        let excerpt = excerpt.with_download(download_address(order.history_id, part, &[]));
        Some(if part == "payload" { excerpt } else { excerpt.folded() })
    });
    bodies.collect()
}

fn unread_contents(order: &Order, contents: &Contents) -> Table {
    let is_called = order.origin.caller.as_ref().is_some_and(|caller| caller.synchronous);
    let present = BODIES.into_iter().zip([true, is_called, order.progress.responded]);
    let is_unread = contents.is_empty() && order.progress.content_bytes > MOST_BYTES_READ;
    let rows = present.filter(|(_, is_present)| is_unread && *is_present).map(|((part, title), _)| {
        vec![Cell::Link(Link::new(title, download_address(order.history_id, part, &[])))]
    });
    let table = Table::new("Contents", &[("Too large to show; download", "main")], rows);
    Table { summary: size(order.progress.content_bytes), ..table }
}

async fn reports(view: &View<'_>, run: i64) -> Result<Table, Rejection> {
    let reports = view.engine.reports(run).await?;
    let rows = reports.iter().map(|report| {
        let href =
            download_address(run, "report", &[("step", &report.task.to_string()), ("name", &report.name)]);
        vec![Cell::Link(Link::new(&report.name, href)), Cell::Text(size(report.size))]
    });
    Ok(Table::new("Reports", &[("Name", "main"), ("Size", "number")], rows))
}

fn download_address(run: i64, part: &str, more: &[(&str, &str)]) -> String {
    address("download", &[&[("run", run.to_string().as_str()), ("part", part)], more].concat())
}

pub async fn download(view: &View<'_>) -> Result<Reply, Rejection> {
    let (run, part): (i64, _) = (view.number("run")?, view.text("part"));
    let order = OrderRef::History(run);
    let (name, bytes) = match part.as_str() {
        "log" => {
            let step = view.number("step")?;
            (format!("{step}.log"), Some(view.engine.log(step).await?.into()))
        }
        "report" => {
            let report = view.engine.report(run, view.number("step")?, view.text("name")).await?;
            (view.text("name"), report.map(|report| report.bytes))
        }
        "params" => {
            let params = view.engine.order_within(order, 0).await?.order.params;
            let pairs = params.iter().map(|param| (param.name.clone(), param.shown().into()));
            let json = serde_json::Value::Object(pairs.collect());
            ("params.json".to_owned(), Some(format!("{json:#}\n").into()))
        }
        _ => {
            let contents = view.engine.order(order).await?.contents;
            let found = BODIES.into_iter().zip(contents.bodies()).find(|((known, _), _)| *known == part);
            (part.clone(), found.and_then(|(_, bytes)| bytes.cloned()))
        }
    };
    let bytes = bytes.ok_or_else(|| Rejection::not_found(format!("the order has no {part}")))?;
    Ok(Reply::download(&format!("order-{run}-{name}"), bytes))
}
