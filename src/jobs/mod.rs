//! One module for each kind of job: given a step, it returns the outcome.

mod convert;
pub mod durable;
pub mod extract;
pub mod file_sink;
mod flow;
pub mod http;
mod javascript;
mod limits;
pub mod log;
mod node_params;
mod order_folder;
mod payload;
pub mod process;
mod query;
pub mod runner;
mod service;
mod set;
pub mod shell;
pub mod sighting;
pub mod step;
pub mod template;
mod transform;
pub mod work;
pub mod worker;
