//! The web console, over plain HTTP and in a real browser.

mod access;
mod actions;
mod browser;
mod driver;
mod fixtures;
mod orders;
#[path = "../support/mod.rs"]
pub mod support;
mod text;
mod tools;
