//! Compares what the clients were told with what the jobs recorded and what the history holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jobgate::document::xml::{Document, Limits, Node};

use crate::clients::Told;
use crate::site::Site;
use crate::support::{Server, eventually};

#[derive(Debug, PartialEq, Eq)]
pub enum Violation {
    /// It was acknowledged, or it ran, and the history does not have it.
    Lost(String),
    /// No job ever fails here, so each order must end as succeeded.
    NotSucceeded(String),
    /// A step ran again after its end was committed, or the order ran twice.
    Repeated(String),
    /// The history has a finished step that no job recorded, or lacks one that a job did.
    Unrecorded(String),
    /// A job saw a limit exceeded, or another copy of its step alive.
    Overlap(String),
}

pub struct Report {
    pub violations: Vec<Violation>,
    acknowledged: usize,
    answered: usize,
    steps: usize,
    cut_off: usize,
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { violations, acknowledged, answered, steps, cut_off } = self;
        write!(out, "{acknowledged} orders acknowledged, {answered} of them with their result; ")?;
        write!(out, "{steps} steps, {cut_off} of them cut off; {} violations", violations.len())
    }
}

/// One line of the jobs' record.
struct Note<'a> {
    what: (&'a str, &'a str),
    state: &'a str,
    task: i64,
}

fn notes_by_order(record: &str) -> BTreeMap<&str, Vec<Note<'_>>> {
    let mut orders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for line in record.lines() {
        let [kind, detail, order, state, task] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("a broken note: {line}")
        };
        orders.entry(order).or_default().push(Note {
            what: (kind, detail),
            state,
            task: task.parse().unwrap(),
        });
    }
    orders
}

/// Read in this process, since a long run has tens of thousands.
struct History {
    status: String,
    /// The job, the task id, and whether it finished.
    steps: Vec<(String, i64, bool)>,
}

/// `None` if there is no such order. One that three crashes have suspended is resumed, as an operator would.
async fn ended_history(node: &Server, order: &str) -> Option<History> {
    let value = |element: Node, name| element.attribute(name).unwrap_or_default().into_owned();
    eventually(&format!("order {order} to end"), async || {
        let answer = Document::parse(&node.history(order).await.body, None, &Limits::default()).unwrap();
        let named = |name| answer.root().descendants().filter(move |element| element.name() == name);
        let status = named("order").next().map(|order| value(order, "status")).unwrap_or_default();
        match status.as_str() {
            "succeeded" | "failed" | "cancelled" => {
                let step = |entry| {
                    (
                        value(entry, "job_name"),
                        value(entry, "id").parse().unwrap(),
                        value(entry, "error") == "0",
                    )
                };
                return Some(Some(History { status, steps: named("history.entry").map(step).collect() }));
            }
            "suspended" => {
                node.try_command(&format!(
                    r#"<modify_order job_chain="work" order="{order}" suspended="no"/>"#
                ))
                .await;
            }
            _ if named("ERROR").any(|error| value(error, "code") == "SCHEDULER-162") => return Some(None),
            _ => {}
        }
        None
    })
    .await
}

pub async fn check(site: &Site, told: &[Told]) -> Report {
    let mut orders: BTreeSet<String> = told.iter().map(|told| told.order.clone()).collect();
    let mut histories = BTreeMap::new();
    // An order that nobody was told of shows in the record once it runs.
    while let Some(order) = orders.pop_first() {
        let node = &site.nodes[histories.len() % site.nodes.len()];
        histories.insert(order.clone(), ended_history(node, &order).await);
        if orders.is_empty() {
            let record = site.record();
            orders.extend(
                notes_by_order(&record)
                    .into_keys()
                    .map(str::to_owned)
                    .filter(|order| !histories.contains_key(order)),
            );
        }
    }
    let answered = told.iter().filter(|told| told.has_succeeded).count();
    let mut report =
        Report { violations: Vec::new(), acknowledged: told.len(), answered, steps: 0, cut_off: 0 };
    let record = site.record();
    let notes = notes_by_order(&record);
    for (order, history) in &histories {
        let notes = notes.get(order.as_str()).map_or(&[][..], Vec::as_slice);
        let overlaps = notes.iter().filter(|note| note.what.0 == "overlap");
        report
            .violations
            .extend(overlaps.map(|note| Violation::Overlap(format!("{order}: {}", note.what.1))));
        match history {
            Some(history) => report.compare(order, history, notes),
            None => report.violations.push(Violation::Lost(order.clone())),
        }
    }
    report
}

impl Report {
    fn compare(&mut self, order: &str, history: &History, notes: &[Note<'_>]) {
        if history.status != "succeeded" {
            self.violations.push(Violation::NotSucceeded(format!("{order}: {}", history.status)));
            return;
        }
        for state in ["prepare", "mark", "book"] {
            let steps = history.steps.iter().filter(|(job, ..)| job == state);
            let all: Vec<i64> = steps.clone().map(|(_, task, _)| *task).collect();
            let finished: Vec<i64> =
                steps.filter(|(.., has_finished)| *has_finished).map(|(_, task, _)| *task).collect();
            let place = format!("{order} at {state}");
            self.steps += all.len();
            self.cut_off += all.len() - finished.len();
            let noted = |what| {
                notes
                    .iter()
                    .filter(move |note| note.state == state && note.what == ("step", what))
                    .map(|note| note.task)
            };
            let began: Vec<i64> = noted("began").collect();
            let is_once = finished.len() == 1
                && began.iter().all(|task| *task <= finished[0])
                && began.is_sorted_by(|earlier, later| earlier < later);
            if !is_once {
                self.violations.push(Violation::Repeated(place));
            } else if !began.iter().all(|task| all.contains(task))
                || (state != "mark" && !noted("ended").any(|task| task == finished[0]))
            {
                self.violations.push(Violation::Unrecorded(place));
            }
        }
    }
}
