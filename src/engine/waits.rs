//! Waiting for an order, whichever node runs it.

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::reads::find_order;
use super::turn::{Halt, Turn};
use super::waiters::Waiter;
use super::{Engine, Error, Wait};
use crate::model::command::{NewOrder, OrderRef};
use crate::model::history::OrderDetail;
use crate::model::order::{Ending, Order};
use crate::store;

/// Cancels an order that has not begun, when its caller no longer waits.
struct Abandon<'a> {
    engine: &'a Engine,
    /// Set by the writer, which gets to the order before it gets to anything that this sends.
    order: Arc<OnceLock<Enrolled>>,
    is_armed: bool,
}

/// If its commit fails, another node may give its history id to another order.
#[derive(Clone, Copy, PartialEq)]
struct Enrolled {
    history_id: i64,
    created: Timestamp,
}

impl Enrolled {
    fn of(order: &Order) -> Self {
        Self { history_id: order.history_id, created: order.created }
    }
}

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        if self.is_armed {
            let order = self.order.clone();
            self.engine.post(move |turn| order.get().map_or(Ok(()), |order| cancel_unbegun(turn, *order)));
        }
    }
}

fn cancel_unbegun(turn: &mut Turn<'_, '_>, enrolled: Enrolled) -> store::Result<()> {
    let order = turn.tx.order(enrolled.history_id)?.filter(|order| Enrolled::of(order) == enrolled);
    let unbegun = order.filter(|order| order.progress.started.is_none());
    unbegun.map_or(Ok(()), |order| Halt::split(turn.end_order(order, Ending::Cancelled)).map(drop))
}

impl Engine {
    /// Adds an order and waits. If the time runs out, the order is returned as it is then.
    pub async fn call(&self, order: Box<NewOrder>, wait: Wait) -> Result<OrderDetail, Error> {
        // The caller of an order with a key may come back for it.
        let wait = Wait { cancel_unbegun: wait.cancel_unbegun && order.key.is_none(), ..wait };
        let ahead = self.run_ahead(&order).await;
        let stash = self.stash(order.bodies().collect()).await?;
        let bodies = stash.offer();
        self.wait_for(wait, move |turn, waiter| {
            Ok(Enrolled::of(&turn.offer(bodies).add(*order, ahead, Some(waiter))?.order))
        })
        .await
    }

    /// Waits for an order that exists.
    pub async fn wait(&self, order: OrderRef, wait: Wait) -> Result<OrderDetail, Error> {
        self.wait_for(wait, move |turn, waiter| join(turn, &order, waiter)).await
    }

    /// `enrol` registers the waiter.
    async fn wait_for(
        &self,
        wait: Wait,
        enrol: impl FnOnce(&mut Turn<'_, '_>, Waiter) -> Result<Enrolled, Halt> + Send + 'static,
    ) -> Result<OrderDetail, Error> {
        // Far enough off to mean never, and near enough for any clock.
        let deadline = Instant::now() + wait.timeout.min(std::time::Duration::from_secs(1 << 30));
        let mut abandon = Abandon { engine: self, order: Arc::default(), is_armed: wait.cancel_unbegun };
        let (reply, mut answer) = oneshot::channel();
        let known = abandon.order.clone();
        let enrolled = self.write(move |turn| {
            let order = enrol(turn, Waiter { until: wait.until, reply })?;
            Ok(*known.get_or_init(|| order))
        });
        let enrolled = enrolled.await?;
        let history_id = enrolled.history_id;
        tracing::debug!(history_id, "waiting for an order");
        loop {
            let answered = tokio::select! {
                biased;
                answered = &mut answer => answered,
                () = tokio::time::sleep_until(deadline) => break,
                () = self.0.drained.cancelled() => break,
            };
            if let Ok(detail) = answered {
                abandon.is_armed = false;
                let is_whole = detail.contents.unread(&detail.order.progress.apart) == 0;
                return if is_whole {
                    Ok(detail.masked())
                } else {
                    Box::pin(self.order(OrderRef::History(history_id))).await
                };
            }
            // The commit that would have answered has failed.
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            let reply;
            (reply, answer) = oneshot::channel();
            self.post(move |turn| {
                Halt::split(join(turn, &OrderRef::History(history_id), Waiter { until: wait.until, reply }))
                    .map(drop)
            });
        }
        abandon.is_armed = false;
        if wait.cancel_unbegun {
            self.write(move |turn| Ok(cancel_unbegun(turn, enrolled)?)).await?;
        }
        Box::pin(self.order(OrderRef::History(history_id))).await
    }
}

fn join(turn: &mut Turn<'_, '_>, order: &OrderRef, waiter: Waiter) -> Result<Enrolled, Halt> {
    let order = find_order(turn.tx, order)?;
    let enrolled = Enrolled::of(&order);
    turn.add_waiter(order, waiter)?;
    Ok(enrolled)
}
