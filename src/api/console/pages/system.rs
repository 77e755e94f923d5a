//! The gateway itself: its configuration's problems, its nodes, and who did what.

use askama::Template;

use super::standing;
use crate::api::console::actions::buttons;
use crate::api::console::page::Page;
use crate::api::console::parts::{Cell, Facts, Link, Notice, Table, Tone};
use crate::api::console::text::{count, counted, cut, elapsed};
use crate::api::console::view::View;
use crate::api::operations::Subject;
use crate::api::rejection::Rejection;
use crate::config::Problem;
use crate::engine::Overview;
use crate::model::history::{AuditEntry, ClusterNode};

const MOST_PROBLEMS: usize = 200;
/// On one page.
const ACTIONS: usize = 100;
const ACTIONS_OF_ORDER: usize = 20;
const LONGEST_PROBLEM: usize = 1000;

#[derive(Template)]
#[template(source = "{{ facts }}{% for table in tables %}{{ table }}{% endfor %}", ext = "html")]
struct Body {
    facts: Facts,
    tables: [Table; 3],
}

pub async fn show(view: &View<'_>) -> Result<Page, Rejection> {
    let overview = view.engine.overview().await?;
    let mut facts = Facts::default();
    facts.add("Version", Cell::text(env!("CARGO_PKG_VERSION")));
    facts.add("Store", Cell::text(view.engine.store_name()));
    facts.add("Up for", Cell::Text(elapsed(view.engine.started(), view.now)));
    facts.add("Your rights", Cell::Text(view.call.level.to_string()));
    let actions = audit(view, None).await?.or_else("Nobody has changed anything yet.");
    let body = Body { facts, tables: [problems(view), nodes(view, &overview).await?, actions] };
    let action =
        if overview.switches.paused { ("continue", "Continue") } else { ("pause", "Pause the gateway") };
    let mut page = Page::new("System", "System", body).refreshed_every(5);
    page.buttons = Some(buttons(view, &Subject::Gateway, &[action]));
    page.notices.extend(standing::pause(&overview.switches).map(|notice| Notice { link: None, ..notice }));
    Ok(page)
}

pub fn configuration_errors(view: &View<'_>) -> Option<Notice> {
    let errors = view.config.problems.iter().filter(|problem| problem.is_error()).count();
    let title = format!("The configuration has {}", counted(errors, "error"));
    let notice =
        Notice::new(Tone::Bad, title, "What has an error does not run, or keeps its last good version.");
    (errors > 0).then(|| notice.with_link(Link::new("Show", "system")))
}

fn problems(view: &View<'_>) -> Table {
    let context = &view.config.context;
    let mut problems: Vec<&Problem> = view.config.problems.iter().collect();
    problems.sort_by_key(|problem| problem.severity);
    let row = |problem: &&Problem| {
        let file = problem.file.as_ref().map(|file| context.file_name(file)).unwrap_or_default();
        vec![
            if problem.is_error() {
                Cell::Badge("error", Tone::Bad)
            } else {
                Cell::Badge("warning", Tone::Held)
            },
            Cell::code(&format!("{file}:{}", problem.line)),
            Cell::Text(cut(&context.without_paths(&problem.text), LONGEST_PROBLEM)),
        ]
    };
    let columns = [("Kind", "wide"), ("Place", ""), ("Problem", "main wrap")];
    let table = Table::new("Configuration problems", &columns, problems.iter().take(MOST_PROBLEMS).map(row));
    let summary = match problems.len() {
        ..=MOST_PROBLEMS => String::new(),
        all => format!("the first {MOST_PROBLEMS} of {}; jobgate check lists all", count(all)),
    };
    Table { summary, ..table.or_else("There are none.") }
}

async fn nodes(view: &View<'_>, overview: &Overview) -> Result<Table, Rejection> {
    let row = |node: &ClusterNode| {
        let claims = overview.running.iter().filter_map(|task| task.claim.as_ref());
        // With the embedded store there is one node, and it answers.
        let is_alive = node.lease_ends > view.now || view.engine.store_name() == "sqlite";
        vec![
            if is_alive { Cell::Badge("alive", Tone::Good) } else { Cell::Badge("silent", Tone::Bad) },
            Cell::text(&node.name),
            view.time(node.started),
            Cell::Text(count(claims.filter(|claim| claim.node == node.id).count())),
        ]
    };
    let columns = [("Status", ""), ("Node", "main"), ("Started", "number wide"), ("Running steps", "number")];
    Ok(Table::new("Nodes", &columns, view.engine.nodes().await?.iter().map(row)))
}

/// Of one order, or of the whole gateway.
pub async fn audit(view: &View<'_>, order: Option<i64>) -> Result<Table, Rejection> {
    let row = |(_, entry): &(i64, AuditEntry)| {
        let action = match entry.history_id.filter(|_| order.is_none()) {
            Some(run) => Cell::Link(Link::order(&format!("{} (run {run})", entry.action), run)),
            None => Cell::text(&entry.action),
        };
        vec![view.time(entry.time), Cell::text(&entry.actor), action]
    };
    let (page, limit) = if order.is_some() { ("order", ACTIONS_OF_ORDER) } else { ("system", ACTIONS) };
    let entries = view.engine.audit(order, view.number("before").ok(), limit).await?;
    let columns = [("When", ""), ("Who", ""), ("What", "main wrap")];
    let table = Table::new("Who did what", &columns, entries.iter().map(row));
    Ok(match entries.get(limit - 1) {
        Some((id, _)) => table.with_link("Older actions", view.varied(page, "before", &id.to_string())),
        None => table,
    })
}
