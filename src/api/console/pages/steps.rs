//! Tables of steps: those of an order on a timeline, and those of a job.

use crate::api::console::parts::{Cell, Link, Table, Tone};
use crate::api::console::text::{brief, count, elapsed};
use crate::api::console::view::View;
use crate::model::order::Status;
use crate::model::task::Task;

const MOST_ON_TIMELINE: usize = 50;
/// In percent, so that an instant step still shows.
const SHORTEST_BAR: f64 = 1.5;

/// The step whose log is shown: the one asked for, or else the likeliest to be looked for.
pub fn chosen(view: &View<'_>, steps: &[Task], status: Status) -> Option<usize> {
    let asked = view.number::<i64>("step").ok().and_then(|id| steps.iter().position(|step| step.id == id));
    let failed = || steps.iter().rposition(|step| step.error.is_some()).filter(|_| status == Status::Failed);
    asked.or_else(failed).or(steps.len().checked_sub(1))
}

/// The stretch of steps that holds the chosen one.
pub fn timeline(view: &View<'_>, steps: &[Task], chosen: usize) -> Table {
    let end = steps.len() - (steps.len().saturating_sub(chosen + 1)) / MOST_ON_TIMELINE * MOST_ON_TIMELINE;
    let start = end.saturating_sub(MOST_ON_TIMELINE);
    let shown = &steps[start..end];
    let began = shown.first().map_or(view.now, |step| step.started);
    let ended = shown.iter().map(|step| step.ended.unwrap_or(view.now)).max().unwrap_or(began);
    let span = ended.duration_since(began).as_secs_f64().max(f64::EPSILON);
    let percent = |time: jiff::Timestamp| 100.0 * time.duration_since(began).as_secs_f64() / span;
    let row = |step: &Task| {
        let start = percent(step.started).clamp(0.0, 100.0 - SHORTEST_BAR);
        let length = (percent(step.ended.unwrap_or(view.now)) - start).max(SHORTEST_BAR);
        let bar = Cell::Bar { start, length, tone: status(step).into() };
        let name = if step.state.is_empty() { step.job.name() } else { &step.state };
        row(view, step, name, Link::job(&step.job), bar)
    };
    let columns = [
        ("Result", ""),
        ("Step", "main"),
        ("Job", "wide"),
        ("Timeline", "bar"),
        ("Began", "number wide"),
        ("Took", "number wide"),
    ];
    let mut table = Table::new("Steps", &columns, shown.iter().map(row));
    if shown.len() < steps.len() {
        table.summary = format!("{} to {} of {}", count(start + 1), count(end), count(steps.len()));
    }
    let earlier = start.checked_sub(1).map(|last| link("Earlier steps", &steps[last]));
    table.links = earlier.into_iter().chain(steps.get(end).map(|next| link("Later steps", next))).collect();
    Table { current: Some(chosen - start), ..table }
}

pub fn history(view: &View<'_>, steps: &[Task]) -> Table {
    let row = |step: &Task| {
        let place = step.chain.as_ref().map_or_else(|| Link::job(&step.job), Link::chain);
        row(view, step, &format!("Task {}", step.public_id()), place, Cell::text(&step.state))
    };
    let columns = [
        ("Result", ""),
        ("Step", "main"),
        ("Chain or job", "wide"),
        ("State", "wide"),
        ("Began", "number"),
        ("Took", "number wide"),
    ];
    Table::new("History", &columns, steps.iter().map(row))
}

fn row(view: &View<'_>, step: &Task, name: &str, place: Link, detail: Cell) -> Vec<Cell> {
    let name = match &step.error {
        Some(error) => Cell::Noted(link(name, step), brief(&error.text), Tone::Bad),
        None => Cell::Noted(link(name, step), brief(&step.state_text), Tone::Quiet),
    };
    let took = Cell::Text(elapsed(step.started, step.ended.unwrap_or(view.now)));
    vec![Cell::status(status(step)), name, Cell::Link(place), detail, view.time(step.started), took]
}

fn link(text: &str, step: &Task) -> Link {
    Link::new(text, format!("order?run={}&step={}", step.history_id, step.id))
}

fn status(step: &Task) -> Status {
    match step {
        Task { ended: None, .. } => Status::Running,
        Task { error: Some(_), .. } => Status::Failed,
        _ => Status::Succeeded,
    }
}
