//! One module for each protocol. Each translates its wire format to and from the engine's operations.

pub mod backlog;
pub mod call;
pub mod commands;
pub mod console;
pub mod credentials;
pub mod gateway;
mod host;
mod idempotency;
pub mod joc;
mod json_input;
pub mod openapi;
mod operations;
mod order_json;
mod payloads;
pub mod rejection;
pub mod reply;
pub mod rest;
mod room;
mod search;
pub mod services;
