//! Order sources. Each runs as a task of its own, which a reload replaces only if its definition has changed.

mod directory;
mod files;
mod http;

use std::sync::Arc;

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Engine;
use crate::model::definitions::Definitions;
use crate::model::file_orders::FileOrderSource;
use crate::model::http::source::HttpSource;
use crate::model::job::Job;
use crate::model::path::ObjectPath;

#[derive(Clone)]
enum Source {
    Files(ObjectPath, Arc<FileOrderSource>),
    Directories(Arc<Job>),
    Http(Arc<HttpSource>),
}

impl Source {
    fn all_in(definitions: &Definitions) -> Vec<Self> {
        let mut sources = Vec::new();
        for chain in definitions.chains.values() {
            sources.extend(
                chain.file_sources.iter().map(|files| Self::Files(chain.path.clone(), files.clone())),
            );
            sources.extend(chain.http_sources.iter().cloned().map(Self::Http));
        }
        let triggered = definitions.jobs.values().filter(|job| !job.directory_triggers.is_empty());
        sources.extend(triggered.cloned().map(Self::Directories));
        sources
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Files(chain, files), Self::Files(other_chain, other)) => {
                chain == other_chain && files == other
            }
            (Self::Directories(job), Self::Directories(other)) => Arc::ptr_eq(job, other),
            (Self::Http(source), Self::Http(other)) => Arc::ptr_eq(source, other),
            _ => false,
        }
    }

    async fn run(self, engine: Engine, stop: CancellationToken) {
        match self {
            // It stops by itself, since it must first commit what a service has handed out.
            Self::Http(source) => http::run(engine, source, stop).await,
            Self::Files(chain, files) => _ = stop.run_until_cancelled(files::run(engine, chain, files)).await,
            Self::Directories(job) => _ = stop.run_until_cancelled(directory::run(engine, job)).await,
        }
    }
}

struct Running {
    source: Source,
    stop: CancellationToken,
    task: JoinHandle<()>,
}

/// Returns once `stop` is cancelled and every source has ended.
pub async fn supervise(engine: Engine, stop: CancellationToken) {
    let mut definitions = engine.watch_definitions();
    let mut running: Vec<Running> = Vec::new();
    loop {
        let is_stopping = stop.is_cancelled();
        let mut wanted =
            if is_stopping { Vec::new() } else { Source::all_in(&definitions.borrow_and_update()) };
        let is_retired = |old: &mut Running| {
            let same = wanted.iter().position(|source| source.is_same(&old.source));
            same.map(|index| wanted.swap_remove(index)).is_none()
        };
        let retired: Vec<Running> = running.extract_if(.., is_retired).collect();
        retired.iter().for_each(|old| old.stop.cancel());
        // Before its successor starts, so that there is never a second poller.
        for old in retired {
            old.task.await.ok();
        }
        if is_stopping {
            return;
        }
        running.extend(wanted.into_iter().map(|source| {
            let stop = CancellationToken::new();
            Running { task: tokio::spawn(source.clone().run(engine.clone(), stop.clone())), source, stop }
        }));
        stop.run_until_cancelled(definitions.changed()).await;
    }
}
