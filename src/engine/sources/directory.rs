//! `<start_when_directory_changed>`: starts a job for the files that arrive in a folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;

use super::files::{Arrival, Inbox};
use crate::engine::Engine;
use crate::model::command::NewOrder;
use crate::model::file_orders::{FileOrderSource, FileRule, Pace};
use crate::model::job::Job;
use crate::model::order::Target;
use crate::model::task::Cause;

/// A task's files must fit into one environment variable.
const MOST_PATH_BYTES: usize = 120 << 10;

pub async fn run(engine: Engine, job: Arc<Job>) {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for trigger in &job.directory_triggers {
        let rule = FileRule { regex: trigger.regex.clone(), state: None };
        folders.entry(trigger.directory.clone()).or_default().push(rule);
    }
    let inboxes = folders.into_iter().map(|(directory, rules)| {
        let source = Arc::new(FileOrderSource { directory, pace: Pace::default(), max: None, rules });
        Inbox::new(engine.clone(), Target::Job(job.path.clone()), source, tasks_for).watch()
    });
    join_all(inboxes).await;
}

/// Files that arrive together share a task.
fn tasks_for(job: &Target, source: &FileOrderSource, arrivals: &[Arrival]) -> Vec<NewOrder> {
    let paths: Vec<_> = arrivals.iter().map(|arrival| source.path_of(&arrival.name)).collect();
    let longest = paths.iter().map(String::len).max().unwrap_or_default();
    let task = |files: &[String]| {
        let mut task = NewOrder::new(job.clone());
        (task.origin.cause, task.origin.files) = (Cause::Directory, files.to_vec());
        task
    };
    paths.chunks(MOST_PATH_BYTES / (longest + 1)).map(task).collect()
}
