//! Lists of orders: searches, coming starts and deliveries.

use askama::Template;
use foldhash::HashMap;

use super::Tables;
use crate::api::console::actions::buttons;
use crate::api::console::page::Page;
use crate::api::console::parts::{Cell, Column, Link, Table, Tone};
use crate::api::console::text::{address, brief, elapsed};
use crate::api::console::view::View;
use crate::api::operations::Subject;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::api::search::{coming_starts, order_filter};
use crate::model::command::OrderRef;
use crate::model::history::{OrderFilter, OrderPage};
use crate::model::order::{Kind, Order, Status, Target};
use crate::model::path::ObjectPath;

const COLUMNS: [Column; 6] = [
    ("Status", ""),
    ("Order", "main"),
    ("Chain or job", "wide"),
    ("State", "wide"),
    ("Added", "number"),
    ("Took", "number wide"),
];
const LISTED: usize = 50;
const STARTS: usize = 100;
const RECENT: usize = 10;
const MOST_SUGGESTIONS: usize = 200;

#[derive(Template)]
#[template(path = "orders.html")]
struct Search {
    /// What the form's fields hold, by their names.
    asked: HashMap<&'static str, String>,
    statuses: Vec<&'static str>,
    chains: Vec<String>,
    /// The conditions that only links set. The form carries them along.
    carried: Vec<(&'static str, String, String)>,
    results: Table,
}

pub fn table(view: &View<'_>, title: &'static str, orders: &[Order]) -> Table {
    let row = |order: &Order| {
        let progress = &order.progress;
        let took = progress.started.map(|started| elapsed(started, progress.ended.unwrap_or(view.now)));
        vec![
            Cell::status(order.status()),
            name(order),
            Cell::Link(Link::target(&order.place.target)),
            Cell::text(&order.place.state),
            view.time(order.created),
            Cell::Text(took.unwrap_or_default()),
        ]
    };
    Table::new(title, &COLUMNS, orders.iter().map(row))
}

pub async fn of_chain(view: &View<'_>, chain: &ObjectPath) -> Result<Table, Rejection> {
    let filter =
        OrderFilter { target: Some(Target::Chain(chain.clone())), limit: RECENT, ..Default::default() };
    let search = |status| address("orders", &[("job_chain", chain.relative()), ("status", status)]);
    Ok(table(view, "Recent orders", &view.engine.orders(filter).await?.orders)
        .or_else("The chain has had no order yet.")
        .with_link("Failures", search("failed"))
        .with_link("All orders", search("")))
}

/// Beneath it stands why it failed, or else its title.
fn name(order: &Order) -> Cell {
    let link = Link::order(&order.id, order.history_id);
    match order.progress.error.as_ref().filter(|_| order.status() != Status::Succeeded) {
        Some(error) if order.title.is_empty() => Cell::Noted(link, brief(&error.text), Tone::Bad),
        Some(error) => {
            Cell::Noted(link, format!("{}: {}", brief(&order.title), brief(&error.text)), Tone::Bad)
        }
        None => Cell::Noted(link, brief(&order.title), Tone::Quiet),
    }
}

pub async fn list(view: &View<'_>) -> Result<Page, Rejection> {
    let filter = order_filter(view.gateway, view.call);
    let results = match &filter {
        Ok(filter) => {
            let found = view.engine.orders(filter.clone()).await?;
            paged(view, "orders", table(view, "", &found.orders).or_else("No order matches."), &found, filter)
        }
        Err(_) => Table::default(),
    };
    let mut chains: Vec<&str> = view.definitions.chains.keys().map(ObjectPath::relative).collect();
    chains.sort_unstable();
    let fields = ["id", "title", "param", "job_chain", "status", "from", "before"];
    let carried = ["job", "state", "kind", "parent", "sort"].into_iter();
    let carried = carried.map(|name| (name, view.text(name), view.varied("orders", name, "")));
    let search = Search {
        asked: fields.into_iter().map(|name| (name, view.text(name))).collect(),
        statuses: ["live", "ended"].into_iter().chain(Status::ALL.map(Status::as_str)).collect(),
        chains: chains.into_iter().take(MOST_SUGGESTIONS).map(String::from).collect(),
        carried: carried.filter(|(_, value, _)| !value.is_empty()).collect(),
        results,
    };
    let page = Page::new("Orders", "Orders", search);
    Ok(match filter {
        Err(rejection) => page.refusing(&rejection),
        // A search by text stops at another place each time.
        Ok(filter) if filter.cursor.is_some() || filter.title.is_some() || filter.param.is_some() => page,
        Ok(_) => page.refreshed_every(5),
    })
}

fn paged(view: &View<'_>, page: &str, mut table: Table, found: &OrderPage, filter: &OrderFilter) -> Table {
    if filter.cursor.is_some() {
        table = table.with_link("First page", view.varied(page, "cursor", ""));
    }
    let Some(next) = found.next else { return table };
    let text = match (found.orders.len() == filter.limit, filter.oldest_first) {
        (true, _) => "Next page",
        (false, true) => "Search further",
        (false, false) => "Search further back",
    };
    let table = table.or_else("None so far, but there is more history to search.");
    table.with_link(text, view.varied(page, "cursor", &next.to_string()))
}

/// The search box takes an id, `name=value` or part of a title.
pub async fn find(view: &View<'_>) -> Result<Reply, Rejection> {
    let wanted = view.text("q");
    let wanted = wanted.trim();
    let by_id = OrderFilter { id: Some(wanted.to_owned()), limit: 2, ..OrderFilter::default() };
    let name = match &view.engine.orders(by_id).await?.orders[..] {
        [only] => return Ok(Reply::see_other(&Link::order("", only.history_id).href)),
        [_, ..] => "id",
        [] if wanted.contains('=') => "param",
        [] => "title",
    };
    Ok(Reply::see_other(&address("orders", &[(name, wanted)])))
}

pub async fn starts(view: &View<'_>) -> Result<Page, Rejection> {
    let (orders, next) = coming_starts(view.gateway, view.call, None, STARTS).await?;
    let mut table = start_table(view, &orders).or_else("Nothing is waiting for a time.");
    table.links.extend(next.map(|next| Link::new("Later starts", address("starts", &[("cursor", &next)]))));
    let mut page = Page::new("Starts", "Coming starts", Tables { wanted: None, tables: vec![table] });
    page.subtitle = "Scheduled runs, delayed orders and repeats after a failure, soonest first".to_owned();
    Ok(page.refreshed_every(5))
}

fn start_table(view: &View<'_>, orders: &[Order]) -> Table {
    let row = |order: &Order| {
        let time = order.wake_at()?;
        Some(vec![
            view.time(time),
            Cell::Text(if order.suspended { "suspended".to_owned() } else { elapsed(view.now, time) }),
            name(order),
            Cell::Link(Link::target(&order.place.target)),
            Cell::text(&order.place.state),
        ])
    };
    let columns = [("At", ""), ("In", "wide"), ("Order", "main"), ("Chain or job", ""), ("State", "wide")];
    Table::new("", &columns, orders.iter().filter_map(row))
}

pub async fn deliveries(view: &View<'_>) -> Result<Page, Rejection> {
    let deliveries = OrderFilter { kind: Some(Kind::Delivery), limit: LISTED, ..OrderFilter::default() };
    let filter =
        OrderFilter { status: Some(Status::Failed), cursor: view.number("cursor").ok(), ..deliveries };
    let found = view.engine.orders(filter.clone()).await?;
    let row = |order: &Order| {
        let subject = Subject::Order(OrderRef::History(order.history_id));
        vec![
            name(order),
            Cell::Link(Link::target(&order.place.target)),
            Cell::Text(order.progress.steps.to_string()),
            view.time(order.progress.ended.unwrap_or(order.created)),
            buttons(view, &subject, &[("retry", "Send again")]),
        ]
    };
    let columns = [
        ("Delivery", "main"),
        ("Job", "wide"),
        ("Tries", "number wide"),
        ("Given up", "number wide"),
        ("", ""),
    ];
    let table = Table::new("", &columns, found.orders.iter().map(row)).or_else("No delivery has failed.");
    let table = paged(view, "deliveries", table, &found, &filter)
        .with_link("Those still being tried", "orders?kind=delivery&status=live");
    let mut page = Page::new("Deliveries", "Failed deliveries", Tables { wanted: None, tables: vec![table] });
    page.subtitle = "Notifications, callbacks and forwarded results that have used up their tries".to_owned();
    Ok(page)
}
