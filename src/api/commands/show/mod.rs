//! The answers to the commands that read.

mod chains;
mod jobs;
mod levels;
mod listing;
mod orders;
mod state;
mod tasks;

use std::sync::Arc;

use jiff::Timestamp;

use self::listing::Listing;
use super::error::Error;
use crate::api::gateway::Gateway;
use crate::config::commands::Show;
use crate::config::{Configuration, Key};
use crate::document::xml::Writer;
use crate::engine::Engine;
use crate::model::definitions::Definitions;
use crate::model::documents::{Attributes, write_error};
use crate::model::task::Failure;

/// Writes one result, apart from the answer, so that a failure leaves no half of it there.
pub(super) struct Viewer<'a> {
    gateway: &'a Gateway,
    engine: &'a Engine,
    definitions: Arc<Definitions>,
    configuration: Arc<Configuration>,
    out: Writer,
    max_bytes: usize,
}

impl<'a> Viewer<'a> {
    pub(super) fn new(gateway: &'a Gateway, max_bytes: usize) -> Self {
        let engine = &gateway.engine;
        let (definitions, configuration) = (engine.definitions(), gateway.config.current());
        Self { gateway, engine, definitions, configuration, out: Writer::new(), max_bytes }
    }

    pub(super) async fn show(mut self, show: Show) -> Result<String, Error> {
        match show {
            Show::Order { order, what } => self.show_order(order, what).await?,
            Show::OrderHistory { order, what } => self.show_order_history(order, what).await?,
            Show::JobHistory { job, entries, what } => self.show_job_history(job, entries, what).await?,
            Show::Task { id, what } => self.show_task(id, what).await?,
            Show::Job { job, chain, view } => {
                Listing::new(&mut self, view).await?.show_job(job, chain).await?
            }
            Show::Jobs(view) => Listing::new(&mut self, view).await?.show_jobs().await?,
            Show::Chain { chain, view } => Listing::new(&mut self, view).await?.show_chain(chain).await?,
            Show::Chains(view) => Listing::new(&mut self, view).await?.show_chains().await?,
            Show::State { folder, subsystems, view } => {
                Listing::new(&mut self, view).await?.show_state(&folder, &subsystems).await?;
            }
        }
        Ok(self.out.finish())
    }

    /// Where an object is defined, and what is wrong with that file.
    fn write_file_based(&mut self, key: &Key, is_active: bool, modified: Option<Timestamp>) {
        let (configuration, out) = (&self.configuration, &mut self.out);
        let file = configuration.objects.get(key).map(|standing| &standing.file);
        let in_hot_folder = file.and_then(|file| file.strip_prefix(&configuration.context.hot_folder).ok());
        out.open("file_based")
            .attribute("state", if is_active { "active" } else { "not_initialized" })
            .optional("file", in_hot_folder.map(|file| file.display()))
            .time("last_write_time", modified);
        // The problems of a file with many objects may be another's.
        let own_file = file.filter(|_| in_hot_folder.is_some());
        let mut problems = own_file.into_iter().flat_map(|file| configuration.problems.of_file(file));
        if let Some(problem) = problems.find(|problem| problem.is_error()) {
            let text =
                format!("line {}: {}", problem.line, configuration.context.without_paths(&problem.text));
            write_error(out, &Failure::new("JOBGATE-CONFIGURATION", text));
        }
        out.close();
    }

    fn room(&self) -> usize {
        self.max_bytes.saturating_sub(self.out.len())
    }
}
