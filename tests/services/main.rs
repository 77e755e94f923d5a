//! Web services, called as their clients call them.

#[path = "../support/mod.rs"]
pub mod support;

mod addressing;
mod faults;
mod fixtures;
mod json;
mod large;
mod operations;
mod requests;
mod response_jobs;
mod scope;
mod shipped;
mod stylesheets;
mod waiting;
