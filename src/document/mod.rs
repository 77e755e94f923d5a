//! XML and JSON: reading, writing, converting, querying and transforming.

mod offload;
mod sandbox;
pub mod xml;

pub use offload::{leave_reactor, offload};
pub use sandbox::Sandbox;
