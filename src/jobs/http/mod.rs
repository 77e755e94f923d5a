//! Every outgoing HTTP call. All kinds of call are prepared, sent and read by the same code.

pub mod call;
mod clients;
pub mod delivery;
pub mod download;
mod error;
mod exchange;
mod oauth;
mod prepare;
mod reply;
mod response;
mod retry;

pub use self::error::Error;
pub use self::exchange::Connections;
pub use self::reply::Reply;

/// The parameter that holds a response's status.
const STATUS: &str = "http.status";
