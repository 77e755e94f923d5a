//! Listeners and the layers that every request passes: limits, access, routing.
//!
//! [`listen`] accepts, [`connection`] tells HTTP from raw XML, and [`stack`] holds the layers in their order.

mod access;
mod background;
mod body;
mod browser;
mod budget;
mod connection;
mod files;
pub mod framing;
mod health;
mod listen;
mod metrics;
mod origin;
mod raw;
mod refuse;
mod route;
mod sending;
mod stack;
mod stall;
mod streams;

pub use listen::{Listening, Sockets};

use crate::api::gateway::Gateway;

/// What all connections share.
struct Server {
    gateway: Gateway,
    budget: budget::Budget,
    streams: streams::Streams,
    metrics: metrics::Metrics,
}
