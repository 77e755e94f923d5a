//! The operations that change something. Each returns once its change is on disk.

use jiff::Timestamp;

use super::{Added, Engine, Error};
use crate::model::command::{Command, NewOrder, Refusal};
use crate::model::history::AuditEntry;
use crate::model::order::Order;

impl Engine {
    /// An order is large, and each future on its way here would hold two copies, hence the box.
    pub async fn add(&self, order: Box<NewOrder>) -> Result<Added, Error> {
        let ahead = self.run_ahead(&order).await;
        let stash = self.stash(order.bodies().collect()).await?;
        let bodies = stash.offer();
        self.write(move |turn| turn.offer(bodies).add(*order, ahead, None)).await.map(Added::announced)
    }

    /// Returns the order or task that the command made or changed. With an `actor`, it is recorded who did it.
    pub async fn execute(&self, command: Command, actor: Option<String>) -> Result<Option<Order>, Error> {
        let record = actor.map(|actor| (actor, command.to_string()));
        let stash = self.stash(command.bodies()).await?;
        let bodies = stash.offer();
        let order = self.write(move |turn| {
            let order = turn.offer(bodies).execute(command)?;
            if let Some((actor, action)) = record {
                let history_id = order.as_ref().map(|order| order.history_id);
                let (id, entry) = (turn.next_id(), AuditEntry { time: turn.now, actor, action, history_id });
                turn.tx.insert_audit(id, &entry)?;
            }
            Ok(order)
        });
        let order = order.await?;
        if let Some(order) = &order {
            tracing::debug!(order = order.id, history_id = order.history_id, "order added or changed");
        }
        Ok(order.map(Order::masked))
    }

    /// True the first time that the cluster sees this key; it is forgotten at `until`.
    pub async fn first_use(&self, key: String, until: Timestamp) -> Result<bool, Error> {
        self.write(move |turn| Ok(turn.first_use(&key, until)?)).await
    }

    /// Takes or keeps a duty that one node at a time may do, such as polling a source. Returns what its
    /// holders have remembered (at first nothing), or `None` if another node holds it.
    pub async fn hold_duty(&self, duty: &str) -> Result<Option<String>, Error> {
        let duty = duty.to_owned();
        self.write(move |turn| Ok(turn.hold_duty(&duty)?)).await
    }

    /// Lets another node take it.
    pub async fn release_duty(&self, duty: &str) -> Result<(), Error> {
        let duty = duty.to_owned();
        self.write(move |turn| Ok(turn.release_duty(&duty)?)).await
    }

    /// Commits orders and the duty's new memory together; `None`, with no change, if the duty was lost
    /// or their chain has gone.
    pub async fn commit_duty(
        &self,
        duty: &str,
        orders: Vec<NewOrder>,
        memory: Option<String>,
    ) -> Result<Option<Vec<Result<Added, Refusal>>>, Error> {
        let duty = duty.to_owned();
        let results = self.write(move |turn| {
            // After a reload has taken their chain away, the source must not move on without them.
            let has_chains = orders
                .iter()
                .all(|order| order.target.chain().is_none() || turn.definitions.has(&order.target));
            if !has_chains || turn.hold_duty(&duty)?.is_none() {
                return Ok(None);
            }
            if let Some(memory) = memory {
                turn.tx.put_duty(&duty, Some(turn.memory.board.node), &memory)?;
            }
            Ok(Some(orders.into_iter().map(|order| turn.add_own(order)).collect::<Result<_, _>>()?))
        });
        results.await
    }
}
