//! The listeners, limits, access rules and life cycle of `jobgate serve`.

#[path = "../support/mod.rs"]
pub mod support;

mod addresses;
mod authentication;
mod browsers;
mod fixtures;
mod framing;
mod lifecycle;
mod limits;
mod monitoring;
mod overload;
mod proxies;
mod raw;
mod routing;
mod tls;
mod transport;
