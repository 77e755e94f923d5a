//! XML and JSON: reading, writing, converting, querying and transforming.

pub mod javascript;
pub mod json;
mod offload;
pub mod query;
mod sandbox;
pub mod xml;

pub use offload::{LARGE, detach, leave_reactor, offload};
pub use sandbox::Sandbox;
