//! One call of a service: what every stage knows about it.

use std::sync::Arc;

use super::attachments::Attachments;
use super::stages::Stages;
use crate::api::call::Call;
use crate::api::gateway::Gateway;
use crate::engine::{self, Added, Wait};
use crate::model::command::{NewOrder, OrderRef};
use crate::model::definitions::Definitions;
use crate::model::history::OrderDetail;
use crate::model::service::Service;

pub(super) struct Exchange<'a> {
    pub gateway: &'a Gateway,
    pub service: &'a Service,
    pub call: &'a Call,
    pub definitions: Arc<Definitions>,
    pub stages: &'a Stages,
    pub attachments: Attachments,
}

impl<'a> Exchange<'a> {
    pub fn new(
        gateway: &'a Gateway,
        service: &'a Service,
        call: &'a Call,
        stages: &'a Stages,
        definitions: Arc<Definitions>,
    ) -> Self {
        Self { gateway, service, call, definitions, stages, attachments: Attachments::default() }
    }

    /// Adds the order, with the call's attachments.
    pub async fn add(&self, order: Box<NewOrder>) -> Result<Added, engine::Error> {
        if self.attachments.is_empty() {
            return self.gateway.engine.add(order).await;
        }
        let attachments = self.attachments.clone();
        Box::pin(self.gateway.engine.add_with_files(order, move |folder| attachments.write_into(folder)))
            .await
    }

    /// As [`Self::add`], and waits.
    pub async fn add_and_wait(&self, order: Box<NewOrder>, wait: Wait) -> Result<OrderDetail, engine::Error> {
        if self.attachments.is_empty() {
            return self.gateway.engine.call(order, wait).await;
        }
        let wait = Wait { cancel_unbegun: wait.cancel_unbegun && order.key.is_none(), ..wait };
        let added = Box::pin(self.add(order)).await?;
        Box::pin(self.gateway.engine.wait(OrderRef::History(added.order.history_id), wait)).await
    }
}
