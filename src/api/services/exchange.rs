//! One call of a service: what every stage knows about it.

use std::sync::Arc;

use super::stages::Stages;
use crate::api::call::Call;
use crate::api::gateway::Gateway;
use crate::model::definitions::Definitions;
use crate::model::service::Service;

pub(super) struct Exchange<'a> {
    pub gateway: &'a Gateway,
    pub service: &'a Service,
    pub call: &'a Call,
    pub definitions: Arc<Definitions>,
    pub stages: Stages,
}

impl<'a> Exchange<'a> {
    pub fn new(gateway: &'a Gateway, service: &'a Service, call: &'a Call) -> Self {
        let definitions = gateway.engine.definitions();
        Self { gateway, service, call, definitions, stages: Stages::new(service.debug) }
    }
}
