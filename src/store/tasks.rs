//! History entries, with their logs and reports.

use bytes::Bytes;

use super::connection::{encode, values};
use super::{Result, Tx};
use crate::model::contents::{Apart, Payload, Report};
use crate::model::history::{MAX_LISTED, ReportInfo, TaskRange};
use crate::model::order::Order;
use crate::model::path::ObjectPath;
use crate::model::task::Task;

impl Tx<'_> {
    pub fn insert_task(&mut self, task: &Task, log: &[u8]) -> Result<()> {
        let node = task.claim.as_ref().map(|claim| claim.node);
        self.connection
            .insert("tasks", values![task.id, task.job.key(), task.previous, node, &encode(task)?, log])
    }

    /// With no log, it keeps the one that it has.
    pub fn update_task(&mut self, task: &Task, log: Option<&[u8]>) -> Result<()> {
        let node = task.claim.as_ref().map(|claim| claim.node);
        self.connection.execute(
            "UPDATE tasks SET node = ?2, body = ?3, log = coalesce(?4, log) WHERE id = ?1",
            values![task.id, node, &encode(task)?, log],
        )
    }

    pub fn delete_task(&mut self, id: i64) -> Result<()> {
        self.connection.execute("DELETE FROM tasks WHERE id = ?1", values![id])
    }

    pub(super) fn delete_steps(&mut self, order: &Order) -> Result<()> {
        self.connection.execute(
            "WITH RECURSIVE steps (id, previous) AS (
                 SELECT id, previous FROM tasks WHERE id = ?1
                 UNION ALL SELECT tasks.id, tasks.previous FROM steps JOIN tasks ON tasks.id = steps.previous)
             DELETE FROM tasks WHERE id IN (SELECT id FROM steps)",
            values![order.progress.last_task],
        )
    }

    pub fn task(&mut self, id: i64) -> Result<Option<Task>> {
        self.one("SELECT body FROM tasks WHERE id = ?1", values![id])
    }

    pub fn running_tasks(&mut self) -> Result<Vec<Task>> {
        self.all("SELECT body FROM tasks WHERE node IS NOT NULL", &[])
    }

    /// Oldest first; the latest ones if there are too many to list.
    pub fn steps(&mut self, order: &Order) -> Result<Vec<Task>> {
        let Some(last) = order.progress.last_task else { return Ok(Vec::new()) };
        self.all(
            "WITH RECURSIVE steps (body, previous, back) AS (
                 SELECT body, previous, 1 FROM tasks WHERE id = ?1
                 UNION ALL SELECT tasks.body, tasks.previous, back + 1
                 FROM steps JOIN tasks ON tasks.id = steps.previous WHERE back < CAST(?2 AS BIGINT))
             SELECT body FROM steps ORDER BY back DESC",
            values![last, MAX_LISTED],
        )
    }

    pub fn tasks_of(&mut self, job: &ObjectPath, range: TaskRange) -> Result<Vec<Task>> {
        let (sql, id, most) = match range {
            TaskRange::Before(id, most) => (
                "SELECT body FROM tasks WHERE job = ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3",
                id.unwrap_or(i64::MAX),
                most,
            ),
            TaskRange::After(id, most) => {
                ("SELECT body FROM tasks WHERE job = ?1 AND id > ?2 ORDER BY id LIMIT ?3", id, most)
            }
        };
        self.all(sql, values![job.key(), id, most.min(MAX_LISTED)])
    }

    pub fn log(&mut self, task: i64) -> Result<Bytes> {
        let Some(row) = self.first("SELECT body, log FROM tasks WHERE id = ?1", values![task])? else {
            return Ok(Bytes::new());
        };
        row.decode::<Task>(0)?.log_apart.map_or_else(|| Ok(row.blob(1)), |apart| self.body(apart))
    }

    /// Of two with one name, the later is kept.
    pub fn put_report(&mut self, task: &Task, report: &Report, apart: Option<Apart>) -> Result<()> {
        // Short enough for any index.
        let name = &report.name[..report.name.floor_char_boundary(1000)];
        let Payload { media_type, bytes } = &report.content;
        let (content, key) = apart.map_or((&bytes[..], None), |apart| (&[], Some(apart.key)));
        self.connection.execute(
            "INSERT INTO reports VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (history_id, task, name) DO UPDATE
             SET media_type = excluded.media_type, content = excluded.content, body = excluded.body, size = excluded.size",
            values![task.history_id, task.id, name, media_type, content, key, apart.map(|apart| apart.size)],
        )
    }

    pub fn reports(&mut self, history_id: i64) -> Result<Vec<ReportInfo>> {
        let rows = self.connection.query(
            "SELECT task, name, media_type, coalesce(size, length(content)) FROM reports WHERE history_id = ?1
             ORDER BY task, name LIMIT ?2",
            values![history_id, MAX_LISTED],
        )?;
        let reports = rows.iter().map(|row| ReportInfo {
            task: row.int(0),
            name: row.text(1).to_owned(),
            media_type: row.text(2).to_owned(),
            size: row.count(3),
        });
        Ok(reports.collect())
    }

    /// The latest of this name among the job's recent steps.
    pub fn last_report(&mut self, job: &ObjectPath, name: &str) -> Result<Option<Payload>> {
        let tasks = self.tasks_of(job, TaskRange::Before(None, MAX_LISTED))?;
        tasks.iter().find_map(|task| self.report(task.history_id, task.id, name).transpose()).transpose()
    }

    pub fn report(&mut self, history_id: i64, task: i64, name: &str) -> Result<Option<Payload>> {
        let sql = "SELECT media_type, content, body, size FROM reports WHERE history_id = ?1 AND task = ?2 AND name = ?3";
        let Some(row) = self.first(sql, values![history_id, task, name])? else { return Ok(None) };
        let apart = row.int_or_null(2).map(|key| Apart { key, size: row.count(3) });
        let bytes = apart.map_or_else(|| Ok(row.blob(1)), |apart| self.body(apart))?;
        Ok(Some(Payload::new(row.text(0), bytes)))
    }
}
