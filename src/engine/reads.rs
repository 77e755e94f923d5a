//! The operations that only read. They do not wait for the writer.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::loan::{FREE_BYTES, Loan};
use super::turn::Halt;
use super::{Engine, Error, Overview};
use crate::model::command::{OrderRef, Refusal};
use crate::model::contents::{Contents, Payload};
use crate::model::history::{
    Activity, AuditEntry, ClusterNode, MAX_LISTED, OrderDetail, OrderFilter, OrderPage, ReportInfo, TaskRange,
};
use crate::model::order::{Kind, Order, Target};
use crate::model::path::ObjectPath;
use crate::model::task::Task;
use crate::store::Tx;

/// Each read takes a thread, even while it waits for one of the store's few connections.
static READ_THREADS: Semaphore = Semaphore::const_new(16);
const WAIT_FOR_THREAD: Duration = Duration::from_secs(5);

pub(super) fn find_order(tx: &mut Tx<'_>, wanted: &OrderRef) -> Result<Order, Halt> {
    let (id, chain, owner) = match wanted {
        OrderRef::History(id) => {
            return Ok(tx.order(*id)?.ok_or_else(|| Refusal::UnknownOrder(id.to_string()))?);
        }
        OrderRef::Id { id, chain, owner } => (id, chain, owner.as_ref()),
    };
    let found = match chain {
        Some(chain) => match tx.latest_run(id, &Target::Chain(chain.clone()), owner)? {
            Some(order) => Some(order),
            // It may have been added to an outer chain, and be inside this one.
            None => tx.latest_runs(id, owner, 10)?.into_iter().find(|order| order.chain() == Some(chain)),
        },
        None => {
            let mut runs = tx.latest_runs(id, owner, 2)?;
            if runs.len() > 1 {
                return Err(Refusal::AmbiguousOrder(id.clone()).into());
            }
            runs.pop()
        }
    };
    Ok(found.ok_or_else(|| Refusal::UnknownOrder(id.clone()))?)
}

