//! One module for each kind of job: given a step, it returns the outcome.

pub mod log;
pub mod runner;
pub mod step;
pub mod work;
