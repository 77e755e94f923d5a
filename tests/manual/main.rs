//! The README and the manual are true: their commands work, their examples load, and their links lead somewhere.

#[path = "../support/mod.rs"]
pub mod support;

mod commands;
mod examples;
mod limits;
mod links;
mod page;
mod reader;
