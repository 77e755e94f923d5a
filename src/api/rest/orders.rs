//! Finding, showing and changing orders.

use std::time::Duration;

use http::StatusCode;
use jiff::Timestamp;
use serde::Serialize;

use super::{Answer, Page, Request, ok};
use crate::api::operations::Subject;
use crate::api::order_json::OrderJson;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::api::search::order_filter;
use crate::document::offload;
use crate::engine::{self, Until, Wait};
use crate::model::command::{OrderRef, Refusal};
use crate::model::history::{OrderDetail, OrderFilter, OrderPage, ReportInfo};
use crate::model::order::{Kind, Order, Target};

/// The rest are found by searching for their `parent`.
const CHILDREN_SHOWN: usize = 50;

/// What a service's caller sees of an order, and what only an operator does.
#[derive(Serialize)]
pub(super) struct Run<'a> {
    history_id: i64,
    kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    service: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_start: Option<Timestamp>,
    priority: i32,
    #[serde(flatten)]
    order: OrderJson<'a>,
}

impl<'a> Run<'a> {
    pub fn brief(order: &'a Order) -> Self {
        Self {
            history_id: order.history_id,
            kind: order.origin.kind,
            job: match &order.place.target {
                Target::Job(job) => Some(job.relative()),
                Target::Chain(_) => None,
            },
            parent: order.origin.parent.as_ref().map(|parent| parent.history_id),
            subject: order.origin.subject,
            service: order.origin.caller.as_ref().map(|caller| caller.service.as_str()),
            next_start: order.wake_at(),
            priority: order.priority,
            order: OrderJson::brief(order),
        }
    }
}

#[derive(Serialize)]
struct WholeRun<'a> {
    #[serde(flatten)]
    run: Run<'a>,
    children: Page<Run<'a>>,
    reports: Vec<ReportJson<'a>>,
}

#[derive(Serialize)]
struct ReportJson<'a> {
    task: i64,
    name: &'a str,
    media_type: &'a str,
    size: usize,
}

impl<'a> ReportJson<'a> {
    fn of(report: &'a ReportInfo) -> Self {
        Self { task: report.task, name: &report.name, media_type: &report.media_type, size: report.size }
    }
}

fn listed(page: &OrderPage) -> Page<Run<'_>> {
    Page { items: page.orders.iter().map(Run::brief).collect(), next: page.next }
}

impl Request<'_> {
    pub(super) async fn search(self, kind: Option<Kind>) -> Answer {
        let filter = order_filter(self.gateway, self.call)?;
        ok(&listed(&self.gateway.engine.orders(OrderFilter { kind: kind.or(filter.kind), ..filter }).await?))
    }

    /// The latest run with this id, unless the query names another, without its contents. `more` is what else
    /// the query may hold.
    pub(super) async fn find(self, id: &str, more: &[&str]) -> Result<OrderDetail, Rejection> {
        self.takes(&[&["job_chain", "history_id"], more].concat())?;
        let wanted = match self.number("history_id", 1..=i64::MAX)? {
            Some(history_id) => OrderRef::History(history_id),
            None => self.latest_run(id).await?,
        };
        let detail = self.gateway.engine.order_within(wanted, 0).await?;
        let target = self.path("job_chain").map(Target::Chain);
        let named = OrderFilter { id: Some(id.to_owned()), target, ..OrderFilter::default() };
        if !named.matches(&detail.order) {
            return Err(Refusal::UnknownOrder(id.to_owned()).into());
        }
        Ok(detail)
    }

    /// The engine looks ids up in chains only, so a task or a delivery takes a search.
    async fn latest_run(self, id: &str) -> Result<OrderRef, Rejection> {
        let chain = self.path("job_chain");
        if chain.is_none() {
            let search = OrderFilter { id: Some(id.to_owned()), limit: 1, ..OrderFilter::default() };
            let latest = self.gateway.engine.orders(search).await?.orders.pop();
            if let Some(task) = latest.filter(|order| order.chain().is_none()) {
                return Ok(OrderRef::History(task.history_id));
            }
        }
        Ok(OrderRef::by_id(id, chain))
    }

    pub(super) async fn show_order(self, id: &str) -> Answer {
        let (wait, found) = (self.wait()?, self.find(id, &["wait"]).await?.order);
        self.whole(StatusCode::OK, &self.after(wait.filter(|_| !found.has_ended()), &found).await?).await
    }

    pub(super) async fn act_on_order(self, id: &str, action: &str) -> Answer {
        let (wait, found) = (self.wait()?, self.find(id, &["wait"]).await?.order);
        let subject = Subject::Order(OrderRef::History(found.history_id));
        let changed = subject.perform(action, self.gateway, self.call).await?;
        self.changed(&changed.unwrap_or(found), wait).await
    }

    /// The order after a change: 200 if it has ended, and 202 if it has not.
    pub(super) async fn changed(self, order: &Order, wait: Option<Duration>) -> Answer {
        let status = |order: &Order| if order.has_ended() { StatusCode::OK } else { StatusCode::ACCEPTED };
        let shown = async {
            let detail = self.after(wait, order).await?;
            self.whole(status(&detail.order), &detail).await
        };
        // The change is on disk, so a failed read must not tell the caller to send it again.
        shown.await.or_else(|_| Ok(Reply::json(status(order), &Run::brief(order))))
    }

    async fn after(self, wait: Option<Duration>, order: &Order) -> Result<OrderDetail, engine::Error> {
        let (engine, order) = (&self.gateway.engine, OrderRef::History(order.history_id));
        match wait {
            Some(timeout) => {
                engine.wait(order, Wait { until: Until::Ended, timeout, cancel_unbegun: false }).await
            }
            None => engine.order(order).await,
        }
    }

    async fn whole(self, status: StatusCode, detail: &OrderDetail) -> Answer {
        let (engine, order) = (&self.gateway.engine, &detail.order);
        let of_parent = OrderFilter {
            parent: Some(order.history_id),
            oldest_first: true,
            limit: CHILDREN_SHOWN,
            ..OrderFilter::default()
        };
        let (children, reports) = (engine.orders(of_parent).await?, engine.reports(order.history_id).await?);
        Ok(offload(detail.contents.size(), || {
            let run = Run { order: OrderJson::full(detail), ..Run::brief(order) };
            let reports = reports.iter().map(ReportJson::of).collect();
            Reply::json(status, &WholeRun { run, children: listed(&children), reports })
        }))
    }

    pub(super) async fn payload(self, id: &str) -> Answer {
        let found = self.find(id, &[]).await?.order;
        let payload = self.after(None, &found).await?.contents.payload;
        let payload = payload.ok_or_else(|| Rejection::not_found(format!("order `{id}` has no payload")))?;
        Ok(Reply::download("payload", payload.bytes))
    }

    pub(super) async fn report(self, id: &str, task: &str, name: &str) -> Answer {
        let absent = || Rejection::not_found(format!("order `{id}` has no report `{name}` of task {task}"));
        let history_id = self.find(id, &[]).await?.order.history_id;
        let task = task.parse().map_err(|_| absent())?;
        let report = self.gateway.engine.report(history_id, task, name.to_owned()).await?;
        Ok(Reply::download(name, report.ok_or_else(absent)?.bytes))
    }
}
