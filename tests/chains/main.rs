//! How jobs and chains behave, seen through the XML commands.

#[path = "../support/mod.rs"]
pub mod support;

pub mod scene;

mod exit_commands;
mod failures;
mod limits;
mod nesting;
mod nodes;
mod restarts;
mod schedules;
mod tasks;
