//! `<http_order_source>`: a service that is asked for orders.

use std::sync::Arc;
use std::time::Duration;

use super::Http;
use crate::document::query::Query;
use crate::model::job::Job;
use crate::model::path::ObjectPath;

#[derive(Clone, Debug)]
pub struct HttpSource {
    pub chain: ObjectPath,
    /// Unique among all sources. Its cursor and its keys are stored under this name.
    pub duty: String,
    pub interval: Duration,
    pub http: Arc<Http>,
    /// Stands for the poll wherever a call needs a job. No order runs it.
    pub job: Arc<Job>,
    /// Finds the orders in a response. With none, the response is one order.
    pub items: Option<Query>,
    /// On each item.
    pub key: Option<Query>,
    /// On the whole response.
    pub cursor: Option<Query>,
    /// The service hands each order out once.
    pub consumes: bool,
    /// The hidden job that acknowledges an item.
    pub ack: Option<ObjectPath>,
}
