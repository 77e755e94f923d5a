//! One module for each kind of job: given a step, it returns the outcome.

mod convert;
pub mod extract;
pub mod limits;
pub mod log;
mod query;
pub mod runner;
mod set;
pub mod step;
pub mod template;
mod transform;
pub mod work;
