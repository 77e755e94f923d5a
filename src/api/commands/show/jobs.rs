//! `<job>` and `<jobs>`.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::task::coop::consume_budget;

use super::listing::Listing;
use crate::api::commands::error::Error;
use crate::config::commands::Detail;
use crate::config::{Key, Kind};
use crate::document::xml::{Document, Limits};
use crate::model::documents::{Attributes, Precision, TaskDocument, write_error, write_params};
use crate::model::history::{MAX_LISTED, TaskRange};
use crate::model::job::Job;
use crate::model::order::{Order, Phase, Place, Target};
use crate::model::path::ObjectPath;
use crate::model::task::Task;

impl Listing<'_, '_> {
    pub async fn show_job(&mut self, path: ObjectPath, chain: Option<ObjectPath>) -> Result<(), Error> {
        let key = Key::new(Kind::Job, path.clone());
        if !self.viewer.definitions.jobs.contains_key(&path)
            && !self.viewer.configuration.objects.contains_key(&key)
        {
            return Err(Error::UnknownObject(key));
        }
        if let (Some(places), Some(chain)) = (self.places.get_mut(&path), chain) {
            places.retain(|place| *place.target.path() == chain);
        }
        let latest = self.viewer.engine.tasks(path.clone(), TaskRange::Before(None, 1)).await?;
        self.write_job(&path, latest.iter().find(|task| task.ended.is_some())).await
    }

    pub async fn show_jobs(&mut self) -> Result<(), Error> {
        let root = ObjectPath::root();
        self.write_jobs(&self.paths(Kind::Job, |path| path.folder() == root)).await
    }

    pub async fn write_jobs(&mut self, paths: &[ObjectPath]) -> Result<(), Error> {
        self.viewer.out.open("jobs").shown("count", paths.len());
        for path in paths {
            self.write_job(path, None).await?;
        }
        self.viewer.out.close();
        Ok(())
    }

    /// `latest` may have ended on another node, or before a restart.
    pub async fn write_job(&mut self, path: &ObjectPath, latest: Option<&Task>) -> Result<(), Error> {
        consume_budget().await;
        let job = self.viewer.definitions.jobs.get(path).cloned();
        let path = job.as_ref().map_or(path, |job| &job.path);
        self.open_object("job", path);
        let tally = self.viewer.engine.job_tally(path);
        let tasks = tally.steps + self.running.get(path).map_or(0, Vec::len) as u64;
        let out = self.viewer.out.attribute("job", path.name());
        out.filled("state_text", latest.map_or(&tally.state_text, |task| &task.state_text));
        out.shown("all_tasks", tasks).shown("all_steps", tally.steps);
        match &job {
            Some(job) => self.write_loaded_job(job).await?,
            None => {
                self.viewer.out.attribute("state", "not_initialized");
                self.write_origin(Kind::Job, path, None);
            }
        }
        self.viewer.out.close();
        Ok(())
    }

    async fn write_loaded_job(&mut self, job: &Job) -> Result<(), Error> {
        let running = Arc::clone(&self.running);
        let running = running.get(&job.path).map_or(&[][..], Vec::as_slice);
        self.write_job_attributes(job, !running.is_empty());
        self.write_origin(Kind::Job, &job.path, Some(&job.source));
        self.write_definition(job);
        self.write_running(running).await?;
        self.write_task_queue(job).await?;
        if self.wants(Detail::TaskHistory) {
            self.write_task_history(job).await?;
        }
        let mut places = self.places.get(&job.path).cloned().unwrap_or_default();
        if job.for_orders || !places.is_empty() {
            places.sort();
            self.write_queue(&places, self.wants(Detail::JobOrders)).await?;
        }
        if let Some(error) = self.switches.jobs.get(&job.path).and_then(|switch| switch.error.as_ref()) {
            write_error(&mut self.viewer.out, error);
        }
        Ok(())
    }

