//! The jobs at the two ends of a synchronous chain.

pub mod read_request;
pub mod send_response;

use std::sync::Arc;

use crate::document::xml::{self, Document, Output, Stylesheet};
use crate::jobs::step::Step;
use crate::model::service::Service;
use crate::model::task::Failure;

pub fn no_request() -> Failure {
    Failure::new("SCHEDULER-246", "The order did not come from a synchronous service")
}

pub fn already_sent() -> Failure {
    Failure::new("SCHEDULER-247", "The response has already been sent")
}

/// Runs a job's stylesheet. Its parameters are those of the order's service.
fn transform(stylesheet: &Stylesheet, input: &mut Document, step: &Step<'_>) -> Result<Output, xml::Error> {
    let params = step.service().map(|service| service.stylesheet_params()).unwrap_or_default();
    let output = stylesheet.transform(input, &params)?;
    output.messages().iter().for_each(|message| step.log.info(message));
    Ok(output)
}

impl Step<'_> {
    /// The service that the order came in through.
    pub fn service(&self) -> Option<&Arc<Service>> {
        self.definitions.services.get(&self.order.origin.caller.as_ref()?.service)
    }
}