impl Engine {
    pub(super) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut Tx<'_>) -> Result<T, Halt> + Send + 'static,
    ) -> Result<T, Error> {
        let store = self.0.store.clone();
        let place = timeout(WAIT_FOR_THREAD, READ_THREADS.acquire()).await.map_err(|_| Error::Unavailable)?;
        let reading = tokio::task::spawn_blocking(move || {
            let _place = place;
            store.read(|tx| Halt::split(read(tx)))
        });
        match reading.await {
            Ok(Ok(result)) => Ok(result?),
            Ok(Err(error)) => {
                tracing::error!(%error, "the store cannot be read");
                Err(Error::Unavailable)
            }
            Err(_panicked) => Err(Error::Unavailable),
        }
    }

    pub async fn order(&self, order: OrderRef) -> Result<OrderDetail, Error> {
        self.order_within(order, usize::MAX).await
    }

    /// Without its contents if they are larger than `most_bytes`.
    pub async fn order_within(&self, order: OrderRef, most_bytes: usize) -> Result<OrderDetail, Error> {
        let detail = self.read_order(order, most_bytes.min(FREE_BYTES)).await?;
        let size = detail.order.progress.content_bytes;
        if size <= FREE_BYTES || size > most_bytes {
            return Ok(detail);
        }
        Loan::take(size).await;
        self.read_order(OrderRef::History(detail.order.history_id), most_bytes).await
    }

    async fn read_order(&self, order: OrderRef, most_bytes: usize) -> Result<OrderDetail, Error> {
        self.read(move |tx| {
            let order = find_order(tx, &order)?;
            let fits = order.progress.content_bytes <= most_bytes;
            let contents = if fits { tx.contents(&order)? } else { Contents::default() };
            Ok(OrderDetail { contents, steps: tx.steps(&order)?, order }.masked())
        })
        .await
    }

    pub async fn orders(&self, filter: OrderFilter) -> Result<OrderPage, Error> {
        let page = self.read(move |tx| Ok(tx.search(&filter)?)).await?;
        Ok(OrderPage { orders: page.orders.into_iter().map(Order::masked).collect(), ..page })
    }

    /// The orders that will wake next, soonest first, after the one with that time and history id.
    pub async fn coming_starts(
        &self,
        target: Option<Target>,
        after: Option<(Timestamp, i64)>,
        limit: usize,
    ) -> Result<OrderPage, Error> {
        let limit = limit.min(MAX_LISTED);
        let batch = self.read(move |tx| Ok(tx.coming_starts(target.as_ref(), after, limit)?)).await?;
        let last = batch.orders.last().filter(|_| batch.is_cut || batch.orders.len() == limit);
        let next = last.map(|last| last.history_id);
        Ok(OrderPage { orders: batch.orders.into_iter().map(Order::masked).collect(), next })
    }

    /// By `id` or `promised_id`. A task that is still queued is the order with that history id.
    pub async fn task(&self, id: i64) -> Result<Option<Task>, Error> {
        let task = self.read(move |tx| {
            if let Some(task) = tx.task(id)? {
                return Ok(Some(task));
            }
            let Some(order) = tx.order(id)?.filter(|order| order.origin.kind == Kind::Task) else {
                return Ok(None);
            };
            Ok(tx.steps(&order)?.into_iter().find(|task| task.promised_id == Some(id)))
        });
        Ok(task.await?.map(|task| self.with_pid(task)))
    }

    fn with_pid(&self, task: Task) -> Task {
        Task { pid: task.pid.or_else(|| self.0.steps.get(&task.id)?.log.pid()), ..task }
    }

    pub async fn tasks(&self, job: ObjectPath, range: TaskRange) -> Result<Vec<Task>, Error> {
        self.read(move |tx| Ok(tx.tasks_of(&job, range)?)).await
    }

    /// By `Task::id`; of a running task, what it has written so far.
    pub async fn log(&self, task: i64) -> Result<String, Error> {
        let running = self.0.steps.get(&task).map(|step| step.log.clone());
        let bytes = match running {
            Some(log) => log.text().into(),
            None => self.read(move |tx| Ok(tx.log(task)?)).await?,
        };
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub async fn reports(&self, history_id: i64) -> Result<Vec<ReportInfo>, Error> {
        self.read(move |tx| Ok(tx.reports(history_id)?)).await
    }

    pub async fn report(&self, history_id: i64, task: i64, name: String) -> Result<Option<Payload>, Error> {
        self.read(move |tx| Ok(tx.report(history_id, task, &name)?)).await
    }

    /// The latest of this name among the job's recent steps.
    pub async fn last_report(&self, job: ObjectPath, name: String) -> Result<Option<Payload>, Error> {
        self.read(move |tx| Ok(tx.last_report(&job, &name)?)).await
    }

    pub async fn overview(&self) -> Result<Overview, Error> {
        let read = self.read(|tx| Ok((tx.switches()?, tx.tallies()?, tx.running_tasks()?)));
        let (switches, groups, running) = read.await?;
        Ok(Overview {
            switches: Arc::new(switches),
            groups,
            running: running.into_iter().map(|task| self.with_pid(task)).collect(),
        })
    }

    /// Oldest first; minutes in which nothing ended are left out.
    pub async fn activity(&self, since: Timestamp) -> Result<Vec<Activity>, Error> {
        self.read(move |tx| Ok(tx.activity(since)?)).await
    }

    /// Newest first, each with its id, and below that id if there is one.
    pub async fn audit(
        &self,
        history_id: Option<i64>,
        before: Option<i64>,
        limit: usize,
    ) -> Result<Vec<(i64, AuditEntry)>, Error> {
        self.read(move |tx| Ok(tx.audit(history_id, before, limit)?)).await
    }

    pub async fn nodes(&self) -> Result<Vec<ClusterNode>, Error> {
        self.read(|tx| Ok(tx.nodes()?.into_iter().map(|(node, _seat)| node).collect())).await
    }
}
