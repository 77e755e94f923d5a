//! The answers to the commands that read.

mod chains;
mod jobs;
mod listing;
mod orders;
mod state;
mod tasks;

use std::sync::Arc;

use self::listing::Listing;
use super::error::Error;
use crate::api::gateway::Gateway;
use crate::config::commands::Show;
use crate::document::xml::Writer;
use crate::engine::Engine;
use crate::model::definitions::Definitions;

/// Writes one result, apart from the answer, so that a failure leaves no half of it there.
pub(super) struct Viewer<'a> {
    gateway: &'a Gateway,
    engine: &'a Engine,
    definitions: Arc<Definitions>,
    out: Writer,
    max_bytes: usize,
}

impl<'a> Viewer<'a> {
    pub(super) fn new(gateway: &'a Gateway, max_bytes: usize) -> Self {
        let engine = &gateway.engine;
        Self { gateway, engine, definitions: engine.definitions(), out: Writer::new(), max_bytes }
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

    fn room(&self) -> usize {
        self.max_bytes.saturating_sub(self.out.len())
    }
}
