//! Jobs: the list, and each with its history.

use std::sync::Arc;

use askama::Template;

use super::{directory, standing, steps};
use crate::api::backlog::Backlog;
use crate::api::console::actions::buttons;
use crate::api::console::excerpt::Excerpt;
use crate::api::console::page::Page;
use crate::api::console::parts::{Cell, Facts, Link, Table, Tone};
use crate::api::console::text::{brief, count, elapsed};
use crate::api::console::view::View;
use crate::api::operations::Subject;
use crate::api::rejection::Rejection;
use crate::engine::Overview;
use crate::model::command::Refusal;
use crate::model::history::TaskRange;
use crate::model::job::Job;
use crate::model::order::{Order, Target};
use crate::model::path::ObjectPath;

const HISTORY_LENGTH: usize = 25;
const MOST_USES: usize = 50;
/// Finding a job's next start reads all of its queued tasks.
const MOST_SEARCHED_FOR_START: usize = 10_000;

#[derive(Template)]
#[template(path = "job.html")]
struct Body {
    facts: Facts,
    history: Table,
    uses: Table,
    source: Excerpt,
}

pub async fn list(view: &View<'_>) -> Result<Page, Rejection> {
    let overview = view.engine.overview().await?;
    let sums = Backlog::by_job(&overview, &view.definitions);
    let visible = view.definitions.jobs.values().filter(|job| job.visible);
    let listing = view.listing("jobs", visible, |job| job.path.key());
    let number = |orders| if orders == 0 { Cell::empty() } else { Cell::Text(count(orders)) };
    let row = |job: &&Arc<Job>| {
        let sum = sums.get(&job.path).copied().unwrap_or_default();
        vec![
            badge(job, &overview, sum),
            Cell::Noted(Link::job(&job.path), brief(&job.title), Tone::Quiet),
            Cell::text(if job.for_orders { "orders" } else { "starts" }),
            number(sum.running),
            number(sum.queued),
        ]
    };
    let columns =
        [("Status", ""), ("Job", "main"), ("Runs for", "wide"), ("Running", "number"), ("Queued", "number")];
    Ok(directory(view, "Jobs", listing, &columns, row).refreshed_every(5))
}

fn badge(job: &Job, overview: &Overview, sum: Backlog) -> Cell {
    match overview.switches.is_stopped(job) {
        true => Cell::Badge("stopped", Tone::Held),
        false if sum.running > 0 => Cell::Badge("running", Tone::Busy),
        false => Cell::Badge("idle", Tone::Quiet),
    }
}

pub async fn show(view: &View<'_>) -> Result<Page, Rejection> {
    let path = view.path("job");
    let job = view.definitions.jobs.get(&path).ok_or_else(|| Refusal::UnknownJob(path.clone()))?;
    let overview = view.engine.overview().await?;
    let sum = Backlog::by_job(&overview, &view.definitions).remove(&path).unwrap_or_default();
    let coming = match sum.queued {
        1..=MOST_SEARCHED_FOR_START => {
            view.engine.coming_starts(Some(Target::Job(path.clone())), None, 1).await?.orders
        }
        _ => Vec::new(),
    };
    let body = Body {
        facts: facts(view, job, sum, coming.first()),
        history: history(view, &path).await?,
        uses: uses(view, &path),
        source: Excerpt::document("Definition", job.source.xml.as_bytes()),
    };
    let is_stopped = overview.switches.is_stopped(job);
    let actions = [
        (!job.for_orders).then_some(("start", "Run now")),
        (sum.running > 0).then_some(("kill", "Kill its steps")),
        Some(if is_stopped { ("unstop", "Start the job again") } else { ("stop", "Stop the job") }),
    ];
    let mut page = Page::new("Jobs", job.path.relative(), body).refreshed_every(3);
    page.subtitle = brief(&job.title);
    page.badge = Some(badge(job, &overview, sum));
    page.buttons = Some(buttons(view, &Subject::Job(path), &Vec::from_iter(actions.into_iter().flatten())));
    page.notices.extend(standing::job_hold(view, job, &overview.switches));
    Ok(page)
}

fn facts(view: &View<'_>, job: &Job, sum: Backlog, coming: Option<&Order>) -> Facts {
    let mut facts = Facts::default();
    let limit = job.tasks.map(|tasks| format!(" of at most {}", count(tasks))).unwrap_or_default();
    facts.add("Running", Cell::Text(format!("{}{limit}", count(sum.running))));
    facts.add("Queued", Cell::Text(count(sum.queued)));
    facts.add("Next start", coming.and_then(Order::wake_at).map(|time| view.time(time)));
    let deadline = job.timeout.and_then(|timeout| view.now.checked_add(timeout).ok());
    facts.add("Timeout", deadline.map(|deadline| Cell::Text(elapsed(view.now, deadline))));
    facts.add("Process class", job.process_class.as_ref().map(|class| Cell::text(class.relative())));
    let locks: Vec<&str> = job.locks.iter().map(|used| used.lock.relative()).collect();
    facts.add("Locks", (!locks.is_empty()).then(|| Cell::text(locks.join(", "))));
    facts
}

async fn history(view: &View<'_>, job: &ObjectPath) -> Result<Table, Rejection> {
    let range = TaskRange::Before(view.number("before").ok(), HISTORY_LENGTH);
    let tasks = view.engine.tasks(job.clone(), range).await?;
    let table = steps::history(view, &tasks).or_else("No step has run.");
    Ok(match tasks.get(HISTORY_LENGTH - 1) {
        Some(last) => table.with_link("Older steps", view.varied("job", "before", &last.id.to_string())),
        None => table,
    })
}

fn uses(view: &View<'_>, job: &ObjectPath) -> Table {
    let nodes = view.definitions.chains.values().flat_map(|chain| {
        let using = chain.nodes.iter().filter(|(_, node)| node.job() == Some(job));
        using.map(|(state, _)| (&chain.path, state))
    });
    let mut nodes: Vec<_> = nodes.collect();
    nodes.sort_unstable();
    let shown = nodes.iter().take(MOST_USES);
    let rows = shown.map(|(chain, state)| vec![Cell::Link(Link::chain(chain)), Cell::text(state)]);
    Table { summary: count(nodes.len()), ..Table::new("Used at", &[("Chain", "main"), ("State", "")], rows) }
}
