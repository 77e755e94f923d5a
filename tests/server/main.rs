//! The listeners, limits, access rules and life cycle of `jobgate serve`.

#[path = "../support/mod.rs"]
pub mod support;

mod lifecycle;
