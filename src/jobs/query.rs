//! What jobs that query the payload share.

use std::sync::Arc;

use tokio::runtime::Handle;

use super::step::Step;
use crate::document::detach;
use crate::document::query::{Bounds, Error, Input, Language, Match, Query};
use crate::model::contents::Payload;
use crate::model::task::Failure;

impl Step<'_> {
    /// A job's `timeout` replaces the time that an expression has by default.
    pub fn bounds(&self) -> Bounds {
        let bounds = self.definitions.settings.limits.bounds();
        Bounds { time: self.job.timeout.unwrap_or(bounds.time), ..bounds }
    }

    /// XPath and XQuery hold their thread until they end, so a step that must see its timeout gives them another.
    pub async fn matches(&self, query: &Query, input: &Arc<Input>) -> Result<Vec<Match>, Error> {
        let bounds = self.bounds();
        if self.job.timeout.is_none() || !matches!(query.language(), Language::XPath | Language::XQuery) {
            return query.matches(input, bounds).await;
        }
        let (query, input) = (query.clone(), input.clone());
        detach(move || Handle::current().block_on(query.matches(&input, bounds))).await
    }

    pub fn input(&self) -> Result<Input, Failure> {
        let missing = || Failure::new("JOBGATE-PAYLOAD", "The order has no payload");
        self.contents.payload.as_ref().map(Payload::to_input).ok_or_else(missing)
    }
}
