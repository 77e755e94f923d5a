//! One module for each kind of job: given a step, it returns the outcome.

pub mod limits;
pub mod log;
pub mod runner;
mod set;
pub mod step;
pub mod template;
pub mod work;
