//! `<http_order_source>`: asks a service for orders. One node of a cluster does it, as a duty.

mod harvest;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::harvest::{Harvest, Poll, fingerprint};
use crate::document::leave_reactor;
use crate::engine::{Added, Engine, Error, Until, Wait};
use crate::jobs::{durable, http};
use crate::model::command::{NewOrder, OrderRef, Refusal};
use crate::model::http::source::HttpSource;
use crate::model::order::Kind;

/// How soon a node tries again for a duty that it could not get.
const STANDBY: Duration = Duration::from_secs(2);
const STORE_RETRY: Duration = Duration::from_millis(500);
/// A service may offer an item again until it is acknowledged, so the next poll waits this long for that.
const ACK_WAIT: Wait = Wait { until: Until::Ended, timeout: Duration::from_secs(5), cancel_unbegun: false };

/// In the data folder.
const REFUSED_FOLDER: &str = "refused";

/// Returns when it is told to stop, but never before a response that cannot be had again is committed.
pub async fn run(engine: Engine, source: Arc<HttpSource>, stop: CancellationToken) {
    let mut poller = Poller { engine: &engine, source: &source, stop: &stop, trouble: None };
    while !stop.is_cancelled() {
        let pause = poller.turn().await;
        stop.run_until_cancelled(sleep(pause)).await;
    }
    // If this fails, the duty ends with the node's lease.
    _ = engine.release_duty(&source.duty).await;
}

struct Poller<'a> {
    engine: &'a Engine,
    source: &'a HttpSource,
    stop: &'a CancellationToken,
    /// Why the last poll failed, so that an outage is logged once.
    trouble: Option<String>,
}

impl Poller<'_> {
    /// Polls once, and returns how long to pause.
    async fn turn(&mut self) -> Duration {
        let source = self.source;
        let Ok(Some(cursor)) = self.engine.hold_duty(&source.duty).await else {
            return STANDBY.min(source.interval);
        };
        let mut asked_wait = None;
        let polled = self.poll(&cursor, &mut asked_wait).await;
        self.note(polled.as_ref().err());
        let added = match polled {
            Ok(harvest) if !harvest.orders.is_empty() || harvest.cursor.is_some() => {
                self.commit(harvest).await
            }
            _ => Vec::new(),
        };
        // A service that sends only what cannot be read is not worth asking faster.
        let has_more = added.iter().any(|added| !added.order.suspended);
        let pause = if has_more { Duration::ZERO } else { source.interval };
        if let Some(ack) = added.iter().rfind(|added| added.order.origin.kind == Kind::Delivery) {
            let delivered = self.engine.wait(OrderRef::History(ack.order.history_id), ACK_WAIT);
            self.stop.run_until_cancelled(delivered).await;
        }
        pause.max(asked_wait.unwrap_or_default())
    }

    async fn poll(&self, cursor: &str, asked_wait: &mut Option<Duration>) -> Result<Harvest, http::Error> {
        let poll = Poll::new(self.engine, self.source, cursor)?;
        let harvest = poll.harvest(asked_wait);
        if self.source.consumes {
            return harvest.await;
        }
        self.stop.run_until_cancelled(harvest).await.unwrap_or_else(|| Ok(Harvest::default()))
    }

    fn note(&mut self, error: Option<&http::Error>) {
        // Some services say that they have nothing by not answering.
        let trouble =
            error.filter(|error| !matches!(error, http::Error::Timeout(_))).map(ToString::to_string);
        let chain = &self.source.chain;
        match &trouble {
            Some(cause) if trouble != self.trouble => {
                tracing::warn!(%chain, "polling for orders failed: {cause}")
            }
            None if self.trouble.is_some() && error.is_none() => {
                tracing::info!(%chain, "polling works again")
            }
            _ => {}
        }
        self.trouble = trouble;
    }

    /// Returns the orders that are new. Each has a key, so trying again doubles none.
    async fn commit(&self, harvest: Harvest) -> Vec<Added> {
        loop {
            match self.try_commit(&harvest).await {
                Ok(added) => return added.into_iter().filter(|added| !added.repeated).collect(),
                Err(_) if self.source.consumes => sleep(STORE_RETRY).await,
                Err(_) => return Vec::new(),
            }
        }
    }

    async fn try_commit(&self, harvest: &Harvest) -> Result<Vec<Added>, Error> {
        let Harvest { orders, cursor } = harvest;
        let results = match self.engine.commit_duty(&self.source.duty, orders.clone(), cursor.clone()).await?
        {
            Some(results) => results,
            // The duty or the chain is gone, and the service will not hand these out again.
            None if self.source.consumes => self.add_singly(orders).await?,
            None => Vec::new(),
        };
        let mut added = Vec::new();
        for (order, result) in orders.iter().zip(results) {
            match result {
                Ok(accepted) => added.push(accepted),
                Err(refusal) => self.set_aside(order, &refusal),
            }
        }
        Ok(added)
    }

    async fn add_singly(&self, orders: &[NewOrder]) -> Result<Vec<Result<Added, Refusal>>, Error> {
        let mut results = Vec::new();
        for order in orders {
            results.push(match self.engine.add(Box::new(order.clone())).await {
                Err(Error::Refused(refusal)) => Err(refusal),
                added => Ok(added?),
            });
        }
        Ok(results)
    }

    fn set_aside(&self, order: &NewOrder, refusal: &Refusal) {
        let chain = &self.source.chain;
        match leave_reactor(|| self.save(order)) {
            Ok(file) => {
                tracing::error!(%chain, "a polled order is kept in {}, since {refusal}", file.display())
            }
            Err(error) => tracing::error!(%chain, "a polled order is lost, since {refusal}, and {error}"),
        }
    }

    fn save(&self, order: &NewOrder) -> io::Result<PathBuf> {
        let folder = self.engine.instance().data_folder.join(REFUSED_FOLDER);
        // A service that does not consume offers the same item at each poll.
        let key = order.key.as_ref().map_or("", |key| &key.key);
        let file = folder.join(fingerprint(key.as_bytes()));
        fs::create_dir_all(&folder)?;
        fs::write(&file, order.contents.payload.as_ref().map_or(&[][..], |payload| &payload.bytes))?;
        durable::sync_tree(&folder).map(|()| file)
    }
}
