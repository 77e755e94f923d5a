//! Typed services, fixed WSDLs, WS-Security and attachments.

#[path = "../services/fixtures.rs"]
pub mod fixtures;
#[path = "../support/mod.rs"]
pub mod support;

mod attachments;
mod descriptions;
mod fixed;
mod input;
mod mistakes;
mod output;
mod security;
mod site;
mod values;
