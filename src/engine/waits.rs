//! Waiting for an order, whichever node runs it.

use std::sync::{Arc, OnceLock};

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::reads::find_order;
use super::turn::{Halt, Turn};
use super::waiters::Waiter;
use super::{Engine, Error, Wait};
use crate::model::command::{NewOrder, OrderRef};
use crate::model::history::OrderDetail;
use crate::model::order::Ending;
use crate::store;

/// Cancels an order that has not begun, when its caller no longer waits.
struct Abandon<'a> {
    engine: &'a Engine,
    /// Set by the writer, which gets to the order before it gets to anything that this sends.
    history_id: Arc<OnceLock<i64>>,
    is_armed: bool,
}

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        if self.is_armed {
            let history_id = self.history_id.clone();
            self.engine.post(move |turn| history_id.get().map_or(Ok(()), |id| cancel_unbegun(turn, *id)));
        }
    }
}

fn cancel_unbegun(turn: &mut Turn<'_, '_>, history_id: i64) -> store::Result<()> {
    let unbegun = turn.tx.order(history_id)?.filter(|order| order.progress.started.is_none());
    unbegun.map_or(Ok(()), |order| Halt::split(turn.end_order(order, Ending::Cancelled)).map(drop))
}

impl Engine {
    /// Adds an order and waits. If the time runs out, the order is returned as it is then.
    pub async fn call(&self, order: NewOrder, wait: Wait) -> Result<OrderDetail, Error> {
        // The caller of an order with a key may come back for it.
        let wait = Wait { cancel_unbegun: wait.cancel_unbegun && order.key.is_none(), ..wait };
        let ahead = self.run_ahead(&order).await;
        let stash = self.stash(order.contents.bodies()).await?;
        let bodies = stash.offer();
        self.wait_for(wait, move |turn, waiter| {
            Ok(turn.offer(bodies).add(order, ahead, Some(waiter))?.order.history_id)
        })
        .await
    }

    /// Waits for an order that exists.
    pub async fn wait(&self, order: OrderRef, wait: Wait) -> Result<OrderDetail, Error> {
        self.wait_for(wait, move |turn, waiter| join(turn, &order, waiter)).await
    }

    /// `enrol` registers the waiter, and returns the order's history id.
    async fn wait_for(
        &self,
        wait: Wait,
        enrol: impl FnOnce(&mut Turn<'_, '_>, Waiter) -> Result<i64, Halt> + Send + 'static,
    ) -> Result<OrderDetail, Error> {
        // Far enough off to mean never, and near enough for any clock.
        let deadline = Instant::now() + wait.timeout.min(std::time::Duration::from_secs(1 << 30));
        let mut abandon = Abandon { engine: self, history_id: Arc::default(), is_armed: wait.cancel_unbegun };
        let (reply, mut answer) = oneshot::channel();
        let known = abandon.history_id.clone();
        let enrolled = self.write(move |turn| {
            let history_id = enrol(turn, Waiter { until: wait.until, reply })?;
            Ok(*known.get_or_init(|| history_id))
        });
        let history_id = enrolled.await?;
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
                    self.order(OrderRef::History(history_id)).await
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
            self.write(move |turn| Ok(cancel_unbegun(turn, history_id)?)).await?;
        }
        self.order(OrderRef::History(history_id)).await
    }
}

fn join(turn: &mut Turn<'_, '_>, order: &OrderRef, waiter: Waiter) -> Result<i64, Halt> {
    let order = find_order(turn.tx, order)?;
    let history_id = order.history_id;
    turn.add_waiter(order, waiter)?;
    Ok(history_id)
}
