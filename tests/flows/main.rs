//! Child orders, routes, exchanges and job tickets, and the samples that use them.

#[path = "../support/mod.rs"]
pub mod support;

mod children;
mod exchange;
mod mistakes;
mod routes;
mod samples;
mod scene;
mod split;
mod tickets;
