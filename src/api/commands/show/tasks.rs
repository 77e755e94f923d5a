//! Tasks, their history and their logs.

use std::slice;

use super::Viewer;
use super::levels::{level_name, write_levels};
use crate::api::commands::answer::document_of;
use crate::api::commands::error::Error;
use crate::config::commands::{Detail, JobHistory, What};
use crate::document::offload;
use crate::engine;
use crate::model::command::{OrderRef, Refusal};
use crate::model::documents::{Attributes, Precision, TaskDocument, open_history_entry, write_error};
use crate::model::history::{OrderDetail, TaskRange};
use crate::model::order::Kind;
use crate::model::path::ObjectPath;
use crate::model::task::Task;

impl Viewer<'_> {
    pub(super) async fn show_job_history(
        &mut self,
        job: ObjectPath,
        entries: JobHistory,
        what: What,
    ) -> Result<(), Error> {
        let tasks = match entries {
            JobHistory::Task(id) => {
                self.engine.task(id).await?.into_iter().filter(|task| task.job == job).collect()
            }
            JobHistory::Range(range) => self.engine.tasks(job.clone(), range).await?,
        };
        // A job that has been removed keeps its history.
        if tasks.is_empty() {
            self.require_job(&job)?;
        }
        self.out.open("history");
        self.write_entries(&tasks, what, Precision::Seconds).await?;
        self.out.close();
        Ok(())
    }

    pub(super) async fn write_entries(
        &mut self,
        tasks: &[Task],
        what: What,
        precision: Precision,
    ) -> Result<(), Error> {
        for task in tasks {
            open_history_entry(&mut self.out, task, &self.definitions.settings.id, precision);
            task.error.iter().for_each(|error| write_error(&mut self.out, error));
            if what.has(Detail::Log) {
                self.write_log(slice::from_ref(task)).await?;
            }
            self.out.close();
        }
        Ok(())
    }

    pub(super) async fn show_task(&mut self, id: i64, what: What) -> Result<(), Error> {
        let Some(task) = self.engine.task(id).await? else {
            TaskDocument::Queued(&self.queued_task(id).await?.order).open(&mut self.out);
            self.out.close();
            return Ok(());
        };
        match self.find_order(task.history_id).await? {
            Some(detail) if detail.order.origin.kind == Kind::Order => {
                TaskDocument::Begun(&task, None).open(&mut self.out);
                document_of(&detail, &self.definitions).open(&mut self.out);
                self.write_order_details(&detail, what.without(&[Detail::Log])).await?;
                self.out.close();
            }
            detail => {
                TaskDocument::Begun(&task, detail.as_ref().map(|detail| &detail.order)).open(&mut self.out)
            }
        }
        if what.has(Detail::Log) {
            self.write_log(slice::from_ref(&task)).await?;
        }
        self.out.close();
        Ok(())
    }

    async fn queued_task(&self, id: i64) -> Result<OrderDetail, Error> {
        let found = self.find_order(id).await?;
        found.filter(|detail| detail.order.origin.kind != Kind::Order).ok_or(Error::UnknownTask(id))
    }

    /// `None` if it has been pruned.
    pub(super) async fn find_order(&self, history_id: i64) -> Result<Option<OrderDetail>, Error> {
        match self.engine.order(OrderRef::History(history_id)).await {
            Ok(detail) => Ok(Some(detail)),
            Err(engine::Error::Refused(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub(super) async fn write_log(&mut self, tasks: &[Task]) -> Result<(), Error> {
        let log = self.log_of(tasks).await?;
        let is_cut = log.len() >= self.room();
        let job = tasks.last().and_then(|task| self.definitions.jobs.get(&task.job));
        self.out.open("log").optional("level", job.map(|job| level_name(job.log_level)));
        offload(log.len(), || {
            write_levels(&mut self.out, &log);
            self.out.flag("truncated", is_cut).text(&log).close();
        });
        Ok(())
    }

    /// Their logs, one after the other, until the answer is full.
    pub(in crate::api::commands) async fn log_of(&self, tasks: &[Task]) -> Result<String, Error> {
        let mut log = String::new();
        for task in tasks {
            if log.len() >= self.room() {
                break;
            }
            log.push_str(&self.engine.log(task.id).await?);
        }
        Ok(log)
    }

    pub(in crate::api::commands) async fn task_log(&self, id: i64) -> Result<String, Error> {
        match self.engine.task(id).await? {
            Some(task) => self.log_of(&[task]).await,
            None => self.queued_task(id).await.map(|_| String::new()),
        }
    }

    /// That of its latest task.
    pub(in crate::api::commands) async fn job_log(&self, job: &ObjectPath) -> Result<String, Error> {
        self.require_job(job)?;
        self.log_of(&self.engine.tasks(job.clone(), TaskRange::Before(None, 1)).await?).await
    }

    fn require_job(&self, job: &ObjectPath) -> Result<(), Refusal> {
        self.definitions.jobs.get(job).map(drop).ok_or_else(|| Refusal::UnknownJob(job.clone()))
    }
}
