//! `<http_order_source>`: asks a service for orders. One node of a cluster does it, as a duty.

mod harvest;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::harvest::{Harvest, Poll};
use crate::engine::{Added, Engine, Error, Until, Wait};
use crate::jobs::http;
use crate::model::command::{OrderRef, Refusal};
use crate::model::http::source::HttpSource;
use crate::model::order::Kind;

/// How soon a node tries again for a duty that it could not get.
const STANDBY: Duration = Duration::from_secs(2);
const STORE_RETRY: Duration = Duration::from_millis(500);
/// A service may offer an item again until it is acknowledged, so the next poll waits this long for that.
const ACK_WAIT: Wait = Wait { until: Until::Ended, timeout: Duration::from_secs(5), cancel_unbegun: false };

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
        let pause = if added.is_empty() { source.interval } else { Duration::ZERO };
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
        let results = loop {
            match self.try_commit(&harvest).await {
                Ok(results) => break results,
                Err(_) if self.source.consumes => sleep(STORE_RETRY).await,
                Err(_) => return Vec::new(),
            }
        };
        let chain = &self.source.chain;
        let refused = |refusal| tracing::error!(%chain, "a polled order was refused: {refusal}");
        results
            .into_iter()
            .filter_map(|result| result.map_err(refused).ok())
            .filter(|added| !added.repeated)
            .collect()
    }

    async fn try_commit(&self, harvest: &Harvest) -> Result<Vec<Result<Added, Refusal>>, Error> {
        let committed =
            self.engine.commit_duty(&self.source.duty, harvest.orders.clone(), harvest.cursor.clone());
        if let Some(results) = committed.await? {
            return Ok(results);
        }
        // Another node has the duty now, but the service will not give it what this one has consumed.
        let mut results = Vec::new();
        for order in harvest.orders.iter().filter(|_| self.source.consumes) {
            results.push(match self.engine.add(order.clone()).await {
                Err(Error::Refused(refusal)) => Err(refusal),
                added => Ok(added?),
            });
        }
        Ok(results)
    }
}
