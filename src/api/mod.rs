//! One module for each protocol. Each translates its wire format to and from the engine's operations.

pub mod call;
pub mod commands;
pub mod console;
pub mod credentials;
pub mod gateway;
mod host;
pub mod openapi;
pub mod operations;
pub mod order_json;
pub mod rejection;
pub mod reply;
pub mod services;
