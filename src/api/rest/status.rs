//! The gateway as a whole: its load, its nodes, its problems, and who did what.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::objects::Counts;
use super::orders::Run;
use super::{Answer, Page, Request, ok};
use crate::model::order::Target;

const ACTIVITY_SHOWN: SignedDuration = SignedDuration::from_hours(1);

impl Request<'_> {
    pub(super) async fn overview(self) -> Answer {
        self.takes(&[])?;
        let (engine, config) = (&self.gateway.engine, self.gateway.config.current());
        let overview = engine.overview().await?;
        let (mut orders, mut backlog) = (Counts::new(), 0);
        for (group, count) in &overview.groups {
            *orders.entry(group.status).or_default() += count;
            backlog += if group.ready { *count } else { 0 };
        }
        let since = Timestamp::now().checked_sub(ACTIVITY_SHOWN).unwrap_or(Timestamp::UNIX_EPOCH);
        let activity = engine.activity(since).await?.into_iter().map(
            |minute| json!({ "minute": minute.minute, "succeeded": minute.succeeded, "failed": minute.failed }),
        );
        ok(&json!({
            "id": config.definitions.settings.id,
            "version": env!("CARGO_PKG_VERSION"),
            "started": engine.started(),
            "store": engine.store_name(),
            "ready": engine.is_ready() && !self.gateway.is_stopping(),
            "paused": overview.switches.paused,
            "orders": orders,
            "backlog": backlog,
            "running_steps": overview.running.len(),
            "configuration_errors": config.problems.iter().filter(|problem| problem.is_error()).count(),
            "activity": activity.collect::<Vec<_>>(),
        }))
    }

    pub(super) async fn starts(self) -> Answer {
        self.takes(&["job_chain", "job", "limit"])?;
        let target = self.path("job_chain").map(Target::Chain).or_else(|| self.path("job").map(Target::Job));
        let orders = self.gateway.engine.coming_starts(target, self.limit()?).await?;
        ok(&Page { items: orders.iter().map(Run::brief).collect(), next: None })
    }

    pub(super) async fn nodes(self) -> Answer {
        let nodes = self.gateway.engine.nodes().await?;
        ok(&self.page(nodes, |node| json!({ "id": node.id, "name": node.name, "started": node.started }))?)
    }

    pub(super) async fn audit(self) -> Answer {
        self.takes(&["history_id", "limit"])?;
        let history_id = self.number("history_id", 1..=i64::MAX)?;
        ok(&Page { items: self.gateway.engine.audit(history_id, self.limit()?).await?, next: None })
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
