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

/// Of each thread that serves calls. Stylesheets and queries recurse, and only what they use is ever mapped.
pub const STACK_BYTES: usize = 8 << 20;

/// What all connections share.
struct Server {
    gateway: Gateway,
    budget: budget::Budget,
    streams: streams::Streams,
    metrics: metrics::Metrics,
}