    fn write_job_attributes(&mut self, job: &Job, is_running: bool) {
        let state = match (self.switches.is_stopped(job), is_running) {
            (true, true) => "stopping",
            (true, false) => "stopped",
            (false, true) => "running",
            (false, false) => "pending",
        };
        let run_time = self.switches.run_time(job);
        let is_in_period = run_time.is_none_or(|run_time| run_time.next_open(self.now) == Some(self.now));
        let next_start = self.next_starts.get(&own_place(job)).copied().or_else(|| self.scheduled_start(job));
        let paused_until = self.switches.jobs.get(&job.path).and_then(|switch| switch.paused_until);
        let out = &mut self.viewer.out;
        out.attribute("state", state)
            .filled("title", &job.title)
            .yes_or_no("order", job.for_orders)
            .optional("tasks", job.tasks)
            .yes_or_no("enabled", job.enabled)
            .optional("process_class", job.process_class.as_ref())
            .yes_or_no("in_period", is_in_period)
            .time("next_start_time", next_start)
            .time("delay_after_error", paused_until.filter(|until| *until > self.now))
            .flag("has_description", !job.description.is_empty());
    }

    fn scheduled_start(&self, job: &Job) -> Option<Timestamp> {
        self.switches.run_time(job).filter(|_| !job.for_orders)?.next_start(self.now, Some(self.now))
    }

    fn write_definition(&mut self, job: &Job) {
        let (what, out) = (self.view.what, &mut self.viewer.out);
        if what.has(Detail::Description) && !job.description.is_empty() {
            out.element("description", &job.description);
        }
        if what.has(Detail::JobParams) {
            write_params(out, &job.params);
        }
        if let Some(run_time) = self.switches.run_time(job).filter(|_| what.has(Detail::RunTime)) {
            out.raw(&run_time.xml);
        }
        if what.has(Detail::JobCommands)
            && !job.exit_commands.is_empty()
            && let Ok(source) = Document::parse_str(&job.source.xml, &Limits::WIDEST)
        {
            for commands in source.root().children().filter(|child| child.name() == "commands") {
                out.node(commands);
            }
        }
    }

    async fn write_running(&mut self, running: &[Task]) -> Result<(), Error> {
        self.viewer.out.open("tasks").shown("count", running.len());
        let listed =
            if self.wants(Detail::Tasks) { self.allowance(running.len().min(MAX_LISTED)) } else { 0 };
        self.spend(listed);
        for task in &running[..listed] {
            TaskDocument::Begun(task, None).open(&mut self.viewer.out);
            if task.chain.is_some() {
                let found = self.viewer.find_order(task.history_id).await?;
                self.write_orders(found.into_iter().map(|detail| detail.order).collect()).await?;
            } else if self.wants(Detail::Log) {
                self.viewer.write_log(std::slice::from_ref(task)).await?;
            }
            self.viewer.out.close();
        }
        self.viewer.out.close();
        Ok(())
    }

    /// The task that stands for the next start by `<run_time>` is not one that anybody queued.
    async fn write_task_queue(&mut self, job: &Job) -> Result<(), Error> {
        let place = own_place(job);
        let backlog = self.backlog(&place);
        let waiting = backlog.queued + backlog.suspended;
        let awaits_start = waiting > backlog.ready && self.scheduled_start(job).is_some();
        let length = waiting - usize::from(awaits_start);
        self.viewer.out.open("queued_tasks").shown("length", length);
        if length > 0 && self.wants(Detail::TaskQueue) {
            let is_queued = |task: &&Order| {
                task.phase != Phase::InStep && (task.origin.permanent.is_none() || task.is_ready())
            };
            for task in self.live_orders(&place, MAX_LISTED).await?.iter().filter(is_queued) {
                let out = self.viewer.out.open("queued_task");
                out.shown("id", task.history_id).shown("task", task.history_id).filled("name", &task.title);
                out.time("enqueued", Some(task.created)).time("start_at", task.wake_at()).close();
            }
        }
        self.viewer.out.close();
        Ok(())
    }

    async fn write_task_history(&mut self, job: &Job) -> Result<(), Error> {
        self.viewer.out.open("history");
        let most = self.allowance(self.view.max_task_history);
        if most > 0 {
            let tasks = self.viewer.engine.tasks(job.path.clone(), TaskRange::Before(None, most)).await?;
            self.spend(tasks.len());
            self.viewer.write_entries(&tasks, self.view.what, Precision::Seconds).await?;
        }
        self.viewer.out.close();
        Ok(())
    }
}

/// Where its tasks outside any chain wait.
fn own_place(job: &Job) -> Place {
    Place { target: Target::Job(job.path.clone()), state: String::new() }
}
