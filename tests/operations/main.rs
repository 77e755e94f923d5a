//! Operating a gateway: `/api/`, JS7's API, the command-line client, logs and pruning.

#[path = "../support/mod.rs"]
pub mod support;
#[path = "../clients/tools.rs"]
mod tools;

mod access;
mod adding;
mod client;
mod fixtures;
mod joc;
mod logs;
mod objects;
mod openapi;
mod orders;
mod starter;
mod upkeep;
