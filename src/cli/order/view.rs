//! Orders as people read them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::answers::{LogPart, Order, Step};
use super::terminal::line;

/// Of a payload or a cell.
const MOST_CHARS_SHOWN: usize = 2000;
/// A longer cell pushes its own row aside, rather than all of them.
const WIDEST_COLUMN: usize = 48;

pub fn id(order: &Order) -> String {
    format!("{}\n", line(&order.id))
}

pub fn status(order: &Order) -> String {
    format!("{}  {}\n", line(&order.id), order.status)
}

pub fn row(order: &Order) -> [String; 6] {
    let runs = order.job_chain.clone().or(order.job.clone()).unwrap_or_default();
    let (id, state, title) = (order.id.clone(), order.state.clone(), order.title.clone());
    [id, order.status.to_string(), runs, state, time(order.created), title]
}

pub fn listing(rows: Vec<[String; 6]>) -> String {
    table(&["ID", "STATUS", "CHAIN", "STATE", "ADDED", "TITLE"], rows)
}

pub fn log(part: &LogPart) -> String {
    let heading = format!("--- {}, task {}\n", line(&part.job), part.task);
    let end = if part.text.ends_with('\n') { "" } else { "\n" };
    [if part.offset == 0 { &heading } else { "" }, &part.text, end].concat()
}

pub fn whole(order: &Order) -> String {
    let mut sections = vec![facts(order)];
    if !order.params.is_empty() {
        let rows = order.params.iter().map(|(name, value)| [name.clone(), value.clone()]);
        sections.push(table(&["PARAMETER", "VALUE"], rows));
    }
    if !order.steps.is_empty() {
        let headings = ["TASK", "STATE", "JOB", "STARTED", "TOOK", "RESULT"];
        sections.push(table(&headings, order.steps.iter().map(step)));
    }
    if let Some(children) = order.children.as_ref().filter(|children| !children.items.is_empty()) {
        let more = format!("For all: jobgate order list --parent {}\n", order.history_id);
        let listed = listing(children.items.iter().map(row).collect());
        sections.push(format!("CHILDREN\n{listed}{}", if children.next.is_some() { &more } else { "" }));
    }
    if !order.reports.is_empty() {
        let reports = order.reports.iter();
        let rows =
            reports.map(|report| [report.name.clone(), report.task.to_string(), report.size.to_string()]);
        sections.push(table(&["REPORT", "TASK", "BYTES"], rows));
    }
    sections.extend(payload(order));
    sections.join("\n")
}

fn facts(order: &Order) -> String {
    let facts = [
        ("Order", Some(order.id.clone())),
        ("Title", Some(order.title.clone())),
        ("Status", Some(order.status.to_string())),
        ("Error", order.error.as_ref().map(ToString::to_string)),
        ("Job chain", order.job_chain.clone()),
        ("Job", order.job.clone()),
        ("State", Some(order.state.clone())),
        ("Note", Some(order.state_text.clone())),
        ("Added", Some(time(order.created))),
        ("Next start", order.next_start.map(time)),
        ("Ended", order.ended.map(time)),
        ("History id", Some(order.history_id.to_string())),
    ];
    let known = facts.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?]));
    table(&[], known.filter(|[_, value]| !value.is_empty()))
}

fn step(step: &Step) -> [String; 6] {
    let seconds = step.ended.map(|ended| ended.duration_since(step.started).as_secs_f64());
    let result = match (&step.error, step.ended) {
        (Some(error), _) => error.to_string(),
        (None, Some(_)) => "ok".to_owned(),
        (None, None) => "running".to_owned(),
    };
    let took = seconds.map(|seconds| format!("{seconds:.3} s")).unwrap_or_default();
    [step.task.to_string(), step.state.clone(), step.job.clone(), time(step.started), took, result]
}

fn payload(order: &Order) -> Option<String> {
    let json = order.payload.as_ref()?.get();
    let heading = format!("PAYLOAD {}", line(order.payload_type.as_deref()?));
    if order.payload_encoding.is_some() {
        return Some(format!("{heading}\n(binary; --json has it in base64)\n"));
    }
    let text: String = serde_json::from_str(json).unwrap_or_else(|_| json.to_owned());
    Some(format!("{heading}\n{}\n", shortened(text.trim_end())))
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MOST_CHARS_SHOWN) {
        Some((end, _)) => format!("{} (cut short; --json has all of it)", &text[..end]),
        None => text.to_owned(),
    }
}

fn time(time: Timestamp) -> String {
    format!("{:.0}", TimeZone::system().to_datetime(time)).replace('T', " ")
}

fn table<const N: usize>(headings: &[&str], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let headings = (!headings.is_empty()).then(|| std::array::from_fn(|column| headings[column].to_owned()));
    let rows = rows.into_iter().map(|row| row.map(|cell| line(&shortened(&cell))));
    let rows: Vec<[String; N]> = headings.into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count().min(WIDEST_COLUMN)).max().unwrap_or(0)
    });
    let mut text = String::new();
    for row in &rows {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        text.extend([cells.join("  ").trim_end(), "\n"]);
    }
    text
}
