//! The commands that only read.

use super::what::{Detail, What};
use super::{Instruction, owned, path, required_path};
use crate::config::element::Element;
use crate::config::problem::Code;
use crate::config::reading::Kind;
use crate::model::command::OrderRef;
use crate::model::history::{MAX_LISTED, TaskRange};
use crate::model::path::ObjectPath;
use crate::model::words;

const USUAL_TASK_HISTORY: usize = 10;
const USUAL_ORDER_HISTORY: usize = 20;
const ALL_OF_AN_ORDER: &[Detail] = &[Detail::Payload, Detail::Log, Detail::RunTime];
const ALL_OF_A_JOB: &[Detail] = &[Detail::TaskQueue, Detail::JobOrders, Detail::Description];

#[derive(Clone, Debug)]
pub enum Show {
    Order {
        order: OrderRef,
        what: What,
    },
    /// `<show_history>` of an order.
    OrderHistory {
        order: OrderRef,
        what: What,
    },
    JobHistory {
        job: ObjectPath,
        entries: JobHistory,
        what: What,
    },
    Task {
        id: i64,
        what: What,
    },
    /// With a chain, only that chain's orders are listed.
    Job {
        job: ObjectPath,
        chain: Option<ObjectPath>,
        view: View,
    },
    Jobs(View),
    Chain {
        chain: ObjectPath,
        view: View,
    },
    Chains(View),
    /// With no subsystems, all of them.
    State {
        folder: ObjectPath,
        subsystems: Vec<String>,
        view: View,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum JobHistory {
    Task(i64),
    Range(TaskRange),
}

/// How much a listing shows.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub what: What,
    pub max_orders: usize,
    pub max_order_history: usize,
    pub max_task_history: usize,
}

impl View {
    fn read(element: &Element<'_>, all: &[Detail]) -> Self {
        let what = What::read(element, all);
        let order_history = if what.has(Detail::OrderHistory) { USUAL_ORDER_HISTORY } else { 0 };
        Self {
            what,
            max_orders: count(element, "max_orders").unwrap_or(MAX_LISTED),
            max_order_history: count(element, "max_order_history").unwrap_or(order_history),
            max_task_history: count(element, "max_task_history").unwrap_or(USUAL_TASK_HISTORY),
        }
    }
}

pub(super) fn order(element: &Element<'_>) -> Option<Instruction> {
    let what = What::read(element, ALL_OF_AN_ORDER);
    let chain = path(element, "job_chain", Kind::Chain);
    let order = match element.integer("history_id") {
        Some(history_id) => {
            element.ignore(&["order"]);
            OrderRef::History(history_id)
        }
        None => OrderRef::by_id(element.need("order", owned)?, chain),
    };
    Some(Instruction::Show(Show::Order { order, what }))
}

pub(super) fn history(element: &Element<'_>) -> Option<Instruction> {
    let what = What::read(element, &[Detail::Log]);
    let (order, job) = (owned(element, "order"), path(element, "job", Kind::Job));
    let show = match (order, job) {
        (None, Some(job)) => Show::JobHistory { job, entries: read_entries(element), what },
        (order, _) => {
            let chain = path(element, "job_chain", Kind::Chain);
            let Some(id) = order.or(owned(element, "id")) else {
                element.error(Code::Syntax, "<show_history> needs `order` or `job`; add one");
                return None;
            };
            Show::OrderHistory { order: OrderRef::by_id(id, chain), what }
        }
    };
    Some(Instruction::Show(show))
}

fn read_entries(element: &Element<'_>) -> JobHistory {
    match (element.integer("id"), count(element, "prev"), count(element, "next")) {
        (id, _, Some(next)) => JobHistory::Range(TaskRange::After(id.unwrap_or(0), next)),
        (Some(id), None, None) => JobHistory::Task(id),
        (id, prev, None) => JobHistory::Range(TaskRange::Before(id, prev.unwrap_or(USUAL_TASK_HISTORY))),
    }
}

pub(super) fn task(element: &Element<'_>) -> Option<Instruction> {
    let what = What::read(element, &[Detail::Log]);
    Some(Instruction::Show(Show::Task { id: element.need("id", Element::integer)?, what }))
}

pub(super) fn job(element: &Element<'_>) -> Option<Instruction> {
    let mut view = View::read(element, &[ALL_OF_A_JOB, &[Detail::Log, Detail::TaskHistory]].concat());
    view.what = view.what.with(&[Detail::TaskQueue]);
    let chain = path(element, "job_chain", Kind::Chain);
    Some(Instruction::Show(Show::Job { job: required_path(element, "job", Kind::Job)?, chain, view }))
}

pub(super) fn jobs(element: &Element<'_>) -> Option<Instruction> {
    Some(Instruction::Show(Show::Jobs(View::read(element, ALL_OF_A_JOB))))
}

pub(super) fn chain(element: &Element<'_>) -> Option<Instruction> {
    let mut view = View::read(element, &[Detail::Payload]);
    view.what = view.what.with(&[Detail::JobChainOrders]);
    Some(Instruction::Show(Show::Chain { chain: required_path(element, "job_chain", Kind::Chain)?, view }))
}

pub(super) fn chains(element: &Element<'_>) -> Option<Instruction> {
    Some(Instruction::Show(Show::Chains(View::read(element, &[Detail::JobChainOrders]))))
}

pub(super) fn state(element: &Element<'_>) -> Option<Instruction> {
    let view = View::read(element, &[ALL_OF_A_JOB, &[Detail::JobChainOrders]].concat());
    let folder = element.text("path").map_or_else(ObjectPath::root, ObjectPath::new);
    let subsystems = element.text("subsystems").unwrap_or_default();
    let subsystems = words(subsystems).map(str::to_lowercase).collect();
    Some(Instruction::Show(Show::State { folder, subsystems, view }))
}

/// More than a listing may hold means as many as it may.
fn count(element: &Element<'_>, name: &'static str) -> Option<usize> {
    element.parsed(name, |text| match text {
        "all" => Ok(MAX_LISTED),
        _ => text.parse().map(|count: usize| count.min(MAX_LISTED)).map_err(|_| "use a count, or `all`"),
    })
}
