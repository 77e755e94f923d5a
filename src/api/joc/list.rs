//! `/joc/api/orders`.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::call::Call;
use crate::api::gateway::Gateway;
use crate::api::json_input::read_body;
use crate::api::rejection::Rejection;
use crate::model::history::{MAX_LISTED, OrderFilter};
use crate::model::order::{Kind, Order, Phase, Status, Target};
use crate::model::path::ObjectPath;

const MOST_LISTED: usize = 10_000;

/// A condition that was passed over would list too much, so any other member is refused.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Wanted {
    controller_id: String,
    order_ids: Vec<String>,
    workflow_ids: Vec<WorkflowId>,
    states: Vec<State>,
    limit: Option<i64>,
    #[serde(rename = "compact")]
    _compact: IgnoredAny,
}

#[derive(Deserialize)]
struct WorkflowId {
    path: ObjectPath,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum State {
    Pending,
    Scheduled,
    Waiting,
    Running,
    Suspended,
    Finished,
    Failed,
    Cancelled,
}

impl State {
    fn of(order: &Order) -> Self {
        match (order.status(), order.phase) {
            (Status::Queued, Phase::Parked) => Self::Pending,
            (Status::Queued, Phase::Until(_)) if order.progress.started.is_none() => Self::Scheduled,
            (Status::Queued, _) => Self::Waiting,
            (Status::Running, _) => Self::Running,
            (Status::Suspended, _) => Self::Suspended,
            (Status::Succeeded, _) => Self::Finished,
            (Status::Failed, _) => Self::Failed,
            (Status::Cancelled, _) => Self::Cancelled,
        }
    }

    fn status(self) -> Status {
        match self {
            Self::Pending | Self::Scheduled | Self::Waiting => Status::Queued,
            Self::Running => Status::Running,
            Self::Suspended => Status::Suspended,
            Self::Finished => Status::Succeeded,
            Self::Failed => Status::Failed,
            Self::Cancelled => Status::Cancelled,
        }
    }
}

impl Wanted {
    /// Searches that share no order, and together find all that match.
    fn searches(&self) -> Vec<OrderFilter> {
        let mut any = OrderFilter { kind: Some(Kind::Order), limit: MAX_LISTED, ..OrderFilter::default() };
        if !self.order_ids.is_empty() {
            let ids: IndexSet<_> = self.order_ids.iter().collect();
            return ids.into_iter().map(|id| OrderFilter { id: Some(id.clone()), ..any.clone() }).collect();
        }
        if let [only] = &self.workflow_ids[..] {
            any.target = Some(Target::Chain(only.path.clone()));
        }
        let is_wanted = |status: &Status| match self.states.is_empty() {
            true => !status.has_ended(),
            false => self.states.iter().any(|state| state.status() == *status),
        };
        let statuses = Status::ALL.into_iter().filter(is_wanted);
        statuses.map(|status| OrderFilter { status: Some(status), ..any.clone() }).collect()
    }

    fn matches(&self, order: &Order) -> bool {
        let is_in = |workflow: &WorkflowId| workflow.path == *order.home().path();
        (self.workflow_ids.is_empty() || self.workflow_ids.iter().any(is_in))
            && (self.states.is_empty() || self.states.contains(&State::of(order)))
    }
}

pub(super) async fn orders(gateway: &Gateway, call: &Call) -> Result<Value, Rejection> {
    let wanted: Wanted = read_body(call, &gateway.engine.definitions().settings.limits)?;
    super::check_controller(gateway, &wanted.controller_id)?;
    if wanted.order_ids.len().max(wanted.workflow_ids.len()).max(wanted.states.len()) > MAX_LISTED {
        return Err(Rejection::bad_request(format!("a list of conditions has at most {MAX_LISTED} entries")));
    }
    // JS7 takes -1 for no limit.
    let limit = wanted.limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(MOST_LISTED);
    let limit = limit.min(MOST_LISTED);
    // By history id, since an order that changes its status meanwhile is found twice.
    let mut found = BTreeMap::new();
    for mut search in wanted.searches() {
        while found.len() < limit {
            let page = gateway.engine.orders(search.clone()).await?;
            let matching = page.orders.iter().filter(|order| wanted.matches(order)).take(limit - found.len());
            found.extend(matching.map(|order| (order.history_id, shown(order))));
            search.cursor = page.next;
            if page.next.is_none() {
                break;
            }
        }
    }
    let (now, orders) = (super::now(), Value::Array(found.into_values().collect()));
    Ok(json!({ "deliveryDate": now, "surveyDate": now, "orders": orders }))
}

fn shown(order: &Order) -> Value {
    let state = State::of(order);
    let severity = if matches!(state, State::Failed | State::Cancelled) { 2 } else { 1 };
    let start = order.progress.started.or(order.wake_at()).unwrap_or(order.created);
    json!({
        "orderId": order.id,
        "workflowId": { "path": order.home().path() },
        "state": { "severity": severity, "_text": state },
        "label": order.place.state,
        "scheduledFor": (state != State::Pending).then(|| start.as_millisecond()),
        "scheduledNever": state == State::Pending,
        "hasChildOrders": order.progress.children > 0,
        "isContinuable": matches!(state, State::Suspended | State::Scheduled | State::Pending),
        "isSuspendible": !order.has_ended() && !order.suspended,
        "priority": order.priority,
    })
}
