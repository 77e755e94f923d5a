//! The jobs that work on an order's own data.

pub mod extract;
mod query;
pub mod set;
pub mod transform;
