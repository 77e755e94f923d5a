//! `/metrics`. Requests are counted as they end, and the rest is read from the engine at each scrape.

use std::collections::BTreeMap;
use std::time::Duration;

use http::StatusCode;
use jiff::Timestamp;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::Server;
use crate::api::backlog::Backlog;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::engine::{self, Counts, Engine};
use crate::model::history::OrderFilter;
use crate::model::order::{Status, Target};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const SECONDS: [f64; 14] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0, 300.0];
/// How many of the oldest queued orders are searched for one that waits only for a free task.
const OLDEST_SEARCHED: usize = 200;

#[derive(Clone, Debug, Hash, PartialEq, Eq, EncodeLabelSet)]
struct Answered {
    route: String,
    status: u16,
}

pub struct Metrics {
    requests: Family<Answered, Counter>,
    latency: Family<[(&'static str, String); 1], Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Family::default(),
            latency: Family::new_with_constructor(|| Histogram::new(SECONDS)),
        }
    }
}

impl Metrics {
    pub fn observe(&self, route: &str, status: u16, took: Duration) {
        let answered = Answered { route: label(route), status };
        self.requests.get_or_create(&answered).inc();
        self.latency.get_or_create(&[("route", answered.route)]).observe(took.as_secs_f64());
    }

    pub async fn scrape(&self, server: &Server) -> Reply {
        let engine = &server.gateway.engine;
        let mut registry = Registry::with_prefix("jobgate");
        registry.register("requests", "HTTP requests answered", self.requests.clone());
        registry.register(
            "request_duration_seconds",
            "Time from a request's head to its answer",
            self.latency.clone(),
        );
        register_state(&mut registry, server);
        register_counts(&mut registry, engine.counts());
        // The rest is wanted most when the store is away.
        if let Err(error) = register_backlog(&mut registry, engine).await {
            tracing::debug!(%error, "the metrics lack the backlog");
        }
        let mut text = String::new();
        match encode(&mut text, &registry) {
            Ok(()) => Reply::new(StatusCode::OK, OPEN_METRICS, text),
            Err(error) => Rejection::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).to_text(),
        }
    }
}

/// The client library writes a label's value as it is.
fn label(value: &str) -> String {
    match value.contains(['\\', '"', '\n']) {
        true => value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"),
        false => value.to_owned(),
    }
}

fn register_state(registry: &mut Registry, server: &Server) {
    let (gateway, in_flight) = (&server.gateway, server.budget.in_flight());
    let errors = gateway.config.current().problems.iter().filter(|problem| problem.is_error()).count();
    for (name, help, value) in [
        ("ready", "Whether /ready answers 200", usize::from(gateway.engine.is_ready())),
        ("requests_in_flight", "Requests being read or answered", in_flight.requests),
        ("bytes_in_flight", "Memory that their bodies hold", in_flight.bytes),
        ("configuration_errors", "Errors that `jobgate check` would list", errors),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
}

fn register_counts(registry: &mut Registry, counts: Counts) {
    registry.register("orders_added", "Orders accepted", ConstCounter::new(counts.orders_added));
    let mut by_outcome = |name, help, outcomes: &[(&'static str, u64)]| {
        let family = Family::<_, Counter>::default();
        for (outcome, count) in outcomes {
            family.get_or_create(&[("outcome", *outcome)]).inc_by(*count);
        }
        registry.register(name, help, family);
    };
    let orders = [
        ("succeeded", counts.orders_succeeded),
        ("failed", counts.orders_failed),
        ("cancelled", counts.orders_cancelled),
    ];
    by_outcome("orders_ended", "Orders ended", &orders);
    by_outcome(
        "steps",
        "Steps ended",
        &[("succeeded", counts.steps_succeeded), ("failed", counts.steps_failed)],
    );
    by_outcome(
        "commits",
        "Commits to the store",
        &[("succeeded", counts.commits), ("failed", counts.failed_commits)],
    );
}

async fn register_backlog(registry: &mut Registry, engine: &Engine) -> Result<(), engine::Error> {
    let overview = engine.overview().await?;
    let mut live = BTreeMap::<(&Target, Status), usize>::new();
    for (group, count) in &overview.groups {
        *live.entry((&group.place.target, group.status)).or_default() += count;
    }
    let orders = Family::<_, Gauge>::default();
    for ((target, status), count) in live {
        let kind = if target.chain().is_some() { "job_chain" } else { "job" };
        let labels = [(kind, label(target.path().as_str())), ("status", status.to_string())];
        orders.get_or_create(&labels).set(count as i64);
    }
    registry.register("orders", "Orders that have not ended", orders);

    let waiting = Backlog::of_all(&overview).ready;
    let age = if waiting == 0 { 0.0 } else { backlog_age(engine).await? };
    registry.register("backlog", "Orders that wait only for a free task", ConstGauge::new(waiting as i64));
    registry.register("backlog_age_seconds", "Time since the oldest of them was added", ConstGauge::new(age));
    Ok(())
}

async fn backlog_age(engine: &Engine) -> Result<f64, engine::Error> {
    let filter = OrderFilter {
        status: Some(Status::Queued),
        ended: Some(false),
        oldest_first: true,
        limit: OLDEST_SEARCHED,
        ..OrderFilter::default()
    };
    let oldest = engine.orders(filter).await?.orders.into_iter().find(|order| order.is_ready());
    Ok(oldest.map_or(0.0, |order| Timestamp::now().duration_since(order.created).as_secs_f64()))
}
