//! What jobs that query the payload share.

use super::step::Step;
use crate::document::query::{Bounds, Input};
use crate::model::contents::Payload;
use crate::model::task::Failure;

impl Step<'_> {
    /// A job's `timeout` replaces the time that an expression has by default.
    pub fn bounds(&self) -> Bounds {
        let bounds = self.definitions.settings.limits.bounds();
        Bounds { time: self.job.timeout.unwrap_or(bounds.time), ..bounds }
    }

    pub fn input(&self) -> Result<Input, Failure> {
        let missing = || Failure::new("JOBGATE-PAYLOAD", "The order has no payload");
        self.contents.payload.as_ref().map(Payload::to_input).ok_or_else(missing)
    }
}
