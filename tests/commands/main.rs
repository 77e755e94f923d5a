//! The XML commands, their answers and their transports.

#[path = "../support/mod.rs"]
pub mod support;

#[path = "../chains/scene.rs"]
pub mod scene;

mod clients;
mod control;
mod documents;
mod history;
mod hot_folder;
mod levels;
mod listings;
mod orders;
mod transports;
