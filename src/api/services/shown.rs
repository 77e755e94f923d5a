//! An order as its caller may see it. Every route from a service to a caller passes through here.

use super::fault::Fault;
use super::outcome::Outcome;
use crate::api::order_json::OrderJson;
use crate::model::definitions::Definitions;
use crate::model::history::OrderDetail;
use crate::model::order::Status;
use crate::model::service::Service;
use crate::model::service::contract::Violation;

pub(super) struct Shown<'a> {
    pub detail: OrderDetail,
    service: &'a Service,
    /// How the result falls short of the service's `<output>`.
    violation: Option<Violation>,
}

impl<'a> Shown<'a> {
    pub fn new(mut detail: OrderDetail, service: &'a Service) -> Self {
        let has_succeeded = detail.order.status() == Status::Succeeded;
        let (params, payload) = (&mut detail.order.params, &mut detail.contents.payload);
        let output = service.contract.output.as_ref();
        let violation = output.and_then(|output| output.restrict(params, payload, has_succeeded));
        Self { detail, service, violation }
    }

    pub fn outcome(&self, definitions: &Definitions) -> Outcome<'_> {
        match (Outcome::of(&self.detail, definitions), &self.violation) {
            (Outcome::Succeeded(_), Some(violation)) => {
                let (id, service) = (&self.detail.order.id, &self.service.url_path);
                tracing::warn!(service, order = id, %violation, "a result breaks the service's <output>");
                // A schema's message quotes the payload, which is not fit to be shown.
                let cause = match violation {
                    Violation::InvalidPayload(_) => "the payload is not valid".to_owned(),
                    other => other.to_string(),
                };
                let text = format!("order `{id}` has run, but its result breaks the contract: {cause}");
                Outcome::Failed(Fault::receiver(text).about(id))
            }
            (outcome, _) => outcome,
        }
    }

    pub fn json(&self) -> OrderJson<'_> {
        OrderJson::full(&self.detail).typed_by(self.service.contract.output.as_ref())
    }
}
