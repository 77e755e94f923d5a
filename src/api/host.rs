//! Gives jobs what they need from the protocols.

use futures_util::future::BoxFuture;

use super::gateway::Gateway;
use super::{commands, services};
use crate::jobs::step::{Host, Outgoing};
use crate::model::command::Command;
use crate::model::order::Order;
use crate::model::task::Failure;

impl Host for Gateway {
    fn execute_xml(&self, xml: String) -> BoxFuture<'_, String> {
        Box::pin(commands::execute_xml(self, xml))
    }

    fn execute(&self, command: Command) -> BoxFuture<'_, Result<(), String>> {
        Box::pin(async {
            self.engine.execute(command, None).await.map(drop).map_err(|error| error.to_string())
        })
    }

    fn ended_xml(&self, history_id: i64) -> BoxFuture<'_, Result<(Order, String), Failure>> {
        Box::pin(commands::ended_xml(self, history_id))
    }

    fn callback(&self, history_id: i64) -> BoxFuture<'_, Result<Outgoing, Failure>> {
        Box::pin(services::callback(self, history_id))
    }
}
