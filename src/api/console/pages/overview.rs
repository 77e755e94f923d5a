//! The first page: what is going on, and what has gone wrong.

use std::cmp::Reverse;

use askama::Template;

use super::{backlog, orders, standing, system};
use crate::api::backlog::Backlog;
use crate::api::console::charts::Throughput;
use crate::api::console::page::Page;
use crate::api::console::parts::{Cell, Link, Notice, Table, Tone};
use crate::api::console::text::{address, count, counted};
use crate::api::console::view::View;
use crate::api::rejection::Rejection;
use crate::engine::Overview;
use crate::model::history::OrderFilter;
use crate::model::order::Status;

const ROWS: usize = 6;

#[derive(Template)]
#[template(path = "overview.html")]
struct Body {
    tiles: Vec<Tile>,
    chart: Throughput,
    backlog: Table,
    failures: Table,
    recent: Table,
}

struct Tile {
    label: String,
    value: String,
    href: String,
    tone: Tone,
}

pub async fn show(view: &View<'_>) -> Result<Page, Rejection> {
    let overview = view.engine.overview().await?;
    let chart = Throughput::read(view).await?;
    let latest = |status, limit| view.engine.orders(OrderFilter { status, limit, ..OrderFilter::default() });
    let failures = orders::table(view, "Latest failures", &latest(Some(Status::Failed), ROWS).await?.orders);
    let recent = orders::table(view, "Recent orders", &latest(None, 2 * ROWS).await?.orders);
    let body = Body {
        tiles: tiles(&overview, &chart),
        chart,
        backlog: backlog(&overview),
        failures: failures.with_link("All failures", "orders?status=failed"),
        recent: recent.or_else("No order has come in yet.").with_link("All orders", "orders"),
    };
    let mut page = Page::new("Overview", "Overview", body).refreshed_every(5);
    page.notices.extend(standing::pause(&overview.switches));
    page.notices.extend(system::configuration_errors(view));
    page.notices.extend(stoppages(view, &overview));
    Ok(page)
}

fn tiles(overview: &Overview, chart: &Throughput) -> Vec<Tile> {
    let live = Backlog::of_all(overview);
    let tile = |status: Status, orders: usize, range: &str| Tile {
        label: if range.is_empty() { status.to_string() } else { format!("{status}, last {range}") },
        value: count(orders),
        href: address("orders", &[("status", status.as_str()), ("from", range)]),
        tone: if orders == 0 { Tone::Quiet } else { status.into() },
    };
    vec![
        tile(Status::Running, live.running, ""),
        tile(Status::Queued, live.queued, ""),
        tile(Status::Suspended, live.suspended, ""),
        tile(Status::Succeeded, chart.succeeded, chart.range.name),
        tile(Status::Failed, chart.failed, chart.range.name),
    ]
}

fn backlog(overview: &Overview) -> Table {
    let mut sums = Vec::from_iter(Backlog::by(overview, |group| Some(&group.place.target)));
    sums.sort_unstable_by_key(|(target, sum)| (Reverse(sum.total()), *target));
    let rows = sums.iter().take(ROWS).map(|(target, sum)| {
        [Cell::Link(Link::target(target))].into_iter().chain(backlog::cells(*sum, target, "")).collect()
    });
    let columns = [&[("Chain or job", "main")], &backlog::COLUMNS[..]].concat();
    Table::new("Backlog", &columns, rows)
        .or_else("Nothing is running or waiting.")
        .with_link("All live orders", "orders?status=live")
}

/// Only what has been stopped since: a job that its file disables is no news.
fn stoppages(view: &View<'_>, overview: &Overview) -> Vec<Notice> {
    let switches = &overview.switches;
    let jobs = switches.jobs.iter().filter(|(_, switch)| switch.stopped == Some(true)).map(|(job, _)| job);
    let jobs = jobs.filter(|job| view.definitions.jobs.contains_key(*job)).map(Link::job);
    let chains = switches.stopped_chains.iter().filter(|chain| view.definitions.chains.contains_key(*chain));
    let notice = |stopped: Vec<Link>, noun: &str, all: &str| {
        let names: Vec<&str> = stopped.iter().take(ROWS).map(|link| link.text.as_str()).collect();
        let href = match &stopped[..] {
            [] => return None,
            [only] => only.href.as_str(),
            _ => all,
        };
        let title = format!("{} stopped", counted(stopped.len(), noun));
        Some(Notice::new(Tone::Held, title, names.join(", ")).with_link(Link::new("Show", href)))
    };
    let notices =
        [notice(jobs.collect(), "job", "jobs"), notice(chains.map(Link::chain).collect(), "chain", "chains")];
    notices.into_iter().flatten().collect()
}
