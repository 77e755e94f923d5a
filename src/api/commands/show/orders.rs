//! One order, live or ended.

use super::Viewer;
use crate::api::commands::answer::document_of;
use crate::api::commands::error::Error;
use crate::config::commands::{Detail, What};
use crate::config::{self, Key};
use crate::model::command::OrderRef;
use crate::model::documents::{Precision, TaskDocument};
use crate::model::history::OrderDetail;
use crate::model::order::{Kind, Order};

impl Viewer<'_> {
    pub(super) async fn show_order(&mut self, order: OrderRef, what: What) -> Result<(), Error> {
        let detail = self.engine.order(order).await?;
        document_of(&detail, &self.definitions).open(&mut self.out);
        self.write_order_details(&detail, what).await?;
        self.out.close();
        Ok(())
    }

    pub(super) async fn show_order_history(&mut self, order: OrderRef, what: What) -> Result<(), Error> {
        let detail = self.engine.order(order).await?;
        self.out.open("history");
        document_of(&detail, &self.definitions).open(&mut self.out);
        self.write_order_details(&detail, what.with(&[Detail::Payload]).without(&[Detail::Log])).await?;
        self.write_entries(&detail.steps, what, Precision::Milliseconds).await?;
        self.out.close().close();
        Ok(())
    }

    /// The order or task in full detail.
    pub(in crate::api::commands) async fn ended(mut self, history_id: i64) -> Result<(Order, String), Error> {
        let detail = self.engine.order(OrderRef::History(history_id)).await?;
        let OrderDetail { order, contents, steps } = &detail;
        if order.origin.kind == Kind::Order {
            document_of(&detail, &self.definitions).open(&mut self.out);
            self.out.attribute("last_job", steps.last().map_or("", |step| step.job.name()));
            let what = What::default().with(&[Detail::Payload, Detail::RunTime, Detail::Log]);
            self.write_order_details(&detail, what).await?;
        } else {
            let begun = steps.last().map(|task| TaskDocument::Begun(task, Some(order)));
            begun.unwrap_or(TaskDocument::Queued(order)).open(&mut self.out);
            TaskDocument::write_payload(&mut self.out, order, contents.payload.as_ref());
            self.write_log(steps).await?;
        }
        Ok((detail.order, self.out.finish()))
    }

    pub(super) async fn write_order_details(
        &mut self,
        detail: &OrderDetail,
        what: What,
    ) -> Result<(), Error> {
        let order = &detail.order;
        if order.origin.permanent.is_some() {
            let key =
                Key { kind: config::Kind::Order, path: order.home().path().clone(), id: order.id.clone() };
            self.write_file_based(&key, true, None);
        }
        if what.has(Detail::Payload) {
            let payload = detail.contents.payload.as_ref();
            document_of(detail, &self.definitions).write_payload(&mut self.out, payload);
        }
        if let Some(run_time) = order.run_time.as_ref().filter(|_| what.has(Detail::RunTime)) {
            self.out.raw(&run_time.xml);
        }
        if what.has(Detail::Log) {
            self.write_log(&detail.steps).await?;
        }
        Ok(())
    }
}
