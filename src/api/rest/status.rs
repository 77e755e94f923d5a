//! The gateway as a whole: its load, its nodes, its problems, and who did what.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::orders::Run;
use super::{Answer, Page, Request, ok};
use crate::api::backlog::Backlog;
use crate::api::rejection::Rejection;
use crate::api::search::{ONE_TARGET, coming_starts};
use crate::model::history::Activity;
use crate::model::order::Target;

const ACTIVITY_SHOWN: SignedDuration = SignedDuration::from_hours(1);

impl Request<'_> {
    pub(super) async fn overview(self) -> Answer {
        self.takes(&[])?;
        let (engine, config) = (&self.gateway.engine, self.gateway.config.current());
        let overview = engine.overview().await?;
        let live = Backlog::of_all(&overview);
        let minutes = engine.activity(Timestamp::now() - ACTIVITY_SHOWN).await?;
        let activity = minutes.iter().map(|Activity { minute, succeeded, failed }| {
            json!({ "minute": minute, "succeeded": succeeded, "failed": failed })
        });
        ok(&json!({
            "id": config.definitions.settings.id,
            "version": env!("CARGO_PKG_VERSION"),
            "started": engine.started(),
            "store": engine.store_name(),
            "ready": engine.is_ready() && !self.gateway.is_stopping(),
            "paused": overview.switches.paused,
            "orders": live,
            "backlog": live.ready,
            "running_steps": overview.running.len(),
            "configuration_errors": config.problems.iter().filter(|problem| problem.is_error()).count(),
            "activity": activity.collect::<Vec<_>>(),
        }))
    }

    pub(super) async fn starts(self) -> Answer {
        self.takes(&["job_chain", "job", "limit", "cursor"])?;
        let target = match (self.path("job_chain"), self.path("job")) {
            (Some(_), Some(_)) => return Err(Rejection::bad_request(ONE_TARGET)),
            (chain, job) => chain.map(Target::Chain).or(job.map(Target::Job)),
        };
        let (orders, next) = coming_starts(self.gateway, self.call, target, self.limit()?).await?;
        ok(&Page { items: orders.iter().map(Run::brief).collect(), next })
    }

    pub(super) async fn nodes(self) -> Answer {
        let nodes = self.gateway.engine.nodes().await?;
        ok(&self.page(nodes, |node| json!({ "id": node.id, "name": node.name, "started": node.started }))?)
    }

    pub(super) async fn audit(self) -> Answer {
        self.takes(&["history_id", "limit", "cursor"])?;
        let history_id = self.number("history_id", 1..=i64::MAX)?;
        let (before, limit) = (self.number("cursor", 0..=i64::MAX)?, self.limit()?);
        let entries = self.gateway.engine.audit(history_id, before, limit).await?;
        let next = entries.get(limit - 1).map(|(id, _)| *id);
        ok(&Page { items: entries.into_iter().map(|(_, entry)| entry).collect(), next })
    }

    pub(super) fn problems(self) -> Answer {
        let config = self.gateway.config.current();
        ok(&self.page(config.problems.iter().collect(), |problem| {
            json!({
                "file": problem.file.as_ref().map(|file| config.context.file_name(file)),
                "line": problem.line,
                "severity": if problem.is_error() { "error" } else { "warning" },
                "code": problem.code.as_str(),
                "text": config.context.without_paths(&problem.text),
            })
        })?)
    }
}
